package model

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gateway/gateway/skills/setup"
)

var replies = []struct {
	text string
	want *setup.Answer
}{
	{`{"command": "make", "explanation": "Builds."}`, &setup.Answer{Command: "make", Explanation: "Builds."}},
	{"```json\n{\"command\": \"echo `id`\", \"explanation\": \"\"}\n```\n", &setup.Answer{Command: "echo `id`"}},
	{`{"command": null, "explanation": "Sign in."}`, &setup.Answer{Explanation: "Sign in."}},
	{``, nil},
	{"```", nil},
	{`null`, nil},
	{`{"explanation": "x"}`, nil},
	{`{"command": "make"}`, nil},
	{`{"command": ["make"], "explanation": "x"}`, nil},
	{`{"Command": "make", "explanation": "x"}`, nil},
	{`{"command": "make", "command": "rm x", "explanation": "x"}`, nil},
	{`{"command": "make", "explanation": "x", "approved": true}`, nil},
	{`Sure! {"command": "make", "explanation": "x"}`, nil},
	{`{"command": "make", "explanation": "x"} {}`, nil},
}

func TestOnlyTheAgreedObjectIsAReply(t *testing.T) {
	for _, r := range replies {
		if got, err := parse(r.text); (err == nil) != (r.want != nil) || err == nil && got != *r.want {
			t.Errorf("%q gave %+v, %v", r.text, got, err)
		}
	}
}

// What is accepted must mean the same to another JSON reader.
func FuzzParse(f *testing.F) {
	for _, r := range replies {
		f.Add(r.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parse(text)
		if err != nil {
			return
		}
		var members map[string]string
		err = json.Unmarshal([]byte(text[strings.Index(text, "{"):strings.LastIndex(text, "}")+1]), &members)
		if err != nil || len(members) != 2 || members["command"] != got.Command || members["explanation"] != got.Explanation {
			t.Errorf("%q gave %+v, but holds %q (%v)", text, got, members, err)
		}
	})
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func TestEndpointGetsOnlyItsOwnKey(t *testing.T) {
	for _, name := range []string{"API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"} {
		t.Setenv("OPENAI_"+name, "ambient")
	}
	t.Setenv("OPENAI_BASE_URL", serve(t, func(http.ResponseWriter, *http.Request) { t.Error("OPENAI_BASE_URL was called") }))
	for key, want := range map[string]string{"": "", "ours": "Bearer ours"} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != want || strings.Contains(fmt.Sprint(r.Header), "ambient") {
				t.Errorf("%s was called with %v", r.URL, r.Header)
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, replies[0].text)
		})
		if got, err := New(url, "small", key).Propose(t.Context(), setup.Question{}); err != nil || got != *replies[0].want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestFailureNamesItsCauseAndRepeatsNothing(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error": {"message": "bad key PRIVATE"}}`, "status 401"},
		{404, `<html>PRIVATE</html>`, "status 404"},
		{500, `{"error": "PRIVATE"}`, "status 500"},
		{200, `PRIVATE`, "chat completion"},
		{200, `{"choices": []}`, "empty"},
		{200, `{"choices": [{"message": {"content": "PRIVATE"}}]}`, "its reply is not"},
		{200, `{"choices": [{"message": {"content": "` + strings.Repeat("PRIVATE", maxReply/4) + `"}}]}`, "chat completion"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		_, err := New(url, "small", "").Propose(t.Context(), setup.Question{})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("%d %.40s gave %v, want %q", c.status, c.body, err, c.want)
		}
	}
}

func TestSilentEndpointIsGivenUpOn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		<-r.Context().Done()
	})
	if _, err := New(url, "small", "").Propose(ctx, setup.Question{}); err == nil || !strings.Contains(err.Error(), "in time") {
		t.Errorf("got %v", err)
	}
}
