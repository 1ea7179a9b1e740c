package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/mediation/card"
)

// shellNames are the names under which agents have their own shell tools. Most give no name.
var shellNames = []string{"", "Bash", "exec_command", "run_shell_command", "shell"}

// call is all that the agent has said about one tool call.
type call struct {
	id            sdk.ToolCallId
	name, title   string
	kind          sdk.ToolKind
	status        sdk.ToolCallStatus
	content       []sdk.ToolCallContent
	locations     []sdk.ToolCallLocation
	input, output json.RawMessage
	meta          sdk.Meta

	// asking ends the call's open permission requests, and runs are its approvals that were claimed.
	asking []context.CancelFunc
	runs   []run
	// earlier marks a call that has outlasted its turn.
	earlier bool
}

type run struct{ requestID, claimID string }

func (c *call) withdraw() {
	for _, cancel := range c.asking {
		cancel()
	}
	c.asking = nil
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, ok := p.Value(); ok {
		*field = value
	}
}

func setIf[T any](given bool, value T) (p sdk.Patch[T]) {
	if given {
		return sdk.PatchSet(value)
	}
	return p
}

func (c *call) merge(u sdk.ToolCallUpdate) {
	patch(&c.name, u.Name)
	patch(&c.title, u.Title)
	patch(&c.kind, u.Kind)
	patch(&c.status, u.Status)
	patch(&c.content, u.Content)
	patch(&c.locations, u.Locations)
	patch(&c.input, u.RawInput)
	patch(&c.output, u.RawOutput)
	patch(&c.meta, u.Meta)
}

func startOf(u *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		Name: sdk.PatchFromPtr(u.Name), Title: sdk.PatchSet(u.Title), Kind: sdk.PatchSet(u.Kind), Status: sdk.PatchSet(u.Status),
		Content: setIf(len(u.Content) > 0, u.Content), Locations: setIf(len(u.Locations) > 0, u.Locations), Meta: setIf(len(u.Meta) > 0, u.Meta),
		RawInput: setIf(len(u.RawInput) > 0, u.RawInput), RawOutput: setIf(len(u.RawOutput) > 0, u.RawOutput),
	}
}

func changeOf(u *sdk.SessionToolCallUpdate) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		Name: u.Name, Title: u.Title, Kind: u.Kind, Status: u.Status,
		Content: u.Content, Locations: u.Locations, Meta: u.Meta, RawInput: u.RawInput, RawOutput: u.RawOutput,
	}
}

func (c *call) hasInput() bool {
	return !slices.Contains([]string{"", "null", "{}"}, strings.Join(strings.Fields(string(c.input)), ""))
}

// departsFrom reports whether the agent has changed the input or the edits that a card showed.
func (c *call) departsFrom(shown *call) bool {
	var now, then any
	_, _ = json.Unmarshal(c.input, &now), json.Unmarshal(shown.input, &then) // either may be missing
	return shown.hasInput() && !reflect.DeepEqual(now, then) || len(c.edits()) > 0 && !slices.Equal(c.edits(), shown.edits())
}

// edit has the members that a card shows as a diff.
type edit struct {
	Path string `json:"file_path"`
	Old  string `json:"old_string"`
	New  string `json:"new_string"`
}

func (c *call) edits() (edits []edit) {
	for _, item := range c.content {
		if d := item.Diff; d != nil {
			edits = append(edits, edit{Path: d.Path, Old: *cmp.Or(d.OldText, new(string)), New: d.NewText})
		}
	}
	return edits
}

func (c *call) text() (text string) {
	for _, item := range c.content {
		if item.Content != nil {
			text = paragraphs(text, blockText(item.Content.Content))
		}
	}
	return text
}

type shellInput struct {
	Command     string `json:"command"`
	Description string `json:"description,omitempty"`
}

