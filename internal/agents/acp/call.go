package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

// shellTool is the name under which rules and grants know a plain command, whichever agent runs it.
const shellTool = "run_shell_command"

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

	// updateInput is the input as the updates last gave it. A permission request may give a part, or other members.
	updateInput json.RawMessage
	// described is closed once told is set.
	described chan struct{}
	// folderOnly says that a command was announced with a folder alone.
	// opencode gives the session's, wherever it will run.
	folderOnly bool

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

// mergeUpdate merges what the agent says outside a permission request.
func (c *call) mergeUpdate(u sdk.ToolCallUpdate) {
	known := c.input
	c.merge(u)
	input, given := u.RawInput.Value()
	members := coding.MembersOf(input)
	switch {
	case !given:
		return
	case c.updateInput != nil:
		if sameJSON(input, c.updateInput) && agree(input, known) {
			c.input = known // it only repeats itself
		}
	case isEmpty(input):
		return
	case c.kind == sdk.ToolKindExecute && len(members) == 1 && members["cwd"] != nil:
		c.folderOnly = true
		return
	default:
		close(c.described)
	}
	c.updateInput = input
}

// mergeRequest merges what a permission request says. Its input adds to what the updates gave.
func (c *call) mergeRequest(u sdk.ToolCallUpdate) {
	c.merge(u)
	if input, given := u.RawInput.Value(); given {
		c.input = overlay(c.updateInput, input)
	}
}

func startOf(u *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		Name: sdk.PatchFromPtr(u.Name), Title: sdk.PatchSet(u.Title),
		Kind: sdk.PatchSet(u.Kind), Status: sdk.PatchSet(u.Status), Meta: setIf(len(u.Meta) > 0, u.Meta),
		Content: setIf(len(u.Content) > 0, u.Content), Locations: setIf(len(u.Locations) > 0, u.Locations),
		RawInput: setIf(len(u.RawInput) > 0, u.RawInput), RawOutput: setIf(len(u.RawOutput) > 0, u.RawOutput),
	}
}

func changeOf(u *sdk.SessionToolCallUpdate) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		Name: u.Name, Title: u.Title, Kind: u.Kind, Status: u.Status,
		Content: u.Content, Locations: u.Locations, Meta: u.Meta, RawInput: u.RawInput, RawOutput: u.RawOutput,
	}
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
	Command     string          `json:"command"`
	Description string          `json:"description,omitempty"`
	Timeout     json.RawMessage `json:"timeout,omitempty"`
}

// shell returns the command, if the agent gave nothing else that could matter but one folder.
func (c *call) shell() (input shellInput, ok bool) {
	m := coding.MembersOf(c.input)
	input = shellInput{m.Text("command"), m.Text("description"), m["timeout"]}
	twoFolders := m["cwd"] != nil && m["workdir"] != nil
	plain := m.OnlyHas("command", "description", "timeout", "cwd", "workdir") && !twoFolders
	hasShellName := c.name == "" || slices.ContainsFunc(coding.All, func(agent *coding.Agent) bool {
		return slices.Contains(agent.ACP.ShellTools, c.name)
	})
	isShell := c.kind == sdk.ToolKindExecute && hasShellName && len(c.edits()) == 0
	return input, isShell && plain && input.Command != ""
}

