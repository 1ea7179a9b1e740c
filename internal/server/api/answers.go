package api

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/clarify"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

type newAnswer struct {
	// A missing answer is told from null below, which huma cannot do.
	Answer json.RawMessage `json:"answer" required:"false" doc:"Required: a text, a list of texts, or null to skip the question."`
}

type answerInput struct {
	ID       string `path:"id"`
	Question string `path:"question"`
	Body     newAnswer
}

func (s *service) answerOne(ctx context.Context, in *answerInput) (client.AnswerResult, error) {
	answers := map[string]json.RawMessage{in.Question: in.Body.Answer}
	answerField := func(string) string { return "answer" }
	questionField := func(string) string { return "question" }
	return s.lock(ctx, in.ID, answers, answerField, questionField)
}

type newAnswers struct {
	Answers map[string]json.RawMessage `json:"answers" minProperties:"1" maxProperties:"10" doc:"By question id: a text, a list of texts, or null."`
}

func (s *service) answerAll(ctx context.Context, in *bodyInput[newAnswers]) (client.AnswerResult, error) {
	field := func(question string) string { return "answers." + question }
	return s.lock(ctx, in.ID, in.Body.Answers, field, field)
}

// lock checks the answers' form before it looks for the request, so that a refusal says nothing about that.
func (s *service) lock(
	ctx context.Context, id string, raw map[string]json.RawMessage, answerField, questionField func(string) string,
) (client.AnswerResult, error) {
	var problems fault.Fields
	answers := map[string]clarify.Answer{}
	for _, question := range slices.Sorted(maps.Keys(raw)) {
		var a clarify.Answer
		if json.Unmarshal(raw[question], &a) != nil {
			problems.Add(answerField(question), "must be a text, a list of texts, or null")
			continue
		}
		a.Check(&problems, answerField(question))
		answers[question] = a
	}
	if err := problems.Err(); err != nil {
		return client.AnswerResult{}, err
	}
	remaining, err := as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) ([]string, error) {
		return clarify.Lock(tx, *who.Person, "api", id, answers, answerField, questionField)
	})
	if errors.Is(err, clarify.ErrExpired) {
		return client.AnswerResult{Status: "expired"}, nil
	}
	return client.AnswerResult{Status: "ok", Remaining: remaining}, err
}
