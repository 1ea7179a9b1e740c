package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

type approvalInput struct {
	Title   string `json:"title" jsonschema:"What you want to do, as a question of up to 200 characters."`
	Detail  string `json:"detail,omitempty" jsonschema:"Why, and what is at stake, in plain text. Your user may see nothing but this card."`
	Command string `json:"command,omitempty" jsonschema:"The exact shell command, if the action is one. It is shown and not run."`
}

type questionsInput struct {
	Title     string          `json:"title" jsonschema:"What the questions are about, in up to 200 characters."`
	Questions []questionInput `json:"questions" jsonschema:"From 1 to 10 questions."`
}

type questionInput struct {
	Text    string   `json:"text" jsonschema:"The question."`
	Choices []string `json:"choices,omitempty" jsonschema:"Up to 10 answers to offer. Leave it out to ask for free text."`
	Multi   bool     `json:"multi,omitempty" jsonschema:"Several choices may be picked."`
}

type waitInput struct {
	ID string `json:"id" jsonschema:"The id from request_approval or ask_questions."`
}

// outcome carries its advice as a field, since some hosts show a model the structured result alone.
type outcome struct {
	Status   string   `json:"status" jsonschema:"pending, approved, denied, answered, expired, cancelled or used. Only approved is consent."`
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Next     string   `json:"next" jsonschema:"What to do now."`
	By       string   `json:"by,omitempty" jsonschema:"The person or rule that decided."`
	Reason   string   `json:"reason,omitempty" jsonschema:"What they wrote with their decision."`
	Notes    []note   `json:"notes,omitempty" jsonschema:"What else people wrote on the card. A note approves nothing."`
	Messages []string `json:"messages,omitempty" jsonschema:"The messages that came for you while you waited."`
	Answers  []answer `json:"answers,omitempty"`
}

type note struct {
	By   string `json:"by"`
	Text string `json:"text"`
}

type answer struct {
	Question string   `json:"question"`
	Answer   []string `json:"answer,omitempty"`
	Skipped  bool     `json:"skipped,omitempty"`
}

func requestApproval(ctx context.Context, c call, in approvalInput) (outcome, error) {
	r := client.NewRequest{Title: in.Title, Detail: in.Detail}
	if in.Command != "" {
		input, _ := json.Marshal(map[string]string{"command": in.Command}) // strings always encode
		// The command is only the model's word, so no grant may answer it or come of it.
		r.Tool, r.AlwaysAsk = &client.Tool{Name: "shell", Input: input}, true
	}
	return c.ask(ctx, r)
}

func askQuestions(ctx context.Context, c call, in questionsInput) (outcome, error) {
	if len(in.Questions) == 0 {
		return outcome{}, errors.New("questions: give at least one")
	}
	r := client.NewRequest{Title: in.Title}
	for i, q := range in.Questions {
		r.Questions = append(r.Questions, client.Question{
			ID: strconv.Itoa(i + 1), Text: q.Text, Choices: client.Choices(q.Choices...), Multi: q.Multi,
		})
	}
	return c.ask(ctx, r)
}

func (c call) ask(ctx context.Context, draft client.NewRequest) (_ outcome, err error) {
	if draft.TaskID, err = c.task(ctx); err != nil {
		return outcome{}, err
	}
	draft.Origin = agents.Origin(c.Dir)
	sum, key, err := c.asked.keyFor(draft)
	if err != nil {
		return outcome{}, err
	}
	// Seen through even if the call is cancelled, so that the ledger knows of every card.
	r, err := agents.Retry(context.WithoutCancel(ctx), retryPolicy, func(ctx context.Context) (client.Request, error) {
		return c.Create(ctx, draft, key)
	})
	if err != nil {
		return outcome{}, err
	}
	c.asked.made(sum, r)
	return c.await(ctx, r)
}

func wait(ctx context.Context, c call, in waitInput) (outcome, error) {
	r, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Request, error) {
		return c.Get(ctx, in.ID)
	})
	if err != nil {
		return outcome{}, err
	}
	if r.SuccessorID != "" && r.State != client.Edited {
		c.asked.rechecked(r.ID, r.SuccessorID)
		return wait(ctx, c, waitInput{ID: r.SuccessorID})
	}
	return c.await(ctx, r)
}

// settle returns the request once it is no longer pending, or as it was when the call's time is up.
func (c call) settle(ctx context.Context, r client.Request) (client.Request, error) {
	if r.State != client.Pending {
		return r, nil
	}
	var settled client.Request
	done := make(chan error, 1)
	go func() {
		waiting, cancel := context.WithDeadline(c.lifetime, c.deadline.Add(linger))
		defer cancel()
		var err error
		settled, err = c.Client.Wait(waiting, r, nil)
		done <- err
	}()
	select {
	case err := <-done:
		return settled, err
	case <-time.After(time.Until(c.deadline)):
		return r, nil
	case <-ctx.Done():
		return r, ctx.Err()
	}
}

