package mediation

import (
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// Subject is a kind of thing that has a card, such as a request.
type Subject interface {
	// Kind is the prefix of this kind's ids.
	Kind() string
	// Render returns the card as it is now, as the room may see it.
	Render(tx *store.Tx, id string, room directory.Room) (View, error)
}

// Responder is a Subject that people act on. Its methods run in the router's
// transaction. They check that the person is entitled, and if not return the
// same "not found" fault as for an id that does not exist. Any other fault
// undoes the event too, and its message is the answer.
type Responder interface {
	Subject
	// Press applies a tap on one of the subject's buttons.
	Press(tx *store.Tx, a Action) (Result, error)
	// Reply takes text that answers the subject's card or, with a Verb, its Prompt.
	Reply(tx *store.Tx, a Action) (Result, error)
	// Offer shows a room that has just opened everything that still waits for it.
	Offer(tx *store.Tx, room directory.Room) error
}

// View is a subject, rendered.
type View struct {
	Card card.Card
	// Live says that a room with no copy of the card should still get one.
	Live bool
	// Attachments go ahead of the card. They are the same in every revision.
	Attachments []Attachment
}

// Attachment is a file that is read only when its turn comes.
type Attachment struct {
	Name string
	Size int64
	Load func(*store.Tx) ([]byte, error)
}

// Action is a press or a reply by a known person, in a room that got the card.
type Action struct {
	Subject string
	// Verb is empty for a press that was handled before, which only asks for the state.
	Verb   string
	Arg    string
	Text   string
	Person directory.Person
	// Room is zero for the inbox.
	Room directory.Room
	// Via is the platform's name.
	Via string
}

// Result is what to tell the person who acted.
type Result struct {
	Say     []card.Span
	Refused bool
	// Prompt, if set, asks the person for text.
	Prompt *Prompt
}

// Prompt asks for text, which comes back to Reply with the same Verb and Arg.
type Prompt struct {
	Verb, Arg string
	// Heading has at most 24 characters.
	Heading string
	// Instruction goes on a card that asks for a reply, and Label, of at most 45
	// characters, on a dialog's field.
	Instruction, Label string
	// About is text from outside that names the subject, such as its title.
	About       string
	Placeholder string
}

func (p Prompt) form(subject string) *Form {
	return &Form{
		Title: p.Heading, Label: p.Label, About: card.RevealLine(p.About), Placeholder: p.Placeholder,
		Data: ButtonData(p.Verb, subject, p.Arg),
	}
}

func (r Result) answer() Answer {
	var toast strings.Builder
	for _, span := range r.Say {
		toast.WriteString(span.Text)
	}
	return Answer{Toast: toast.String(), Refused: r.Refused}
}
