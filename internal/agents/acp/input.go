package acp

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/internal/coding"
)

func isEmpty(input json.RawMessage) bool {
	return slices.Contains([]string{"", "null", "{}"}, strings.Join(strings.Fields(string(input)), ""))
}

// overlay returns top, with the members of base that it lacks.
func overlay(base, top json.RawMessage) json.RawMessage {
	all, added := coding.MembersOf(base), coding.MembersOf(top)
	if all == nil || added == nil {
		return top
	}
	maps.Copy(all, added)
	joined, _ := json.Marshal(all) // they came from JSON
	return joined
}

func sameJSON(a, b json.RawMessage) bool { return reflect.DeepEqual(decode(a), decode(b)) }

// decode keeps numbers as they are written, since a float cannot tell two long ids apart.
func decode(input json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it may be missing
	return value
}

// agree reports whether two inputs have the same value for each member that both have.
func agree(a, b json.RawMessage) bool { return sameJSON(overlay(a, b), overlay(b, a)) }

// folder returns where a command will run, and whether the agent said so. dir is the session's folder.
func (c *call) folder(dir string) (folder string, named bool) {
	if c.kind != sdk.ToolKindExecute {
		return dir, false
	}
	input := coding.MembersOf(c.input)
	folder = input.Text("workdir")
	// opencode passes on a cwd that its model made up, and runs the command in the session's folder all the same.
	if folder == "" && (!c.folderOnly || input.Text("cwd") == dir) {
		folder = input.Text("cwd")
	}
	for _, agent := range coding.All {
		if folder == "" && agent.ACP.Folder != nil && isEmpty(c.input) {
			folder = agent.ACP.Folder(c.text())
		}
	}
	if filepath.IsAbs(folder) {
		return filepath.Clean(folder), true
	}
	return filepath.Join(dir, folder), folder != ""
}

// differsFrom reports whether the agent has changed the input, the folder or the edits that a card showed.
func (c *call) differsFrom(shown *call, dir string) bool {
	if len(c.edits()) > 0 && !slices.Equal(c.edits(), shown.edits()) {
		return true
	}
	if isEmpty(shown.input) || sameJSON(c.input, shown.input) {
		return false
	}
	// A command is the same if it only gains a description or a time limit, or its folder is put another way.
	now, isShell := c.shell()
	then, wasShell := shown.shell()
	folder, _ := c.folder(dir)
	shownFolder, _ := shown.folder(dir)
	return !isShell || !wasShell || now.Command != then.Command || folder != shownFolder
}
