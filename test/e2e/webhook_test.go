package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	reference "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestAWebhookSetFromTheHomeDeliversAcrossAKill(t *testing.T) {
	t.Parallel()
	var (
		seen     bintest.Output
		verifier atomic.Pointer[reference.Webhook]
		up       atomic.Bool
	)
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		accepts := up.Load()
		fmt.Fprintln(&seen, accepts, r.Header.Get("Webhook-Id"), verifier.Load().Verify(body, r.Header), string(body))
		if !accepts {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(endpoint.Close)
	m := bintest.NewMachine(t)
	server := m.Serve()
	m.Start("webhook", "set", "--agent", "cil", endpoint.URL).WantExit(2).Stderr.Await(t, `no agent named "cil"`)
	m.Start("webhook", "set", "--agent", "cli", strings.TrimPrefix(endpoint.URL, "http://")).WantExit(2).Stderr.Await(t, "must start with")
	secret := m.Run("webhook", "set", "--agent", "cli", endpoint.URL+"/private-path")
	v, err := reference.NewWebhook(secret)
	if err != nil || !strings.HasPrefix(secret, "whsec_") {
		t.Fatalf("%s: %v", secret, err)
	}
	verifier.Store(v)

	m.Start("ask", "Deploy?", "--expires", "1s").WantExit(3)
	id := seen.Await(t, `false (msg_\w+) <nil> {"type":"request.expired"`)
	server.Kill()
	m.Start("webhook", "list").WantExit(0).Stdout.Await(t, `cli +http\S+ +1`)
	up.Store(true)
	m.Serve()
	seen.Await(t, "true "+id+" <nil>")

	if log := m.Run("audit", "export"); !strings.Contains(log, "webhook.set") || strings.Contains(log, "private-path") || strings.Contains(log+m.Run("webhook", "list", "--json"), secret[6:]) {
		t.Errorf("the log holds %s", log)
	}
	m.Run("webhook", "remove", "--agent", "cli")
	m.Start("webhook", "remove", "--agent", "cli").WantExit(2).Stderr.Await(t, "has no webhook")
}
