package e2e

import (
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestQuestionPrintsOnlyItsAnswer(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	ask := m.Start("ask", "Which region?", "--choice", "eu, west", "--choice", "us")
	bintest.PressOn(t, tg, user, "eu, west", "Which region?")
	ask.WantOutput(0, "eu, west\n")

	ask = m.Start("ask", "Which checks?", "--multi", "--choice", "lint", "--choice", "unit", "--choice", "load")
	tg.Reply(user, bintest.Showing(t, tg, user, "Which checks?"), "1, 3")
	ask.WantOutput(0, "lint\nload\n")

	ask = m.Start("ask", "Which name?", "--text")
	tg.Reply(user, bintest.Showing(t, tg, user, "Which name?"), "100%s\u200b\n  sure")
	ask.WantOutput(0, "100%s\u200b\n  sure\n")

	for _, label := range []string{"Skip", "Dismiss"} {
		ask = m.Start("ask", label+" this?", "--text")
		bintest.PressOn(t, tg, user, label, label+" this?")
		ask.WantOutput(1, "")
	}
	m.Start("ask", "Anyone?", "--text", "--expires", "1s").WantOutput(3, "")
}

func TestWaitPrintsABatchInOrder(t *testing.T) {
	m, _, tg, user := bintest.Paired(t)
	info, err := config.Running(m.Home)
	if err != nil {
		t.Fatal(err)
	}
	agent := client.Client{URL: info.URL, Token: m.Run("token", "create", "--agent", "ci")}
	r, err := agent.Create(t.Context(), client.NewRequest{Title: "Setup", Questions: []client.Question{
		{ID: "z", Text: "First?"}, {ID: "a", Text: "Second?", Choices: client.Choices("yes")},
	}}, "")
	if err != nil {
		t.Fatal(err)
	}
	wait := m.With("GATEWAY_TOKEN="+agent.Token).Start("wait", r.ID)
	bintest.PressOn(t, tg, user, "Skip", "First?")
	bintest.PressOn(t, tg, user, "yes", "Second?")
	wait.WantOutput(0, "\nyes\n")
}
