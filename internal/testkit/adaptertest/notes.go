package adaptertest

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
)

func noteDecidesNothingAndGoesWithTheApproval(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	token := "ghp_" + newSecret()
	r.wantText(owner.fillIn(owner.startNote(owner.card(request.ID)), "Watch the logs"), "Nothing is decided")
	owner.openNote(owner.card(request.ID))("Use " + token)

	m := owner.card(request.ID, "Note from "+owner.Name, "Watch the logs", "⟦masked", "changes nothing that runs")
	r.wantButtons(m, "Approve unchanged", "Deny", "Defer", "Add a note")
	if got := r.wantState(request.ID, client.Pending); len(got.Notes) != 2 || strings.Contains(m.Text, token) {
		t.Fatalf("the notes are %+v, on:\n%s", got.Notes, m.Text)
	}
	owner.tap(m, "Approve unchanged")
	got, want := r.wantState(request.ID, client.Approved), "Watch the logs\n\nUse "+token
	if got.Decision.Reason != want || got.Approvals[0].Reason != want || len(got.Notes) != 0 {
		t.Errorf("the agent heard %+v, %+v, %+v", got.Decision, got.Approvals, got.Notes)
	}
	owner.closedCard(request.ID, "Approved by", "Watch the logs")
}

func eachApprovalKeepsItsOwnNote(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	request := r.Ask(client.NewRequest{Title: "Deploy?", To: []string{owner.Name, ann.Name}, Quorum: 2})
	ann.openNote(ann.card(request.ID))("Before lunch")
	ann.tap(ann.card(request.ID, "Before lunch"), "Approve unchanged")
	r.wantText(ann.fillIn(ann.startNote(ann.card(request.ID)), "Or just after"), "Your approval stands")

	owner.openNote(owner.card(request.ID, "ann approved with a note", "Or just after"))("Tell support")
	if _, err := r.As(owner.Person).Decide(t.Context(), request.ID, client.NewDecision{Action: client.Approve}); err != nil {
		t.Fatal(err)
	}
	got := r.wantState(request.ID, client.Approved).Approvals
	if got[0].Reason != "Before lunch\n\nOr just after" || got[1].Reason != "Tell support" {
		t.Errorf("the approvals are %+v", got)
	}
	ann.closedCard(request.ID, "Before lunch", "Or just after", "Tell support")
}

func noteOutlivesAColleaguesDecisionAndAnExpiry(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	request := r.ask("Deploy?", owner, ann)
	ann.openNote(ann.card(request.ID))("Keep that folder")
	late := ann.startNote(ann.card(request.ID))
	owner.tap(owner.card(request.ID), "Deny")
	r.wantText(ann.fillIn(late, "And the other"), "not passed on")
	got := r.wantState(request.ID, client.Denied)
	if got.Decision.Reason != "" || len(got.Notes) != 1 || got.Notes[0].By.ID != ann.ID {
		t.Errorf("the agent heard %+v, %+v", got.Decision, got.Notes)
	}
	owner.closedCard(request.ID, "Note from ann", "Keep that folder")

	request = r.Ask(client.NewRequest{Title: "Migrate?", ExpiresIn: time.Hour.Seconds()})
	owner.openNote(owner.card(request.ID))("After the backup")
	r.Advance(2 * time.Hour)
	owner.tap(owner.card(request.ID, "Expired", "After the backup"), "Recheck")
	again := r.Get(request.ID).SuccessorID
	owner.tap(owner.card(again, "After the backup"), "Approve unchanged")
	r.wantText(r.wantState(again, client.Approved).Decision.Reason, "After the backup")
}
