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
	body := must(io.ReadAll(resp.Body))(c.t)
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
	g, ctx := start(t), t.Context()
	doc := must(openapi3.NewLoader().LoadFromData([]byte(call(t, &client.Client{URL: g.URL}, http.MethodGet, "/openapi.json", "").body)))(t)
	check := checked{t: t, router: must(legacy.NewRouter(doc))(t), seen: map[string]bool{"stream-events": true}}
	agent, person := *g.Agent, *g.As(g.Owner)
	agent.HTTP = &http.Client{Transport: check}
	person.HTTP = agent.HTTP

	file := must(agent.Upload(ctx, "a.txt", []byte("a")))(t)
	full := client.NewRequest{
		Title: "x", Detail: "y", Tool: &client.Tool{Name: "t", CallID: "1", Input: json.RawMessage(`{"a":[1]}`)},
		Command: &client.Command{Argv: []string{"ls"}, Dir: "/", Host: "h"}, Links: []string{"https://example.com"},
		Attachments: []string{file.ID}, Labels: map[string]string{"a": "b"}, Metadata: json.RawMessage(`[1]`),
		To: []string{"owner"}, RequestedBy: "r", Group: "g", Origin: &client.Origin{Host: "h"}, ExpiresIn: 600,
	}
	r := must(agent.Create(ctx, full, "k"))(t)
	must(agent.Create(ctx, full, "k"))(t)
	must(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Defer, Until: g.Now().Add(time.Hour)}))(t)
	must(person.Decide(ctx, r.ID, client.NewDecision{Action: client.Deny, Reason: "no"}))(t)
	must(agent.Get(ctx, r.ID))(t)
	must(agent.List(ctx, "", ""))(t)
	must(person.Download(ctx, file.ID))(t)
	must(person.Audit(ctx, ""))(t)
	must(agent.Notify(ctx, client.NewNotification{Text: "x"}, ""))(t)
	must(agent.Cancel(ctx, g.Ask(titled("x")).ID))(t)
	refused(agent.Cancel(ctx, r.ID))(t, 409, "already_decided")
	refused(agent.Create(ctx, titled(" "), ""))(t, 422, "invalid_params")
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
	r := must(agent.Create(ctx, threeQuestions(), ""))(t)
	must(person.Answer(ctx, r.ID, "env", says("staging")))(t)
	must(person.AnswerAll(ctx, r.ID, map[string]client.Answer{"checks": {Texts: []string{"lint"}, Many: true}, "note": {}}))(t)
	must(person.Answer(ctx, r.ID, "env", says("late")))(t)
	must(agent.Get(ctx, r.ID))(t)
}

func exerciseRuns(t *testing.T, agent, person *client.Client) {
	ctx := t.Context()
	r := must(agent.Create(ctx, deploy(), ""))(t)
	refused(agent.Claim(ctx, r.ID, claimAs("a")))(t, 409, "not_approved")
	must(person.Decide(ctx, r.ID, approve))(t)
	must(agent.Claim(ctx, r.ID, claimAs("a")))(t)
	must(person.Decide(ctx, r.ID, stop))(t)
	must(agent.Beat(ctx, r.ID, "a"))(t)
	must(agent.Report(ctx, r.ID, client.Outcome{ClaimID: "a", State: client.RunFailed, ExitCode: new(130), Signal: "SIGINT", Reason: "r", Output: "o"}))(t)
	must(person.Proof(ctx, r.ID))(t)
	must(person.Keys(ctx))(t)
}

