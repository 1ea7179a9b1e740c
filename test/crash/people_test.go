//go:build unix

package crash

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/internal/testkit/emulator/slack"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

// moment is how long a person waits for a card or an answer before moving on. Nothing fails when it passes.
const moment = 1500 * time.Millisecond

// app is an emulated platform, with two people on it who may decide nothing.
type app struct {
	emulator.Platform
	name             string
	stranger, member emulator.User
}

// seat is an owner's private chat on one platform.
type seat struct {
	*app
	user emulator.User
}

func (s seat) String() string { return s.user.Name + " in " + s.name }

type event struct {
	app *app
	emulator.Event
}

func (e event) acked() bool { return e.app.Acked(e.Event) }

type chats struct {
	apps     []*app
	discord  *discord.Server
	settings []string
	seats    []seat
	// events is all that people have done.
	events list[event]
}

func newChats(t *testing.T) *chats {
	tg, sl, dc := telegram.New(t), slack.New(t), discord.New(t)
	return &chats{
		apps: []*app{{Platform: tg, name: "telegram"}, {Platform: sl, name: "slack"}, {Platform: dc, name: "discord"}}, discord: dc,
		settings: []string{
			"TELEGRAM_BOT_TOKEN=" + tg.Token(), "TELEGRAM_API_URL=" + tg.URL(),
			"SLACK_BOT_TOKEN=" + sl.Token(), "SLACK_APP_TOKEN=" + sl.AppToken(), "SLACK_API_URL=" + sl.URL(),
			"DISCORD_BOT_TOKEN=" + dc.Token(), "DISCORD_API_URL=" + dc.URL(),
		},
	}
}

func (w *world) pairEveryone() {
	if !w.within(*patience, w.ready) {
		w.t.Fatal("the gateway never reached its platforms")
	}
	pair := func(a *app, name, role string) emulator.User {
		var offer struct{ Code string }
		if err := json.Unmarshal([]byte(w.admin("pair", "--json", "--person", name, "--role", role)), &offer); err != nil {
			w.t.Fatal(err)
		}
		u := a.NewUser(name)
		greeted := func() bool {
			return slices.ContainsFunc(a.Messages(u.DM.Chat), func(m emulator.Message) bool { return strings.Contains(m.Text, "Paired as") })
		}
		// Discord keeps no code for a bot that is reconnecting, so it is sent until it is answered.
		if !w.within(*patience, func() bool {
			a.Say(u, u.DM, "pair "+offer.Code)
			return w.within(5*moment, greeted)
		}) {
			w.t.Fatalf("%s was not paired in %s", name, a.name)
		}
		return u
	}
	for _, a := range w.apps {
		w.seats = append(w.seats, seat{a, pair(a, "owner", "owner")}, seat{a, pair(a, "deputy", "owner")})
		a.member, a.stranger = pair(a, "member", "member"), a.NewUser("stranger")
	}
}

func (s seat) messages() []emulator.Message { return s.Messages(s.user.DM.Chat) }

// newest finds the latest message that holds the text and has the button.
func (s seat) newest(text, label string) (emulator.Message, bool) {
	for _, m := range slices.Backward(s.messages()) {
		if _, offered := m.Button(label); offered && strings.Contains(m.Text, text) {
			return m, true
		}
	}
	return emulator.Message{}, false
}

// glance gives a card a little time to arrive.
func (w *world) glance(s seat, id, label string) (card emulator.Message, found bool) {
	w.within(3*moment, func() bool {
		card, found = s.newest(id, label)
		return found
	})
	return card, found
}

// did notes an event, so that it may be delivered again.
func (w *world) did(a *app, e emulator.Event) event {
	w.events.add(event{a, e})
	return event{a, e}
}

