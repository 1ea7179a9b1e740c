package adaptertest

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/emulator"
)

// person is someone with a chat app. A stranger has no Person.
type person struct {
	directory.Person
	r    *rig
	chat emulator.Platform
	user emulator.User
}

func (p person) messages() []emulator.Message { return p.chat.Messages(p.user.DM.Chat) }

// cards lists the copies of a request's card in the person's chat, oldest first.
func (p person) cards(id string) []emulator.Message {
	return slices.DeleteFunc(p.messages(), func(m emulator.Message) bool { return !isCard(m, id) })
}

func isCard(m emulator.Message, id string) bool { return m.File == nil && strings.Contains(m.Text, id) }

// card waits for a request's card to show all of the texts.
func (p person) card(id string, texts ...string) emulator.Message {
	p.r.t.Helper()
	return emulator.WaitMessage(p.r.t, p.chat, p.user.DM.Chat, func(m emulator.Message) bool { return isCard(m, id) && shows(m, texts) })
}

func shows(m emulator.Message, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
}

// sees waits for any message that shows all of the texts.
func (p person) sees(texts ...string) emulator.Message {
	p.r.t.Helper()
	return emulator.WaitMessage(p.r.t, p.chat, p.user.DM.Chat, func(m emulator.Message) bool { return shows(m, texts) })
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

// catchUp returns once every new card that the agent owes the person has been
// sent. An agent's cards keep their order, so it sends one more and waits for that.
func (p person) catchUp() {
	p.r.t.Helper()
	text := "marker " + rand.Text()[:8]
	_, err := p.r.Agent.Notify(p.r.t.Context(), client.NewNotification{Text: text, To: []string{p.Name}}, "")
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
	if !toast.Alert || strings.Contains(strings.ToLower(toast.Text), "approved") {
		p.r.t.Errorf("%s was answered with %+v", label, toast)
	}
}

// say writes in the person's private chat and returns the bot's answer.
func (p person) say(text string) emulator.Message {
	p.r.t.Helper()
	return p.sayAt(p.user.DM, text)
}

func (p person) sayAt(at emulator.Place, text string) emulator.Message {
	p.r.t.Helper()
	return p.answerTo(at.Chat, func() { p.chat.Say(p.user, at, text) })
}

func (p person) reply(to emulator.Message, text string) emulator.Message {
	p.r.t.Helper()
	return p.answerTo(to.Chat, func() { p.chat.Reply(p.user, to, text) })
}

// answerTo returns the first message that the bot posts in a chat after act.
func (p person) answerTo(chat string, act func()) emulator.Message {
	p.r.t.Helper()
	before := len(p.chat.Messages(chat))
	act()
	emulator.Wait(p.r.t, p.chat, "the bot's answer", func() bool { return len(p.chat.Messages(chat)) > before })
	return p.chat.Messages(chat)[before]
}

// openNote taps Add a note, and returns the function that fills it in. It is the
// only place that knows how a platform asks for text.
func (p person) openNote(m emulator.Message) (write func(text string)) {
	p.r.t.Helper()
	prompt := p.answerTo(m.Chat, func() { p.tap(m, "Add a note") })
	if !prompt.AsksForText || !prompt.Live.None() {
		p.r.t.Fatalf("Add a note brought %+v", prompt)
	}
	return func(text string) {
		p.r.t.Helper()
		p.reply(prompt, text)
	}
}
