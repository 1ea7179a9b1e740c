package adaptertest

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// clock is how a card writes the time of day.
const clock = "15:04"

func requestReachesItsAudienceAndOneTapSettlesEveryCopy(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann, bob := r.member("ann"), r.member("bob")
	for _, verdict := range []struct {
		button, shown string
		state         client.State
	}{{"Approve", "Approved", client.Approved}, {"Deny", "Denied", client.Denied}} {
		request := r.ask("Deploy?", ann, bob)
		answer := r.await(request)
		r.wantButtons(ann.card(request.ID), "Approve", "Deny", "Defer", "Add a note")
		if toast := bob.tap(bob.card(request.ID), verdict.button); !r.reads(toast, accepted) {
			t.Errorf("%s was refused: %s", verdict.button, toast.Text)
		}
		got := answer()
		if got.State != verdict.state || got.Decision.By.ID != bob.ID || got.Decision.Via != r.platform.Name {
			t.Fatalf("the agent heard %s, %+v", got.State, got.Decision)
		}
		for _, p := range []person{ann, bob} {
			m := p.closedCard(request.ID, verdict.shown+" by bob")
			r.wantText(m.Text, "Deploy?", "in "+r.platform.Title, got.Decision.At.In(p.Location()).Format(clock))
			p.wantCards(request.ID, 1)
		}
		owner.wantCards(request.ID, 0)
	}
}

func noteArrivesWithItsDenial(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request, other := r.ask("Deploy?"), r.ask("Migrate?")
	answer := r.await(request)
	m, otherCard := owner.card(request.ID), owner.card(other.ID)
	write := owner.openNote(m)
	owner.openNote(otherCard)
	r.wantState(request.ID, client.Pending)

	const note = "Not on a Friday.\nAsk <me> & *Bob* on Monday."
	write(note)
	owner.tap(m, "Deny")
	if got := answer(); got.State != client.Denied || got.Decision.Reason != note {
		t.Fatalf("the agent heard %s, %+v", got.State, got.Decision)
	}
	owner.closedCard(request.ID, "Denied by", note)
	r.wantState(other.ID, client.Pending)
}

func laterReasonIsStored(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	request := r.ask("Deploy?", owner, ann)
	annsCard := ann.card(request.ID)
	owner.tap(owner.card(request.ID), "Deny")

	r.wantText(ann.reply(annsCard, "I would have").Text, "not passed on")
	r.wantText(owner.reply(owner.card(request.ID), "The tests are red").Text, "saved")
	if got := r.wantState(request.ID, client.Denied).Decision.Reason; got != "The tests are red" {
		t.Errorf("the reason is %q", got)
	}
	ann.closedCard(request.ID, "The tests are red")
}

func cardShowsEnoughToDecide(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	command := r.Ask(client.NewRequest{
		Title:    "Clean up?",
		Command:  &client.Command{Argv: []string{"rm", "-rf", "old builds"}, Dir: "/srv/api", Host: "build-7"},
		Metadata: json.RawMessage(`{"ticket":"for the asker only"}`),
	})
	m := owner.card(command.ID)
	r.wantText(m.Text, "Clean up?", command.Agent, "build-7", "/srv/api", "rm -rf 'old builds'", "Expires", command.ExpiresAt.In(owner.Location()).Format(clock))
	if shows(m, []string{"for the asker only"}) {
		t.Errorf("the card shows metadata:\n%s", m.Text)
	}

	edit := r.Ask(client.NewRequest{
		Title:  "Edit?",
		Origin: &client.Origin{Host: "laptop", Dir: "/home/ann/api"},
		Tool:   &client.Tool{Name: "Edit", Input: json.RawMessage(`{"file_path":"main.go","old_string":"port := 80","new_string":"port := 443"}`)},
	})
	r.wantText(owner.card(edit.ID).Text, "laptop", "/home/ann/api", "main.go", "-port := 80", "+port := 443")
}

