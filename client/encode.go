package client

import (
	"net/http"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// encode refuses text that is not UTF-8. The standard library would replace it,
// and a person would then approve something other than what was asked.
func encode[T any](value T) ([]byte, error) {
	body, err := jsonv2.Marshal(value, jsonv1.DefaultOptionsV1(), jsontext.AllowInvalidUTF8(false),
		jsontext.EscapeForHTML(false), jsonv1.ReportErrorsWithLegacySemantics(false))
	if err != nil {
		const status = http.StatusUnprocessableEntity
		return nil, &Error{
			Status: status, Title: http.StatusText(status), Code: CodeInvalidParams,
			Detail: "cannot send this as JSON: " + err.Error(),
		}
	}
	return body, nil
}
