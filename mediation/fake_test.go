package mediation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const longestFakeCard = 1000

// fakeChat is a platform in memory, and its Adapter.
type fakeChat struct {
	pace, overall Pace
	oneTimeline   bool

	mu       sync.Mutex
	in       Receiver
	messages []*fakeMessage
	calls    []fakeCall
	mishaps  map[string][]mishap // by chat, for its next calls
	late     sync.WaitGroup
}

type fakeMessage struct {
	id      string
	to      Destination
	card    card.Card
	file    *File
	deleted bool
	// untold says that no reply to a send, and no press, has carried the id.
	untold bool
}

type fakeCall struct {
	chat, what string
	at         time.Time
}

// mishap is what goes wrong with one call. The zero value is a call that works.
type mishap struct {
	// takes is how long the call lasts. It ignores its context, as a stalled process would.
	takes time.Duration
	err   error
	// lands says that the call takes effect despite err, landsAfter the error.
	lands      bool
	landsAfter time.Duration
}

func failure(class Class, cause string) mishap {
	return mishap{err: &SendError{Class: class, Err: errors.New(cause)}}
}

func rateLimit(after time.Duration) mishap {
	return mishap{err: &SendError{Class: Retry, After: after, Err: errors.New("too many requests")}}
}

func lostReply(landsAfter time.Duration) mishap {
	return mishap{err: errors.New("timeout"), lands: true, landsAfter: landsAfter}
}

func (f *fakeChat) Platform() Platform {
	return Platform{Name: "fake", Title: "Fake", Overall: f.overall, OneTimeline: f.oneTimeline}
}
func (f *fakeChat) Pace(string) Pace { return f.pace }

func (f *fakeChat) Fits(c card.Card) bool {
	return len(card.PlainText(slices.Concat(c.Body, c.Status))) <= longestFakeCard
}

func (f *fakeChat) Run(ctx context.Context, in Receiver) {
	f.mu.Lock()
	f.in = in
	f.mu.Unlock()
	<-ctx.Done()
}

func (f *fakeChat) receiver() Receiver {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.in
}

func (f *fakeChat) Send(_ context.Context, to Destination, c card.Card) (string, error) {
	m := &fakeMessage{to: to, card: c, untold: true}
	if err := f.call(to.Chat, "send "+c.Heading, func() error { return f.post(m) }); err != nil {
		return "", err
	}
	f.tell(m.id)
	return m.id, nil
}

func (f *fakeChat) tell(messageID string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.messages {
		m.untold = m.untold && m.id != messageID
	}
}

func (f *fakeChat) SendFile(_ context.Context, to Destination, file File) error {
	return f.call(to.Chat, "file "+file.Name, func() error { return f.post(&fakeMessage{to: to, file: &file}) })
}

func (f *fakeChat) Edit(_ context.Context, chat, messageID string, c card.Card) error {
	return f.call(chat, "edit "+c.Heading, func() error {
		for _, m := range f.messages {
			if m.id == messageID && m.to.Chat == chat && !m.deleted {
				m.card = c
				return nil
			}
		}
		return failure(Gone, "no such message").err
	})
}

func (f *fakeChat) post(m *fakeMessage) error {
	f.messages = append(f.messages, m)
	m.id = fmt.Sprint("m", len(f.messages))
	return nil
}

func (f *fakeChat) call(chat, what string, effect func() error) error {
	f.mu.Lock()
	f.calls = append(f.calls, fakeCall{chat, what, time.Now()})
	var m mishap
	if queue := f.mishaps[chat]; len(queue) > 0 {
		m, f.mishaps[chat] = queue[0], queue[1:]
	}
	f.mu.Unlock()
	after := func(d time.Duration) error {
		time.Sleep(d)
		f.mu.Lock()
		defer f.mu.Unlock()
		return effect()
	}
	switch {
	case m.err == nil:
		return after(m.takes)
	case m.lands:
		f.late.Go(func() { _ = after(m.landsAfter) })
	}
	return m.err
}

// expect adds to what will go wrong with a chat's next calls.
func (f *fakeChat) expect(chat string, mishaps ...mishap) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mishaps[chat] = append(f.mishaps[chat], mishaps...)
}

// heal makes every later call work.
func (f *fakeChat) heal() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.mishaps)
}

