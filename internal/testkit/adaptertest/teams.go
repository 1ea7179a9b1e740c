package adaptertest

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/store"
)

// routing has one rule route every request.
func routing(r rule.Rule) func(*server.Options) {
	r.Name, r.Workspace, r.Action = "production", "default", "route"
	return func(o *server.Options) { o.Config.Rules = []rule.Rule{r} }
}

func quorumCardShowsWhoHasApprovedAndWhoStillMay(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, routing(rule.Rule{To: []string{"owner", "ann", "bob"}, Quorum: 2, NoSelfApproval: true}))
	ann, bob := r.member("ann"), r.member("bob")
	id := r.Ask(client.NewRequest{Title: "Deploy?", RequestedBy: "owner"}).ID
	owner.tapInVain(owner.card(id, "production", "It needs 2 people", "May still approve: ann, bob."), "Approve", "your own request")
	for range 2 {
		r.wantText(ann.tap(ann.card(id), "Approve").Text, "1 of 2 approvals so far: ann")
	}
	r.decide(ann, id, client.NewDecision{Action: client.Approve})
	r.wantState(id, client.Pending)
	bob.tap(bob.card(id, "1 of 2 approvals so far: ann.", "May still approve: bob."), "Approve")
	r.wantState(id, client.Approved)
	for _, p := range []person{owner, ann, bob} {
		p.closedCard(id, "Approved by ann, bob")
	}
}

func unansweredCardRemindsOnceAndThenEscalates(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, routing(rule.Rule{
		To: []string{"owner", "ann"}, Quorum: 2, RemindAfter: time.Hour, EscalateAfter: 4 * time.Hour, EscalateTo: []string{"bob"},
	}))
	ann, bob := r.member("ann"), r.member("bob")
	id := r.ask("Deploy?").ID
	r.waitDelivery(id, owner, "sent")
	ann.tap(ann.card(id), "Approve")
	for range 3 {
		r.Advance(time.Hour)
		owner.card(id, "Reminder")
		owner.wantCards(id, 2)
	}
	ann.wantCards(id, 1)
	bob.wantCards(id, 0)
	r.Advance(time.Hour)
	bob.tap(bob.card(id, "Escalated", "May still approve: owner, bob."), "Approve")
	r.wantState(id, client.Approved)
	r.wantEvents(id, "request.reminded", 1)
	r.wantEvents(id, "request.escalated", 1)
}

func escalationToARoomOpensNoOtherRoom(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, routing(rule.Rule{To: []string{"owner", "room:ops"}, EscalateAfter: time.Hour, EscalateTo: []string{"room:duty"}}))
	ops, duty, ann := owner.bind(r.newGroup(), "ops"), owner.bind(r.newGroup(), "duty"), r.member("ann")
	id := r.ask("Deploy?").ID
	ops.card(id)
	r.Advance(time.Hour)
	owner.card(id, "Escalated")
	ann.beside(ops).tapInVain(ops.card(id, "Escalated"), "Approve")
	r.wantState(id, client.Pending)
	ann.beside(duty).approve(id)
}

func quietHoursDeliverSilently(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	ann.TimeZone = "Asia/Tokyo"
	now := r.Now().In(ann.Location())
	r.check(ann.SetQuietHours(now.Add(-2*time.Hour).Format("15:04") + "-" + now.Add(2*time.Hour).Format("15:04")))
	r.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, ann.Person, directory.Admin()) })
	id := r.ask("At night?", owner, ann).ID
	if hers, theirs := ann.card(id), owner.card(id); hers.Silent != r.platform.Silences || theirs.Silent {
		t.Errorf("in quiet hours the card is %+v, and otherwise %+v", hers, theirs)
	}
	ann.approve(id)
	r.Advance(3 * time.Hour)
	if m := ann.card(r.ask("By day?", ann).ID); m.Silent {
		t.Errorf("after quiet hours the card is %+v", m)
	}
}

func pendingCommandBringsWorkingCardsOfEveryAgent(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	r.wantText(owner.command("pending").Text, "Nothing is waiting")
	ann, builder := r.member("ann"), r.NewAgent(r.Owner, "builder")
	built, err := builder.Create(t.Context(), client.NewRequest{Title: "Build?"}, "")
	r.check(err)
	settled, private, open := r.ask("Settled?").ID, r.ask("Private?", ann).ID, r.ask("Open?").ID
	owner.approve(settled)
	owner.card(built.ID)
	owner.card(open)
	r.chat.Command(owner.user, owner.at, "pending")
	for _, id := range []string{built.ID, open} {
		r.poll("a new card", func() bool { return len(owner.cards(id)) == 2 })
		r.wantText(owner.tap(owner.cards(id)[1], "Approve").Text, "Approved by owner")
	}
	owner.wantCards(settled, 1)
	owner.wantCards(private, 0)
}

func onlyAnOwnerInvitesAColleague(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	answer := owner.command("invite ann").Text
	code := regexp.MustCompile(`(?m)^pair \S+`).FindString(answer)
	if code == "" {
		t.Fatalf("there is no code in %q", answer)
	}
	ann := r.stranger("ann")
	r.wantText(ann.say(code).Text, "Paired as", "ann")
	ann.Person = r.Person("default", "ann")
	ann.approve(r.ask("Welcome?", ann).ID)

	r.wantText(ann.command("invite bob").Text, "Only an owner")
	// A code in the name of someone who is here would let the owner count twice.
	for _, name := range []string{"ann", "@ANN", "owner"} {
		r.wantText(owner.command("invite "+name).Text, "here already")
	}
	if text := owner.bind(r.newGroup(), "ops").say("!invite bob").Text; !strings.Contains(text, "private chat") {
		t.Errorf("in a room the answer is %q", text)
	}
}
