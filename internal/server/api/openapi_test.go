package api_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

// checked holds each reply against the OpenAPI document, as another library reads it.
type checked struct {
	t      *testing.T
	router routers.Router
	seen   map[string]bool
}

func (c checked) RoundTrip(req *http.Request) (*http.Response, error) {
	route, params, err := c.router.FindRoute(req)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body := apitest.Must(io.ReadAll(resp.Body))(c.t)
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	c.seen[route.Operation.OperationID] = true
	return resp, openapi3filter.ValidateResponse(req.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, PathParams: params, Route: route},
		Status:                 resp.StatusCode, Header: resp.Header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
}

func TestRepliesMatchTheOpenAPIDocument(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	doc := apitest.Must(openapi3.NewLoader().LoadFromData([]byte(apitest.Call(t, &client.Client{URL: g.URL}, http.MethodGet, "/openapi.json", "").Body)))(t)
	check := checked{t: t, router: apitest.Must(legacy.NewRouter(doc))(t), seen: map[string]bool{"stream-events": true}}
	agent, person := *g.Agent, *g.As(g.Owner)
	agent.HTTP = &http.Client{Transport: check}
	person.HTTP = agent.HTTP

	file := apitest.Must(agent.Upload(ctx, "a.txt", []byte("a")))(t)
	full := client.NewRequest{
		Title: "x", Detail: "y", Tool: &client.Tool{Name: "t", CallID: "1", Input: json.RawMessage(`{"a":[1]}`)},
		Command: &client.Command{Argv: []string{"ls"}, Dir: "/", Host: "h"}, Links: []string{"https://example.com"},
		Attachments: []string{file.ID}, Labels: map[string]string{"a": "b"}, Metadata: json.RawMessage(`[1]`),
		To: []string{"owner"}, RequestedBy: "r", Group: "g", Origin: &client.Origin{Host: "h"}, ExpiresIn: 600,
	}
	r := apitest.Must(agent.Create(ctx, full, "k"))(t)
	apitest.Must(agent.Create(ctx, full, "k"))(t)
	apitest.Must(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Defer, Until: g.Now().Add(time.Hour)}))(t)
	apitest.Must(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Deny, Reason: "no"}))(t)
	apitest.Must(agent.Get(ctx, r.ID))(t)
	apitest.Must(agent.List(ctx, "", ""))(t)
	apitest.Must(person.Download(ctx, file.ID))(t)
	apitest.Must(person.Audit(ctx, ""))(t)
	apitest.Must(agent.Notify(ctx, client.NewNotification{Text: "x"}, ""))(t)
	apitest.Must(agent.Cancel(ctx, g.Ask(apitest.Titled("x")).ID))(t)
	apitest.Must(agent.ForgetKey(ctx, r.ID))(t)
	apitest.Refused(agent.Cancel(ctx, r.ID))(t, 409, "already_decided")
	apitest.Refused(agent.Create(ctx, apitest.Titled(" "), ""))(t, 422, "invalid_params")
	exerciseQuestions(t, &agent, &person)
	exerciseTasks(t, &agent, &person)
	exerciseGrants(t, &agent, &person)
	exerciseRuns(t, &agent, &person)
	exerciseSkills(t, &agent, &person)
	for _, path := range []string{"/healthz", "/readyz"} {
		resp, err := agent.HTTP.Get(g.URL + path)
		if err != nil || resp.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v, %v", path, resp, err)
		}
		_ = resp.Body.Close()
	}

	for _, item := range doc.Paths.Map() {
		for _, op := range item.Operations() {
			if !check.seen[op.OperationID] {
				t.Errorf("no reply of %s was checked", op.OperationID)
			}
		}
	}
	// A generated client must not refuse the fields that a later version adds.
	if closed := doc.Components.Schemas["Request"].Value.AdditionalProperties.Has; closed != nil && !*closed {
		t.Error("the document forbids new fields in a request that is read")
	}
}

func exerciseQuestions(t *testing.T, agent, person *client.Client) {
	ctx := t.Context()
	r := apitest.Must(agent.Create(ctx, apitest.ThreeQuestions(), ""))(t)
	apitest.Must(person.Answer(ctx, r.ID, "env", apitest.Says("staging")))(t)
	apitest.Must(person.AnswerAll(ctx, r.ID, map[string]client.Answer{"checks": {Texts: []string{"lint"}, Many: true}, "note": {}}))(t)
	apitest.Must(person.Answer(ctx, r.ID, "env", apitest.Says("late")))(t)
	apitest.Must(agent.Get(ctx, r.ID))(t)
	apitest.Must(agent.Watch(ctx, client.Watch{After: map[string]int64{r.ID: 0, "none": 0}}))(t)
}

func exerciseRuns(t *testing.T, agent, person *client.Client) {
	ctx := t.Context()
	r := apitest.Must(agent.Create(ctx, apitest.Deploy(), ""))(t)
	apitest.Refused(agent.Claim(ctx, r.ID, apitest.ClaimAs("a")))(t, 409, "not_approved")
	apitest.Must(person.Decide(ctx, r.ID, apitest.Approve))(t)
	apitest.Must(agent.Claim(ctx, r.ID, apitest.ClaimAs("a")))(t)
	apitest.Must(person.Decide(ctx, r.ID, apitest.Stop))(t)
	apitest.Must(agent.Beat(ctx, r.ID, "a"))(t)
	apitest.Must(agent.Report(ctx, r.ID, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(130), Signal: "SIGINT", Reason: "r", Output: "o"}))(t)
	apitest.Must(person.Proof(ctx, r.ID))(t)
	apitest.Must(person.Keys(ctx))(t)
}

