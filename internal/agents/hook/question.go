package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

type ownQuestions struct {
	Questions []struct {
		Text    string `json:"question"`
		Topic   string `json:"header"`
		Multi   bool   `json:"multiSelect"`
		Options []struct {
			Label       string `json:"label"`
			Description string `json:"description"`
		} `json:"options"`
	} `json:"questions"`
}

// maxTitle is the longest title that a request may have.
const maxTitle = 200

// title says what is asked: the question if there is only one, or else what they are about.
func (o ownQuestions) title(agent string) string {
	if len(o.Questions) == 1 && strings.TrimSpace(o.Questions[0].Text) != "" {
		return agents.OneLine(o.Questions[0].Text, maxTitle)
	}
	var topics []string
	for _, q := range o.Questions {
		topics = append(topics, cmp.Or(q.Topic, q.Text))
	}
	return agents.OneLine(agent+" asks: "+strings.Join(topics, ", "), maxTitle)
}

// askQuestions puts the host's own questions on a card.
// Its dialog waits for the hook, so this ends when the person is back.
func (c *call) askQuestions(ctx context.Context) error {
	own, err := coding.Decode[ownQuestions](c.ToolInput)
	if err != nil || len(own.Questions) == 0 {
		return errors.Join(errors.New("the tool's input holds no questions"), err)
	}
	ask := client.NewRequest{Title: own.title(c.Agent.Title)}
	for i, q := range own.Questions {
		question := client.Question{ID: strconv.Itoa(i + 1), Text: q.Text, Multi: q.Multi && len(q.Options) > 0}
		for _, option := range q.Options {
			choice := client.Choice{Value: option.Label, Description: option.Description}
			question.Choices = append(question.Choices, choice)
		}
		ask.Questions = append(ask.Questions, question)
	}
	r, err := c.create(ctx, ask)
	if err != nil {
		return c.refused(ctx, err)
	}
	if r, err = c.await(ctx, r, true); err != nil || r.State != client.Answered {
		return c.conclude(ctx, r, err)
	}
	answers := map[string]string{}
	for _, q := range ask.Questions {
		if texts := r.Answers[q.ID].Texts; len(texts) > 0 {
			answers[q.Text] = strings.Join(texts, ", ")
		}
	}
	// What is given here replaces the whole input.
	whole, err := coding.Decode[coding.Members](c.ToolInput)
	if err != nil {
		return err
	}
	whole["answers"], _ = json.Marshal(answers) // strings always encode
	answered, err := json.Marshal(whole)
	if err != nil {
		return err
	}
	return c.respond(coding.Answer{Verdict: coding.Allow, Input: answered})
}
