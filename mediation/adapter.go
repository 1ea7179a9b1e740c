package mediation

import (
	"context"
	"time"

	"github.com/gateway/gateway/mediation/card"
)

// Adapter connects one chat platform. It renders, sends and listens, and
// decides nothing. Its methods may be called at once from several goroutines,
// return when their context ends, and never put a credential in an error.
type Adapter interface {
	// Platform names the platform. It does not block.
	Platform() Platform
	// Run receives events until ctx ends, reconnecting as needed. It acknowledges
	// an event to the platform only after in has taken it without an error.
	Run(ctx context.Context, in Receiver)
	// Fits reports whether the card, once escaped, is within the platform's limits.
	Fits(c card.Card) bool
	// Pace says how fast the platform accepts messages in a chat.
	Pace(chat string) Pace
	// Send posts a card that fits and returns the platform's id for the message.
	// Like Edit and SendFile it makes one attempt, and fails with a *SendError.
	Send(ctx context.Context, to Destination, c card.Card) (messageID string, err error)
	// Edit makes a message show the card. An edit that changes nothing succeeds.
	Edit(ctx context.Context, chat, messageID string, c card.Card) error
	// SendFile posts a file, byte for byte.
	SendFile(ctx context.Context, to Destination, f File) error
}

// Platform names a chat platform.
type Platform struct {
	// Name is stored with identities and rooms, so it never changes.
	Name string
	// Title is the name as people write it.
	Title string
	// Overall limits all of the bot's messages together.
	Overall Pace
}

// Pace allows one call each Every, after a first Burst. The zero Pace allows all.
type Pace struct {
	Every time.Duration
	Burst int
}

// Destination is where a new message goes. Thread and ReplyTo may be empty.
type Destination struct {
	Chat   string
	Thread string
	// ReplyTo is a message to answer. If it is gone, the send goes ahead without it.
	ReplyTo string
}

// File is a document that goes ahead of its card.
type File struct {
	// Name is safe to use as a file name.
	Name string
	// Ref is the Ref of the card that the file belongs to, to show with the file.
	Ref  string
	Data []byte
}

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
	// Listening reports that events can arrive, and Deaf that they cannot and why.
	// Neither blocks, and repeats are harmless.
	Listening(a Account)
	Deaf(cause error)
}

// Account describes the bot to people who want to pair with it.
type Account struct {
	// Name is how people find the bot, such as "@deploy_bot".
	Name string
	// PairLink, if the platform has such links, becomes one when a code is appended.
	PairLink string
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

// Press is a tap on a button.
type Press struct {
	Origin
	// ID is the same when the platform delivers the press again.
	ID        string
	MessageID string
	Data      string
}

// Message is something that a person wrote.
type Message struct {
	Origin
	// ID is unique in the chat.
	ID string
	// Text has any mention of the bot taken out: "/help@bot" arrives as "/help".
	Text string
	// ReplyTo is the bot's message that this one answers, if any, and ReplyRef
	// is the Ref of the card in that message, if it shows one.
	ReplyTo  string
	ReplyRef string
}

// Answer is for the sender of an event. It is cosmetic: the adapter makes one
// attempt to show it, as plain inert text, and holds up no event to do so.
type Answer struct {
	// Toast is short enough for a pop-up. It may be empty.
	Toast string
	// Refused says that the event did not do what its sender wanted, so the
	// toast should stay until it is read.
	Refused bool
}
