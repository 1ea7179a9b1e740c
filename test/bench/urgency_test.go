package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	adapter "github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/steering/notice"
	"github.com/gateway/gateway/store"
)

// BenchmarkBehindABacklog counts the room's send slots, at the default pace, that a new request and then
// its tapped card's edit take. The same agent has 1,000 edits queued, and 1,000 notifications in each round.
func BenchmarkBehindABacklog(b *testing.B) {
	const backlog, rounds = 1000, 10
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	tg := telegram.New(b)
	bot, err := adapter.New(adapter.Config{Token: tg.Token(), APIURL: tg.URL()})
	check(err)
	var options *server.Options
	g := gatewaytest.Start(b, []mediation.Adapter{bot}, func(o *server.Options) { options = o })
	user := tg.NewUser("Owner")
	tg.Say(user, user.DM, "/start "+g.PairingCode(g.Owner))
	bintest.Showing(b, tg, user, "Paired as")

	shown := make([]string, backlog)
	for i := range shown {
		shown[i] = g.Ask(client.NewRequest{Title: fmt.Sprint("Never mind ", i)}).ID
	}
	bintest.Showing(b, tg, user, shown[backlog-1])
	options.Config.DeliveryPace = true
	g.Restart()
	for _, id := range shown {
		_, err := g.Agent.Cancel(b.Context(), id)
		check(err)
	}

	var toCard, toEdit []int
	for i := range rounds * b.N {
		g.Write(func(tx *store.Tx) error { return notifyUpToTheLimit(tx, g.Agent.Token) })
		title := fmt.Sprintf("Deploy number %03d", i)
		request := g.Ask(client.NewRequest{Title: title})
		toCard = append(toCard, slotsUntil(b, tg, len(tg.Calls()), emulator.OpSend, title))
		card := bintest.Showing(b, tg, user, request.ID)
		before := len(tg.Calls())
		tg.Press(user, card, "Approve")
		toEdit = append(toEdit, slotsUntil(b, tg, before, emulator.OpEdit, title))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(slices.Max(toCard)), "most-slots-to-card")
	b.ReportMetric(float64(slices.Max(toEdit)), "most-slots-to-edit")
}

func notifyUpToTheLimit(tx *store.Tx, token string) error {
	who, err := directory.Authenticate(tx, token)
	if err != nil {
		return err
	}
	draft, err := notice.NewDraft("The build has passed.", "", nil)
	for err == nil {
		_, _, err = notice.Send(tx, *who.Agent, draft, "")
	}
	if fault.Is(err, fault.LimitExceeded) {
		return nil
	}
	return err
}

// slotsUntil waits for a call with the text, and counts the paced calls since the given one, including it.
func slotsUntil(b *testing.B, chat emulator.Platform, since int, op emulator.Op, text string) (slots int) {
	emulator.Wait(b, chat, text, func() bool {
		slots = 0
		for i, c := range chat.Calls() {
			if i >= since && slices.Contains([]emulator.Op{emulator.OpSend, emulator.OpEdit, emulator.OpFile}, c.Op) {
				slots++
			}
			if c.Op == op && strings.Contains(c.Params["text"], text) {
				slots = max(slots, 1)
				return true
			}
		}
		return false
	})
	return slots
}
