package adaptertest

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/store"
)

func deferBringsANewCardAtTheChosenTime(t *testing.T, s Setup) {
	for button, after := range map[string]time.Duration{"Defer": time.Hour, "This evening": 8 * time.Hour, "Tomorrow morning": 23 * time.Hour} {
		parallel(t, button, func(t *testing.T) {
			r, owner := startPaired(t, s)
			owner.TimeZone = "Asia/Kathmandu" // no whole number of hours from any likely server
			r.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, owner.Person, directory.Admin()) })
			if app, ok := r.chat.(interface{ SetZone(*time.Location) }); ok {
				app.SetZone(owner.Location())
			}
			now := r.Now().In(owner.Location())
			tenInTheMorning := time.Date(now.Year(), now.Month(), now.Day()+1, 10, 0, 0, 0, now.Location())
			r.Advance(tenInTheMorning.Sub(now))

			request := r.Ask(client.NewRequest{Title: "Deploy?", ExpiresIn: 600})
			owner.tap(owner.card(request.ID), "Defer")
			if m := owner.card(request.ID, "Deferred by"); button != "Defer" {
				owner.tap(m, button)
			}
			got := r.wantState(request.ID, client.Pending)
			if off := got.DeferredUntil.Sub(tenInTheMorning.Add(after)); off < 0 || off > patience || !got.ExpiresAt.After(got.DeferredUntil) {
				t.Fatalf("deferred at %v until %v, to expire at %v", tenInTheMorning, got.DeferredUntil, got.ExpiresAt)
			}
			owner.card(request.ID, "Deferred by", got.DeferredUntil.In(owner.Location()).Format(clock))

			r.Advance(got.DeferredUntil.Sub(r.Now()) - 2*time.Minute)
			owner.wantCards(request.ID, 1)
			r.Advance(2 * time.Minute)
			emulator.Wait(t, r.chat, "a new card", func() bool { return len(owner.cards(request.ID)) == 2 })
			r.wantButtons(owner.card(request.ID), "Approve", "Deny", "Defer", "Add a note")
			owner.approve(request.ID)
			owner.allClosed(request.ID)
		})
	}
}

// allClosed waits until no copy of a card has buttons.
func (p person) allClosed(id string) {
	p.r.t.Helper()
	emulator.Wait(p.r.t, p.chat, "every copy to lose its buttons", func() bool {
		for _, m := range p.cards(id) {
			if len(m.Buttons) > 0 {
				return false
			}
		}
		return true
	})
}

func deferredCardCanBeApproved(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	answer := r.await(request)
	owner.tap(owner.card(request.ID), "Defer")
	owner.tap(owner.card(request.ID, "Deferred by"), "Approve")
	if got := answer(); got.State != client.Approved {
		t.Fatalf("the agent heard %s", got.State)
	}
	r.Advance(2 * time.Hour)
	owner.closedCard(request.ID, "Approved by")
	owner.wantCards(request.ID, 1)
}

func expiredCardOffersOneRecheck(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	request := r.Ask(client.NewRequest{Title: "Deploy?", ExpiresIn: 600, To: []string{owner.Name, ann.Name}})
	answer := r.await(request)
	old := owner.card(request.ID)
	ann.card(request.ID)
	r.Advance(10 * time.Minute)
	if got := answer(); got.State != client.Expired {
		t.Fatalf("the agent heard %s", got.State)
	}
	expired, annsExpired := owner.card(request.ID, "Expired"), ann.card(request.ID, "Expired")
	r.wantButtons(expired, "Recheck")
	owner.tapInVain(old, "Approve", "Expired")

	for _, press := range []emulator.Event{
		r.chat.Press(owner.user, expired, "Recheck"), r.chat.Press(ann.user, annsExpired, "Recheck"), r.chat.Press(owner.user, expired, "Recheck"),
	} {
		r.wantText(emulator.WaitToast(t, r.chat, press).Text, "asked again")
	}
	successor := r.wantState(request.ID, client.Expired).SuccessorID
	pending, err := r.Agent.List(t.Context(), client.Pending, "")
	r.check(err)
	if len(pending.Items) != 1 || pending.Items[0].ID != successor || pending.Items[0].Digest != request.Digest {
		t.Fatalf("the successor is %q, and pending are %+v", successor, pending.Items)
	}
	ann.closedCard(request.ID, "asked again")
	owner.tapInVain(old, "Approve", "Expired")
	r.wantState(successor, client.Pending)
	owner.wantCards(successor, 1)
	ann.approve(successor)
	r.wantState(request.ID, client.Expired)
}

