package adaptertest

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// person is someone with a chat app. A stranger has no Person.
type person struct {
	directory.Person
	r    *rig
	chat emulator.Platform
	user emulator.User
	// at is where the person is looking: their DM, or else the project room named room.
	at   emulator.Place
	room string
}

// address is how an agent names the place where the person is looking.
func (p person) address() string {
	if p.room != "" {
		return "room:" + p.room
	}
	return p.Name
}

func (p person) messages() []emulator.Message { return p.chat.Messages(p.at.Chat) }

// cards lists the copies of a request's card in the person's chat, oldest first.
func (p person) cards(id string) []emulator.Message {
	return slices.DeleteFunc(p.messages(), func(m emulator.Message) bool { return !isCard(m, id) })
}

func isCard(m emulator.Message, id string) bool { return m.File == nil && strings.Contains(m.Text, id) }

// card waits for a request's card to show all of the texts.
func (p person) card(id string, texts ...string) emulator.Message {
	p.r.t.Helper()
	return p.waitFor(func(m emulator.Message) bool { return isCard(m, id) && shows(m, texts) })
}

func shows(m emulator.Message, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
}

// sees waits for any message that shows all of the texts.
func (p person) sees(texts ...string) emulator.Message {
	p.r.t.Helper()
	return p.waitFor(func(m emulator.Message) bool { return shows(m, texts) })
}

// closedCard is card for one that must have lost its buttons.
func (p person) closedCard(id string, texts ...string) emulator.Message {
	p.r.t.Helper()
	m := p.card(id, texts...)
	p.r.wantButtons(m)
	return m
}

// wantButtons checks all of a message's buttons but its links.
func (r *rig) wantButtons(m emulator.Message, labels ...string) {
	r.t.Helper()
	got := slices.DeleteFunc(slices.Concat(m.Buttons...), func(b emulator.Button) bool { return b.URL != "" })
	missing := slices.ContainsFunc(labels, func(label string) bool {
		_, found := m.Button(label)
		return !found
	})
	if missing || len(got) != len(labels) {
		r.t.Errorf("the buttons are %v, want %q, on:\n%s", got, labels, m.Text)
	}
}

// catchUp returns once every new card that the agent owes the person has been sent, even
// after a failure. A notification goes last, so it sends one and waits for that.
func (p person) catchUp() {
	p.r.t.Helper()
	text := "marker " + rand.Text()[:8]
	_, err := p.r.Agent.Notify(p.r.t.Context(), client.NewNotification{Text: text, To: []string{p.address()}}, "")
	p.r.check(err)
	p.sees(text)
}

func (p person) wantCards(id string, want int) {
	p.r.t.Helper()
	p.catchUp()
	if got := p.cards(id); len(got) != want {
		p.r.t.Errorf("%s has %d cards, want %d: %+v", p.Name, len(got), want, got)
	}
}

// tap presses a button and returns the answer.
func (p person) tap(m emulator.Message, label string) emulator.Toast {
	p.r.t.Helper()
	return emulator.WaitToast(p.r.t, p.chat, p.chat.Press(p.user, m, label))
}

// approve taps Approve on a request's card, and checks that it counted.
func (p person) approve(id string) {
	p.r.t.Helper()
	p.r.wantText(p.tap(p.card(id), "Approve").Text, "Approved by "+p.Name)
	p.r.wantState(id, client.Approved)
}

// tapInVain presses a button that must be refused with the texts, and never as an approval.
func (p person) tapInVain(m emulator.Message, label string, texts ...string) {
	p.r.t.Helper()
	toast := p.tap(m, label)
	p.r.wantText(toast.Text, texts...)
	if !p.r.reads(toast, refused) || strings.Contains(strings.ToLower(toast.Text), "approved") {
		p.r.t.Errorf("%s was answered with %+v", label, toast)
	}
}

const refused, accepted = true, false

// reads reports whether an answer is shown as a refusal, or not, where that can be told.
func (r *rig) reads(toast emulator.Toast, asRefusal bool) bool {
	return r.setup.KeepsAnswers || toast.Alert == asRefusal
}

// say writes to the bot where the person is looking, and returns its answer.
func (p person) say(text string) emulator.Message {
	p.r.t.Helper()
	return p.sayAt(p.at, text)
}

