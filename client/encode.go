package client

import (
	"net/http"

	jsonv2 "github.com/go-json-experiment/json"
)

// encode refuses text that is not UTF-8. The standard library would replace it,
// and a person would then approve something other than what was asked.
func encode[T any](value T) ([]byte, error) {
	body, err := jsonv2.Marshal(value, jsonv2.OmitZeroStructFields(true), jsonv2.Deterministic(true))
	if err != nil {
		const status = http.StatusUnprocessableEntity
		return nil, &Error{Status: status, Title: http.StatusText(status), Code: "invalid_params", Detail: "cannot send this as JSON: " + err.Error()}
	}
	return body, nil
}
