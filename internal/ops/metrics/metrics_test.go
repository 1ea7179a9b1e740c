package metrics_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/ops/metrics"
	"github.com/gateway/gateway/internal/testkit/emulator"
	emulated "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

func TestTheQueueOfAPlatformThatIsOffShowsUntilItIsEmpty(t *testing.T) {
	chat := emulated.New(t)
	bot, err := telegram.New(telegram.Config{Token: chat.Token(), APIURL: chat.URL()})
	if err != nil {
		t.Fatal(err)
	}
	g, user := gatewaytest.Start(t, []mediation.Adapter{bot}), chat.NewUser("Owner")
	chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang})
	emulator.WaitAcked(t, chat, chat.Say(user, user.DM, "/start "+g.PairingCode(g.Owner)))
	g.Ask(client.NewRequest{Title: "x"})
	defer chat.Down() // or stopping waits for the call that hangs

	m, err := metrics.New(t.Context(), g.DB(), metrics.Options{Logger: slog.Default()})
	if err != nil {
		t.Fatal(err)
	}
	wantDepth := func(depth string) {
		t.Helper()
		page := httptest.NewRecorder()
		m.Handler(func() []mediation.Status { return nil })(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		if want := `gateway_delivery_queue_depth{platform="telegram"} ` + depth + "\n"; !strings.Contains(page.Body.String(), want) {
			t.Errorf("no %s in:\n%s", want, page.Body)
		}
	}
	wantDepth("2") // the card, and the answer to the pairing
	g.Write(func(tx *store.Tx) error { return tx.Exec("DELETE FROM delivery") })
	wantDepth("0")
}
