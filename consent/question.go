package consent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
)

const (
	maxQuestions    = 10
	maxChoices      = 10
	maxQuestionID   = 64
	maxQuestionText = 4000
)

// Question is one of a batch. With no Choices it asks for free text.
type Question struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Choices []Choice `json:"choices,omitempty"`
	Multi   bool     `json:"multi,omitempty"`
}

// Choice is an answer to offer. It keeps the form in which it was sent, a string
// or an object, because the digest covers that.
type Choice struct {
	Value       string `json:"value"`
	Label       string `json:"label,omitempty"`
	Description string `json:"description,omitempty"`
	isString    bool
}

type choiceObject Choice

// Text is what a person sees.
func (c Choice) Text() string { return cmp.Or(c.Label, c.Value) }

// MarshalJSON implements json.Marshaler.
func (c Choice) MarshalJSON() ([]byte, error) {
	if c.isString {
		return json.Marshal(c.Value)
	}
	return json.Marshal(choiceObject(c))
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Choice) UnmarshalJSON(data []byte) error {
	if c.isString = bytes.HasPrefix(data, []byte(`"`)); c.isString {
		return json.Unmarshal(data, &c.Value)
	}
	return json.Unmarshal(data, (*choiceObject)(c))
}

func checkQuestions(problems *fault.Fields, questions []Question) {
	if len(questions) == 0 || len(questions) > maxQuestions {
		problems.Add("questions", "has %d questions; it takes 1 to %d", len(questions), maxQuestions)
		return
	}
	for i, q := range questions {
		field := fmt.Sprintf("questions[%d]", i)
		problems.Required(field+".id", q.ID, maxQuestionID)
		problems.Required(field+".text", q.Text, maxQuestionText)
		switch {
		case slices.ContainsFunc(questions[:i], func(earlier Question) bool { return earlier.ID == q.ID }):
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

func checkChoices(problems *fault.Fields, question string, choices []Choice) {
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
		if slices.ContainsFunc(choices[:i], func(earlier Choice) bool {
			return earlier.Value == c.Value || strings.TrimSpace(earlier.Text()) == strings.TrimSpace(c.Text())
		}) {
			problems.Add(field, "has the value or the label of an earlier choice")
		}
	}
}
