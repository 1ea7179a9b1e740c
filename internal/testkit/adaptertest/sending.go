package adaptertest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// pastAnyBackoff is longer than the gateway ever waits before it tries again.
const pastAnyBackoff = 5 * time.Minute

// limit has the platform ask for a pause in the person's chat, and returns the
// request that ran into it.
func (p person) limit(pause time.Duration) client.Request {
	p.r.t.Helper()
	p.chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.RateLimit, Chat: p.user.DM.Chat, Times: 1, After: pause})
	request := p.r.ask("Limited?", p)
	p.r.waitDelivery(request.ID, p, "retrying")
	return request
}

// writes lists the classes of the sends and edits in the person's chat.
func (p person) writes() (ops []emulator.Op) {
	for _, c := range p.chat.Calls() {
		if c.Chat == p.user.DM.Chat && (c.Op == emulator.OpSend || c.Op == emulator.OpEdit) {
			ops = append(ops, c.Op)
		}
	}
	return ops
}

// sendCount counts the attempts to post in the person's chat.
func (p person) sendCount() int {
	return len(slices.DeleteFunc(p.writes(), func(op emulator.Op) bool { return op != emulator.OpSend }))
}

func rateLimitDelaysOnlyItsRoom(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	first := owner.limit(20 * time.Minute)
	sends := owner.sendCount()
	r.Advance(18 * time.Minute)
	second := r.ask("Deploy?", owner, ann)
	ann.wantCards(second.ID, 1)
	if got := owner.sendCount(); got != sends {
		t.Errorf("%d sends came before the pause was over", got-sends)
	}
	r.Advance(2 * time.Minute)
	owner.wantCards(first.ID, 1)
	owner.wantCards(second.ID, 1)
}

func editsCoalesceBehindANewCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	owner.card(request.ID)
	r.decide(owner, request.ID, client.NewDecision{Action: client.Defer})
	owner.card(request.ID, "Deferred by")
	owner.limit(10 * time.Minute)
	before := len(owner.writes())
	for hours := range 5 {
		r.decide(owner, request.ID, client.NewDecision{Action: client.Defer, Until: r.Now().Add(time.Duration(2+hours) * time.Hour)})
	}
	r.decide(owner, request.ID, client.NewDecision{Action: client.Approve})
	r.ask("Migrate?")
	r.Advance(10 * time.Minute)
	owner.closedCard(request.ID, "Approved by")
	want := []emulator.Op{emulator.OpSend, emulator.OpSend, emulator.OpEdit}
	if got := owner.writes()[before:]; !slices.Equal(got, want) {
		t.Errorf("the calls were %v, want %v", got, want)
	}
}

func floodStarvesNeitherEditsNorOtherAgents(t *testing.T, s Setup) {
	const flood, soon = 30, 5
	r, owner := startPaired(t, s)
	settled := r.ask("Deploy?")
	owner.card(settled.ID)
	owner.limit(10 * time.Minute)
	writes, messages := len(owner.writes()), len(owner.messages())
	var last client.Request
	for i := range flood {
		last = r.ask(fmt.Sprint("Flood ", i))
	}
	quiet, err := r.NewAgent(r.Owner, "quiet").Create(t.Context(), client.NewRequest{Title: "May I?"}, "")
	r.check(err)
	r.cancel(settled.ID)
	r.Advance(10 * time.Minute)

	owner.card(last.ID)
	if got := owner.writes()[writes:]; !slices.Contains(got[:soon], emulator.OpEdit) {
		t.Errorf("the edit waited for the flood: %v", got)
	}
	if !slices.ContainsFunc(owner.messages()[messages:][:soon], func(m emulator.Message) bool { return isCard(m, quiet.ID) }) {
		t.Error("the other agent's card waited for the flood")
	}
}

func blockedRoomIsLeftAloneUntilItReturns(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	r.chat.Block(owner.user)
	request := r.ask("Deploy?", owner, ann)
	if d := r.waitDelivery(request.ID, owner, "failed"); d.Error == "" || d.Platform != r.platform.Name {
		t.Errorf("the delivery reads %+v", d)
	}
	r.waitDelivery(request.ID, ann, "sent")
	r.restart() // which also ends any call that was under way
	before := owner.sendCount()
	r.Advance(time.Hour)
	// It is tried once more, and then not for ten minutes.
	r.poll("another attempt", func() bool { return owner.sendCount() > before })
	r.rest(owner.at.Chat)
	sends := owner.sendCount()
	later := r.ask("Migrate?", owner, ann)
	r.waitDelivery(later.ID, owner, "failed")
	ann.wantCards(later.ID, 1)
	if got := owner.sendCount(); got != sends {
		t.Errorf("a blocked room was tried %d more times", got-sends)
	}

	r.chat.Unblock(owner.user)
	r.chat.Say(owner.user, owner.user.DM, "I am back")
	owner.approve(request.ID)
	r.waitDelivery(later.ID, owner, "sent")
}

