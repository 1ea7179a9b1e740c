package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/agents"
)

const (
	// claimWithin is how long an approval waits for the call to be repeated.
	claimWithin    = 15 * time.Minute
	maxEditable    = 50
	maxDescription = 500
)

// toolCall is a call as the gateway is told of it.
type toolCall struct {
	tool *client.Tool
	// key is the same for every repeat of the call.
	key string
	// fixed names the arguments with a number that the gateway gets as text.
	fixed []string
}

func newToolCall(server, name string, arguments json.RawMessage) (toolCall, error) {
	if name == "" {
		return toolCall{}, errors.New("the tool's name is missing")
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return toolCall{}, errors.New("the tool's name has a control character, at which a server might cut it short")
	}
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = encode(object{})
	}
	if arguments[0] != '{' {
		return toolCall{}, errors.New("the arguments must be a JSON object")
	}
	input, quoted, err := quoteLargeNumbers(arguments)
	if err != nil {
		return toolCall{}, err
	}
	canonical, err := proof.Canonical(input)
	if err != nil {
		return toolCall{}, err
	}
	call := toolCall{tool: &client.Tool{Name: "mcp__" + server + "__" + name, Input: input}}
	slices.Sort(quoted)
	// The places of the numbers tell them from strings with the same digits.
	call.key = "guard:" + agents.Fingerprint(fmt.Sprintf("%q %q %s", call.tool.Name, quoted, canonical))
	for _, place := range quoted {
		call.fixed = append(call.fixed, slices.Collect(place.Tokens())[0])
	}
	return call, nil
}

// quoteLargeNumbers turns each number that a digest would round into a string, and says where they are.
// It refuses a repeated member, which the card and the server might read differently.
func quoteLargeNumbers(input json.RawMessage) (_ json.RawMessage, places []jsontext.Pointer, err error) {
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(input)), jsontext.NewEncoder(&out)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes()), places, nil
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the arguments cannot be shown exactly: %w", err)
		}
		if token.Kind() == '0' {
			if _, err := proof.Canonical([]byte(token.String())); err != nil {
				token, places = jsontext.String(token.String()), append(places, decoder.StackPointer())
			}
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, nil, err
		}
	}
}

// requests returns the request for the call, and then plainer ones in case the gateway cannot use the tool's schema.
func (c toolCall) requests(t tool, origin *client.Origin) []client.NewRequest {
	plain := client.NewRequest{
		Title:       "Use " + agents.OneLine(c.tool.Name, 150) + "?",
		Tool:        c.tool,
		Origin:      origin,
		Repeatable:  t.Annotations.ReadOnly,
		ClaimWithin: claimWithin.Seconds(),
		TakeOver:    true,
	}
	description := agents.OneLine(t.Description, maxDescription)
	if description != "" {
		// They are the server's words, and must not pass for the gateway's.
		plain.Detail = "The server says: " + description
	}
	given := slices.Sorted(maps.Keys(objectOf(c.tool.Input)))
	offered := slices.Sorted(maps.Keys(objectOf(objectOf(t.Schema)["properties"])))
	withEdit := plain
	withEdit.Editable = c.editable(given)
	withSchema := plain
	withSchema.Editable = c.editable(append(given, offered...))
	if len(withSchema.Editable) > 0 {
		withSchema.Schema = t.Schema
	}
	return []client.NewRequest{withSchema, withEdit, plain}
}

func (c toolCall) editable(names []string) (editable []string) {
	for _, name := range names {
		if len(editable) < maxEditable && !slices.Contains(editable, name) && !slices.Contains(c.fixed, name) {
			editable = append(editable, name)
		}
	}
	return editable
}