// shell returns the command and its folder, if the agent gave both and nothing else that could matter.
func (c *call) shell() (input shellInput, dir string, ok bool) {
	var members map[string]string
	if c.kind != sdk.ToolKindExecute || !slices.Contains(shellNames, c.name) || len(c.edits()) > 0 || json.Unmarshal(c.input, &members) != nil {
		return input, "", false
	}
	input, dir = shellInput{members["command"], members["description"]}, members["cwd"]
	for _, known := range []string{"command", "description", "cwd"} {
		delete(members, known)
	}
	return input, dir, input.Command != "" && filepath.IsAbs(dir) && len(members) == 0
}

// otherInput holds what the agent said about any other call, under names that a card shows well.
type otherInput struct {
	Command string `json:"command,omitempty"`
	*edit
	Title     string          `json:"title,omitempty"`
	MoreEdits []edit          `json:"more_edits,omitempty"`
	Paths     []string        `json:"paths,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Meta      sdk.Meta        `json:"meta,omitempty"`
}

func (c *call) other(cardTitle string) otherInput {
	in := otherInput{Meta: c.meta}
	if c.hasInput() {
		in.Input = c.input
	}
	if c.kind == sdk.ToolKindExecute {
		var members map[string]json.RawMessage
		if !c.hasInput() {
			in.Command = c.title // which is where Gemini puts it
		} else if json.Unmarshal(c.input, &members) == nil && json.Unmarshal(members["command"], &in.Command) == nil && len(members) == 1 {
			in.Input = nil
		}
	}
	if c.title != in.Command && (c.title != cardTitle || c.pinned()) {
		in.Title = c.title
	}
	if edits := c.edits(); len(edits) > 0 {
		in.edit, in.MoreEdits = &edits[0], edits[1:]
	}
	for _, place := range c.locations {
		if in.edit == nil || place.Path != in.Path {
			in.Paths = append(in.Paths, place.Path)
		}
	}
	return in
}

// pinned reports whether a call with the same name and input does the same. A title
// does not say whose tool it is, and a command depends on a folder that was not given.
func (c *call) pinned() bool { return c.name != "" && c.hasInput() && c.kind != sdk.ToolKindExecute }

// request describes the call for a card. Only a plain shell command gets a name that grants widen.
func (c *call) request(agent, dir string) (r client.NewRequest, err error) {
	kind := cmp.Or(string(c.kind), "other")
	r = client.NewRequest{
		Title: cmp.Or(oneLine(c.title), oneLine(agent+" asks for permission")), Detail: c.text(), Attended: true,
		Tool: &client.Tool{CallID: card.Brief(string(c.id), 200)},
	}
	if input, cwd, ok := c.shell(); ok {
		r.Tool.Name, r.Origin = "run_shell_command", agents.Origin(cwd)
		r.Tool.Input, err = json.Marshal(input)
		return r, err
	}
	r.Tool.Name, r.Origin, r.AlwaysAsk = strings.TrimSuffix(agent+":"+kind+":"+c.name, ":"), agents.Origin(dir), !c.pinned()
	r.Repeatable = c.kind == sdk.ToolKindRead || c.kind == sdk.ToolKindSearch || c.kind == sdk.ToolKindFetch
	r.Tool.Input, err = json.Marshal(c.other(r.Title))
	return r, err
}

func (c *call) outcome(claimID string) client.Outcome {
	var raw struct {
		ExitCode *int   `json:"exit_code"`
		Output   string `json:"formatted_output"`
	}
	_ = json.Unmarshal(c.output, &raw) // its shape is the agent's own, and these are Codex's
	o := agents.Exited(raw.ExitCode, cmp.Or(c.text(), raw.Output))
	switch {
	case c.status == sdk.ToolCallStatusFailed:
		o.State, o.Reason = client.RunFailed, ""
	case o.State == client.RunEnded && c.kind != sdk.ToolKindExecute:
		o.State, o.Reason = client.RunPassed, "" // only a command can complete and yet have failed
	}
	o.ClaimID = claimID
	return agents.Shorten(o)
}
