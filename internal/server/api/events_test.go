package api_test

import (
	"bufio"
	"context"
	"iter"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestEventStreamResumesAcrossARestartAndShowsOnlyTheCallersOwn(t *testing.T) {
	g := apitest.Start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
	defer cancel()
	next, stop := iter.Pull2(g.Agent.Events(ctx, 0))
	defer stop()
	var last int64
	expect := func(eventType, subject string) {
		t.Helper()
		e, err, _ := next()
		if err != nil || e.Type != eventType || e.Subject != subject || e.ID <= last {
			t.Fatalf("got %+v (%v), want %s of %s", e, err, eventType, subject)
		}
		last = e.ID
	}
	apitest.Must(g.NewAgent(g.Owner, "other").Create(ctx, apitest.Titled("Not yours"), ""))(t)
	r := g.Ask(apitest.Titled("Deploy?"))
	expect("request.created", r.ID)
	g.Restart()
	apitest.Must(g.As(g.Owner).Decide(ctx, r.ID, apitest.Deny))(t)
	expect("request.denied", r.ID)

	for _, err := range g.Agent.Events(ctx, last+1000) {
		apitest.Refused(0, err)(t, 410, "events_gone")
		return
	}
	t.Error("an id that the log never had was not refused")
}

func TestEventStreamStartsFromNowByDefault(t *testing.T) {
	g := apitest.Start(t)
	g.Ask(apitest.Titled("Earlier"))
	req := apitest.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+"/v1/events", nil))(t)
	req.Header.Set("Authorization", "Bearer "+g.Agent.Token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	later := g.Ask(apitest.Titled("Later"))
	lines := bufio.NewScanner(resp.Body)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "data:") {
		continue
	}
	if !strings.Contains(lines.Text(), later.ID) || resp.Header.Get("Content-Type") != "text/event-stream" {
		t.Errorf("the first event is %q, as %s", lines.Text(), resp.Header.Get("Content-Type"))
	}
}

func TestAuditIsWholeForOwnersAndOwnForMembers(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	member := g.As(g.Person("default", "member"))
	theirs, owners := g.Ask(client.NewRequest{Title: "x", To: []string{"member"}}), g.Ask(apitest.Titled("y"))
	apitest.Must(member.Decide(ctx, theirs.ID, apitest.Approve))(t)
	for range 110 {
		apitest.Must(g.Agent.Notify(ctx, client.NewNotification{Text: "filler"}, ""))(t)
	}
	read := func(c *client.Client) (entries []string) {
		for cursor := new(""); cursor != nil; {
			page := apitest.Must(c.Audit(ctx, *cursor))(t)
			for _, e := range page.Items {
				entries = append(entries, e.Type+" "+e.Subject+" "+e.Actor.Name)
			}
			cursor = page.Next
		}
		return entries
	}
	created, approved := "request.created "+theirs.ID+" cli", "request.approved "+theirs.ID+" member"
	got := read(member)
	if len(got) != 3 || !strings.HasPrefix(got[0], "token.created") || !slices.Equal(got[1:], []string{created, approved}) {
		t.Errorf("the member reads %q", got)
	}
	if got := read(g.As(g.Owner)); len(got) < 113 || !slices.Contains(got, approved) || !slices.Contains(got, "request.created "+owners.ID+" cli") {
		t.Errorf("the owner reads %q", got)
	}
	apitest.Refused(g.Agent.Audit(ctx, ""))(t, 403, "forbidden")
}
