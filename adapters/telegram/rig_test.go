package telegram

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// heard is one call to the Receiver. Only the fields of its kind are set.
type heard struct {
	press       mediation.Press
	message     mediation.Message
	chat, cause string
	movedTo     string
}

// receiver records what it takes. Its decide, if set, can refuse or delay.
type receiver struct {
	emulator.Signal
	decide func(context.Context, heard) (mediation.Answer, error)

	mu      sync.Mutex
	taken   []heard
	health  []string // "ready", or a cause
	account mediation.Account
	logs    bytes.Buffer
}

func (r *receiver) locked(f func()) {
	defer r.Notify()
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *receiver) take(ctx context.Context, h heard) (answer mediation.Answer, err error) {
	if r.decide != nil {
		answer, err = r.decide(ctx, h)
	}
	if err == nil {
		r.locked(func() { r.taken = append(r.taken, h) })
	}
	return answer, err
}

func (r *receiver) Press(ctx context.Context, p mediation.Press) (mediation.Answer, error) {
	return r.take(ctx, heard{press: p})
}

func (r *receiver) Message(ctx context.Context, m mediation.Message) (mediation.Answer, error) {
	return r.take(ctx, heard{message: m})
}

func (r *receiver) Access(ctx context.Context, chat, cause string) error {
	_, err := r.take(ctx, heard{chat: chat, cause: cause})
	return err
}

func (*receiver) ThreadDeleted(context.Context, string, string) error { return nil }

func (r *receiver) Moved(ctx context.Context, from, to string) error {
	_, err := r.take(ctx, heard{chat: from, movedTo: to})
	return err
}

func (*receiver) Deleted(context.Context, string, string) error {
	return errors.New("a bot is not told of deletions")
}

func (*receiver) Cursors(context.Context) ([]mediation.Cursor, error) {
	return nil, errors.New("a bot cannot read history")
}

func (*receiver) Commands() []mediation.Command {
	return []mediation.Command{{Name: "help", Help: "Show the commands"}, {Name: "bind", Argument: "name", Help: "Make this chat a room"}}
}

func (r *receiver) Listening(a mediation.Account) {
	r.locked(func() { r.account, r.health = a, append(r.health, "ready") })
}

func (r *receiver) NotListening(cause error) {
	r.locked(func() { r.health = append(r.health, cause.Error()) })
}

func (r *receiver) Write(p []byte) (n int, err error) {
	r.locked(func() { n, err = r.logs.Write(p) })
	return n, err
}

func (r *receiver) snapshot() (taken []heard, health []string, logs string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.taken), slices.Clone(r.health), r.logs.String()
}

// rig is an adapter, an emulator, and a person who has opened the bot's DM.
type rig struct {
	t   testing.TB
	tg  *tgemu.Server
	bot *Bot
	in  *receiver
	ann emulator.User
	dm  mediation.Destination
}

func newRig(t testing.TB) *rig {
	t.Helper()
	r := &rig{t: t, tg: tgemu.New(t), in: &receiver{}}
	r.bot = newBot(t, r.tg.Token(), r.tg.URL(), r.in)
	r.ann = r.person("Ann")
	r.dm = mediation.Destination{Chat: r.ann.DM.Chat}
	return r
}

func newBot(t testing.TB, token, url string, in *receiver) *Bot {
	t.Helper()
	b, err := New(Config{Token: token, APIURL: url, Logger: slog.New(slog.NewTextHandler(in, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	if err != nil {
		t.Fatal(err)
	}
	quick := backoff.Curve{First: time.Millisecond, Max: 20 * time.Millisecond}
	b.timing.reconnect, b.timing.recommit = quick, quick
	return b
}

// person opens a DM without an update. The subscription that it leaves behind has
// no kind that the adapter wants, so every test also shows that it sets its own.
func (r *rig) person(name string) emulator.User {
	u := r.tg.NewUser(name)
	r.tg.Subscribe("poll")
	r.tg.Say(u, u.DM, "/start")
	return u
}

func start(t testing.TB, b *Bot, in *receiver) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx, in) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func (r *rig) run() (stop func()) {
	r.t.Helper()
	stop = start(r.t, r.bot, r.in)
	r.waitHealth("ready")
	return stop
}

func (r *rig) waitHealth(want string) (state string) {
	r.t.Helper()
	emulator.Wait(r.t, r.in, "health to say "+want, func() bool {
		_, health, _ := r.in.snapshot()
		if len(health) > 0 {
			state = health[len(health)-1]
		}
		return strings.Contains(state, want)
	})
	return state
}

// hear returns what the Receiver takes of the event that act causes, if anything.
func (r *rig) hear(act func() emulator.Event) (heard, bool) {
	r.t.Helper()
	before, _, _ := r.in.snapshot()
	emulator.WaitAcked(r.t, r.tg, act())
	after, _, _ := r.in.snapshot()
	if len(after) == len(before) {
		return heard{}, false
	}
	return after[len(after)-1], true
}

func (r *rig) send(to mediation.Destination, c card.Card) emulator.Message {
	r.t.Helper()
	id, err := r.bot.Send(r.t.Context(), to, c)
	if err != nil {
		r.t.Fatal(err)
	}
	m, ok := r.tg.Message(to.Chat, id)
	if !ok {
		r.t.Fatalf("Send returned %q, which is not in the chat", id)
	}
	return m
}

func (r *rig) forward(u emulator.User, at emulator.Place, text string) emulator.Event {
	return r.tg.Forward(u, at, "", r.tg.NewUser("Bob"), text)[0]
}

func approval() card.Card {
	return card.Card{
		Heading: "Approval needed",
		Body:    []card.Block{card.Title("Deploy 🚀 v2"), card.Fact("Agent", "ci"), card.Code("Command", "make deploy")},
		Status:  []card.Block{card.Line(card.Words("Expires in an hour."))},
		Ref:     "req_7k2",
		Buttons: [][]card.Button{{{Label: "✅ Approve", Data: "1:a:7k2", Tone: card.Positive}, {Label: "Deny", Data: "1:d:7k2"}}},
	}
}

func wantClass(t *testing.T, err error, want mediation.Class) *mediation.SendError {
	t.Helper()
	failure, ok := errors.AsType[*mediation.SendError](err)
	if !ok || failure.Class != want {
		t.Fatalf("got %#v (%v), want a SendError of class %d", err, err, want)
	}
	return failure
}

func (*receiver) Missed(context.Context, mediation.Cursor) error { return nil }
