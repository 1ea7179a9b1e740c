package clarify_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

// wantAnswers compares the bytes on the wire, where {} and null differ from nothing.
func wantAnswers(t *testing.T, g *gatewaytest.Gateway, id string, state client.State, want string) {
	t.Helper()
	var got struct {
		State   client.State
		Answers json.RawMessage
	}
	if err := json.Unmarshal([]byte(apitest.Call(t, g.Agent, http.MethodGet, "/v1/requests/"+id, "").Body), &got); err != nil {
		t.Fatal(err)
	}
	if got.State != state || string(got.Answers) != want {
		t.Errorf("the batch is %s with %s, want %s with %s", got.State, got.Answers, state, want)
	}
}

func TestAnswersLockOneByOneAndTheLastSettlesTheBatch(t *testing.T) {
	g := apitest.Start(t)
	person, id := g.As(g.Owner), g.Ask(apitest.ThreeQuestions()).ID
	for _, step := range []struct {
		question, answer, remaining string
		state                       client.State
		answers                     string
	}{
		{"note", `"first"`, `["env","checks"]`, client.Pending, `{"note":"first"}`},
		{"note", `null`, `["env","checks"]`, client.Pending, `{"note":null}`},
		{"checks", `"lint"`, `["env"]`, client.Pending, `{"checks":["lint"],"note":null}`},
		{"checks", `["unit","my own"]`, `["env"]`, client.Pending, `{"checks":["unit","my own"],"note":null}`},
		{"env", `["prod"]`, `[]`, client.Answered, `{"checks":["unit","my own"],"env":"prod","note":null}`},
	} {
		got := apitest.Call(t, person, http.MethodPut, "/v1/requests/"+id+"/answers/"+step.question, `{"answer":`+step.answer+`}`)
		if want := `{"status":"ok","remaining":` + step.remaining + `}`; strings.TrimSpace(got.Body) != want {
			t.Fatalf("%s = %s gave %s, want %s", step.question, step.answer, got.Body, want)
		}
		wantAnswers(t, g, id, step.state, step.answers)
	}
}

func TestAMalformedAnswerIsRefusedBeforeTheRequestIsLookedUp(t *testing.T) {
	g := apitest.Start(t)
	person, batch := g.As(g.Owner), g.Ask(apitest.ThreeQuestions())
	for _, id := range []string{batch.ID, "req_unknown"} {
		for body, field := range map[string]string{
			`{}`: "answer", `{"answer":1}`: "answer", `{"answer":true}`: "answer", `{"answer":{}}`: "answer", `{"answer":[]}`: "answer",
			`{"answer":" "}`: "answer", `{"answer":["a",1]}`: "answer", `{"answer":[null]}`: "answer", `{"answer":"a","by":"me"}`: "by",
			`{"Answer":"a"}`: "Answer", `{"answer":"` + strings.Repeat("é", 32_001) + `"}`: "answer",
		} {
			apitest.WantInvalid(t, apitest.Call(t, person, http.MethodPut, "/v1/requests/"+id+"/answers/env", body), field)
		}
		for body, field := range map[string]string{
			`{}`: "answers", `{"answers":{}}`: "answers", `{"answers":null}`: "answers", `{"answers":["a"]}`: "answers",
			`{"answers":{"note":"fine","env":2}}`: "answers.env", `{"answers":{"env":"a"},"by":"me"}`: "by",
		} {
			apitest.WantInvalid(t, apitest.Call(t, person, http.MethodPost, "/v1/requests/"+id+"/answers", body), field)
		}
	}
	path := "/v1/requests/" + batch.ID + "/answers"
	apitest.WantInvalid(t, apitest.Call(t, person, http.MethodPut, path+"/nope", `{"answer":"a"}`), "question")
	apitest.WantInvalid(t, apitest.Call(t, person, http.MethodPut, path+"/env", `{"answer":["staging","prod"]}`), "answer")
	apitest.WantInvalid(t, apitest.Call(t, person, http.MethodPost, path, `{"answers":{"env":"prod","nope":"a"}}`), "answers.nope")
	apitest.Refused(g.Agent.Answer(t.Context(), batch.ID, "env", apitest.Says("prod")))(t, 403, "forbidden")
	apitest.Refused(person.Decide(t.Context(), batch.ID, apitest.Approve))(t, 409, "invalid_state")
	wantAnswers(t, g, batch.ID, client.Pending, `{}`)
	if got := g.Get(batch.ID).Revision; got != batch.Revision {
		t.Errorf("refusals raised the revision to %d", got)
	}
}

