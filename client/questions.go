package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// Question is one of a batch. With no Choices it asks for free text.
type Question struct {
	ID      string   `json:"id" doc:"The key of its answer, in up to 64 characters."`
	Text    string   `json:"text"`
	Choices []Choice `json:"choices,omitempty" doc:"Up to 10. A person may always give another answer."`
	Multi   bool     `json:"multi,omitempty" doc:"Several choices may be picked."`
}

// Choice is an answer to offer. With only a Value, its JSON is a string.
type Choice struct {
	Value       string `json:"value"`
	Label       string `json:"label,omitempty"`
	Description string `json:"description,omitempty"`
	// isObject keeps the form that was read, which a request's digest covers.
	isObject bool
}

type choiceObject Choice

// Choices returns choices that show their values.
func Choices(values ...string) []Choice {
	choices := make([]Choice, len(values))
	for i, value := range values {
		choices[i].Value = value
	}
	return choices
}

// MarshalJSON implements json.Marshaler.
func (c Choice) MarshalJSON() ([]byte, error) {
	if c == (Choice{Value: c.Value}) {
		return encode(c.Value)
	}
	return encode(choiceObject(c))
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Choice) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &c.Value)
	}
	err := json.Unmarshal(data, (*choiceObject)(c))
	c.isObject = c.Label == "" && c.Description == ""
	return err
}

// Answer is a choice's value or a person's own text; several, if Many; or none,
// if the question was skipped. Its JSON is a string, a list or null.
type Answer struct {
	Texts []string
	Many  bool
}

// Text returns the answer to a question that takes one, or "" if it was skipped.
func (a Answer) Text() string {
	if len(a.Texts) == 0 {
		return ""
	}
	return a.Texts[0]
}

// MarshalJSON implements json.Marshaler.
func (a Answer) MarshalJSON() ([]byte, error) {
	if len(a.Texts) == 1 && !a.Many {
		return encode(a.Texts[0])
	}
	return encode(a.Texts)
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *Answer) UnmarshalJSON(data []byte) error {
	*a = Answer{Many: bytes.HasPrefix(data, []byte("["))}
	if bytes.HasPrefix(data, []byte(`"`)) {
		a.Texts = []string{""}
		return json.Unmarshal(data, &a.Texts[0])
	}
	return json.Unmarshal(data, &a.Texts)
}

// AnswerResult says what came of answering.
type AnswerResult struct {
	Status    string   `json:"status" doc:"ok, or expired if the batch is settled, unknown or somebody else's."`
	Remaining []string `json:"remaining,omitzero" doc:"The ids of the questions that are still open."`
}

// Answer locks the answer to one question. The last settles the batch. It needs a person's token.
func (c *Client) Answer(ctx context.Context, id, question string, a Answer) (AnswerResult, error) {
	body := struct {
		Answer Answer `json:"answer"`
	}{a}
	return send[AnswerResult](ctx, c, http.MethodPut, requestPath(id)+"/answers/"+url.PathEscape(question), body, "")
}

// AnswerAll is Answer for several questions at once, by their ids.
func (c *Client) AnswerAll(ctx context.Context, id string, answers map[string]Answer) (AnswerResult, error) {
	body := struct {
		Answers map[string]Answer `json:"answers"`
	}{answers}
	return post[AnswerResult](ctx, c, requestPath(id)+"/answers", body, "")
}
