package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

// behindProxy returns a gateway's machine, and another that reaches it through handle.
func behindProxy(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, gateway http.Handler)) (host, remote *bintest.Machine) {
	t.Parallel()
	host, remote = bintest.NewMachine(t), bintest.NewMachine(t)
	address, _ := url.Parse(host.Serve().Stdout.Await(t, `listening on (http://[\d.:]+)`))
	gateway := httputil.NewSingleHostReverseProxy(address)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, gateway) }))
	t.Cleanup(proxy.Close)
	remote.Env = append(remote.Env, "GATEWAY_URL="+proxy.URL, "GATEWAY_TOKEN="+host.Run("token", "create", "--agent", "ci"))
	return host, remote
}

func TestLostAnswerToACreateMakesNoSecondRequest(t *testing.T) {
	var lost atomic.Bool
	host, remote := behindProxy(t, func(w http.ResponseWriter, r *http.Request, gateway http.Handler) {
		if lost.Swap(true) {
			gateway.ServeHTTP(w, r)
			return
		}
		gateway.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	})
	id := remote.Run("ask", "Deploy?", "--no-wait")
	if open := bintest.RunJSON[client.Page[client.Request]](host, "pending").Items; len(open) != 1 || open[0].ID != id {
		t.Errorf("pending lists %+v, want only %s", open, id)
	}
}

func TestInterruptThatCannotWithdrawIsNoConsent(t *testing.T) {
	_, remote := behindProxy(t, func(w http.ResponseWriter, r *http.Request, gateway http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/cancel") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		gateway.ServeHTTP(w, r)
	})
	ask := remote.Start("ask", "Deploy?")
	ask.Stderr.Await(t, "Waiting")
	ask.Signal(os.Interrupt)
	ask.WantExit(130).Stderr.Await(t, "was not withdrawn")
}
