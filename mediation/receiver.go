package mediation

import (
	"context"
	"slices"
	"time"
)

// Receiver takes what an adapter hears. A nil error means that the event is
// committed, or needed no commit, and may be acknowledged. After an error the
// adapter must not report success, and should have the event delivered again.
// Handing over one event twice is harmless.
type Receiver interface {
	Press(ctx context.Context, p Press) (Answer, error)
	Message(ctx context.Context, m Message) (Answer, error)
	// Access reports that the bot lost its access to a chat, with the cause, or
	// regained it, with an empty cause.
	Access(ctx context.Context, chat, cause string) error
	// Deleted reports that a message, perhaps not the bot's, is gone.
	Deleted(ctx context.Context, chat, messageID string) error
	// ThreadDeleted reports that a thread is gone, with its messages.
	ThreadDeleted(ctx context.Context, chat, thread string) error
	// Moved reports that a chat has a new id, under which its messages have none.
	Moved(ctx context.Context, from, to string) error
	// Cursors says where to read from, on a platform that does not keep messages
	// for a bot that is away. The adapter hands over what it missed in a chat, in
	// order, before anything newer there, and shows no Answer to it but a Private one.
	Cursors(ctx context.Context) ([]Cursor, error)
	// Missed reports that some of what was written at a cursor, while the bot was
	// away, will not be handed over. The people there are told.
	Missed(ctx context.Context, at Cursor) error
	// Commands lists the chat commands, for the platform's menu. It does not block.
	Commands() []Command
	// Listening reports that events can arrive, and NotListening that they cannot and why.
	// Neither blocks, and repeats are harmless.
	Listening(a Account)
	NotListening(cause error)
}

// Cursor is a place that the gateway listens to, and how far it has read there.
// Each room has one, and so has each recent thread that it started or took a message in.
type Cursor struct {
	Chat   string
	Thread string
	// After is the last message taken there. If it is empty, read from Since.
	After string
	Since time.Time
}

// Command is a chat command.
type Command struct {
	// Name is lower-case letters.
	Name string
	// Argument names what must follow the command, if anything, in lower-case letters.
	Argument string
	Help     string
	// AboutTask says that, given as a reply, it concerns the task of that card.
	AboutTask bool
}

// Account describes the bot to people who want to pair with it.
type Account struct {
	// Name is how people find the bot, such as "@deploy_bot".
	Name string
	// PairLink, if the platform has such links, becomes one when a code is appended.
	PairLink string
	// Invite, if the platform needs one, is the link that adds the bot to a server.
	Invite string
}

// Origin says who did something, and where.
type Origin struct {
	// User is the platform's stable id for the sender, and UserName is for display.
	User     string
	UserName string
	Chat     string
	Thread   string
	// Direct is true in a private chat between the sender and the bot.
	Direct bool
}

// Press is a tap on a button, or the submission of the Form that a tap opened.
type Press struct {
	Origin
	// ID is the same when the platform delivers the press again.
	ID string
	// MessageID is the message that has the button, for a submission too.
	MessageID string
	// Data is the button's, or the Form's.
	Data string
	// Submitted marks a submission, and Text is what was typed, or Filled if the Form had Fields.
	Submitted bool
	Text      string
	Filled    *Filled
}

// Message is something that a person wrote.
type Message struct {
	Origin
	// ID is unique in the chat.
	ID string
	// Unposted marks a command that is no message in the chat, such as a slash
	// command. "/gateway pair X" arrives as "/pair X", and is answered by its Answer.
	Unposted bool
	// Mention says that the message mentions the bot. In a shared chat, only
	// mentions, replies to the bot, commands and what is said in its own threads are meant for it.
	Mention bool
	// Withheld says that the platform does not let the bot read the message.
	Withheld bool
	// Text is the sender's own words, and whatever else of theirs can be put into words,
	// such as a table or a place. It has any mention of the bot taken out: "/help@bot" arrives as "/help".
	Text string
	// Quotes are the words of others that came with it. They are never a command or an answer.
	Quotes []Quote
	// LeftOut names, for the sender, each thing in it that is neither text nor a file, such as "a story".
	LeftOut []string
	// SentAt is when it was written, by the platform's clock. Messages that were written
	// far apart are no parts of one text, although after an outage they arrive together.
	SentAt time.Time
	// ThroughApp says that another program posted it in the sender's name.
	ThroughApp bool
	// Edit is empty for a new message. For one that its sender has changed, it tells this
	// change from every other, and the rest of the Message is as it now stands.
	Edit string
	// EditedAt is when that change was made, by the platform's clock. An older change never undoes a newer one.
	EditedAt time.Time
	// Batch, if set, is shared by messages that the sender's app made of one act, such as an album.
	Batch string
	// Unfinished says that the app may have cut Text at its limit, so that the rest comes next.
	Unfinished bool
	// Lacks, if set, names the permissions that the bot needs in this chat and does not have,
	// as the platform's own settings call them. It may call the platform.
	Lacks func(context.Context) []string
	// ReplyTo is the bot's message that this one answers, if any, and ReplyRef
	// is the Ref of the card in that message, if it shows one.
	ReplyTo  string
	ReplyRef string
	// Files are the photos and files that came with it. Text is then their caption.
	Files []IncomingFile
}

// Quote is what a person quoted or forwarded.
type Quote struct {
	Forwarded bool `json:"forwarded,omitempty"`
	// From names its author, if the platform says.
	From string `json:"from,omitempty"`
	// Text is empty if only files were forwarded.
	Text string `json:"text"`
}

// Forwarded reports whether any of the quotes was forwarded.
func Forwarded(quotes []Quote) bool {
	return slices.ContainsFunc(quotes, func(q Quote) bool { return q.Forwarded })
}

// IncomingFile is a file that is still on the platform.
type IncomingFile struct {
	// Name is the sender's, or one that the adapter made up with the right extension.
	Name string `json:"name"`
	// Size is 0 if the platform does not say.
	Size int64 `json:"size,omitempty"`
	// Ref lets Fetch find the file, also days later and in another process. It
	// is stored, so it holds no credential.
	Ref string `json:"ref"`
	// Voice marks a recording that the sender spoke into their app.
	Voice bool `json:"voice,omitempty"`
}

// Answer is for the sender of an event. It is cosmetic: the adapter makes one
// attempt to show it, as plain inert text, and holds up no event to do so.
type Answer struct {
	// Toast is for the sender's eyes only, where the platform can do that. It may
	// be empty. For a press it is short, and for a command it may have several lines.
	Toast string
	// Refused says that the event did not do what its sender wanted, so the
	// toast should stay until it is read.
	Refused bool
	// Private says that the toast is not to be shown at all where others would see it.
	Private bool
	// Form, if set, is a dialog to open for the person who pressed.
	Form *Form
	// Field is the ID of the Form's field that a refusal is about, if it is about one.
	Field string
	// Unsent is what was typed in a Form that is refused, to give back where the dialog cannot stay open.
	Unsent string
}
