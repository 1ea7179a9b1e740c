//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

// editor is the owner of a running gateway, at its API.
type editor struct {
	*bintest.Machine
	owner *client.Client
}

func newEditor(t *testing.T) editor {
	t.Parallel()
	m := bintest.NewMachine(t)
	m.Serve()
	info := apitest.Must(config.Running(m.Home))(t)
	return editor{m, &client.Client{URL: info.URL, Token: m.Run("token", "create", "--person", "owner")}}
}

func (e editor) decide(id string, d client.NewDecision) client.Request {
	e.T.Helper()
	return apitest.Must(e.owner.Decide(e.T.Context(), id, d))(e.T)
}

func (e editor) edit(id, name, value string) client.Request {
	e.T.Helper()
	return e.decide(id, client.NewDecision{Action: client.Edit, Changes: client.Changes{name: fmt.Appendf(nil, "%q", value)}})
}

func TestExecRunsTheEditedValuesOnceAndProvesIt(t *testing.T) {
	e := newEditor(t)
	args := []string{"exec", "--key", "k", "--field", "n=10", "--field", "name=web", "--", "sh", "-c", `echo "$1|$2"`, "sh", "--to={n}", "{name}"}
	run := e.Start(args...)
	first := e.edit(run.Stderr.Await(t, `req_\w+`), "n", "3")
	last := e.decide(e.edit(first.SuccessorID, "name", "a b; $(id)").SuccessorID, apitest.Approve)
	run.WantExit(0)
	if got := run.Stdout.String(); got != "--to=3|a b; $(id)\n" || !strings.Contains(run.Stderr.String(), `n is now "3"`) {
		t.Errorf("it printed %q and %q", got, &run.Stderr)
	}
	e.WantSaid(0, "Not run again: "+last.ID, args...)
	jws := e.SaveInHome("proof", e.Run("proof", last.ID))
	e.WantSaid(0, `(?s)valid.*owner through the API changed n from "10" to "3" in `+first.ID+`.*changed name from "web" to "a b; \$\(id\)" in.*passed`,
		"verify", jws, "--digest", last.Digest)
	e.WantSaid(1, "was edited", "verify", jws, "--digest", first.Digest)
	e.WantSaid(1, `"edited"`, "verify", e.SaveInHome("first", e.Run("proof", first.ID)), "--through", "decision")

	e.WantSaid(125, "runs as a script", "exec", "--field", "n=1", "--", "env", "sh", "-c", "echo {n}")
	e.WantSaid(125, "name of a program", "exec", "--field", "n=ls", "--", "{n}")
	e.WantSaid(125, "read as an option", "exec", "--field", "n=-rf", "--", "echo", "{n}")
	e.WantSaid(125, `no argument has \{n\}`, "exec", "--field", "n=1", "--", "echo", "{m}")
}

func TestAskingAgainWithoutWaitingSaysThatTheValuesHaveChanged(t *testing.T) {
	e := newEditor(t)
	args := []string{"ask", "Scale?", "--key", "k", "--field", "n=10", "--no-wait"}
	first := e.edit(e.Run(args...), "n", "3")
	again := e.Start(args...).WantExit(0)
	if again.Stdout.String() != first.SuccessorID+"\n" || !strings.Contains(again.Stderr.String(), `n is now "3"`) {
		t.Errorf("it printed %q and %q", &again.Stdout, &again.Stderr)
	}
}

func TestAskFollowsAnEditAndWaitDoesNot(t *testing.T) {
	e := newEditor(t)
	args := []string{"ask", "Scale?", "--key", "k", "--field", "n=10", "--field", "token=aB3dE5fG7hJ9kL1m", "--once"}
	ask := e.Start(args...)
	first := e.edit(ask.Stderr.Await(t, `req_\w+`), "n", "3")
	e.decide(first.SuccessorID, apitest.Approve)
	if got := ask.WantExit(0).Stdout.String(); got != "n=3\ntoken=aB3dE5fG7hJ9kL1m\n" {
		t.Errorf("ask printed %q", got)
	}
	e.WantSaid(3, first.SuccessorID+" has taken its place", "wait", first.ID)
	if got := e.Run("wait", first.SuccessorID); got != "n=3" {
		t.Errorf("wait printed %q", got)
	}
	if got := e.Start(args...).WantExit(4).Stdout.String(); got != "" {
		t.Errorf("a used approval printed %q", got)
	}
}
