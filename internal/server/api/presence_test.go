package api_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// startPaired runs a gateway whose owner has a chat.
func startPaired(t *testing.T) *gatewaytest.Gateway {
	t.Parallel()
	chat := tgemu.New(t)
	g := gatewaytest.Start(t, []mediation.Adapter{must(telegram.New(telegram.Config{Token: chat.Token(), APIURL: chat.URL()}))(t)})
	user, first := chat.NewUser("Owner"), g.Ask(titled("Paired?"))
	chat.Say(user, user.DM, "pair "+g.PairingCode(g.Owner))
	g.Until(first.ID, inChat)
	return g
}

func inChat(r client.Request) bool { return len(r.Deliveries) == 1 && r.Deliveries[0].State == "sent" }

func wantNoCard(t *testing.T, g *gatewaytest.Gateway, id string) {
	t.Helper()
	if r := g.Get(id); len(r.Deliveries) > 0 {
		t.Errorf("%s, which is %s, went to chat: %+v", r.Title, r.State, r.Deliveries)
	}
}

func heldFor(title string, d time.Duration) client.NewRequest {
	return client.NewRequest{Title: title, NotifyAfter: d.Seconds()}
}

func TestAHeldCardGoesToChatInTimeUnlessItIsSettledFirst(t *testing.T) {
	g, ctx := startPaired(t), t.Context()
	withdrawn, decided := g.Ask(heldFor("Withdrawn", time.Hour)), g.Ask(heldFor("Decided", time.Hour))
	soon, later := g.Ask(heldFor("Soon", time.Hour)), g.Ask(heldFor("Later", 3*time.Hour))
	wantNoCard(t, g, soon.ID)
	must(g.Agent.Cancel(ctx, withdrawn.ID))(t)
	must(g.As(g.Owner).Decide(ctx, decided.ID, approve))(t)
	g.Advance(time.Hour)
	g.Until(soon.ID, inChat)
	g.Restart()
	g.Until(g.Ask(titled("After the restart")).ID, inChat)
	wantNoCard(t, g, later.ID)
	g.Stop()
	g.Advance(2 * time.Hour)
	g.Restart()
	g.Until(later.ID, inChat)
	must(g.Agent.SetAway(ctx, true))(t)
	wantNoCard(t, g, withdrawn.ID)
	wantNoCard(t, g, decided.ID)
}

func TestGoingAwayReleasesOnlyOnesOwnCards(t *testing.T) {
	g, ctx := startPaired(t), t.Context()
	owner, held := g.As(g.Owner), g.Ask(heldFor("Before", time.Hour))
	must(g.As(g.Person("default", "member")).SetAway(ctx, true))(t)
	wantNoCard(t, g, held.ID)
	must(owner.SetAway(ctx, true))(t)
	g.Until(held.ID, inChat)
	g.Restart()
	g.Until(g.Ask(heldFor("While away", time.Hour)).ID, inChat)
	must(owner.SetAway(ctx, false))(t)
	wantNoCard(t, g, g.Ask(heldFor("Back", time.Hour)).ID)
}

func TestAGrantedRequestHasNoCard(t *testing.T) {
	g := startPaired(t)
	grant(t, g, g.As(g.Owner), bash("git status"), "hour")
	plain, held := g.Ask(bash("git status")), g.Ask(bash("git status", func(r *client.NewRequest) { r.NotifyAfter = 60 }))
	must(g.Agent.SetAway(t.Context(), true))(t)
	wantNoCard(t, g, plain.ID)
	wantNoCard(t, g, held.ID)
}

func TestAnAttendedRequestCannotOutlastItsAsker(t *testing.T) {
	g, ctx := start(t), t.Context()
	owner, r := g.As(g.Owner), g.Ask(client.NewRequest{Title: "Now?", Attended: true, ExpiresIn: 1800})
	refused(owner.Decide(ctx, r.ID, client.NewDecision{Action: client.Defer}))(t, 409, "invalid_state")
	deferred := must(owner.Decide(ctx, r.ID, client.NewDecision{Action: client.Defer, Until: g.Now().Add(20 * time.Minute)}))(t)
	if !deferred.ExpiresAt.Equal(r.ExpiresAt) {
		t.Errorf("its expiry moved from %v to %v", r.ExpiresAt, deferred.ExpiresAt)
	}
	g.Advance(time.Hour)
	if state := g.Settled(r.ID).State; state != client.Expired {
		t.Errorf("it is %s", state)
	}
	refused(owner.Decide(ctx, r.ID, recheck))(t, 409, "invalid_state")
}

func TestAnAttendedRequestIsWithdrawnWhenItsWaitBreaksOff(t *testing.T) {
	g := start(t, func(o *server.Options) { o.AskerPatience = time.Millisecond })
	plain, attended := g.Ask(titled("Later?")), g.Ask(client.NewRequest{Title: "Now?", Attended: true})
	for _, r := range []client.Request{plain, attended} {
		call(t, g.Agent, http.MethodGet, "/v1/requests/"+r.ID+"?wait=0.05", "")
	}
	if gone, left := g.Settled(attended.ID).State, g.Get(plain.ID).State; gone != client.Cancelled || left != client.Pending {
		t.Errorf("the attended request is %s, and the other %s", gone, left)
	}
	runRig{Gateway: g, t: t}.wantCard(attended.ID, "", "its asker stopped waiting")
}

func TestAnAgentSharesThePresenceOfTheOnePersonItAsks(t *testing.T) {
	g, ctx := start(t), t.Context()
	must(g.Agent.SetAway(ctx, true))(t)
	if p := must(g.As(g.Owner).Presence(ctx))(t); p != (client.Presence{ID: g.Owner.ID, Name: "owner", Away: true}) {
		t.Errorf("the owner is %+v", p)
	}
	wantInvalid(t, call(t, g.Agent, http.MethodPut, "/v1/presence", `{}`), "away")
	g.Write(func(tx *store.Tx) error {
		_, err := directory.EnsurePerson(tx, g.Owner.Workspace, "second", directory.Owner)
		return err
	})
	refused(g.Agent.SetAway(ctx, false))(t, 409, "invalid_state")
}

func TestAWaitWhileAwayEndsWithAReplyOrAReturn(t *testing.T) {
	g := start(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	owner, task := g.As(g.Owner), newTask(t, g)
	if box := must(g.Agent.MailboxWhileAway(ctx, task, time.Hour))(t); box.Away {
		t.Errorf("at the desk it gives %+v", box)
	}
	during := func(act func()) client.Mailbox {
		done := make(chan client.Mailbox, 1)
		go func() {
			box, err := g.Agent.MailboxWhileAway(ctx, task, time.Hour)
			if done <- box; err != nil {
				t.Error(err)
			}
		}()
		if !must(g.Agent.GetTask(ctx, task))(t).Away {
			t.Error("the task does not say that its person is away")
		}
		act()
		return <-done
	}
	must(owner.SetAway(ctx, true))(t)
	box := during(func() { must(owner.Send(ctx, task, client.NewMessage{Text: "Go on"}, ""))(t) })
	if !box.Away || len(box.Items) != 1 {
		t.Fatalf("a reply gives %+v", box)
	}
	must(g.Agent.Acknowledge(ctx, task, box.Items[0].ID))(t)
	if box := during(func() { must(owner.SetAway(ctx, false))(t) }); box.Away || box.State != "active" {
		t.Errorf("a return gives %+v", box)
	}
}
