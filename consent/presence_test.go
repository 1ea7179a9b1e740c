package consent_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// startPaired runs a gateway whose owner has a chat.
func startPaired(t *testing.T) *gatewaytest.Gateway {
	t.Parallel()
	chat := tgemu.New(t)
	g := gatewaytest.Start(t, []mediation.Adapter{apitest.Must(telegram.New(telegram.Config{Token: chat.Token(), APIURL: chat.URL()}))(t)})
	user, first := chat.NewUser("Owner"), g.Ask(apitest.Titled("Paired?"))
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
	apitest.Must(g.Agent.Cancel(ctx, withdrawn.ID))(t)
	apitest.Must(g.As(g.Owner).Decide(ctx, decided.ID, apitest.Approve))(t)
	g.Advance(time.Hour)
	g.Until(soon.ID, inChat)
	g.Restart()
	g.Until(g.Ask(apitest.Titled("After the restart")).ID, inChat)
	wantNoCard(t, g, later.ID)
	g.Stop()
	g.Advance(2 * time.Hour)
	g.Restart()
	g.Until(later.ID, inChat)
	apitest.Must(g.Agent.SetAway(ctx, true))(t)
	wantNoCard(t, g, withdrawn.ID)
	wantNoCard(t, g, decided.ID)
}

func TestGoingAwayReleasesOnlyOnesOwnCards(t *testing.T) {
	g, ctx := startPaired(t), t.Context()
	owner, held := g.As(g.Owner), g.Ask(heldFor("Before", time.Hour))
	apitest.Must(g.As(g.Person("default", "member")).SetAway(ctx, true))(t)
	wantNoCard(t, g, held.ID)
	apitest.Must(owner.SetAway(ctx, true))(t)
	g.Until(held.ID, inChat)
	g.Restart()
	g.Until(g.Ask(heldFor("While away", time.Hour)).ID, inChat)
	apitest.Must(owner.SetAway(ctx, false))(t)
	wantNoCard(t, g, g.Ask(heldFor("Back", time.Hour)).ID)
}

func TestAGrantedRequestHasNoCard(t *testing.T) {
	g := startPaired(t)
	apitest.Grant(t, g, g.As(g.Owner), apitest.Bash("git status"), "hour")
	plain, held := g.Ask(apitest.Bash("git status")), g.Ask(apitest.Bash("git status", func(r *client.NewRequest) { r.NotifyAfter = 60 }))
	apitest.Must(g.Agent.SetAway(t.Context(), true))(t)
	wantNoCard(t, g, plain.ID)
	wantNoCard(t, g, held.ID)
}

func TestAnAttendedRequestCannotOutlastItsAsker(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, r := g.As(g.Owner), g.Ask(client.NewRequest{Title: "Now?", Attended: true, ExpiresIn: 1800})
	apitest.Refused(owner.Decide(ctx, r.ID, client.NewDecision{Action: client.Defer}))(t, 409, "invalid_state")
	deferred := apitest.Must(owner.Decide(ctx, r.ID, client.NewDecision{Action: client.Defer, Until: g.Now().Add(20 * time.Minute)}))(t)
	if !deferred.ExpiresAt.Equal(r.ExpiresAt) {
		t.Errorf("its expiry moved from %v to %v", r.ExpiresAt, deferred.ExpiresAt)
	}
	g.Advance(time.Hour)
	if state := g.Settled(r.ID).State; state != client.Expired {
		t.Errorf("it is %s", state)
	}
	apitest.Refused(owner.Decide(ctx, r.ID, apitest.Recheck))(t, 409, "invalid_state")
}

func TestAnAttendedRequestIsWithdrawnWhenItsWaitBreaksOff(t *testing.T) {
	g := apitest.Start(t, func(o *server.Options) { o.AskerTimeout = time.Millisecond })
	plain, attended := g.Ask(apitest.Titled("Later?")), g.Ask(client.NewRequest{Title: "Now?", Attended: true})
	for _, r := range []client.Request{plain, attended} {
		apitest.Call(t, g.Agent, http.MethodGet, "/v1/requests/"+r.ID+"?wait=0.05", "")
	}
	if gone, left := g.Settled(attended.ID).State, g.Get(plain.ID).State; gone != client.Cancelled || left != client.Pending {
		t.Errorf("the attended request is %s, and the other %s", gone, left)
	}
	apitest.WantCard(t, g, attended.ID, "", "its asker stopped waiting")
}

func TestAnAgentSharesThePresenceOfTheOnePersonItAsks(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	apitest.Must(g.Agent.SetAway(ctx, true))(t)
	if p := apitest.Must(g.As(g.Owner).Presence(ctx))(t); p != (client.Presence{ID: g.Owner.ID, Name: "owner", Away: true}) {
		t.Errorf("the owner is %+v", p)
	}
	apitest.WantInvalid(t, apitest.Call(t, g.Agent, http.MethodPut, "/v1/presence", `{}`), "away")
	g.Write(func(tx *store.Tx) error {
		_, err := directory.EnsurePerson(tx, g.Owner.Workspace, "second", directory.Owner)
		return err
	})
	apitest.Refused(g.Agent.SetAway(ctx, false))(t, 409, "invalid_state")
}