// takeCalls returns a chat's calls since the last time.
func (f *fakeChat) takeCalls(chat string) (taken []fakeCall) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = slices.DeleteFunc(f.calls, func(c fakeCall) bool {
		if c.chat == chat {
			taken = append(taken, c)
		}
		return c.chat == chat
	})
	return taken
}

// shown returns what is in a chat now, oldest first.
func (f *fakeChat) shown(chat string) (messages []fakeMessage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.messages {
		if m.to.Chat == chat && !m.deleted {
			messages = append(messages, *m)
		}
	}
	return messages
}

func (f *fakeChat) clear(chat string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.messages {
		m.deleted = m.deleted || m.to.Chat == chat
	}
}

// ticket is a Responder with a table of its own. Its card's heading is its name
// and revision, such as "a1", and has buttons until someone closes it.
type ticket struct {
	id, name, agent string
	audience        directory.Audience
	revision        int
	closed          bool
	body            string
	files           int
	urgency         Urgency
}

const (
	createTickets = `CREATE TABLE ticket (id TEXT PRIMARY KEY, name TEXT, agent TEXT, audience TEXT,
		revision BIGINT, closed BOOLEAN, body TEXT, files BIGINT)`
	selectTickets = `SELECT * FROM ticket`
)

func ticketColumns(k *ticket) []any {
	return []any{&k.id, &k.name, &k.agent, &k.audience, &k.revision, &k.closed, &k.body, &k.files}
}

func loadTicket(tx *store.Tx, id string) (ticket, error) {
	k, _, err := store.One(tx, ticketColumns, selectTickets+` WHERE id = $1`, id)
	return k, err
}

func reviseTicket(tx *store.Tx, id string, closed bool) error {
	return errors.Join(tx.Exec(`UPDATE ticket SET revision = revision + 1, closed = closed OR $2 WHERE id = $1`, id, closed), Touch(tx, id))
}

func (k ticket) heading() string { return fmt.Sprint(k.name, k.revision) }

func (ticket) Kind() string { return "tkt" }

func (ticket) Render(tx *store.Tx, id string, room directory.Room) (View, error) {
	k, err := loadTicket(tx, id)
	if k.body == "panic" {
		panic("a bug in Render")
	}
	v := View{Card: card.Card{Heading: k.heading(), Body: []card.Block{card.Prose("", k.body)}, Ref: id}}
	if v.Live = !k.closed && k.audience.Reaches(room); v.Live {
		v.Card.Buttons = [][]card.Button{{{Label: "Close", Data: ButtonData("close", id, "")}}}
	}
	for i := range k.files {
		name := fmt.Sprint(k.name, "-", i+1)
		v.Attachments = append(v.Attachments, Attachment{Name: name, Load: func(*store.Tx) ([]byte, error) { return []byte(name), nil }})
	}
	return v, err
}

func (ticket) Press(tx *store.Tx, a Action) (Result, error) {
	k, err := loadTicket(tx, a.Subject)
	switch {
	case err != nil:
		return Result{}, err
	case !k.audience.Includes(a.Person):
		return Result{}, fault.New(fault.NotFound, "not for you")
	case a.Verb == "":
		return Result{Say: []card.Span{card.Words("still "), card.Literal(k.heading())}}, nil
	case a.Verb == "note":
		return Result{Prompt: &Prompt{Verb: "noted", Heading: "prompt", Instruction: "Say why.", About: k.name}}, nil
	}
	// The change comes first, so that tests can see a failure undo it.
	err = reviseTicket(tx, k.id, a.Verb == "close")
	switch a.Verb {
	case "break":
		err = errors.New("a bug in Press")
	case "refuse":
		err = fault.New(fault.InvalidState, "Not now.")
	}
	return Result{Say: []card.Span{card.Words(string(a.Verb) + a.Arg + " by " + a.Person.Name + " via " + a.Via)}}, err
}

func (ticket) Reply(tx *store.Tx, a Action) (Result, error) {
	k, err := loadTicket(tx, a.Subject)
	if a.Text == "hush" {
		return Result{}, err
	}
	return Result{Say: []card.Span{card.Words(fmt.Sprintf("%s heard %q as %q", k.name, a.Text, a.Verb))}}, err
}

func (ticket) Offer(tx *store.Tx, room directory.Room) error {
	open, err := store.All(tx, ticketColumns, selectTickets+` WHERE NOT closed ORDER BY id`)
	for _, k := range open {
		if k.audience.Reaches(room) {
			err = errors.Join(err, Show(tx, k.id, k.agent, Urgent, room))
		}
	}
	return err
}
