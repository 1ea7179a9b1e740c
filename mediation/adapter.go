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

// Finder is an Adapter that can look for a card whose send had an unknown outcome.
type Finder interface {
	// Find returns the id of the message that a Send to the same Destination
	// posted, or "" if there is none. ref is the card's Ref, and known lists its
	// earlier copies, which are not the answer. It fails with a *SendError.
	Find(ctx context.Context, to Destination, ref string, known []string) (messageID string, err error)
}

// Fetcher is an Adapter that can download the files that people send.
type Fetcher interface {
	// Fetch returns the bytes of a Message's file. It reads no more than limit
	// bytes: a larger file is an error of class Rejected, as is one that is gone.
	// It fails with a *SendError.
	Fetch(ctx context.Context, ref string, limit int64) ([]byte, error)
}

// Threader is an Adapter that can give a card a thread of its own.
type Threader interface {
	// StartThread starts a thread from a message or, with EmptyThreads, from none.
	// It returns "" if the chat has no threads or the bot may not start one. The
	// title is text from outside, to be cut to fit. It fails with a *SendError.
	StartThread(ctx context.Context, chat, messageID, title string) (thread string, err error)
}

// Reactor is an Adapter that can put a reaction on a person's message.
type Reactor interface {
	// React makes mark the bot's only reaction to a message. With NoMark it leaves none. It fails
	// with a *SendError, of class Rejected where the chat or the app's permissions allow no reaction.
	React(ctx context.Context, chat, messageID string, mark Mark) error
}

// Mark is what a reaction says. Each adapter picks an emoji that its platform allows.
type Mark int

// The marks of a message that was passed on.
const (
	NoMark     Mark = iota
	MarkQueued      // it is stored, and its agent has not read it
	MarkRead        // its agent has it
)

// Platform names a chat platform, and says what it can do.
type Platform struct {
	// Name is stored with identities and rooms, so it never changes.
	Name string
	// Title is the name as people write it.
	Title string
	// Overall limits all of the bot's messages together.
	Overall Pace
	// CommandPrefix goes before a command's name, such as "/". The default, "!", works everywhere.
	CommandPrefix string
	// MaxFile is the most bytes that SendFile takes. Zero means any attachment.
	MaxFile int64
	// Forms says that text is asked for in a dialog, by Answer.Form. Without it,
	// a card with an Input asks.
	Forms      bool
	FormLimits FormLimits
	// Topics says that a thread is a place of its own, which can be a room.
	Topics bool
	// EmptyThreads says that a Threader's thread hangs from no message, so the
	// card that it belongs to goes inside it.
	EmptyThreads bool
	// Silences says that Destination.Silent is honoured.
	Silences bool
	// Whispers says that in a shared chat the Answer to a message is shown to its sender alone.
	Whispers bool
	// KeepsWhole is a length in bytes up to which its apps never split a text. See Message.Unfinished.
	KeepsWhole int
	// OneTimeline says that a chat's messages and those in its threads are handed over in one
	// order, so that the ID of any of them says how far the chat has been read.
	OneTimeline bool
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
	// Key is the same for every attempt to post one message, and for no other
	// message. It is at most 25 letters and digits.
	Key string
	// Silent asks that nobody be notified. A platform that cannot do that sends as usual.
	Silent bool
	// Prominent says that the message waits for an answer, so it should be noticed
	// even by people who do not follow its thread.
	Prominent bool
}

// File is a document that goes ahead of its card.
type File struct {
	// Name is safe to use as a file name.
	Name string
	// Ref is the Ref of the card that the file belongs to, to show with the file.
	Ref  string
	Data []byte
}
