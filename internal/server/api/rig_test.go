package api_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func start(t *testing.T, adjust ...func(*server.Options)) *gatewaytest.Gateway {
	t.Helper()
	t.Parallel()
	return gatewaytest.Start(t, nil, adjust...)
}

type answer struct {
	status int
	header http.Header
	body   string
}

// curl waits for 100 Continue however long that takes, so that a refusal never meets a body that is on its way.
var curl = &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Hour}}

// call sends what curl would: any bytes, labelled as a form.
func call(t *testing.T, c *client.Client, method, path, body string, headers ...string) answer {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := curl.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return answer{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body))(t))}
}

func (a answer) problem(t *testing.T) (p client.Error) {
	t.Helper()
	if err := json.Unmarshal([]byte(a.body), &p); err != nil || p.Status != a.status || a.header.Get("Content-Type") != "application/problem+json" {
		t.Fatalf("%d %s is not a problem document: %s", a.status, a.header.Get("Content-Type"), a.body)
	}
	return p
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func refused[T any](_ T, err error) func(t *testing.T, status int, code string) client.Error {
	return func(t *testing.T, status int, code string) client.Error {
		t.Helper()
		refusal, ok := errors.AsType[*client.Error](err)
		if !ok || refusal.Status != status || refusal.Code != code {
			t.Fatalf("got %#v, want %d %s", err, status, code)
		}
		return *refusal
	}
}

func titled(title string) client.NewRequest { return client.NewRequest{Title: title} }

var (
	approve = client.NewDecision{Action: client.Approve}
	deny    = client.NewDecision{Action: client.Deny}
	recheck = client.NewDecision{Action: client.Recheck}
)
