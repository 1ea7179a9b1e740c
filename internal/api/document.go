package api

import (
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
)

// documentProblems says that any status may be a refusal, and that a create may also be a 200.
func documentProblems(doc *huma.OpenAPI, r route) {
	op := doc.Paths[r.path].Get
	if r.method == http.MethodPost {
		op = doc.Paths[r.path].Post
	}
	schema := doc.Components.Schemas.Schema(reflect.TypeFor[problem](), true, "")
	op.Responses["default"] = &huma.Response{Description: "A refusal.", Content: map[string]*huma.MediaType{problemType: {Schema: schema}}}
	if created := op.Responses["201"]; created != nil && r.body == jsonBody {
		op.Responses["200"] = &huma.Response{Description: "The idempotency key was known; this is what it made.", Content: created.Content}
	}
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
