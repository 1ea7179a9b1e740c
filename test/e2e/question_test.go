package e2e

import (
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
)

func (p *process) wantOutput(status int, want string) {
	p.t.Helper()
	if got := p.wantExit(status).stdout.String(); got != want {
		p.t.Errorf("%s printed %q, want %q", p.cmd, got, want)
	}
}

func TestQuestionPrintsOnlyItsAnswer(t *testing.T) {
	m, _, tg, user := paired(t)
	ask := m.start("ask", "Which region?", "--choice", "eu, west", "--choice", "us")
	pressOn(t, tg, user, "eu, west", "Which region?")
	ask.wantOutput(0, "eu, west\n")

	ask = m.start("ask", "Which checks?", "--multi", "--choice", "lint", "--choice", "unit", "--choice", "load")
	tg.Reply(user, showing(t, tg, user, "Which checks?"), "1, 3")
	ask.wantOutput(0, "lint\nload\n")

	ask = m.start("ask", "Which name?", "--text")
	tg.Reply(user, showing(t, tg, user, "Which name?"), "100%s\u200b\n  sure")
	ask.wantOutput(0, "100%s\u200b\n  sure\n")

	for _, label := range []string{"Skip", "Dismiss"} {
		ask = m.start("ask", label+" this?", "--text")
		pressOn(t, tg, user, label, label+" this?")
		ask.wantOutput(1, "")
	}
	m.start("ask", "Anyone?", "--text", "--expires", "1s").wantOutput(3, "")
}

func TestWaitPrintsABatchInOrder(t *testing.T) {
	m, _, tg, user := paired(t)
	info, err := config.Running(m.home)
	if err != nil {
		t.Fatal(err)
	}
	agent := client.Client{URL: info.URL, Token: m.run("token", "create", "--agent", "ci")}
	r, err := agent.Create(t.Context(), client.NewRequest{Title: "Setup", Questions: []client.Question{
		{ID: "z", Text: "First?"}, {ID: "a", Text: "Second?", Choices: client.Choices("yes")},
	}}, "")
	if err != nil {
		t.Fatal(err)
	}
	wait := m.with("GATEWAY_TOKEN="+agent.Token).start("wait", r.ID)
	pressOn(t, tg, user, "Skip", "First?")
	pressOn(t, tg, user, "yes", "Second?")
	wait.wantOutput(0, "\nyes\n")
}