func exerciseTasks(t *testing.T, agent, person *client.Client) {
	ctx := t.Context()
	task := apitest.Must(agent.StartTask(ctx, client.NewTask{Title: "x", Mode: "planning"}, "k"))(t)
	apitest.Must(agent.StartTask(ctx, client.NewTask{Title: "x", Mode: "planning"}, "k"))(t)
	child := apitest.Must(agent.StartTask(ctx, client.NewTask{Title: "y", ParentID: task.ID}, ""))(t)
	apitest.Must(agent.Mailbox(ctx, task.ID, 0))(t)
	apitest.Must(agent.UpdateTask(ctx, task.ID, client.NewUpdate{Text: "z", Post: true}, ""))(t)
	file := apitest.Must(person.Upload(ctx, "b.txt", []byte("b")))(t)
	sent := apitest.Must(person.Send(ctx, task.ID, client.NewMessage{Text: "a", Attachments: []string{file.ID}}, ""))(t)
	apitest.Must(person.Send(ctx, child.ID, client.NewMessage{Text: "refused"}, ""))(t)
	apitest.Must(agent.Send(ctx, child.ID, client.NewMessage{Text: "a", FromTask: task.ID, SourceID: sent.ID}, ""))(t)
	apitest.Must(person.GetReceipt(ctx, task.ID, sent.ID))(t)
	apitest.Must(agent.Mailbox(ctx, task.ID, 0))(t)
	apitest.Must(agent.Mailbox(ctx, child.ID, 0))(t)
	apitest.Refused(agent.FinishTask(ctx, task.ID, client.Finish{}))(t, 409, "unread_messages")
	apitest.Must(agent.Acknowledge(ctx, task.ID, sent.ID))(t)
	apitest.Must(agent.SealTask(ctx, task.ID, 1))(t)
	apitest.Must(agent.ReopenTask(ctx, task.ID))(t)
	apitest.Must(person.CancelTask(ctx, child.ID))(t)
	apitest.Must(agent.FinishTask(ctx, task.ID, client.Finish{Summary: "done"}))(t)
	apitest.Must(person.GetTask(ctx, task.ID))(t)
	apitest.Must(person.ListTasks(ctx, "", ""))(t)
}

func exerciseGrants(t *testing.T, agent, person *client.Client) {
	ctx, call := t.Context(), apitest.Bash("git status")
	apitest.Must(person.Decide(ctx, apitest.Must(agent.Create(ctx, call, ""))(t).ID, apitest.Allow("hour")))(t)
	granted := apitest.Must(agent.Create(ctx, call, ""))(t)
	apitest.Must(agent.Claim(ctx, granted.ID, client.Claim{ClaimID: apitest.ClaimID, Tool: call.Tool}))(t)
	apitest.Must(agent.Report(ctx, granted.ID, client.Outcome{ClaimID: apitest.ClaimID, State: client.RunPassed}))(t)
	apitest.Must(agent.Proof(ctx, granted.ID))(t)
	apitest.Must(agent.Keys(ctx))(t)
	id := apitest.Must(person.ListGrants(ctx))(t).Items[0].ID
	apitest.Must(person.KeepGrant(ctx, id))(t)
	apitest.Must(person.RevokeGrant(ctx, id))(t)
	apitest.Must(agent.SetAway(ctx, true))(t)
	apitest.Must(person.Presence(ctx))(t)
	apitest.Must(agent.Rules(ctx))(t)
}

func exerciseSkills(t *testing.T, agent, person *client.Client) {
	const name = "notes"
	ctx := t.Context()
	skill := client.NewSkill{Files: []client.NewSkillFile{
		{Path: "SKILL.md", SkillContent: client.ContentOf([]byte("---\nname: notes\ndescription: x\n---\n"))},
		{Path: "setup.yaml", SkillContent: client.ContentOf([]byte("requires: [{kind: command, name: no-such-program}]\nsteps: [{text: x}]"))},
	}}
	apitest.Must(person.PublishSkill(ctx, skill, "k"))(t)
	apitest.Must(person.PublishSkill(ctx, skill, "k"))(t)
	apitest.Must(person.EditSkill(ctx, name, "a.bin", client.SkillEdit{SkillContent: client.ContentOf([]byte{0}), ExpectedVersion: 1}, ""))(t)
	apitest.Must(agent.ReadSkillFile(ctx, name, "a.bin", 0))(t)
	apitest.Must(agent.SkillVersions(ctx, name, ""))(t)
	apitest.Must(agent.SkillDiff(ctx, name, 0, 0))(t)
	apitest.Must(person.SkillPolicy(ctx))(t)
	apitest.Must(person.SetSkillPolicy(ctx, client.NewSkillPolicy{Default: "deny", Rules: []client.SkillRule{{Effect: "allow", Agent: "*"}}}))(t)
	apitest.Must(person.Decide(ctx, apitest.Must(agent.InstallSkill(ctx, name, client.Install{}, ""))(t).ID, apitest.Approve))(t)
	for deadline := time.Now().Add(time.Minute); apitest.Must(agent.SkillSetup(ctx, name))(t).State != "needs_attention"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the missing program was not noticed")
		}
	}
	apitest.Must(person.RetrySetup(ctx, name))(t)
	apitest.Must(agent.ProposeSetup(ctx, name, client.SetupProposal{Phase: "step", Command: "true"}))(t)
	apitest.Must(person.SetUpdateMode(ctx, name, client.UpdateMode{Mode: "manual"}))(t)
	apitest.Must(agent.ListSkills(ctx, ""))(t)
	apitest.Must(agent.GetSkill(ctx, name, 1))(t)
	apitest.Must(person.RemoveSkill(ctx, name, false))(t)
}