func (c call) await(ctx context.Context, r client.Request) (outcome, error) {
	r, err := c.settle(ctx, r)
	// A client that has given up will not hear the outcome, which is kept for its next call.
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return outcome{}, err
	}
	if r.State == client.Pending {
		return describe(r, true), nil
	}
	out := describe(r, c.asked.markDelivered(r.ID))
	if r.TaskID == "" {
		return out, nil
	}
	box, err := c.Mailbox(ctx, r.TaskID, 0)
	switch {
	case err != nil: // the decision is worth more, and the messages keep
	case agents.Stopped(box.State) && (r.State == client.Cancelled || r.Voided):
		out.Next = "Not approved. " + stopAdvice
		_ = c.own.confirmStop(ctx, r.TaskID) // the next call tries again
	case !agents.Stopped(box.State):
		c.addMessages(ctx, &out, r, box)
	}
	return out, nil
}

// addMessages hands over, with an outcome, the replies that were written before it.
func (c call) addMessages(ctx context.Context, out *outcome, r client.Request, box client.Mailbox) {
	if len(box.Items) == 0 {
		return
	}
	// A model may wait for a request of another conversation, whose messages are not for it.
	own, err := c.task(ctx)
	if err != nil || own != r.TaskID {
		return
	}
	read, err := c.takeMessages(ctx, own, box)
	if err != nil {
		return // they stay in the mailbox
	}
	out.Messages = read.Messages
	if out.Next == declined && slices.ContainsFunc(box.Items, client.Message.FromPerson) {
		out.Next = declinedWithWords
	}
	out.Next = strings.TrimSpace(out.Next + " " + read.Next)
}

const (
	declined = "Your user declined. Do not go ahead, by this way or another."
	// declinedWithWords leaves other ways open, since the person may have asked for one.
	declinedWithWords = "Your user declined. Do not go ahead as you asked. Go by what they wrote."
)

const stopAdvice = "Your user has stopped this task. Stop working and end your turn."

// describe words a request's state. first is false if the model has heard its outcome before.
func describe(r client.Request, first bool) outcome {
	out := outcome{Status: string(r.State), ID: r.ID, Title: r.Title}
	if r.Decision != nil {
		out.By, out.Reason = r.Decision.By.Name, r.Decision.Reason
	}
	for _, n := range agents.Notes(r) {
		if n.By.Name != out.By || n.Text != out.Reason {
			out.Notes = append(out.Notes, note{By: n.By.Name, Text: n.Text})
		}
	}
	wrote := out.Reason != "" || len(out.Notes) > 0
	switch approved := r.State == client.Approved; {
	case r.State == client.Pending:
		out.Next = "Still pending: not approved and not answered. Do not go ahead. Call wait with this id."
		if !r.DeferredUntil.IsZero() {
			out.Next += fmt.Sprintf(" Your user has put it off until %s.", r.DeferredUntil.Format(time.RFC3339))
		}
	case r.State == client.Edited || len(r.Changes) > 0:
		out.Status = string(client.Edited)
		out.Next = "Your user changed this request, so what was asked is not approved. Do not go ahead."
	case approved && r.Voided:
		out.Status, out.Next = string(client.Cancelled), "The approval was withdrawn. Do not go ahead."
	case approved && (!first || r.Run != nil):
		out.Status = "used"
		out.Next = "This approval was handed over before, and covers one action. To act again, request a new one."
	case approved && !time.Now().Before(r.ClaimBy):
		out.Status = string(client.Expired)
		out.Next = "The approval is too old to use. Do not go ahead. Ask again if it still matters."
	case approved && wrote:
		out.Next = "Read what your user wrote. The approval covers exactly what you asked, once. " +
			"If they want something else, ask for that instead."
	case approved:
		out.Next = "Go ahead, once, with exactly what you asked."
	case r.State == client.Answered:
		out.Next = "Carry on with these answers."
		for _, q := range r.Questions {
			texts := r.Answers[q.ID].Texts
			out.Answers = append(out.Answers, answer{Question: q.Text, Answer: texts, Skipped: len(texts) == 0})
		}
	case r.State == client.Denied && r.Decision != nil && r.Decision.By.Type == "rule":
		out.Next = fmt.Sprintf("The rule %q denies this. Do not go ahead, by this way or another.", out.By)
	case r.State == client.Denied && wrote:
		out.Next = declinedWithWords
	case r.State == client.Denied:
		out.Next = declined
	case r.State == client.Expired:
		out.Next = "Nobody answered in time. Do not go ahead. Ask again if it still matters."
	default:
		out.Next = "The request was withdrawn. Do not go ahead."
	}
	return out
}