// otherInput holds what the agent said about any other call, under names that a card shows well.
type otherInput struct {
	Command     string `json:"command,omitempty"`
	Description string `json:"description,omitempty"`
	Plan        string `json:"plan,omitempty"`
	*edit
	Title     string          `json:"title,omitempty"`
	MoreEdits []edit          `json:"more_edits,omitempty"`
	Paths     []string        `json:"paths,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Meta      sdk.Meta        `json:"meta,omitempty"`
}

// lift takes a text out of the agent's own input, so that a card shows it once.
func (in *otherInput) lift(name string) string {
	rest := coding.MembersOf(in.Input)
	text := rest.Text(name)
	if text == "" {
		return ""
	}
	delete(rest, name)
	in.Input = nil
	if len(rest) > 0 {
		in.Input, _ = json.Marshal(rest) // it was read from JSON
	}
	return text
}

func (c *call) other(cardTitle string) otherInput {
	in := otherInput{Meta: c.meta}
	if !isEmpty(c.input) {
		in.Input = c.input
	}
	switch {
	case c.kind == sdk.ToolKindExecute && isEmpty(c.input):
		in.Command = c.title // which is where Gemini puts it
	case c.kind == sdk.ToolKindExecute:
		in.Command, in.Description = in.lift("command"), in.lift("description")
	case c.kind == sdk.ToolKindSwitchMode:
		in.Plan = in.lift("plan")
	}
	if c.title != in.Command && (c.title != cardTitle || c.fullyDescribed()) {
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

// fullyDescribed reports whether a call with the same name and input does the same. A title
// does not say whose tool it is, and a command depends on a folder that was not given.
func (c *call) fullyDescribed() bool {
	return c.name != "" && !isEmpty(c.input) && c.kind != sdk.ToolKindExecute
}

// request describes the call for a card. Only a plain shell command gets a name that grants widen.
func (c *call) request(agent, dir string) (r client.NewRequest, err error) {
	kind := cmp.Or(string(c.kind), "other")
	folder, named := c.folder(dir)
	r = client.NewRequest{
		Title: oneLine(c.title), Detail: c.text(), Attended: true,
		Tool: &client.Tool{CallID: card.Brief(string(c.id), 200)}, Origin: agents.Origin(folder),
	}
	if r.Title == "" {
		r.Title = oneLine(agent + " asks for permission")
	}
	if c.folderOnly && !named {
		r.Detail = paragraphs("It may run in another folder than the one shown.", r.Detail)
	}
	if input, ok := c.shell(); ok && named {
		r.Tool.Name = shellTool
		r.Tool.Input, err = json.Marshal(input)
		return r, err
	}
	r.Tool.Name, r.AlwaysAsk = strings.TrimSuffix(agent+":"+kind+":"+c.name, ":"), !c.fullyDescribed()
	r.Repeatable = c.kind == sdk.ToolKindRead || c.kind == sdk.ToolKindSearch || c.kind == sdk.ToolKindFetch
	r.Tool.Input, err = json.Marshal(c.other(r.Title))
	return r, err
}

// check says whether the call could make the agent its own approver.
func (c *call) check(dir string, places protect.Places) protect.Verdict {
	described := protect.Call{Tool: cmp.Or(c.name, string(c.kind)), Input: c.input, Dir: dir}
	for _, e := range c.edits() {
		described.Paths = append(described.Paths, e.Path)
	}
	if c.kind != sdk.ToolKindExecute {
		for _, place := range c.locations {
			described.Paths = append(described.Paths, place.Path)
		}
	} else if isEmpty(c.input) {
		described.Dir, _ = c.folder(dir)
		described.Input, _ = json.Marshal(shellInput{Command: c.title}) // a string always encodes
	}
	return protect.Check(described, places)
}

func (c *call) outcome(claimID string) client.Outcome {
	var exitCode *int
	printed := c.text()
	for _, agent := range coding.All {
		if agent.ACP.Result != nil {
			code, text := agent.ACP.Result(c.output)
			exitCode, printed = cmp.Or(exitCode, code), cmp.Or(printed, text)
		}
	}
	o := coding.Exited(exitCode, printed)
	switch {
	case c.status == sdk.ToolCallStatusFailed:
		o.State, o.Reason = client.RunFailed, ""
	case o.State == client.RunEnded && c.kind != sdk.ToolKindExecute:
		o.State, o.Reason = client.RunPassed, "" // only a command can complete and yet have failed
	}
	o.ClaimID = claimID
	return agents.Shorten(o)
}
