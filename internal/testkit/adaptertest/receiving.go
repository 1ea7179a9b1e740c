package adaptertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/mediation"
)

const diskTrouble = "the disk is failing"

// breakTable makes the database refuse one kind of write, such as "UPDATE ON request".
func (r *rig) breakTable(write string) (mend func()) {
	r.t.Helper()
	r.sql(pgtest.Break(write, "TRUE", diskTrouble))
	return func() { r.sql(pgtest.Mend()) }
}

func pressThatCannotBeStoredIsNoSuccess(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	mend := r.breakTable("INSERT ON inbound")
	press := r.chat.Press(owner.user, m, "Approve")
	if s.DropsPresses {
		r.poll("the failure to be logged", func() bool { return strings.Contains(r.Log(), diskTrouble) })
	} else {
		// By the third failure, an acknowledgement that came too early would have arrived.
		r.poll("the press to be tried again", func() bool { return strings.Count(r.Log(), diskTrouble) > 2 })
		if r.chat.Acked(press) {
			t.Error("the press was acknowledged before it was stored")
		}
	}
	if toast, _ := r.chat.Toast(press); strings.Contains(toast.Text, "Approved") {
		t.Errorf("the person was told %q", toast.Text)
	}
	r.wantState(request.ID, client.Pending)

	// Only the platform still has the press, and keeps it until the disk is mended.
	r.Stop()
	r.chat.Down()
	r.Restart()
	mend()
	r.chat.Up()
	r.waitReady()
	if s.DropsPresses {
		press = r.chat.Press(owner.user, m, "Approve")
	}
	r.wantText(emulator.WaitToast(t, r.chat, press).Text, "Approved by")
	emulator.WaitAcked(t, r.chat, press)
	r.wantEvents(request.ID, "request.approved", 1)
}

func pressThatKeepsFailingIsRefused(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	r.waitDelivery(request.ID, owner, "sent")
	// The audit row is written last, so the decision has to be undone.
	mend := r.breakTable("INSERT ON event")
	owner.tapInVain(owner.card(request.ID), "Approve", "again")
	r.wantState(request.ID, client.Pending)
	mend()
	owner.approve(request.ID)
}

var commonOutages = []Outage{
	{Name: "a revoked token", Cause: "token", Begin: func(p emulator.Platform) func() {
		p.RevokeToken()
		return p.RestoreToken
	}},
	{Name: "no connection", Cause: "connection", Begin: func(p emulator.Platform) func() {
		p.Down()
		return p.Up
	}},
}

// secondPlatform lets a second adapter of one kind pass for another platform's.
type secondPlatform struct{ mediation.Adapter }

func (secondPlatform) Platform() mediation.Platform {
	return mediation.Platform{Name: "bystander", Title: "Bystander"}
}

func deafReceiverIsReportedAndRecovers(t *testing.T, s Setup) {
	for _, outage := range slices.Concat(commonOutages, s.Outages) {
		parallel(t, outage.Name, func(t *testing.T) {
			var other emulator.Platform
			r, owner := startPaired(t, s, func(o *server.Options) {
				if outage.Prepare != nil {
					outage.Prepare(o.Adapters[0])
				}
				var adapter mediation.Adapter
				other, adapter = s.Connect(t, o.Logger)
				o.Adapters = append(o.Adapters, secondPlatform{adapter})
			})
			elsewhere := r.strangerOn(other, "owner")
			elsewhere.Person = r.Owner
			elsewhere.wantPairing(r.PairingCode(r.Owner), true)
			request := r.ask("Deploy?")
			r.waitDelivery(request.ID, owner, "sent")
			owner.card(request.ID)

			end := outage.Begin(r.chat)
			if body := r.waitNotListening(outage.Cause); !strings.Contains(body, r.platform.Name) || strings.Contains(body, "bystander") {
				t.Errorf("/readyz says %s", body)
			}
			elsewhere.approve(request.ID)
			elsewhere.closedCard(request.ID, "Approved by")

			end()
			r.waitReady()
			r.hurry("the card to follow", func() bool { return len(owner.card(request.ID).Buttons) == 0 })
			owner.closedCard(request.ID, "in Bystander")
			owner.approve(r.ask("Migrate?").ID)
		})
	}
}

func eventsFromWhileTheGatewayWasDownAreHandled(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	denied, pending := r.ask("Deploy?"), r.ask("Migrate?")
	m, deniedCard := owner.card(pending.ID), owner.card(denied.ID)
	owner.tap(deniedCard, "Deny")
	code, ann := r.PairingCode(r.Person("default", "ann")), r.stranger("ann")
	ann.say("hello")

	r.Stop()
	r.chat.Reply(owner.user, deniedCard, "First")
	r.chat.Reply(owner.user, deniedCard, "Second")
	r.chat.Say(ann.user, ann.user.DM, "pair "+code)
	r.chat.Press(owner.user, m, "Approve")
	r.restart()
	if s.DropsPresses {
		owner.tap(m, "Approve")
		r.chat.Say(ann.user, ann.user.DM, "pair "+code)
	}
	ann.sees("Paired as")
	owner.closedCard(denied.ID, "First\n\nSecond")
	owner.closedCard(pending.ID, "Approved by")
}

func unreadableEventAndSlowAnswersBlockNothing(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	first, second := r.ask("Deploy?", owner), r.ask("Migrate?", ann)
	m, annsCard := owner.card(first.ID), ann.card(second.ID)
	defer r.chat.Inject(emulator.Fault{Op: emulator.OpToast, Kind: emulator.Hang})()
	r.chat.Garble()
	r.chat.Press(owner.user, m, "Approve")
	owner.closedCard(first.ID, "Approved by")
	r.chat.Garble()
	r.chat.Press(ann.user, annsCard, "Deny")
	ann.closedCard(second.ID, "Denied by")
	r.waitReady()
}

func burstOfPressesIsAllTaken(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	people := []person{owner, r.member("ann"), r.member("bob")}
	var requests []client.Request
	for i := range 30 {
		requests = append(requests, r.ask(fmt.Sprint("Step ", i), people[i%len(people)]))
	}
	var cards []emulator.Message
	for i, request := range requests {
		cards = append(cards, people[i%len(people)].card(request.ID))
	}
	var presses []emulator.Event
	for i, m := range slices.Backward(cards) {
		presses = append(presses, r.chat.Press(people[i%len(people)].user, m, "Approve"))
	}
	for _, press := range presses {
		r.wantText(emulator.WaitToast(t, r.chat, press).Text, "Approved by")
		emulator.WaitAcked(t, r.chat, press)
	}
	for i, request := range requests {
		people[i%len(people)].closedCard(request.ID, "Approved by")
	}
}

func receiptsStayInTheirThread(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	places := []emulator.Place{r.chat.NewThread(r.chat.NewGroup("Team")), owner.user.DM}
	if !s.LacksDirectThreads {
		places = append(places, r.chat.NewThread(owner.user.DM.Chat))
	}
	for _, at := range places {
		if got := owner.sayAt(at, "pair "+r.PairingCode(r.Owner)).Place; got != at {
			t.Errorf("a message in %+v was answered in %+v", at, got)
		}
	}
	owner.sayAt(places[len(places)-1], "hello")

	// A card does not follow the person into a thread that they last wrote in.
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	owner.tap(m, "Deny")
	if edited := owner.closedCard(request.ID, "Denied by"); edited.ID != m.ID || edited.Place != owner.user.DM {
		t.Errorf("the card went from %+v to %+v", m, edited)
	}
}
