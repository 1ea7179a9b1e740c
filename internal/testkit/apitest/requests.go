package apitest

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// ThreeQuestions returns a batch with a single choice, a multiple choice and a free text.
func ThreeQuestions() client.NewRequest {
	return client.NewRequest{Title: "Release", Questions: []client.Question{
		{ID: "env", Text: "Where?", Choices: []client.Choice{{Value: "staging"}, {Value: "prod", Label: "Production"}}},
		{ID: "checks", Text: "Which checks?", Choices: client.Choices("lint", "unit"), Multi: true},
		{ID: "note", Text: "Anything else?"},
	}}
}

// Says returns an answer made of the texts.
func Says(texts ...string) client.Answer { return client.Answer{Texts: texts} }

// NewTask starts a task and returns its id.
func NewTask(t *testing.T, g *gatewaytest.Gateway) string {
	return Must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "Work"}, ""))(t).ID
}

// Titled returns the smallest request.
func Titled(title string) client.NewRequest { return client.NewRequest{Title: title} }

// The decisions on a request.
var (
	Approve = client.NewDecision{Action: client.Approve}
	Deny    = client.NewDecision{Action: client.Deny}
	Recheck = client.NewDecision{Action: client.Recheck}
)

// WantCard checks a request's card for texts, and for exactly the buttons in a list such as "Stop".
func WantCard(t *testing.T, g *gatewaytest.Gateway, id, buttons string, texts ...string) {
	t.Helper()
	service := consent.NewService(g.DB(), consent.Options{Runs: runs.NewService(g.DB(), runs.Options{})})
	c := Must(store.Fetch(t.Context(), g.DB(), func(tx *store.Tx) (card.Card, error) {
		r, err := consent.Load(tx, id)
		if err != nil {
			return card.Card{}, err
		}
		return service.Card(tx, r, time.UTC)
	}))(t)
	var labels []string
	for _, row := range c.Buttons {
		for _, b := range row {
			labels = append(labels, strings.Fields(b.Label)[1])
		}
	}
	shown := c.Heading + "\n" + card.PlainText(c.Status)
	if got := strings.Join(labels, " "); got != buttons {
		t.Errorf("the buttons are %q, want %q, on:\n%s", got, buttons, shown)
	}
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			t.Errorf("%q is missing from:\n%s", text, shown)
		}
	}
}
