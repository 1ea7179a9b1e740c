package discord

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	dcemu "github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// heard is all that a Receiver has been told, and the adapter's log.
type heard struct {
	presses  []mediation.Press
	messages []mediation.Message
	// others are the deletions and changes of access, as text.
	others    []string
	causes    []string
	listening bool
	log       string
}

// recorder is a Receiver, and a log's writer. Its fields are set before a Run.
type recorder struct {
	emulator.Signal
	cursors []mediation.Cursor
	answer  mediation.Answer
	// commit, if set, is called with a press's data or a message's text before it is taken.
	commit func(ctx context.Context, what string) error

	mu    sync.Mutex
	heard heard
}

func (r *recorder) note(change func(*heard)) {
	r.mu.Lock()
	defer r.Notify()
	defer r.mu.Unlock()
	change(&r.heard)
}

func (r *recorder) take(ctx context.Context, what string, change func(*heard)) (mediation.Answer, error) {
	if r.commit != nil {
		if err := r.commit(ctx, what); err != nil {
			return mediation.Answer{}, err
		}
	}
	r.note(change)
	return r.answer, nil
}

func (r *recorder) Press(ctx context.Context, p mediation.Press) (mediation.Answer, error) {
	return r.take(ctx, p.Data, func(h *heard) { h.presses = append(h.presses, p) })
}

func (r *recorder) Message(ctx context.Context, m mediation.Message) (mediation.Answer, error) {
	return r.take(ctx, m.Text, func(h *heard) { h.messages = append(h.messages, m) })
}

func (r *recorder) other(format string, args ...any) error {
	r.note(func(h *heard) { h.others = append(h.others, fmt.Sprintf(format, args...)) })
	return nil
}

func (r *recorder) Access(_ context.Context, chat, cause string) error {
	return r.other("access %s: %s", chat, cause)
}

func (r *recorder) Deleted(_ context.Context, chat, id string) error {
	return r.other("deleted %s %s", chat, id)
}

func (*recorder) ThreadDeleted(context.Context, string, string) error { return nil }

func (r *recorder) Moved(_ context.Context, from, to string) error {
	return r.other("moved %s %s", from, to)
}
func (r *recorder) Cursors(context.Context) ([]mediation.Cursor, error) { return r.cursors, nil }
func (r *recorder) Listening(mediation.Account)                         { r.note(func(h *heard) { h.listening = true }) }

func (r *recorder) NotListening(cause error) {
	r.note(func(h *heard) { h.listening, h.causes = false, append(h.causes, cause.Error()) })
}

func (r *recorder) Commands() []mediation.Command {
	return []mediation.Command{{Name: "help", Help: strings.Repeat("Help. ", 30)}, {Name: "pair", Argument: "code", Help: "Pair"}}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.note(func(h *heard) { h.log += string(p) })
	return len(p), nil
}

type rig struct {
	t   *testing.T
	dc  *dcemu.Server
	bot *Bot
	in  *recorder
	ann emulator.User
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, in: &recorder{}}
	r.dc, r.bot = connect(t, slog.New(slog.NewTextHandler(r.in, &slog.HandlerOptions{Level: slog.LevelDebug})))
	r.ann = r.dc.NewUser("Ann")
	return r
}

func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	r.in.note(func(h *heard) { h.listening = false })
	var running sync.WaitGroup
	running.Go(func() { r.bot.Run(ctx, r.in) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) listen() (stop func()) {
	r.t.Helper()
	stop = r.run()
	r.until("the socket", func(h heard) bool { return h.listening })
	return stop
}

func (r *rig) until(what string, cond func(heard) bool) (h heard) {
	r.t.Helper()
	emulator.Wait(r.t, r.in, what, func() bool {
		r.in.mu.Lock()
		h = r.in.heard
		r.in.mu.Unlock()
		return cond(h)
	})
	return h
}

func (r *rig) untilNotListening(cause string) {
	r.t.Helper()
	r.until(cause, func(h heard) bool { return strings.Contains(strings.Join(h.causes, "\n"), cause) })
}

// texts waits for the message last, and returns the texts of all so far.
func (r *rig) texts(last string) (texts []string) {
	r.t.Helper()
	r.until("the message "+last, func(h heard) bool {
		texts = nil
		for _, m := range h.messages {
			texts = append(texts, m.Text)
		}
		return slices.Contains(texts, last)
	})
	return texts
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func sample(ref string) card.Card {
	return card.Card{
		Heading: "Approval needed", Body: []card.Block{card.Title("Deploy?")}, Ref: ref,
		Links:   []card.Link{{Label: "example.com", URL: "https://example.com/7"}},
		Buttons: [][]card.Button{{{Label: "Approve", Data: "yes", Tone: card.Positive}, {Label: "Deny", Data: "no", Tone: card.Negative}}},
	}
}

func to(at emulator.Place) mediation.Destination {
	return mediation.Destination{Chat: at.Chat, Thread: at.Thread}
}

// send returns the adapter's id for a new card, and the card as people see it.
func (r *rig) send(at emulator.Place, c card.Card) (string, emulator.Message) {
	r.t.Helper()
	id, err := r.bot.Send(r.t.Context(), to(at), c)
	r.check(err)
	shown := r.dc.Messages(at.Chat)
	return id, shown[len(shown)-1]
}

func (r *recorder) Missed(_ context.Context, at mediation.Cursor) error {
	return r.other("missed %s", at.Chat)
}
