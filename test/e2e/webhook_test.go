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
)

func TestAWebhookSetFromTheHomeDeliversAcrossAKill(t *testing.T) {
	t.Parallel()
	var (
		seen     output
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
	m := newMachine(t)
	server := m.serve()
	m.start("webhook", "set", "--agent", "cil", endpoint.URL).wantExit(2).stderr.await(t, `no agent named "cil"`)
	m.start("webhook", "set", "--agent", "cli", strings.TrimPrefix(endpoint.URL, "http://")).wantExit(2).stderr.await(t, "must start with")
	secret := m.run("webhook", "set", "--agent", "cli", endpoint.URL+"/private-path")
	v, err := reference.NewWebhook(secret)
	if err != nil || !strings.HasPrefix(secret, "whsec_") {
		t.Fatalf("%s: %v", secret, err)
	}
	verifier.Store(v)

	m.start("ask", "Deploy?", "--expires", "1s").wantExit(3)
	id := seen.await(t, `false (msg_\w+) <nil> {"type":"request.expired"`)
	server.kill()
	m.start("webhook", "list").wantExit(0).stdout.await(t, `cli +http\S+ +1`)
	up.Store(true)
	m.serve()
	seen.await(t, "true "+id+" <nil>")

	if log := m.run("audit", "export"); !strings.Contains(log, "webhook.set") || strings.Contains(log, "private-path") || strings.Contains(log+m.run("webhook", "list", "--json"), secret[6:]) {
		t.Errorf("the log holds %s", log)
	}
	m.run("webhook", "remove", "--agent", "cli")
	m.start("webhook", "remove", "--agent", "cli").wantExit(2).stderr.await(t, "has no webhook")
}
