package slack

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	slackemu "github.com/gateway/gateway/internal/testkit/emulator/slack"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// heard is what a recorder has been told.
type heard struct {
	presses   []mediation.Press
	messages  []mediation.Message
	changes   []string
	gaps      []mediation.Cursor
	deaf      []string
	listening int
}

// recorder is a Receiver. Its hooks are set before it is run.
type recorder struct {
	emulator.Signal
	cursors   []mediation.Cursor
	onPress   func(mediation.Press) (mediation.Answer, error)
	onMessage func(mediation.Message) (mediation.Answer, error)

	mu    sync.Mutex
	heard heard
}

func (r *recorder) note(add func(*heard)) {
	r.mu.Lock()
	add(&r.heard)
	r.mu.Unlock()
	r.Notify()
}

func (r *recorder) until(t *testing.T, what string, cond func(heard) bool) (h heard) {
	t.Helper()
	emulator.Wait(t, r, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		h = r.heard
		return cond(h)
	})
	return h
}

func (r *recorder) Press(_ context.Context, p mediation.Press) (mediation.Answer, error) {
	r.note(func(h *heard) { h.presses = append(h.presses, p) })
	if r.onPress == nil {
		return mediation.Answer{Toast: "Taken"}, nil
	}
	return r.onPress(p)
}

func (r *recorder) Message(_ context.Context, m mediation.Message) (mediation.Answer, error) {
	r.note(func(h *heard) { h.messages = append(h.messages, m) })
	if r.onMessage == nil {
		return mediation.Answer{}, nil
	}
	return r.onMessage(m)
}

func (r *recorder) Access(_ context.Context, _, cause string) error {
	r.note(func(h *heard) { h.changes = append(h.changes, "access: "+cause) })
	return nil
}

func (r *recorder) Deleted(_ context.Context, _, id string) error {
	r.note(func(h *heard) { h.changes = append(h.changes, "deleted: "+id) })
	return nil
}

func (*recorder) ThreadDeleted(context.Context, string, string) error   { return nil }
func (*recorder) Moved(context.Context, string, string) error           { return nil }
func (*recorder) Commands() []mediation.Command                         { return nil }
func (r *recorder) Cursors(context.Context) ([]mediation.Cursor, error) { return r.cursors, nil }
func (r *recorder) Listening(mediation.Account)                         { r.note(func(h *heard) { h.listening++ }) }
func (r *recorder) NotListening(cause error) {
	r.note(func(h *heard) { h.deaf = append(h.deaf, cause.Error()) })
}

// run returns once the bot is listening.
func (r *recorder) run(t *testing.T, b *Bot) {
	t.Helper()
	var running sync.WaitGroup
	running.Go(func() { b.Run(t.Context(), r) })
	t.Cleanup(running.Wait)
	r.until(t, "the socket", func(h heard) bool { return h.listening > 0 })
}

func (h heard) texts() (texts []string) {
	for _, m := range h.messages {
		texts = append(texts, m.Text)
	}
	return texts
}

func (r *recorder) untilText(t *testing.T, text string) heard {
	t.Helper()
	return r.until(t, text, func(h heard) bool { return slices.Contains(h.texts(), text) })
}

type rig struct {
	*slackemu.Server
	t   *testing.T
	bot *Bot
	in  *recorder
	ann emulator.User
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	s, b := connect(t, nil)
	return &rig{s, t, b, &recorder{}, s.NewUser("ann")}
}

func (r *rig) run() {
	r.t.Helper()
	r.in.run(r.t, r.bot)
}

func (r *rig) send(at emulator.Place, c card.Card) emulator.Message {
	r.t.Helper()
	id, err := r.bot.Send(r.t.Context(), mediation.Destination{Chat: at.Chat, Thread: at.Thread, Key: "other"}, c)
	m, found := r.Message(at.Chat, id)
	if err != nil || !found {
		r.t.Fatalf("the card was not posted: %v", err)
	}
	return m
}

func question() card.Card {
	return card.Card{
		Heading: "Approval needed", Body: []card.Block{card.Title("Deploy?")}, Ref: "req_1",
		Links:   []card.Link{{Label: "example.com", URL: "https://example.com/7"}},
		Buttons: [][]card.Button{{{Label: "Approve", Data: "yes", Tone: card.Positive}, {Label: "Add a note", Data: "note"}}},
	}
}

// asksForNotes opens a dialog for the note button, and refuses the note "late".
func asksForNotes(p mediation.Press) (mediation.Answer, error) {
	switch {
	case p.Data == "note":
		return mediation.Answer{Form: &mediation.Form{Title: "Deny", Label: "Why?", About: "<!here> example.com", Placeholder: "A reason", Data: "noted"}}, nil
	case p.Text == "late":
		return mediation.Answer{Toast: "Too late", Refused: true}, nil
	}
	return mediation.Answer{Toast: "Taken"}, nil
}

func (r *rig) openForm(m emulator.Message) (f emulator.Form) {
	r.t.Helper()
	press := r.Press(r.ann, m, "Add a note")
	emulator.Wait(r.t, r, "the dialog", func() (open bool) {
		f, open = r.Form(press)
		return open
	})
	return f
}

func (r *recorder) Missed(_ context.Context, at mediation.Cursor) error {
	r.note(func(h *heard) { h.gaps = append(h.gaps, at) })
	return nil
}