func exerciseTasks(t *testing.T, agent, person *client.Client) {
	ctx := t.Context()
	task := must(agent.StartTask(ctx, client.NewTask{Title: "x", Mode: "planning"}, "k"))(t)
	must(agent.StartTask(ctx, client.NewTask{Title: "x", Mode: "planning"}, "k"))(t)
	child := must(agent.StartTask(ctx, client.NewTask{Title: "y", ParentID: task.ID}, ""))(t)
	must(agent.Mailbox(ctx, task.ID, 0))(t)
	must(agent.UpdateTask(ctx, task.ID, client.NewUpdate{Text: "z", Post: true}, ""))(t)
	file := must(person.Upload(ctx, "b.txt", []byte("b")))(t)
	sent := must(person.Send(ctx, task.ID, client.NewMessage{Text: "a", Attachments: []string{file.ID}}, ""))(t)
	must(person.Send(ctx, child.ID, client.NewMessage{Text: "refused"}, ""))(t)
	must(agent.Send(ctx, child.ID, client.NewMessage{Text: "a", FromTask: task.ID, SourceID: sent.ID}, ""))(t)
	must(person.GetReceipt(ctx, task.ID, sent.ID))(t)
	must(agent.Mailbox(ctx, task.ID, 0))(t)
	must(agent.Mailbox(ctx, child.ID, 0))(t)
	refused(agent.FinishTask(ctx, task.ID, client.Finish{}))(t, 409, "unread_messages")
	must(agent.Acknowledge(ctx, task.ID, sent.ID))(t)
	must(agent.SealTask(ctx, task.ID, 1))(t)
	must(agent.ReopenTask(ctx, task.ID))(t)
	must(person.CancelTask(ctx, child.ID))(t)
	must(agent.FinishTask(ctx, task.ID, client.Finish{Summary: "done"}))(t)
	must(person.GetTask(ctx, task.ID))(t)
	must(person.ListTasks(ctx, "", ""))(t)
}

func exerciseGrants(t *testing.T, agent, person *client.Client) {
	ctx, call := t.Context(), bash("git status")
	must(person.Decide(ctx, must(agent.Create(ctx, call, ""))(t).ID, allow("hour")))(t)
	granted := must(agent.Create(ctx, call, ""))(t)
	must(agent.Claim(ctx, granted.ID, client.Claim{ClaimID: claimID, Tool: call.Tool}))(t)
	must(agent.Report(ctx, granted.ID, client.Outcome{ClaimID: claimID, State: client.RunPassed}))(t)
	must(agent.Proof(ctx, granted.ID))(t)
	must(agent.Keys(ctx))(t)
	id := must(person.ListGrants(ctx))(t).Items[0].ID
	must(person.KeepGrant(ctx, id))(t)
	must(person.RevokeGrant(ctx, id))(t)
	must(agent.SetAway(ctx, true))(t)
	must(person.Presence(ctx))(t)
	must(agent.Rules(ctx))(t)
}

func exerciseSkills(t *testing.T, agent, person *client.Client) {
	const name = "notes"
	ctx := t.Context()
	skill := client.NewSkill{Files: []client.NewSkillFile{
		{Path: "SKILL.md", SkillContent: client.ContentOf([]byte("---\nname: notes\ndescription: x\n---\n"))},
		{Path: "setup.yaml", SkillContent: client.ContentOf([]byte("requires: [{kind: command, name: no-such-program}]\nsteps: [{text: x}]"))},
	}}
	must(person.PublishSkill(ctx, skill, "k"))(t)
	must(person.PublishSkill(ctx, skill, "k"))(t)
	must(person.EditSkill(ctx, name, "a.bin", client.SkillEdit{SkillContent: client.ContentOf([]byte{0}), ExpectedVersion: 1}, ""))(t)
	must(agent.ReadSkillFile(ctx, name, "a.bin", 0))(t)
	must(agent.SkillVersions(ctx, name, ""))(t)
	must(agent.SkillDiff(ctx, name, 0, 0))(t)
	must(person.SkillPolicy(ctx))(t)
	must(person.SetSkillPolicy(ctx, client.NewSkillPolicy{Default: "deny", Rules: []client.SkillRule{{Effect: "allow", Agent: "*"}}}))(t)
	must(person.Decide(ctx, must(agent.InstallSkill(ctx, name, client.Install{}, ""))(t).ID, approve))(t)
	for deadline := time.Now().Add(time.Minute); must(agent.SkillSetup(ctx, name))(t).State != "needs_attention"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the missing program was not noticed")
		}
	}
	must(person.RetrySetup(ctx, name))(t)
	must(agent.ProposeSetup(ctx, name, client.SetupProposal{Phase: "step", Command: "true"}))(t)
	must(person.SetUpdateMode(ctx, name, client.UpdateMode{Mode: "manual"}))(t)
	must(agent.ListSkills(ctx, ""))(t)
	must(agent.GetSkill(ctx, name, 1))(t)
	must(person.RemoveSkill(ctx, name, false))(t)
}
