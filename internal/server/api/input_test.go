package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	g := apitest.Start(t)
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	with := func(format string, args ...any) string { return `{"title":"x",` + fmt.Sprintf(format, args...) + `}` }
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	for _, test := range []struct {
		body   string
		status int
		// names is the field or, for a body with none to blame, part of the message.
		names string
	}{
		{``, 400, "empty"},
		{`title=x`, 400, "not JSON"},
		{"{\n\"title\": \"x\",\n}", 400, "line 2"},
		{`{"title":"x"`, 400, "ends too early"},
		{`{"title":"x"}{"title":"y"}`, 400, "goes on"},
		{"{\x00}\x00", 400, "UTF-8"},
		{"\xff\xfe{\x00}\x00", 422, "title"},
		{with(`"detail":%q`, strings.Repeat("x", 1<<20)), 413, "1 MiB"},
		{`[]`, 422, "body"},
		{`null`, 422, "body"},
		{`{}`, 422, "title"},
		{`{"Title":"x","title":"y"}`, 422, "Title"},
		{`{"title":5}`, 422, "title"},
		{`{"title":"\t"}`, 422, "title"},
		{`{"title":"a","title":"b"}`, 422, "title"},
		{"{\"title\":\"caf\xe9\"}", 422, "title"},
		{`{"title":"\ud800"}`, 422, "title"},
		{fmt.Sprintf(`{"title":%q}`, strings.Repeat("é", 201)), 422, "title"},
		{with(`"titel":%q`, secret), 422, "titel"},
		{with(`%q:1`, secret), 422, "⟦masked 40⟧"},
		{with(`"kind":"riddle"`), 422, "kind"},
		{with(`"expires_in":0`), 422, "expires_in"},
		{with(`"expires_in":1e30`), 422, "expires_in"},
		{with(`"expires_in":"1h"`), 422, "expires_in"},
		{with(`"to":["nobody"]`), 422, "to"},
		{with(`"to":[%q]`, secret), 422, "to"},
		{with(`"tool":{"input":{}}`), 422, "tool.name"},
		{with(`"tool":{"name":"t","input":{"n":9007199254740993}}`), 422, "tool.input"},
		{with(`"tool":{"name":"t","input":{"a":1,"a":2}}`), 422, "tool.input.a"},
		{with(`"metadata":%s`, strings.Repeat("[", 64)+strings.Repeat("]", 64)), 422, "metadata"},
		{with(`"metadata":%q`, strings.Repeat("x", 16<<10)), 422, "metadata"},
		{with(`"command":{"argv":[]}`), 422, "command.argv"},
		{with(`"command":{"argv":["ls",null]}`), 422, "command.argv[1]"},
		{with(`"links":["https://user:%s@example.com"]`, secret), 422, "links[0]"},
		{with(`"links":%s`, list(`"https://example.com"`, 11)), 422, "links"},
		{with(`"attachments":["att_00000000000000000000"]`), 422, "attachments[0]"},
		{with(`"attachments":%s`, list(`"a"`, 11)), 422, "attachments"},
		{with(`"labels":{"n":1}`), 422, "labels.n"},
	} {
		got := apitest.Call(t, g.Agent, http.MethodPost, "/v1/requests", test.body)
		if got.Status != test.status {
			t.Errorf("%.80s: got %d %.200s, want %d", test.body, got.Status, got.Body, test.status)
			continue
		}
		p := got.Problem(t)
		named := strings.Contains(p.Detail, test.names)
		if test.status == http.StatusUnprocessableEntity {
			named = p.Code == "invalid_params" && len(p.Fields) == 1 && p.Fields[0].Name == test.names
		}
		if !named || strings.Contains(got.Body, secret) {
			t.Errorf("%.80s: got %.300s, want it to name %s and no secret", test.body, got.Body, test.names)
		}
	}
	apitest.Refused(g.Agent.Create(t.Context(), apitest.Titled("x"), strings.Repeat("k", 241)))(t, 422, "invalid_params")
	apitest.Refused(g.Agent.Notify(t.Context(), client.NewNotification{Text: strings.Repeat("x", 32_001)}, ""))(t, 422, "invalid_params")
	if made := apitest.Must(g.Agent.List(t.Context(), "", ""))(t).Items; len(made) > 0 {
		t.Errorf("bad input made %+v", made)
	}
}

func TestInputAtTheLimitsIsTaken(t *testing.T) {
	g := apitest.Start(t)
	for _, body := range []string{
		"\ufeff{\r\n\"title\": \"x\"\r\n}\r\n",
		`{"title":"x","detail":null,"tool":null,"links":null,"metadata":null,"to":[],"expires_in":null}`,
		fmt.Sprintf(`{"title":%q}`, strings.Repeat("😀", 200)),
		`{"title":"x","tool":{"name":"t","input":` + strings.Repeat("[", 62) + strings.Repeat("]", 62) + `}}`,
		fmt.Sprintf(`{"title":"x","detail":%q}`, strings.Repeat("x", 1<<20-len(`{"title":"x","detail":""}`))),
		`{"title":"nul \u0000","group":"\u0000","expires_in":1.5}`,
	} {
		if got := apitest.Call(t, g.Agent, http.MethodPost, "/v1/requests", body); got.Status != http.StatusCreated {
			t.Errorf("%.80s: got %d %.200s", body, got.Status, got.Body)
		}
	}
}

func TestBadRoutesAndParametersAreProblems(t *testing.T) {
	g := apitest.Start(t)
	path := "/v1/requests/" + g.Ask(apitest.Titled("x")).ID
	for target, code := range map[string]string{
		"GET /v1/nothing":             "not_found",
		"GET " + path + "/decision":   "method_not_allowed",
		"DELETE " + path:              "method_not_allowed",
		"GET " + path + "?wiat=30":    "invalid_params",
		"GET " + path + "?wait=soon":  "invalid_params",
		"GET " + path + "?wait=NaN":   "invalid_params",
		"GET " + path + "?wait=-1":    "invalid_params",
		"GET /v1/requests?state=open": "invalid_params",
		"GET /v1/requests?cursor=2":   "invalid_params",
		"POST /v1/attachments":        "invalid_params",
	} {
		method, path, _ := strings.Cut(target, " ")
		if got := apitest.Call(t, g.Agent, method, path, "").Problem(t); got.Code != code {
			t.Errorf("%s: got %+v, want %s", target, got, code)
		}
	}
}
