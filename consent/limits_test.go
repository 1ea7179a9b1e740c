package consent_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
)

func TestPendingLimitIsPerAgentAndSparesRepeats(t *testing.T) {
	g, ctx := apitest.Start(t, func(o *server.Options) { o.Config.PendingLimit = 2 }), t.Context()
	first := apitest.Must(g.Agent.Create(ctx, apitest.Titled("1"), "k"))(t)
	g.Ask(client.NewRequest{Title: "2", Group: "g"})
	apitest.Refused(g.Agent.Create(ctx, apitest.Titled("3"), ""))(t, 429, "limit_exceeded")
	apitest.Must(g.Agent.Create(ctx, apitest.Titled("1"), "k"))(t)
	g.Ask(client.NewRequest{Title: "in place of 2", Group: "g"})
	apitest.Must(g.NewAgent(g.Owner, "other").Create(ctx, apitest.Titled("3"), ""))(t)
	apitest.Must(g.Agent.Cancel(ctx, first.ID))(t)
	apitest.Must(g.Agent.Cancel(ctx, first.ID))(t)
	g.Ask(apitest.Titled("3"))
}

func TestPendingLimitIsExactHoweverFarAwayItWas(t *testing.T) {
	const limit = 20
	g := apitest.Start(t, func(o *server.Options) { o.Config.PendingLimit = limit })
	for range 2 {
		var made []client.Request
		for range limit {
			made = append(made, g.Ask(apitest.Titled("Deploy?")))
		}
		apitest.Refused(g.Agent.Create(t.Context(), apitest.Titled("One too many"), ""))(t, 429, "limit_exceeded")
		for _, r := range made {
			apitest.Must(g.Agent.Cancel(t.Context(), r.ID))(t)
		}
	}
}

func TestAnAgentMayHaveAThousandUnsentNoticesAndPendingRequests(t *testing.T) {
	t.Parallel()
	ctx, tg := t.Context(), tgemu.New(t)
	g := gatewaytest.Start(t, []mediation.Adapter{apitest.Must(telegram.New(telegram.Config{Token: tg.Token(), APIURL: tg.URL()}))(t)})
	user := tg.NewUser("Owner")
	tg.Say(user, user.DM, "pair "+g.PairingCode(g.Owner))
	emulator.WaitMessage(t, tg, user.DM.Chat, func(m emulator.Message) bool { return strings.Contains(m.Text, "Paired as") })
	tg.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang})
	other := g.NewAgent(g.Owner, "other")
	for name, add := range map[string]func(*client.Client) error{
		"notifications": func(c *client.Client) error {
			return apitest.ErrorOf(c.Notify(ctx, client.NewNotification{Text: "Done"}, ""))
		},
		"requests": func(c *client.Client) error { return apitest.ErrorOf(c.Create(ctx, apitest.Titled("Deploy?"), "")) },
	} {
		var senders sync.WaitGroup
		for range 20 {
			senders.Go(func() {
				for range 50 {
					if err := add(g.Agent); err != nil {
						t.Errorf("%s within the limit: %v", name, err)
						return
					}
				}
			})
		}
		senders.Wait()
		for range 50 {
			if got := apitest.Refused(0, add(g.Agent))(t, 429, "limit_exceeded"); !strings.Contains(got.Detail, "1000") {
				t.Fatalf("%s: got %+v", name, got)
			}
		}
		if err := add(other); err != nil {
			t.Errorf("another agent's %s: %v", name, err)
		}
	}
}
