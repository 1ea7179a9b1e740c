package consent

import (
	"encoding/json"
	"time"

	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/shell"
)

// Content is what an agent asks, in the form in which it is stored.
//
// A new field needs only its line here, with omitempty or omitzero so that earlier digests hold.
// It is then masked, covered by the digest, compared on a repeat, and copied by Recheck.
// Tags make the exceptions:
//
//	hash:"fingerprint"  context: compared on a repeat, but not in the digest
//	hash:"-"            in neither
//	mask:"argv"         masked as the arguments of one command
//	mask:"values"       JSON in which no key causes its value to be masked
//	mask:"-"            not masked, since it cannot hold an asker's free text
//	json:"-"            not stored, so zero in a request that has been read back
type Content struct {
	Kind        string             `json:"kind" mask:"-"`
	Title       string             `json:"title"`
	Detail      string             `json:"detail,omitempty"`
	Tool        *Tool              `json:"tool,omitempty"`
	Command     *Command           `json:"command,omitempty"`
	Questions   []Question         `json:"questions,omitempty"`
	Links       []string           `json:"links,omitempty"`
	Attachments []files.Attachment `json:"attachments,omitempty" mask:"-"`
	// Fields are values that a person may change, in a request with no tool. Command has them as {NAME}.
	Fields shell.Fields `json:"fields,omitempty"`

	// Editable names what a person may change: members of the tool's input or, once stored, fields.
	Editable []string `json:"editable,omitempty" hash:"fingerprint"`
	// Schema, if set, is a JSON Schema for the tool's input.
	Schema json.RawMessage `json:"schema,omitempty" hash:"fingerprint" mask:"values"`

	Labels      map[string]string `json:"labels,omitempty" hash:"fingerprint"`
	Metadata    json.RawMessage   `json:"metadata,omitempty" hash:"fingerprint" mask:"values"`
	To          []string          `json:"to,omitempty" hash:"fingerprint" mask:"-"`
	Quorum      int               `json:"quorum,omitempty" hash:"fingerprint"`
	RequestedBy string            `json:"requested_by,omitempty" hash:"fingerprint"`
	Group       string            `json:"group,omitempty" hash:"fingerprint"`
	TaskID      string            `json:"-" hash:"fingerprint" mask:"-"`
	Origin      *Origin           `json:"origin,omitempty" hash:"fingerprint"`
	// ClaimWithin, if set, says that the approval will be claimed, and how soon.
	ClaimWithin time.Duration `json:"-" hash:"fingerprint"`
	// NotifyAfter keeps the card out of chats for a while, unless someone is away.
	NotifyAfter time.Duration `json:"-" hash:"-"`
	Attended    bool          `json:"-" hash:"fingerprint"`
	// AwayOnly says that it is not to be made if it would have to ask someone who is at their desk.
	AwayOnly bool `json:"-" hash:"-"`
	// AlwaysAsk says that no grant may answer it.
	AlwaysAsk bool `json:"always_ask,omitempty" hash:"fingerprint"`
	// Repeatable says that making the tool call again is harmless, so that a grant may cover it.
	Repeatable bool `json:"repeatable,omitempty" hash:"fingerprint"`

	// Runnable and Needs are worked out by NewDraft.
	Runnable Runnable      `json:"runnable,omitzero" hash:"-" mask:"-"`
	Needs    []policy.Need `json:"needs,omitempty" hash:"-" mask:"-"`
	// Templates has, by their place, the arguments that fields were put in. The stored Command is as it will run.
	Templates map[int]string `json:"templates,omitempty" hash:"-" mask:"-"`

	// Edits lead from what the asker sent to this content. Original has the asker's values of all that they touched.
	Edits    []proof.Edit `json:"edits,omitempty" hash:"-" mask:"-"`
	Original Changes      `json:"original,omitempty" hash:"-" mask:"-"`
}

// Tool is a call that an agent wants to make.
type Tool struct {
	Name   string          `json:"name"`
	CallID string          `json:"call_id,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
}

// Command is a program that an agent wants to run.
type Command struct {
	Argv []string `json:"argv" mask:"argv"`
	Dir  string   `json:"dir,omitempty"`
	Host string   `json:"host,omitempty"`
	// Path is the program that Argv[0] stands for.
	Path       string `json:"path,omitempty"`
	StdinPiped bool   `json:"stdin_piped,omitempty"`
}

// Origin is where the asker says that it is.
type Origin struct {
	Host string `json:"host,omitempty"`
	Dir  string `json:"dir,omitempty"`
}