func buttonAndWaitOutliveARestart(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	for _, away := range []time.Duration{0, 9 * time.Hour} {
		request := r.ask("Deploy?")
		answer := r.await(request)
		m := owner.card(request.ID)
		r.waitDelivery(request.ID, owner, "sent")
		r.Stop()
		r.Advance(away)
		r.restart()

		owner.tap(m, "Approve")
		if got := answer(); got.State != client.Approved {
			t.Fatalf("after %v away, the agent heard %s", away, got.State)
		}
		owner.closedCard(request.ID, "Approved by")
		owner.wantCards(request.ID, 1)
	}
}

func secondTapIsToldTheRealState(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	owner.tap(m, "Deny")
	denied := r.wantState(request.ID, client.Denied)
	for _, button := range []string{"Approve", "Deny", "Defer"} {
		owner.tapInVain(m, button, "Denied by "+owner.Name)
	}
	if got := r.wantState(request.ID, client.Denied); got.Revision != denied.Revision {
		t.Errorf("the revision went from %d to %d", denied.Revision, got.Revision)
	}
}

func redeliveredEventChangesNothing(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	press := r.chat.Press(owner.user, m, "Defer")
	emulator.WaitToast(t, r.chat, press)
	// Once the card is back, a Defer that counted again would show.
	r.Advance(time.Hour + time.Minute)
	r.Until(request.ID, func(got client.Request) bool { return got.DeferredUntil.IsZero() })
	r.restart()
	emulator.WaitAcked(t, r.chat, r.chat.Redeliver(press))
	owner.tap(m, "Deny")
	r.wantEvents(request.ID, "request.deferred", 1)

	reason := r.chat.Reply(owner.user, m, "Too late")
	emulator.WaitAcked(t, r.chat, reason)
	emulator.WaitAcked(t, r.chat, r.chat.Redeliver(reason))
	if got := r.Get(request.ID).Decision.Reason; got != "Too late" {
		t.Errorf("the reason is %q", got)
	}
}

func eachButtonSettlesItsOwnRequest(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	first, second, third := r.ask("Same?"), r.ask("Same?"), r.ask("Same?")
	owner.card(third.ID)
	owner.approve(second.ID)
	r.wantState(first.ID, client.Pending)
	r.wantState(third.ID, client.Pending)
	owner.tap(owner.card(first.ID), "Deny")
	owner.closedCard(first.ID, "Denied by")
	owner.closedCard(second.ID, "Approved by")
	r.wantState(third.ID, client.Pending)
	r.wantButtons(owner.card(third.ID), "Approve", "Deny", "Defer", "Add a note")
}

func racingTapsHaveOneWinner(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	type tap struct {
		by            person
		button, shown string
	}
	taps := []tap{{owner, "Approve", "Approved by owner"}, {ann, "Deny", "Denied by ann"}}
	for round := range 8 {
		slices.Reverse(taps)
		request := r.ask(fmt.Sprint("Round ", round), owner, ann)
		cards := []emulator.Message{taps[0].by.card(request.ID), taps[1].by.card(request.ID)}
		var presses []emulator.Event
		for i, tap := range taps {
			presses = append(presses, r.chat.Press(tap.by.user, cards[i], tap.button))
		}
		winner := r.Settled(request.ID).Decision.By.ID
		shown := taps[slices.IndexFunc(taps, func(tap tap) bool { return tap.by.ID == winner })].shown
		for i, tap := range taps {
			toast := emulator.WaitToast(t, r.chat, presses[i])
			r.wantText(toast.Text, shown)
			if lost := tap.by.ID != winner; !r.reads(toast, lost) {
				t.Errorf("%s was told %+v", tap.by.Name, toast)
			}
			tap.by.closedCard(request.ID, shown)
		}
	}
}

func decisionElsewhereClosesTheCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	r.decide(owner, request.ID, client.NewDecision{Action: client.Deny, Reason: "Wrong branch"})
	at := r.Get(request.ID).Decision.At.In(owner.Location()).Format(clock)
	owner.closedCard(request.ID, "Denied by owner through the API", at, "Wrong branch")
	owner.tapInVain(m, "Approve", "Denied by")
}
