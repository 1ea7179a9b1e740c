// Package emulator is the vocabulary that the chat platform emulators share, so
// that one test can play a person on any of them.
//
// An emulator follows its platform, not the adapter that talks to it: what the
// platform would refuse, it refuses. Every method is safe for concurrent use.
package emulator

import (
	"strings"
	"time"
)

// T is the part of testing.TB that an emulator needs. Misuse, such as pressing a
// button that is not there, fails the test.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Platform is an emulated chat platform with one bot on it.
type Platform interface {
	// URL is the API's base address, on loopback, and Token the bot's credential.
	URL() string
	Token() string
	// BotName is how people find the bot.
	BotName() string

	// NewUser makes a person. The bot may be unable to write to them until they
	// have said something in their DM.
	NewUser(name string) User
	// NewGroup makes a chat that the bot and every user are in.
	NewGroup(title string) (chat string)
	// NewThread opens a thread or topic in a chat.
	NewThread(chat string) Place

	// Say writes a message, and Reply answers one of the bot's.
	Say(u User, at Place, text string) Event
	Reply(u User, to Message, text string) Event
	// Mention writes a message that starts with a mention of the bot.
	Mention(u User, at Place, text string) Event
	// Command gives one of the bot's commands in the platform's own way. The line
	// has no prefix: "help", "bind ops".
	Command(u User, at Place, line string) Event
	// Upload posts files, of which one whose name ends in .jpg is a photo. replyTo may
	// be nil, and the caption empty. A platform may make several messages of it.
	Upload(u User, at Place, replyTo *Message, caption string, files ...File) []Event
	// Press taps the button that m.Button(label) finds. The snapshot may be stale.
	Press(u User, m Message, label string) Event
	// PressData makes a press up, as a modified client can: data need not be on the
	// message, and m's Chat may be changed to one that never got it.
	PressData(u User, m Message, data string) Event
	// Delete removes one of the bot's messages.
	Delete(m Message)
	// Block stops the bot from writing to a user's DM until Unblock.
	Block(u User) Event
	Unblock(u User) Event

	// Acked reports whether the platform considers the event taken.
	Acked(e Event) bool
	// Redeliver hands the event over again, to be acknowledged afresh.
	Redeliver(e Event) Event
	// Garble delivers an event that no adapter can read.
	Garble() Event
	// Toast returns the private answer to a press, a command or a submission. It is
	// empty if the bot took the event and said nothing, and false until one of the two.
	Toast(press Event) (Toast, bool)

	// Messages lists the bot's messages in a chat and its threads, oldest first.
	Messages(chat string) []Message
	// Message returns one of them as it is now, and false if there is none.
	Message(chat, id string) (Message, bool)
	// Calls lists the API calls so far, unfinished ones too, in order of arrival.
	Calls() []Call
	// Changed is closed at the next change to anything above. See Wait.
	Changed() <-chan struct{}

	// Inject makes calls fail. Clearing the fault also releases the calls it holds.
	Inject(f Fault) (clearFault func())
	// RevokeToken makes the platform refuse the token until RestoreToken.
	RevokeToken()
	RestoreToken()
	// Down drops every connection and refuses new ones until Up. People carry on.
	Down()
	Up()
}

// App is what a person's app can do besides sending plain text and files.
type App interface {
	// EditText changes the text of a message that the person sent.
	EditText(u User, sent Event, text string) Event
	// Forward passes on what another person wrote, with a comment unless that is empty.
	// A platform may make several messages of it.
	Forward(u User, at Place, comment string, author User, text string) []Event
	// Paste sends text that may be too long for one message, as the platform's app does.
	Paste(u User, at Place, text string) []Event
	// Speak sends a voice note.
	Speak(u User, at Place, audio []byte) Event
	// SendOther sends something that is neither text nor a file.
	SendOther(u User, at Place) Event
	// Reactions lists the bot's reactions to a person's message.
	Reactions(sent Event) []string
	// Forbid takes a permission from the bot in a group, until allow is called.
	// Either sends the events that the platform would.
	Forbid(chat string, p Permission) (allow func())
}