func withdrawnRequestCannotBeApproved(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	r.cancel(request.ID)
	owner.closedCard(request.ID, "Withdrawn by the asker")
	owner.tapInVain(m, "Approve", "Withdrawn")
	r.wantState(request.ID, client.Cancelled)
}

func cardSaysWhenItsAskerHasStoppedWaiting(t *testing.T, s Setup) {
	const gone = "stopped waiting"
	r, owner := startPaired(t, s, func(o *server.Options) { o.AskerTimeout = 50 * time.Millisecond })
	ask := func() client.Request {
		request, err := r.Agent.Create(t.Context(), client.NewRequest{Title: "Deploy?"}, "deploy-7")
		r.check(err)
		return request
	}
	request := ask()
	if m := owner.card(request.ID); strings.Contains(m.Text, gone) {
		t.Errorf("an asker that has not waited yet is called gone:\n%s", m.Text)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	// The observer hears of the deferral only once the gateway has seen a wait.
	r.decide(owner, request.ID, client.NewDecision{Action: client.Defer})
	if _, err := r.Agent.Wait(ctx, request, func(client.Request, error) { interrupt() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupted wait gave %v", err)
	}
	owner.card(request.ID, gone)

	answer := r.await(ask())
	owner.waitFor(func(m emulator.Message) bool {
		return isCard(m, request.ID) && !strings.Contains(m.Text, gone)
	})
	owner.approve(request.ID)
	if got := answer(); got.ID != request.ID || got.State != client.Approved {
		t.Errorf("the second call heard that %s is %s", got.ID, got.State)
	}
	owner.wantCards(request.ID, 1)
}

func newRequestWithdrawsOlderOnesInItsGroup(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	other := r.NewAgent(r.Owner, "other")
	othersRequest, err := other.Create(t.Context(), client.NewRequest{Title: "Deploy web?", Group: "deploy"}, "")
	r.check(err)
	unrelated := r.Ask(client.NewRequest{Title: "Migrate?", Group: "migrate"})
	older := r.Ask(client.NewRequest{Title: "Deploy v1?", Group: "deploy"})
	m := owner.card(older.ID)
	newer := r.Ask(client.NewRequest{Title: "Deploy v2?", Group: "deploy"})

	owner.closedCard(older.ID, "Withdrawn", "newer request")
	owner.tapInVain(m, "Approve", "Withdrawn")
	r.wantState(newer.ID, client.Pending)
	owner.approve(unrelated.ID)
	r.wantText(owner.tap(owner.card(othersRequest.ID), "Approve").Text, "Approved by")
}

func oneKeyGivesOneCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	content, note := client.NewRequest{Title: "Deploy?"}, client.NewNotification{Text: "Built"}
	made := make([]client.Request, 50)
	errs := make([]error, len(made))
	var callers sync.WaitGroup
	for i := range made {
		callers.Go(func() {
			_, notifyErr := r.Agent.Notify(t.Context(), note, "build-7")
			made[i], errs[i] = r.Agent.Create(t.Context(), content, "deploy-7")
			errs[i] = errors.Join(errs[i], notifyErr)
		})
	}
	callers.Wait()
	r.check(errors.Join(errs...))
	id := made[0].ID
	r.waitDelivery(id, owner, "sent")
	r.restart()
	again, err := r.Agent.Create(t.Context(), content, "deploy-7")
	r.check(err)
	for _, got := range append(made, again) {
		if got.ID != id {
			t.Fatalf("one key gave %s and %s", id, got.ID)
		}
	}
	_, err = r.Agent.Create(t.Context(), client.NewRequest{Title: "Drop the database?"}, "deploy-7")
	r.wantRefusal(err, "idempotency_conflict")
	owner.wantCards(id, 1)
	owner.wantCards(note.Text, 1)
}
