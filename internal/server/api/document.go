package api

import (
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gateway/gateway/client"
)

// documentProblems says that any status may be a refusal, and that a create may also be a 200.
func documentProblems(doc *huma.OpenAPI, op huma.Operation, r route) {
	schema := doc.Components.Schemas.Schema(reflect.TypeFor[problem](), true, "")
	op.Responses["default"] = &huma.Response{Description: "A refusal.", Content: contentOf(problemType, schema)}
	if created := op.Responses["201"]; created != nil && r.body != fileBody {
		const known = "The idempotency key was known; this is what it made."
		op.Responses["200"] = &huma.Response{Description: known, Content: created.Content}
	}
}

// documentWebhook describes the call that the gateway makes to an agent's webhook.
func documentWebhook(doc *huma.OpenAPI) {
	header := func(name, description string) *huma.Param {
		text := &huma.Schema{Type: huma.TypeString}
		return &huma.Param{Name: name, In: "header", Required: true, Description: description, Schema: text}
	}
	message := doc.Components.Schemas.Schema(reflect.TypeFor[client.WebhookMessage](), true, "")
	doc.Webhooks = map[string]*huma.PathItem{"ending": {Post: &huma.Operation{
		OperationID: "receive-ending",
		Summary:     "One of the agent's requests or runs has ended",
		Description: "Signed as Standard Webhooks specifies. It comes at least once, and in order within its request.",
		Parameters: []*huma.Param{
			header("webhook-id", "The same at every attempt."),
			header("webhook-timestamp", "The time of this attempt, in seconds since 1970."),
			header("webhook-signature", "For a day after the secret has changed, one signature with each secret."),
		},
		RequestBody: &huma.RequestBody{Required: true, Content: contentOf("application/json", message)},
		Responses: map[string]*huma.Response{
			"2XX":     {Description: "Accepted. Answer within 15 seconds."},
			"410":     {Description: "Nothing more is sent until the webhook is set again."},
			"default": {Description: "It is tried again. With Retry-After, every message waits, for up to an hour."},
		},
	}}}
}

func contentOf(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

// tidyPaths takes Go's mark for a parameter with slashes in it out of the document.
func tidyPaths(doc *huma.OpenAPI) {
	for pattern, item := range doc.Paths {
		if path, marked := strings.CutSuffix(pattern, "...}"); marked {
			delete(doc.Paths, pattern)
			doc.Paths[path+"}"] = item
		}
	}
}

// describeUnions gives huma the schemas of the types whose JSON has several forms.
func describeUnions(schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Choice](), reflect.TypeFor[choiceSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Answer](), reflect.TypeFor[answerSchema]())
}

type choiceSchema struct{}

func (choiceSchema) Schema(huma.Registry) *huma.Schema {
	text := func() *huma.Schema { return &huma.Schema{Type: huma.TypeString} }
	object := &huma.Schema{
		Type: huma.TypeObject, Required: []string{"value"}, AdditionalProperties: false,
		Properties: map[string]*huma.Schema{"value": text(), "label": text(), "description": text()},
	}
	return &huma.Schema{OneOf: []*huma.Schema{text(), object}}
}

type answerSchema struct{}

func (answerSchema) Schema(huma.Registry) *huma.Schema {
	const description = "A text, a list of texts, or null if the question was skipped."
	return &huma.Schema{Description: description, OneOf: []*huma.Schema{
		{Type: huma.TypeString, Nullable: true}, {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}},
	}}
}

// allowNewFields lets replies grow. A schema that input is checked against stays closed.
func allowNewFields(doc *huma.OpenAPI) {
	schemas, closed := doc.Components.Schemas, map[*huma.Schema]bool{}
	var keepClosed func(*huma.Schema)
	keepClosed = func(s *huma.Schema) {
		if s != nil && s.Ref != "" {
			s = schemas.SchemaFromRef(s.Ref)
		}
		if s == nil || closed[s] {
			return
		}
		closed[s] = true
		keepClosed(s.Items)
		for _, property := range s.Properties {
			keepClosed(property)
		}
	}
	for _, path := range doc.Paths {
		for _, op := range []*huma.Operation{path.Post, path.Put} {
			if op != nil && op.RequestBody != nil {
				for _, content := range op.RequestBody.Content {
					keepClosed(content.Schema)
				}
			}
		}
	}
	for _, s := range schemas.Map() {
		if !closed[s] {
			s.AdditionalProperties = nil
		}
	}
}