// Permission is something that a chat may let the bot do.
type Permission int

// The permissions that every platform can withhold.
const (
	MayPost Permission = iota
	MayAttach
	MayReact
)

// FormPlatform is a Platform on which the bot asks for text in a dialog.
type FormPlatform interface {
	Platform
	// Form returns the dialog that a press opened, and false while there is none.
	Form(press Event) (Form, bool)
	// Submit fills in a dialog that has one input.
	Submit(u User, f Form, text string) Event
	// Fill types a text, or picks the choice that reads so, in the inputs with those labels. It leaves the rest.
	Fill(u User, f Form, changes map[string]string) Event
}

// Form is an open dialog.
type Form struct {
	ID    string
	Title string
	// Text is all else that the dialog shows.
	Text   string
	Live   Live
	Inputs []Input
}

// User is a person on the platform.
type User struct {
	ID   string
	Name string
	// DM is the person's private chat with the bot.
	DM Place
}

// Place is a chat, or a thread in one.
type Place struct {
	Chat   string
	Thread string
}

// Event is one delivery to the bot of something that happened.
type Event struct {
	// ID is the platform's id for the press or message, and is kept by Redeliver.
	ID string
	// Delivery tells one delivery from another.
	Delivery int
}

// Toast is an answer that only one person sees.
type Toast struct {
	// Under is the label of the input under which an open dialog shows it, if one does.
	Under string
	Text  string
	// Alert is true if it stays until it is dismissed.
	Alert bool
}

// Message is a snapshot of one of the bot's messages, as a person sees it.
// Snapshots share their slices, which must not be changed.
type Message struct {
	Place
	ID      string
	ReplyTo string
	// Text has no markup in it. For a file it is the caption.
	Text    string
	Buttons [][]Button
	// AsksForText is true if the message opens a field for a typed reply.
	AsksForText bool
	Placeholder string
	File        *File
	// Silent is true if the message notified nobody.
	Silent bool
	// Notified are the ids of the users whom it notified by name when it was posted.
	Notified []string
	// Push is the text of its notification.
	Push string
	// Broadcast is true if the message is in a thread and shows in its chat as well.
	Broadcast bool
	// Edits counts the edits that changed something.
	Edits int
	Live  Live
}

// Button has either Data or a URL.
type Button struct {
	Label string
	Data  string
	URL   string
}

// File is a document in a chat.
type File struct {
	Name string
	Data []byte
}

// IsPhoto reports whether a person's app would send the file as a picture.
func (f File) IsPhoto() bool { return strings.HasSuffix(f.Name, ".jpg") }

// Live lists the pieces of a message's text that are more than text.
type Live struct {
	Mentions []string
	Commands []string
	// Links also holds whatever else a tap would open, such as a hashtag.
	Links    []string
	Previews []string
}

// None reports whether the text pings nobody, links nowhere and unfurls nothing.
func (l Live) None() bool {
	return len(l.Mentions)+len(l.Commands)+len(l.Links)+len(l.Previews) == 0
}

// Button finds the button with this label, which may follow an emoji.
func (m Message) Button(label string) (Button, bool) {
	for _, row := range m.Buttons {
		for _, b := range row {
			icon, rest, _ := strings.Cut(b.Label, " ")
			if b.Label == label || rest == label && !strings.ContainsFunc(icon, isASCII) {
				return b, true
			}
		}
	}
	return Button{}, false
}

func isASCII(r rune) bool { return r < 0x80 }

// Call is one request to the platform's API.
type Call struct {
	At     time.Time
	Op     Op
	Method string
	Chat   string
	// Params holds each parameter as text: nested values as JSON, uploads by name.
	Params map[string]string
	// Fault is the injected fault that the call met, if any.
	Fault FaultKind
	// Status and Reply are empty until the call is answered, and if it never is.
	Status int
	Reply  []byte
}
