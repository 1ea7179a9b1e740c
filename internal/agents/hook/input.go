package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/internal/textenc"
)

const (
	maxInput = 16 << 20
	planMode = "plan"
)

var errTooLarge = fmt.Errorf("the event is larger than the limit of %d MiB", maxInput>>20)

// input is what the hosts send. They agree on a name wherever they share a field.
type input struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	// Subagent is set when the event is not the main agent's.
	Subagent string `json:"agent_id"`

	// Mode is the host's permission mode. Not every event has it.
	Mode string `json:"permission_mode"`

	Prompt string `json:"prompt"`
	// Source says who wrote the prompt, if the host does.
	Source string `json:"source"`

	Tool         string          `json:"tool_name"`
	CallID       string          `json:"tool_use_id"`
	ToolInput    json.RawMessage `json:"tool_input"`
	ToolResponse json.RawMessage `json:"tool_response"`
	ToolError    string          `json:"error"`

	LastMessage    string `json:"last_assistant_message"`
	PromptResponse string `json:"prompt_response"`
	// Continued says that a hook has already kept this turn going.
	Continued bool `json:"stop_hook_active"`
}

func read(ctx context.Context, stdin io.Reader, patience time.Duration) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if data, err = io.ReadAll(io.LimitReader(stdin, maxInput+1)); len(data) > maxInput {
			_, _ = io.Copy(io.Discard, stdin) // so that the host's write ends well
			err = errTooLarge
		}
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(patience):
		return nil, errors.New("no whole event came on stdin; an agent runs this command, after `gateway connect`")
	}
}

// decode refuses a repeated name and matches case exactly, so that it reads what the host does.
// Broken text passes, as a tool's output may hold some; the client refuses it in what is to be approved.
func decode[T any](data []byte) (value T, err error) {
	err = jsonv2.Unmarshal(data, &value, jsontext.AllowInvalidUTF8(true))
	return value, err
}

func parse(data []byte) (input, error) {
	in, err := decode[input](textenc.Decode(data))
	switch {
	case err != nil:
		return in, fmt.Errorf("cannot read the event: %w", err)
	case in.Event == "" || in.Session == "":
		return in, errors.New("the event lacks hook_event_name or session_id")
	case !filepath.IsAbs(in.Dir):
		return in, errors.New("the event's cwd is not an absolute path")
	}
	return in, nil
}

// salvage finds the event's name and session in text that cannot be parsed.
// If no event is named, a tool call may be about to run, so it is taken for that.
func (d dialect) salvage(data []byte) input {
	find := func(name string) string {
		_, rest, _ := bytes.Cut(data, []byte(`"`+name+`"`))
		value, _ := jsontext.NewDecoder(bytes.NewReader(bytes.TrimLeft(rest, ": \t\r\n"))).ReadValue()
		text, _ := decode[string](value)
		return text
	}
	in := input{Event: find("hook_event_name"), Session: find("session_id")}
	for event, moment := range d.moments {
		if in.Event == "" && moment == beforeTool {
			in.Event = event
		}
	}
	return in
}

// member returns a text member of a JSON object, or "" if there is none.
func member(object json.RawMessage, name string) string {
	members, _ := decode[map[string]json.RawMessage](object)
	text, _ := decode[string](members[name])
	return text
}
