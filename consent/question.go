package consent

import (
	"bytes"
	"cmp"
	"encoding/json"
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
	c.isString = bytes.HasPrefix(data, []byte(`"`))
	if c.isString {
		return json.Unmarshal(data, &c.Value)
	}
	return json.Unmarshal(data, (*choiceObject)(c))
}
