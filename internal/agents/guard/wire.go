package guard

import (
	"bytes"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// statelessVersion is the first protocol version with no handshake, and no requests from a server.
	statelessVersion = "2026-07-28"
	handshakeVersion = "2025-11-25"

	logLevelKey = "io.modelcontextprotocol/logLevel"

	callTool     = "tools/call"
	listTools    = "tools/list"
	subscribe    = "resources/subscribe"
	unsubscribe  = "resources/unsubscribe"
	listen       = "subscriptions/listen"
	acknowledged = "notifications/subscriptions/acknowledged"
	cancelled    = "notifications/cancelled"
	progressed   = "notifications/progress"
	toolsChanged = "notifications/tools/list_changed"
)

// object is a JSON object whose members pass through as they came. The SDK's own
// types would drop what they do not know, and round large numbers.
type object map[string]json.RawMessage

// read decodes what it can, and leaves the rest zero.
func read[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// objectOf returns an empty object for any other JSON.
func objectOf(data json.RawMessage) object {
	o := read[object](data)
	if o == nil {
		return object{}
	}
	return o
}

// encode is for values that always encode.
func encode[T any](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

func (o object) text(name string) string { return read[string](o[name]) }

// setMeta sets a member of _meta, or with nil removes it.
func (o object) setMeta(name string, value json.RawMessage) {
	meta := objectOf(o["_meta"])
	meta[name] = value
	if value == nil {
		delete(meta, name)
	}
	o.replaceMeta(meta)
}

func (o object) replaceMeta(meta object) {
	o["_meta"] = encode(meta)
	if len(meta) == 0 {
		delete(o, "_meta")
	}
}

func (o object) meta(name string) json.RawMessage { return objectOf(o["_meta"])[name] }

// rawResult and rawParams carry an object through the SDK.
type rawResult struct {
	sdk.ResultBase
	members object
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return encode(r.members), nil }

type rawParams struct {
	sdk.ParamsBase
	members object
}

func (p *rawParams) MarshalJSON() ([]byte, error) { return encode(p.members), nil }

// inputRequest is something that a server asks of its client, such as an elicitation.
type inputRequest struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitempty"`
}

// capabilities are those of a client that the guard can carry.
type capabilities struct {
	Roots        json.RawMessage `json:"roots,omitempty"`
	Sampling     json.RawMessage `json:"sampling,omitempty"`
	Elicitation  json.RawMessage `json:"elicitation,omitempty"`
	Experimental object          `json:"experimental,omitempty"`
	Extensions   object          `json:"extensions,omitempty"`
}

// tasksExtension would let a call go on after its result, where nothing watches it.
const tasksExtension = "io.modelcontextprotocol/tasks"
