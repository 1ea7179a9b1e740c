package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const leanToken = "1:lean"

// leanTelegram speaks just enough of the Bot API for an approval. The emulator
// checks and keeps every message, at a cost that would be counted as the gateway's.
type leanTelegram struct {
	*httptest.Server
	// chats are numbered from 1. Each gets its sends and its edits.
	chats    []chan leanMessage
	messages atomic.Int64

	tapped    emulator.Signal
	mu        sync.Mutex
	updates   []string
	confirmed int
}

type leanMessage struct{ id, text, keyboard string }

func newLeanTelegram(b *testing.B, chats int) *leanTelegram {
	tg := &leanTelegram{}
	for range chats + 1 {
		tg.chats = append(tg.chats, make(chan leanMessage, 2))
	}
	tg.Server = httptest.NewServer(tg)
	b.Cleanup(tg.Close)
	return tg
}

func (tg *leanTelegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	result := "true"
	switch path.Base(r.URL.Path) {
	case "getMe":
		result = `{"id":1,"is_bot":true,"username":"lean_bot"}`
	case "getUpdates":
		result = "[" + strings.Join(tg.poll(r), ",") + "]"
	case "sendMessage":
		result = tg.show(r, strconv.FormatInt(tg.messages.Add(1), 10))
	case "editMessageText":
		result = tg.show(r, r.FormValue("message_id"))
	}
	_, _ = io.Copy(io.Discard, r.Body)
	_, _ = io.WriteString(w, `{"ok":true,"result":`+result+`}`)
}

func (tg *leanTelegram) show(r *http.Request, id string) string {
	chat, _ := strconv.Atoi(r.FormValue("chat_id"))
	select {
	case tg.chats[chat] <- leanMessage{id, r.FormValue("text"), r.FormValue("reply_markup")}:
	case <-r.Context().Done():
	}
	return `{"message_id":` + id + `}`
}

func (tg *leanTelegram) poll(r *http.Request) []string {
	var asked struct{ Offset, Timeout int }
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &asked)
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(asked.Timeout)*time.Second)
	defer cancel()
	for {
		changed := tg.tapped.Changed()
		tg.mu.Lock()
		tg.confirmed = max(tg.confirmed, asked.Offset-1)
		batch := tg.updates[tg.confirmed:]
		tg.mu.Unlock()
		if len(batch) > 0 || ctx.Err() != nil {
			return batch
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// next returns the chat's next send or edit, which must hold the text.
func (tg *leanTelegram) next(ctx context.Context, chat int, text string) (m leanMessage, err error) {
	select {
	case m = <-tg.chats[chat]:
		if !strings.Contains(m.text, text) {
			err = fmt.Errorf("chat %d got %q, want %q in it", chat, m.text, text)
		}
		return m, err
	case <-ctx.Done():
		return m, fmt.Errorf("chat %d got no %q: %w", chat, text, ctx.Err())
	}
}

var firstButton = regexp.MustCompile(`"callback_data":("[^"]+")`)

// approve waits for a request's card, taps Approve, and waits for the edit.
func (tg *leanTelegram) approve(ctx context.Context, chat int, request string) error {
	card, err := tg.next(ctx, chat, request)
	if err != nil {
		return err
	}
	tg.mu.Lock()
	tg.updates = append(tg.updates, fmt.Sprintf(
		`{"update_id":%d,"callback_query":{"id":"%d","from":{"id":%d},"message":{"message_id":%s,"date":1,"chat":{"id":%[3]d,"type":"private"}},"data":%[5]s}}`,
		len(tg.updates)+1, rand.Int64(), chat, card.id, firstButton.FindStringSubmatch(card.keyboard)[1]))
	tg.mu.Unlock()
	tg.tapped.Notify()
	_, err = tg.next(ctx, chat, "Approved")
	return err
}
