package mediation

import (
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

// Responder is a Subject that people act on. Its methods run in the event's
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

// OfTask is a Subject that may belong to a task, so that a reply to its card steers that.
type OfTask interface {
	// TaskOf returns the id of the subject's task, or "" if it has none.
	TaskOf(tx *store.Tx, id string) (string, error)
}

// Listener takes what people write that no card claims.
type Listener interface {
	// HandleText takes a message for a task or, if task is empty, one that answers no card.
	HandleText(tx *store.Tx, a Action, task string) (Result, error)
	// Waits reports whether a message that HandleText has kept may yet be read, and has not been.
	Waits(tx *store.Tx, id string) (bool, error)
	// Revise takes such a message as it now stands. Without newFiles, its files are those that it had.
	Revise(tx *store.Tx, a Action, id string, newFiles bool) error
	// Withdraw takes such a message back, if it waits.
	Withdraw(tx *store.Tx, id string) error
	Commander
}

// Commander has chat commands.
type Commander interface {
	Commands() []Command
	// Command runs one of Commands, with its argument as a.Text. For one that is
	// AboutTask, task is that of the card to which the command is a reply, if any.
	Command(tx *store.Tx, name string, a Action, task string) (Result, error)
}

// View is a subject, rendered.
type View struct {
	Card card.Card
	// Live says that a room with no copy of the card should still get one.
	Live bool
	// InParts says that a long Body goes on in further messages, instead of being
	// cut. It is for a card that never changes.
	InParts bool
	// Silent says that a new message should notify nobody. A platform that cannot
	// do that is sent none, until the subject is shown again.
	Silent bool
	// Under names another subject, in whose thread a new message belongs.
	Under string
	// Thread, if set, is the title of the thread that the cards Under this one get.
	Thread string
	// Reaction, if set, says all that the card does. Where the card would answer a person's
	// message, it is put on that message instead, if the platform allows.
	Reaction Mark
	// WaitsFor, if set, lists the people who can settle the subject from this room. A new card there notifies them.
	WaitsFor func(*store.Tx) ([]directory.Person, error)
	// Approves, if set, tells the verbs by which the card gives consent. A card that cannot
	// show all of itself goes without their buttons. See ShownInFull.
	Approves func(Verb) bool
	// Attachments go ahead of the card. They are the same in every revision.
	Attachments []Attachment
}

// Unavailable is the view of a subject for a room that may no longer see it.
func Unavailable(id string) View {
	gone := card.Sentence("This chat can no longer see this, or act on it.")
	return View{Card: card.Card{Heading: "🔒 Not available", Body: []card.Block{gone}, Ref: id}}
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
	Verb   Verb
	Arg    string
	Text   string
	Person directory.Person
	// Room is zero for the inbox.
	Room directory.Room
	// Via is the platform's name.
	Via string

	// Posted says that it is a message in the chat. Files, Quotes and LeftOut are that message's.
	Posted  bool
	Files   []IncomingFile
	Quotes  []Quote
	LeftOut []string
	// Overheard says that it is under a card or in a thread of a shared chat, and so may be meant for colleagues.
	Overheard bool
	// Filled came from a dialog that had Fields.
	Filled *Filled
	// CardOutdated says that the card which was replied to does not show its subject's latest state.
	CardOutdated bool
	// answerAt is where an answer to a message goes.
	answerAt Destination
}

// Answer makes a subject's card the answer to the message that an action came
// from. For one from the inbox it does nothing.
func (a Action) Answer(tx *store.Tx, subject string) error {
	if a.Room.ID == "" {
		return nil
	}
	return show(tx, subject, "", Urgent, a.Room, a.answerAt)
}

// Repost is Answer for a card that the room may have had before, which then gets a new copy.
// That mentions nobody.
func (a Action) Repost(tx *store.Tx, subject string) error {
	if err := a.Answer(tx, subject); err != nil {
		return err
	}
	return tx.Exec(repostIn, subject, tx.Now(), Urgent, a.Room.ID)
}

// Result is what to tell the person who acted.
type Result struct {
	Say     []card.Span
	Refused bool
	// Prompt, if set, asks the person for text.
	Prompt *Prompt
	// Field and Unsent go with the refusal of a dialog, as in Answer.
	Field, Unsent string
	// Steers says that a reply's text should go on to the subject's task.
	Steers bool
	// Saved says that the subject has stored that text too.
	Saved bool
	// Kept is the id under which a Listener has stored the message.
	Kept string
	// Hint says that Say, like a refusal, is no business of others in a shared chat.
	Hint bool
}

// Say returns a result in the gateway's own words.
func Say(text string) Result { return Result{Say: []card.Span{card.Words(text)}} }

// Refuse is Say for an action that did not do what its sender wanted.
func Refuse(text string) Result { return Result{Say: Say(text).Say, Refused: true} }

// Prompt asks for text, which comes back to Reply with the same Verb and Arg. It is stored as JSON.
type Prompt struct {
	Verb Verb   `json:"verb"`
	Arg  string `json:"arg,omitempty"`
	// Heading has at most 24 characters.
	Heading string `json:"heading"`
	// Instruction goes on a card that asks for a reply, and Label, of at most 45
	// characters, on a dialog's field.
	Instruction, Label string `json:"-"`
	// About is text from outside that names the subject, such as its title.
	About       string `json:"about"`
	Placeholder string `json:"placeholder"`
	// Fields, if set, make it a dialog with several inputs, on a platform whose dialogs can hold them.
	Fields []Field `json:"-"`
	// Options, if set, are offered in place of typing wherever it is no dialog. There are at most MaxOptions.
	Options []Option `json:"options,omitempty"`
	// Name and Current are texts from outside: what the reply will replace, and its present value.
	Name    string `json:"name,omitempty"`
	Current string `json:"current,omitempty"`
}

func (r Result) answer() Answer {
	return Answer{Toast: card.Line(r.Say...).Content(), Refused: r.Refused, Unsent: r.Unsent}
}