// sayAt mentions the bot in a shared chat, where it may not be able to read anything else.
func (p person) sayAt(at emulator.Place, text string) emulator.Message {
	p.r.t.Helper()
	write := p.chat.Mention
	if at.Chat == p.user.DM.Chat {
		write = p.chat.Say
	}
	return p.answerTo(at, func() emulator.Event { return write(p.user, at, text) })
}

// command gives a command in the platform's own way, and returns the answer.
func (p person) command(line string) emulator.Message {
	p.r.t.Helper()
	return p.answerTo(p.at, func() emulator.Event { return p.chat.Command(p.user, p.at, line) })
}

func (p person) reply(to emulator.Message, text string) emulator.Message {
	p.r.t.Helper()
	return p.answerTo(to.Place, func() emulator.Event { return p.chat.Reply(p.user, to, text) })
}

// answerTo returns the private answer to act, as a message with no id, or else the
// message that the bot answers with. A message that hangs in a thread under what
// the person wrote counts as being in the same place.
func (p person) answerTo(at emulator.Place, act func() emulator.Event) emulator.Message {
	p.r.t.Helper()
	news, atHome := p.news(at.Chat), len(p.chat.Messages(p.user.DM.Chat))
	event := act()
	var toast emulator.Toast
	emulator.Wait(p.r.t, p.chat, "the bot's answer", func() bool {
		toast, _ = p.chat.Toast(event)
		for _, m := range p.chat.Messages(p.user.DM.Chat)[atHome:] {
			if strings.HasPrefix(m.Text, "About your message in ") {
				toast.Text = m.Text
			}
		}
		return toast.Text != "" || len(news()) > 0
	})
	p.r.rest(at.Chat)
	posted := news()
	if len(posted) == 0 {
		return emulator.Message{Place: at, Text: toast.Text}
	}
	// A card that act released may have overtaken the answer.
	answer := posted[max(0, slices.IndexFunc(posted, func(m emulator.Message) bool { return m.ReplyTo == event.ID }))]
	if at.Thread == "" && answer.Thread == event.ID {
		answer.Thread = ""
	}
	return answer
}

// note is an open request for text: a dialog, or a message that asks for a reply.
type note struct {
	form   emulator.Form
	prompt emulator.Message
}

// openNote taps Add a note, and returns the function that fills it in.
func (p person) openNote(m emulator.Message) (write func(text string)) {
	p.r.t.Helper()
	n := p.startNote(m)
	return func(text string) {
		p.r.t.Helper()
		p.fillIn(n, text)
	}
}

// denyWith adds a note and then taps Deny.
func (p person) denyWith(m emulator.Message, text string) {
	p.r.t.Helper()
	p.openNote(m)(text)
	p.tap(m, "Deny")
}

func (p person) startNote(m emulator.Message) note {
	p.r.t.Helper()
	return p.startText(m, "Add a note")
}

// startText and fillIn are the only places that know how a platform asks for text.
func (p person) startText(m emulator.Message, button string) (n note) {
	p.r.t.Helper()
	if !p.r.platform.Forms {
		n.prompt = p.postedAfter(func() { p.chat.Press(p.user, m, button) }, "the prompt", func(posted emulator.Message) bool {
			return posted.ReplyTo == m.ID && len(posted.Buttons) == 0
		})
		// In a room, a field that opened by itself would open for everyone.
		if n.prompt.AsksForText != (p.room == "") || !n.prompt.Live.None() {
			p.r.t.Fatalf("%s brought %+v", button, n.prompt)
		}
		return n
	}
	press := p.chat.Press(p.user, m, button)
	emulator.Wait(p.r.t, p.chat, "the dialog", func() (open bool) {
		n.form, open = p.chat.(emulator.FormPlatform).Form(press)
		return open
	})
	if !n.form.Live.None() {
		p.r.t.Fatalf("%s brought %+v", button, n.form)
	}
	return n
}

func (p person) fillIn(n note, text string) (answer string) {
	p.r.t.Helper()
	if !p.r.platform.Forms {
		return p.reply(n.prompt, text).Text
	}
	return emulator.WaitToast(p.r.t, p.chat, p.chat.(emulator.FormPlatform).Submit(p.user, n.form, text)).Text
}
