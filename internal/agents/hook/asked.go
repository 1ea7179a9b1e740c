package hook

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const askedPrefix = "asked-"

// asked is the note that a permission hook leaves for the hook that follows the tool.
// Each is a file of its own, and belongs to whichever hook removes it.
type asked struct {
	Request    string `json:"request"`
	Claim      string `json:"claim"`
	BySubagent bool   `json:"by_subagent,omitempty"`
	path       string
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// callPrefix names the notes of one tool call. No host gives a call's id when it asks permission.
func (in input) callPrefix() string {
	var what string
	switch in.Tool {
	case planTool: // a person may have edited the plan meanwhile
	case "Bash", patchTool: // Codex sends the description only when it asks
		what = member(in.ToolInput, "command")
	default:
		// Encoding it again puts its members in order.
		value, _ := decode[any](in.ToolInput)
		ordered, _ := json.Marshal(value)
		what = string(ordered)
	}
	return askedPrefix + digest(fmt.Sprintf("%q %q %s", in.Subagent, in.Tool, what))[:24]
}

func (c *call) noteAsked(request, claim string) (asked, error) {
	name := fmt.Sprintf("%s-%d-%s", c.callPrefix(), time.Now().UnixNano(), claim)
	a := asked{Request: request, Claim: claim, BySubagent: c.Subagent != "", path: filepath.Join(c.folder, name)}
	data, err := json.Marshal(a)
	if err != nil {
		return a, err
	}
	return a, save(a.path, string(data))
}

// allAsked lists the conversation's notes. Those of like calls come oldest first.
func (c *call) allAsked() (notes []asked) {
	entries, _ := os.ReadDir(c.folder) // with no folder there are none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), askedPrefix) {
			continue
		}
		path := filepath.Join(c.folder, entry.Name())
		data, _ := os.ReadFile(path)
		if a, err := decode[asked](data); err == nil {
			a.path = path
			notes = append(notes, a)
		}
	}
	return notes
}

func (c *call) takeAsked() (asked, bool) {
	notes := c.allAsked()
	if len(notes) == 0 {
		return asked{}, false
	}
	prefix := c.callPrefix()
	for _, a := range notes {
		if strings.HasPrefix(filepath.Base(a.path), prefix) && os.Remove(a.path) == nil {
			return a, true
		}
	}
	return asked{}, false
}

// withdraw takes back the cards of calls that the agent has left behind.
func (c *call) withdraw(ctx context.Context, which func(asked) bool) error {
	for _, a := range c.allAsked() {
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
