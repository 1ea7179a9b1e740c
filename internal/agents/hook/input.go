package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/textenc"
)

const (
	maxInput = 16 << 20
	planMode = "plan"
)

var errTooLarge = fmt.Errorf("the event is larger than the limit of %d MiB", maxInput>>20)

func read(ctx context.Context, stdin io.Reader, timeout time.Duration) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(stdin, maxInput+1))
		if len(data) > maxInput {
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
	case <-time.After(timeout):
		return nil, errors.New("no whole event came on stdin; an agent runs this command, after `gateway connect`")
	}
}

func parse(data []byte) (coding.Payload, error) {
	in, err := coding.Decode[coding.Payload](textenc.Decode(data))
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
func (c *call) salvage(data []byte) coding.Payload {
	data = textenc.Decode(data)
	find := func(name string) string {
		_, rest, _ := bytes.Cut(data, []byte(`"`+name+`"`))
		value, _ := jsontext.NewDecoder(bytes.NewReader(bytes.TrimLeft(rest, ": \t\r\n"))).ReadValue()
		text, _ := coding.Decode[string](value)
		return text
	}
	in := coding.Payload{Event: find("hook_event_name"), Session: find("session_id")}
	for _, event := range c.Agent.Hooks.Events {
		if in.Event == "" && event.Moment == coding.BeforeTool {
			in.Event = event.Name
		}
	}
	return in
}

// member returns a text member of the tool's input, or "" if there is none. It decodes strictly, as the host does.
func (c *call) member(name string) string {
	members, _ := coding.Decode[coding.Members](c.ToolInput)
	text, _ := coding.Decode[string](members[name])
	return text
}
