package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
)

const (
	askedPrefix = "asked-"

	// heldSuffix ends the name of a note from before the tool, until the host has asked permission for that call.
	heldSuffix = ".held"
	// deniedSuffix ends the name of a note whose card was denied. The dialog at the desk may have been quicker.
	deniedSuffix = ".denied"
)

// asked is the note that a hook which asks leaves for the hook that follows the tool.
// Each is a file of its own, and belongs to whichever hook removes or renames it.
type asked struct {
	Request string `json:"request"`
	Claim   string `json:"claim"`
	// Call and Dir are known for a call that was held before the tool. Gemini's calls have no ids.
	Call     string `json:"call,omitempty"`
	Dir      string `json:"dir,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	// Edited is the command that a person put in place of the agent's.
	Edited *string `json:"edited,omitempty"`
	path   string
}

// byMainAgent leaves out a subagent, which may work on in the background and still need its answer.
func (a asked) byMainAgent() bool { return a.Subagent == "" }

func (a asked) held() bool   { return strings.HasSuffix(a.path, heldSuffix) }
func (a asked) denied() bool { return strings.HasSuffix(a.path, deniedSuffix) }

// callPrefix names the notes of one tool call. No host gives a call's id when it asks permission.
func (c *call) callPrefix() string {
	var what string
	switch c.kind {
	case coding.Plan: // a person may have edited the plan meanwhile
	case coding.Shell, coding.Patch: // Codex sends the description only when it asks
		what = c.member("command")
	default:
		// Encoding it again puts its members in order.
		value, _ := coding.Decode[any](c.ToolInput)
		ordered, _ := json.Marshal(value)
		what = string(ordered)
	}
	return askedPrefix + agents.Fingerprint(fmt.Sprintf("%q %q %s", c.Subagent, c.Tool, what))[:24]
}

func (c *call) saveNote(request, claim string) (asked, error) {
	name := fmt.Sprintf("%s-%d-%s", c.callPrefix(), time.Now().UnixNano(), claim)
	a := asked{Request: request, Claim: claim, Subagent: c.Subagent, path: c.file(name)}
	if c.moment == coding.BeforeTool {
		a.Call, a.Dir, a.path = c.CallID, c.Dir, a.path+heldSuffix
	}
	data, _ := json.Marshal(a) // strings always encode
	return a, save(a.path, string(data))
}

// allNotes lists the conversation's notes. Those of like calls come oldest first.
func (c *call) allNotes() (notes []asked) {
	entries, _ := os.ReadDir(c.folder) // with no folder there are none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), askedPrefix) {
			continue
		}
		path := c.file(entry.Name())
		data, _ := os.ReadFile(path)
		if a, err := coding.Decode[asked](data); err == nil {
			a.path = path
			notes = append(notes, a)
		}
	}
	return notes
}

// matchingNotes lists the notes that may be this call's, oldest first.
func (c *call) matchingNotes() []asked {
	notes := c.allNotes()
	if len(notes) == 0 {
		return nil
	}
	prefix := c.callPrefix()
	return slices.DeleteFunc(notes, func(a asked) bool {
		if a.Call != "" && c.CallID != "" {
			return a.Call != c.CallID
		}
		return !strings.HasPrefix(filepath.Base(a.path), prefix) && !c.isEditOf(a)
	})
}

// takeNote takes the note of a call that has run.
func (c *call) takeNote() (asked, bool) {
	var held, open, denied []asked
	for _, a := range c.matchingNotes() {
		switch {
		case a.Dir != "":
			// The newest comes first, since the host may have refused an older one after all.
			held = slices.Insert(held, 0, a)
		case a.denied():
			denied = append(denied, a)
		default:
			open = append(open, a)
		}
	}
	for _, a := range slices.Concat(held, open, denied) {
		if os.Remove(a.path) == nil {
			return a, true
		}
	}
	return asked{}, false
}

// takeHeld takes up, once, the note of a call that was held before the tool and for which the host now asks.
func (c *call) takeHeld() (asked, bool) {
	for _, a := range slices.Backward(c.matchingNotes()) {
		taken := strings.TrimSuffix(a.path, heldSuffix)
		if a.held() && a.Dir == c.Dir && os.Rename(a.path, taken) == nil {
			a.path = taken
			return a, true
		}
	}
	return asked{}, false
}

// forgetDenied keeps the outcome of a new call from being taken for that of a like one that was denied.
func (c *call) forgetDenied() {
	for _, a := range c.matchingNotes() {
		if a.denied() {
			_ = os.Remove(a.path) // another hook may have been quicker
		}
	}
}

// withdraw takes back the cards of calls that the agent has left behind.
func (c *call) withdraw(ctx context.Context, which func(asked) bool) error {
	for _, a := range c.allNotes() {
		if !which(a) {
			continue
		}
		if err := c.link.Withdraw(ctx, a.Request); err != nil {
			return err
		}
		_ = os.Remove(a.path) // its own hook may have been quicker
	}
	return nil
}
