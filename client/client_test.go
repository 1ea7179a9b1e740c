package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func Example() {
	ctx := context.Background()
	c := &client.Client{URL: os.Getenv("GATEWAY_URL"), Token: os.Getenv("GATEWAY_TOKEN")}
	r, err := c.Create(ctx, client.NewRequest{Title: "Deploy api to production?"}, "deploy-1.4.2")
	if err == nil {
		r, err = c.Wait(ctx, r, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
	if r.HasConsent() {
		fmt.Println("approved by", r.Decision.By.Name)
	}
}

func TestWaitOutlastsARestart(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	r, person := g.Ask(client.NewRequest{Title: "Deploy?"}), g.As(g.Owner)
	g.Stop()
	failures := 0
	got, err := g.Agent.Wait(t.Context(), r, func(_ client.Request, err error) {
		if err == nil {
			return
		}
		if failures++; failures == 2 {
			g.Restart()
			if _, err := person.Decide(t.Context(), r.ID, client.NewDecision{Action: client.Approve}); err != nil {
				t.Fatal(err)
			}
		}
	})
	if err != nil || got.State != client.Approved {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestStrangeAnswersAreNoConsent(t *testing.T) {
	overdue := client.Request{ID: "req_1", Digest: "sha256:1", State: client.Pending, ExpiresAt: time.Now().Add(-time.Hour)}
	for name, handler := range map[string]http.HandlerFunc{
		"a sign-in page":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"a proxy's error": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"another request": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"id":"req_2","digest":"sha256:1","state":"approved"}`)
		},
		"other content": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"id":"req_1","digest":"sha256:2","state":"approved"}`)
		},
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/moved" {
				http.Redirect(w, r, "/moved", http.StatusFound)
			}
			fmt.Fprint(w, `{"id":"req_1","digest":"sha256:1","state":"approved"}`)
		},
	} {
		server := httptest.NewServer(handler)
		got, err := (&client.Client{URL: server.URL}).Wait(t.Context(), overdue, nil)
		if server.Close(); err == nil || got.State != client.Pending {
			t.Errorf("%s gave %+v, %v", name, got, err)
		}
	}
}

func TestAnotherServersSuccessIsAnError(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok":true}`) }))
	defer server.Close()
	if n, err := (&client.Client{URL: server.URL}).Notify(t.Context(), client.NewNotification{Text: "x"}, ""); err == nil {
		t.Errorf("got %+v", n)
	}
}

func TestTextThatIsNotUTF8IsRefusedNotRepaired(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	_, err := g.Agent.Create(t.Context(), client.NewRequest{Title: "rm caf\xe9"}, "")
	if refusal, ok := errors.AsType[*client.Error](err); !ok || !strings.Contains(refusal.Detail, "title") {
		t.Errorf("got %v", err)
	}
}

func TestEmptyToolInputIsSent(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	if r := g.Ask(client.NewRequest{Title: "x", Tool: &client.Tool{Name: "t", Input: []byte(`{}`)}}); string(r.Tool.Input) != `{}` {
		t.Errorf("the input came back as %q", r.Tool.Input)
	}
}

func TestOnlyAnApprovalThatHoldsIsConsent(t *testing.T) {
	for _, r := range []client.Request{
		{State: client.Answered}, {State: "a later state"}, {State: client.Approved, Voided: true}, {State: client.Approved, Lapsed: true},
	} {
		if r.HasConsent() {
			t.Errorf("%+v has consent", r)
		}
	}
	if !(client.Request{State: client.Approved}).HasConsent() {
		t.Error("an approval is no consent")
	}
}

func TestOnlyARefusalHasACode(t *testing.T) {
	for err, want := range map[error]string{
		nil: "", os.ErrClosed: "", &client.Error{Status: http.StatusServiceUnavailable, Code: "unavailable"}: "",
		fmt.Errorf("claim: %w", &client.Error{Status: http.StatusConflict, Code: "already_claimed"}): "already_claimed",
	} {
		if got := client.RefusalCode(err); got != want {
			t.Errorf("%#v has the code %q, want %q", err, got, want)
		}
	}
}
