package api_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

func lastEvent(t *testing.T, g *gatewaytest.Gateway) int64 {
	t.Helper()
	return apitest.Must(store.Fetch(t.Context(), g.DB(), func(tx *store.Tx) (int64, error) { return store.LastEvent(tx, g.Owner.Workspace) }))(t)
}

// numbered joins n items, in which # stands for the item's number.
func numbered(item string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

// The limits of skills and setups are tried in their own packages, and that of unread messages in steering.
func TestEachLimitCanBeReachedAndNotPassed(t *testing.T) {
	g := apitest.Start(t)
	owner, taskPath := g.As(g.Owner), "/v1/tasks/"+apitest.NewTask(t, g)
	var uploaded []string
	for i := range 11 {
		uploaded = append(uploaded, `"`+apitest.Must(g.Agent.Upload(t.Context(), fmt.Sprint(i), nil))(t).ID+`"`)
	}
	// A part is what the limit counts. Its letter tells what was refused from what was taken.
	type part func(n int, letter string) string
	letters := func(less int) part {
		return func(n int, letter string) string { return strings.Repeat(letter, n-less) }
	}
	characters := func(n int, letter string) string { return "😀" + strings.Repeat(letter, n-1) }
	items := func(item string) part { return func(n int, _ string) string { return numbered(item, n) } }
	nested := func(n int, _ string) string { return strings.Repeat("[", n-1) + strings.Repeat("]", n-1) }
	attachments := func(n int, _ string) string {
		return strings.Join(uploaded[:min(n, 11)], ",") + strings.Repeat(","+uploaded[0], max(0, n-11))
	}
	const (
		requests = "/v1/requests"
		detail   = `{"title":"x","detail":"%s"}`
		skill    = `{"files":[{"path":"SKILL.md","text":"---\nname: notes\ndescription: Notes.\n---\nWrite.\n"}]}%s`
	)
	for _, test := range []struct {
		name       string
		by         *client.Client
		path, body string
		part       part
		limit, far int
		status     int
		says       string
		// echoed says that the reply repeats the part.
		echoed bool
	}{
		{"body", g.Agent, requests, detail, letters(len(detail) - 2), 1 << 20, 32 << 20, 413, "1 MiB", true},
		{"skill's body", owner, "/v1/skills", skill, func(n int, _ string) string { return strings.Repeat(" ", n-len(skill)+2) }, 16 << 20, 32 << 20, 413, "16 MiB", false},
		{"file", g.Agent, "/v1/attachments?name=a", "%s", letters(0), 20 << 20, 40 << 20, 413, "20 MiB", false},
		{"depth", g.Agent, requests, `{"title":"x","metadata":%s}`, nested, 64, 400_000, 422, "64", true},
		{"title", g.Agent, requests, `{"title":"%s"}`, characters, 200, 900_000, 422, "200", true},
		{"task's title", g.Agent, "/v1/tasks", `{"title":"%s"}`, characters, 200, 900_000, 422, "200", true},
		{"metadata", g.Agent, requests, `{"title":"x","metadata":"%s"}`, letters(2), 16 << 10, 900_000, 422, "16 KiB", true},
		{"questions", g.Agent, requests, `{"title":"x","questions":[%s]}`, items(`{"id":"q#","text":"Why?"}`), 10, 20_000, 422, "to 10", true},
		{"choices", g.Agent, requests, `{"title":"x","questions":[{"id":"q","text":"Which?","choices":[%s]}]}`, items(`"c#"`), 10, 20_000, 422, "is 10", true},
		{"attachments", g.Agent, requests, `{"title":"x","attachments":[%s]}`, attachments, 10, 20_000, 422, "is 10", false},
		{"links", g.Agent, requests, `{"title":"x","links":[%s]}`, items(`"https://example.com/#"`), 10, 20_000, 422, "is 10", true},
		{"labels", g.Agent, requests, `{"title":"x","labels":{%s}}`, items(`"k#":"v"`), 50, 20_000, 422, "is 50", false},
		{"to", g.Agent, requests, `{"title":"x","to":[%s]}`, items(`"owner"`), 50, 20_000, 422, "is 50", false},
		{"notification", g.Agent, "/v1/notifications", `{"text":"%s"}`, characters, 32_000, 900_000, 422, "32000", false},
		{"update", g.Agent, taskPath + "/updates", `{"text":"%s"}`, characters, 32_000, 900_000, 422, "32000", false},
		{"message", owner, taskPath + "/messages", `{"text":"%s"}`, characters, 32_000, 900_000, 422, "32000", false},
		{"idempotency key", g.Agent, requests, `{"title":"x"}`, letters(0), 240, 50_000, 422, "240", false},
	} {
		send := func(n int, letter string) (apitest.Response, string) {
			part := test.part(n, letter)
			if !strings.Contains(test.body, "%s") {
				return apitest.Call(t, test.by, http.MethodPost, test.path, test.body, "Idempotency-Key", part), part
			}
			// As curl does, so that a refusal by length comes before the body.
			return apitest.Call(t, test.by, http.MethodPost, test.path, fmt.Sprintf(test.body, part), "Expect", "100-continue"), part
		}
		before := lastEvent(t, g)
		for _, n := range []int{test.limit + 1, test.far} {
			if got, _ := send(n, "Z"); got.Status != test.status || !strings.Contains(got.Problem(t).Detail, test.says) || len(got.Body) > 1000 {
				t.Errorf("%s of %d: got %d %.200s, want %d and %q", test.name, n, got.Status, got.Body, test.status, test.says)
			}
		}
		if lastEvent(t, g) != before {
			t.Errorf("%s: a refusal changed something", test.name)
		}
		if got, part := send(test.limit, "y"); got.Status/100 != 2 || test.echoed && !strings.Contains(got.Body, part) {
			t.Errorf("%s at its limit: got %d %.200s", test.name, got.Status, got.Body)
		}
	}
	mail := apitest.Must(g.Agent.Mailbox(t.Context(), strings.TrimPrefix(taskPath, "/v1/tasks/"), 0))(t).Items
	if len(mail) != 1 || mail[0].Text != characters(32_000, "y") {
		t.Errorf("the mailbox does not hold the longest message alone and whole: it has %d", len(mail))
	}
	if bytes.Contains(g.Stored(), bytes.Repeat([]byte("Z"), 100)) {
		t.Error("something that was refused is stored")
	}
}