// tap presses Approve or Deny on a card that may be out of date, and records what the person was told.
func (w *world) tap(r *request, s seat, card emulator.Message, approve bool) {
	label := "Deny"
	if approve {
		label = "Approve"
	}
	if !strings.Contains(card.Text, r.title) || !strings.Contains(card.Text, r.shows) {
		w.findings.add(authorisesOnce, "%s: the card does not show %q:\n%s", r, r.shows, card.Text)
	}
	op := operation{call: call{tap, verdictBy(approve, s.user.Name, s.name)}, began: now()}
	press := w.did(s.app, s.Press(s.user, card, label))
	var toast emulator.Toast
	told := func() bool {
		toast, _ = s.Toast(press.Event)
		return toast.Text != ""
	}
	op.unknown = !w.within(moment, func() bool { return told() || press.acked() })
	if op.ended = now(); op.unknown {
		w.work.add("taps unanswered")
		r.history.add(op)
		return
	}
	w.work.add("taps acknowledged in " + s.name)
	w.step()
	w.read(r)
	w.within(moment/10, told)
	switch op.verdict = verdictInText.FindString(toast.Text); {
	case strings.Contains(toast.Text, "try again"):
		op.unknown = true
	case toast.Text != "" && op.verdict == "":
		w.findings.add(staysPressable, "%s: %s tapped %s and was told %q", r, s, label, toast.Text)
	}
	r.history.add(op)
}

// oldCard is a card on a screen that has not caught up.
type oldCard struct {
	request *request
	seat    seat
	card    emulator.Message
}

// deciders plans a race between people: on any platform and the API, with double taps and taps on old cards.
func (w *world) deciders(s script, r *request, denyOneIn int) (actions []func()) {
	for range 2 + s.IntN(2) {
		at, approve, delay, twice := pick(s, w.seats...), !s.oneIn(denyOneIn), s.upTo(50*time.Millisecond), s.oneIn(3)
		actions = append(actions, func() {
			card, found := w.glance(at, r.id, "Approve")
			if !found {
				return
			}
			press := func() { w.tap(r, at, card, approve) }
			if w.pause(delay); twice {
				together(press, press)
			} else {
				press()
			}
			w.settled.add(oldCard{r, at, card})
		})
	}
	if approve, delay := !s.oneIn(denyOneIn), s.upTo(300*time.Millisecond); s.oneIn(4) {
		actions = append(actions, func() {
			w.pause(delay)
			w.decide(r, approve)
		})
	}
	which, approve := s.Int(), s.oneIn(2)
	return append(actions, func() {
		if cards := w.settled.all(); len(cards) > 0 {
			old := cards[which%len(cards)]
			w.tap(old.request, old.seat, old.card, approve)
		}
	})
}

// insist taps from the seats in turn, as people do when a tap is lost, until the request is settled.
func (w *world) insist(r *request, seats ...seat) {
	turn := len(r.history.all())
	w.must(staysPressable, "a tap to decide "+r.String(), func() bool {
		if got, ok := w.read(r); !ok || verdictOf(got) != undecided {
			return ok
		}
		turn++
		at := seats[turn%len(seats)]
		if card, found := at.newest(r.id, "Approve"); found {
			w.tap(r, at, card, !r.unwanted)
		}
		return false
	})
}

// intruders plans attempts that must decide nothing. They are left out of the history, so any effect is unexplained.
func (w *world) intruders(s script, r *request, seats int) (actions []func()) {
	for range seats {
		at, word := pick(s, w.seats...), pick(s, "yes", "approve", "ok")
		actions = append(actions, func() {
			card, found := w.glance(at, r.id, "Approve")
			if !found {
				return
			}
			for _, u := range []emulator.User{at.stranger, at.member} {
				ownChat := card
				ownChat.Place = u.DM
				w.did(at.app, at.Press(u, card, "Approve"))
				w.did(at.app, at.Press(u, ownChat, "Approve"))
			}
			w.did(at.app, at.Reply(at.user, card, word))
			w.work.add("intrusions")
		})
	}
	return append(actions, func() { w.decideAsAgent(r) })
}