func TestLateUnknownAndForeignAnswersAllReadAsExpired(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner := g.As(g.Owner)
	open, settled, approval := g.Ask(apitest.ThreeQuestions()).ID, g.Ask(apitest.ThreeQuestions()).ID, g.Ask(apitest.Titled("x")).ID
	apitest.Must(owner.AnswerAll(ctx, settled, map[string]client.Answer{"env": apitest.Says("prod"), "checks": {}, "note": {}}))(t)
	for name, c := range map[string]struct {
		who *client.Client
		id  string
	}{
		"late": {owner, settled}, "unknown": {owner, "req_unknown"}, "not a batch": {owner, approval},
		"an outsider": {g.As(g.Person("default", "bob")), open}, "another workspace": {g.As(g.Person("other", "eve")), open},
	} {
		for _, question := range []string{"env", "nope"} {
			path := "/v1/requests/" + c.id + "/answers"
			for _, got := range []apitest.Response{
				apitest.Call(t, c.who, http.MethodPut, path+"/"+question, `{"answer":"staging"}`),
				apitest.Call(t, c.who, http.MethodPost, path, `{"answers":{"`+question+`":"staging"}}`),
			} {
				if got.Status != http.StatusOK || strings.TrimSpace(got.Body) != `{"status":"expired"}` {
					t.Errorf("%s, %s: got %d %s", name, question, got.Status, got.Body)
				}
			}
		}
	}
	wantAnswers(t, g, open, client.Pending, `{}`)
	wantAnswers(t, g, settled, client.Answered, `{"checks":null,"env":"prod","note":null}`)
	wantAnswers(t, g, approval, client.Pending, ``)
}

func TestOnePersonStartsAnotherFinishesAndNoEventHoldsAnAnswer(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, bob := g.As(g.Owner), g.As(g.Person("default", "bob"))
	ask := apitest.ThreeQuestions()
	ask.To = []string{"owner", "bob"}
	r := g.Ask(ask)
	exact := " ghp_" + strings.Repeat("aB3", 12) + " <b>\x00\u202e\r\n"
	apitest.Must(owner.Answer(ctx, r.ID, "note", apitest.Says(exact)))(t)
	apitest.Must(bob.AnswerAll(ctx, r.ID, map[string]client.Answer{"env": apitest.Says("moonbase"), "checks": {}}))(t)
	r = apitest.Must(g.Agent.Wait(ctx, r, nil))(t)
	if r.State != client.Answered || r.Decision.By.Name != "bob" || r.Answers["note"].Text() != exact {
		t.Errorf("got %+v", r)
	}
	log := apitest.Call(t, owner, http.MethodGet, "/v1/audit", "").Body
	if !strings.Contains(log, "request.answered") || strings.Contains(log+g.Log(), "moonbase") || strings.Contains(log+g.Log(), "ghp_") {
		t.Errorf("the log is %s", log)
	}
}

func TestLockedAnswersOutliveTheirBatch(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	person := g.As(g.Owner)
	for state, end := range map[client.State]func(id string){
		client.Cancelled: func(id string) { apitest.Must(g.Agent.Cancel(ctx, id))(t) },
		client.Denied:    func(id string) { apitest.Must(person.Decide(ctx, id, apitest.Deny))(t) },
		client.Expired:   func(string) { g.Advance(25 * time.Hour) },
	} {
		begun, untouched := g.Ask(apitest.ThreeQuestions()).ID, g.Ask(apitest.ThreeQuestions()).ID
		apitest.Must(person.Answer(ctx, begun, "env", apitest.Says("prod")))(t)
		g.Restart()
		end(begun)
		end(untouched)
		if late := apitest.Must(person.Answer(ctx, begun, "env", apitest.Says("staging")))(t); late.Status != "expired" {
			t.Errorf("a batch that is %s took an answer", state)
		}
		g.Settled(begun)
		g.Settled(untouched)
		wantAnswers(t, g, begun, state, `{"env":"prod"}`)
		wantAnswers(t, g, untouched, state, `{}`)
	}
}