func passingFailureIsRetriedWhileItMatters(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	mend := r.chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.ServerError})
	request, withdrawn := r.ask("Deploy?"), r.ask("Never mind")
	r.waitDelivery(withdrawn.ID, owner, "retrying")
	r.cancel(withdrawn.ID)
	sends := owner.sendCount()
	r.hurry("eight more attempts", func() bool { return owner.sendCount() >= sends+8 })
	if d := r.waitDelivery(request.ID, owner, "retrying"); d.Error == "" {
		t.Errorf("the delivery names no cause: %+v", d)
	}
	mend()
	r.hurry("the card", func() bool { return len(owner.cards(request.ID)) > 0 })
	r.waitDelivery(withdrawn.ID, owner, "skipped")
	owner.wantCards(withdrawn.ID, 0)

	r.chat.Inject(emulator.Fault{Op: emulator.OpEdit, Kind: emulator.ServerError, Times: 2})
	owner.approve(request.ID)
	r.hurry("the edit", func() bool { return len(owner.card(request.ID).Buttons) == 0 })
	owner.wantCards(request.ID, 1)
}

// hurry keeps the gateway's clock running fast until cond holds.
func (r *rig) hurry(what string, cond func() bool) {
	r.t.Helper()
	r.poll(what, func() bool {
		r.Advance(5 * time.Second)
		return cond()
	})
}

func deletedCardIsSentAgain(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request, settled := r.ask("Deploy?"), r.ask("Migrate?")
	r.waitDelivery(settled.ID, owner, "sent")
	r.chat.Delete(owner.card(request.ID))
	if s.HidesDeletions {
		r.decide(owner, request.ID, client.NewDecision{Action: client.Defer})
	}
	owner.card(request.ID)

	m := owner.card(settled.ID)
	r.chat.Inject(emulator.Fault{Op: emulator.OpEdit, Kind: emulator.RateLimit, Times: 1, After: time.Minute})
	r.cancel(settled.ID)
	r.waitDelivery(settled.ID, owner, "retrying")
	r.chat.Delete(m)
	r.Advance(time.Minute)
	r.waitDelivery(settled.ID, owner, "skipped")
	owner.wantCards(settled.ID, 0)
	owner.approve(request.ID)
}

func lostReplyLeavesAWorkingCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	most := 1
	if s.LeavesTwins {
		most = 2
	}
	lose := func() (id string, first emulator.Message) {
		r.chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.LoseReply, Times: 1})
		id = r.ask("Deploy?").ID
		r.hurry("the card to count as sent", func() bool { return r.Get(id).Deliveries[0].State == "sent" })
		cards := owner.cards(id)
		if len(cards) == 0 || len(cards) > most {
			t.Fatalf("there are %d cards, want 1 to %d", len(cards), most)
		}
		return id, cards[0]
	}
	id, first := lose()
	owner.tap(first, "Approve")
	r.wantState(id, client.Approved)
	owner.allClosed(id)

	// A copy that the gateway never heard of is put right by the first tap on it.
	id, first = lose()
	owner.tap(owner.card(id), "Deny")
	owner.tapInVain(first, "Approve", "Denied by")
	owner.allClosed(id)
}

func hungRoomHoldsUpNoOther(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	sends := owner.sendCount()
	release := r.chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang, Chat: owner.user.DM.Chat})
	defer release()
	request := r.ask("Deploy?", owner, ann)
	emulator.Wait(t, r.chat, "the send that hangs", func() bool { return owner.sendCount() > sends })
	ann.approve(request.ID)
	ann.closedCard(request.ID, "Approved by")
	// The card that was on its way is out of date when it lands.
	release()
	owner.closedCard(request.ID, "Approved by ann")
}

func requestMadeDuringAnOutageArrivesAfterIt(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	r.chat.Down()
	r.waitNotListening("")
	request := r.ask("Deploy?")
	_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: "Built"}, "")
	r.check(err)
	r.waitDelivery(request.ID, owner, "retrying")
	r.Restart()
	r.chat.Up()
	r.waitReady()
	owner.sees("Built")
	owner.approve(request.ID)
	owner.wantCards(request.ID, 1)
}

func lostReplyInARoomLeavesOneCardThatCloses(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	for _, settleFirst := range []bool{false, true} {
		r.chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.LoseReply, Times: 1})
		request := r.ask("Deploy?", room)
		room.card(request.ID)
		if !settleFirst {
			r.hurry("the card to count as sent", func() bool { return r.Get(request.ID).Deliveries[0].State == "sent" })
		}
		r.cancel(request.ID)
		r.hurry("the card to close", func() bool { return len(room.card(request.ID).Buttons) == 0 })
		room.closedCard(request.ID, "Withdrawn")
		room.wantCards(request.ID, 1)
	}
}

func deletedCardReturnsToItsRoom(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	settled, request := r.ask("Migrate?", room), r.ask("Deploy?", room)
	r.waitDelivery(request.ID, room, "sent")
	room.approve(settled.ID)
	closed := room.closedCard(settled.ID, "Approved by")
	r.chat.Delete(closed)
	r.chat.Delete(room.card(request.ID))
	r.wantButtons(room.card(request.ID), openButtons...)
	room.wantCards(request.ID, 1)
	room.wantCards(settled.ID, 0)
	room.approve(request.ID)
}
