package clarify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
)

// Kind is the kind of request that asks questions.
var Kind = consent.Kind{
	Name: consent.KindQuestions, TakesAnswers: true, Check: checkQuestions,
	Draw: draw, Verbs: slices.Collect(maps.Keys(roles)), Press: press, Reply: reply,
}

func init() { consent.Register(Kind) }

const (
	maxQuestions    = 10
	maxChoices      = 10
	maxQuestionID   = 64
	maxQuestionText = 4000
)

func checkQuestions(c consent.Content, problems *fault.Fields) {
	questions := c.Questions
	if len(questions) == 0 || len(questions) > maxQuestions {
		problems.Add("questions", "has %d questions; it takes 1 to %d", len(questions), maxQuestions)
		return
	}
	for i, q := range questions {
		field := fmt.Sprintf("questions[%d]", i)
		problems.Required(field+".id", q.ID, maxQuestionID)
		problems.Required(field+".text", q.Text, maxQuestionText)
		switch {
		case slices.ContainsFunc(questions[:i], func(earlier consent.Question) bool { return earlier.ID == q.ID }):
			problems.Add(field+".id", "is the id of an earlier question")
		case mask.Text(q.ID) != q.ID || q.ID == "." || q.ID == "..":
			problems.Add(field+".id", "cannot look like a credential, or be . or ..")
		case len(q.Choices) > maxChoices:
			problems.Add(field+".choices", "has %d choices; the limit is %d", len(q.Choices), maxChoices)
		case q.Multi && len(q.Choices) == 0:
			problems.Add(field+".multi", "needs choices")
		default:
			checkChoices(problems, field, q.Choices)
		}
	}
}

func checkChoices(problems *fault.Fields, question string, choices []consent.Choice) {
	// Two choices that mask alike could not be told apart.
	choices = slices.Clone(choices)
	for i, c := range choices {
		c.Value, c.Label, c.Description = mask.Text(c.Value), mask.Text(c.Label), mask.Text(c.Description)
		choices[i] = c
		field := fmt.Sprintf("%s.choices[%d]", question, i)
		problems.Required(field, c.Value, maxQuestionText)
		problems.Length(field+".description", c.Description, maxQuestionText)
		if c.Label != "" {
			problems.Required(field+".label", c.Label, maxQuestionText)
		}
		if slices.ContainsFunc(choices[:i], func(earlier consent.Choice) bool {
			return earlier.Value == c.Value || strings.TrimSpace(earlier.Text()) == strings.TrimSpace(c.Text())
		}) {
			problems.Add(field, "has the value or the label of an earlier choice")
		}
	}
}