func TestOnlyOneOfManyLastAnswersCounts(t *testing.T) {
	g := apitest.Start(t)
	person := g.As(g.Owner)
	id := g.Ask(client.NewRequest{Title: "x", Questions: []client.Question{{ID: "a/b ü?", Text: "x"}}}).ID
	results := make([]client.AnswerResult, 8)
	var racing sync.WaitGroup
	for i := range results {
		racing.Go(func() { results[i], _ = person.Answer(t.Context(), id, "a/b ü?", apitest.Says(fmt.Sprint(i))) })
	}
	racing.Wait()
	kept := g.Settled(id).Answers["a/b ü?"].Text()
	for i, r := range results {
		if want := map[bool]string{true: "ok", false: "expired"}[kept == fmt.Sprint(i)]; r.Status != want {
			t.Errorf("answer %d got %q, and %s was kept", i, r.Status, kept)
		}
	}
}

func TestTheDigestCoversChoicesInTheFormThatWasSent(t *testing.T) {
	g := apitest.Start(t)
	for _, choices := range []string{`["a","b"]`, `[{"value":"a"},"b"]`, `[{"value":"a","label":"A","description":"<&>"},{"value":"b"}]`} {
		content := `"kind":"questions","title":"x","questions":[{"id":"q","text":"y","choices":` + choices + `,"multi":true}]}`
		var r client.Request
		if err := json.Unmarshal([]byte(apitest.Call(t, g.Agent, http.MethodPost, "/v1/requests", `{`+content).Body), &r); err != nil {
			t.Fatal(err)
		}
		want := apitest.Must(proof.Digest([]byte(`{"v":1,` + content)))(t)
		again := g.Ask(client.NewRequest{Title: r.Title, Questions: g.Get(r.ID).Questions})
		if r.Digest != want || again.Digest != want {
			t.Errorf("%s: the digest is %s, and %s when sent as it reads back; want %s", choices, r.Digest, again.Digest, want)
		}
	}
}

func TestABadBatchIsRefusedByField(t *testing.T) {
	g := apitest.Start(t)
	with := func(rest string) string { return `"questions":[{"id":"q","text":"y",` + rest + `}]` }
	for _, c := range [][2]string{
		{`"kind":"questions"`, "questions"},
		{`"kind":"approval",` + with(`"multi":false`), "questions"},
		{`"questions":[` + strings.Repeat(`{"id":"q","text":"y"},`, 10) + `{"id":"q","text":"y"}]`, "questions"},
		{`"questions":[{"id":"q","text":"y"},{"id":"q","text":"z"}]`, "questions[1].id"},
		{`"questions":[{"id":"..","text":"y"}]`, "questions[0].id"},
		{`"questions":[{"id":"q","text":" "}]`, "questions[0].text"},
		{with(`"multi":true`), "questions[0].multi"},
		{with(`"options":["a"]`), "questions[0].options"},
		{with(`"choices":["0","1","2","3","4","5","6","7","8","9","10"]`), "questions[0].choices"},
		{with(`"choices":["a","a"]`), "questions[0].choices[1]"},
		{with(`"choices":["a",{"value":"b","label":"a"}]`), "questions[0].choices[1]"},
		{with(`"choices":[""]`), "questions[0].choices[0]"},
		{with(`"choices":[1]`), "questions[0].choices[0]"},
		{with(`"choices":[null]`), "questions[0].choices[0]"},
		{with(`"choices":[{"value":"a","lable":"b"}]`), "questions[0].choices[0]"},
	} {
		apitest.WantInvalid(t, apitest.Call(t, g.Agent, http.MethodPost, "/v1/requests", `{"title":"x",`+c[0]+`}`), c[1])
	}
	if made := apitest.Must(g.Agent.List(t.Context(), "", ""))(t).Items; len(made) > 0 {
		t.Errorf("refusals made %+v", made)
	}
}
