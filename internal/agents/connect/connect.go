// Package connect writes the gateway's hooks and MCP server into a coding agent's
// user settings, and takes them out again.
//
// Files are edited as text, so all else in them stays byte for byte. Every file
// is read and edited in memory before any is written.
package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/coding"
)

const (
	byteOrderMark = "\ufeff"
	// recordFile lists what Connect has made, which Undo cannot tell from the files alone.
	recordFile = "settings-made.json"
	// wholeFile among what was made says that the file did not exist.
	wholeFile = "(file)"
)

// Setup says what to write, and for whom.
type Setup struct {
	Agent *coding.Agent
	// Program is the gateway's binary, and Home its data folder. Both are absolute.
	Program, Home string
	// Grace is the hooks' --grace, or empty for their default.
	Grace string
	// Folder is the agent's own, in the home. Backups go there.
	Folder string
	// UserHome and Getenv find the host's settings.
	UserHome string
	Getenv   func(string) string
}

// file is a settings file, with what Connect has made in it.
type file struct {
	coding.File
	Made []string `json:"made,omitempty"`
}

func (f file) isTOML() bool { return filepath.Ext(f.Path) == ".toml" }

func (f file) holds() string {
	switch {
	case f.Hooks && f.Server:
		return "hooks and the MCP server"
	case f.Rule:
		return "hooks and an allow rule for the gateway's tools"
	case f.Hooks:
		return "hooks"
	}
	return "the MCP server"
}

// Settings returns what the agent says about its user settings.
func (s Setup) Settings() coding.Settings { return s.Agent.Settings(s.UserHome, s.Getenv) }

// Plan is what would change. Making one writes nothing.
type Plan struct {
	Changes []Change
	folder  string
	record  []file
	undo    bool
}

// Connect plans to add whatever is missing or out of date.
func (s Setup) Connect() (Plan, error) {
	record, current, err := s.known()
	plan := Plan{folder: s.Folder, record: record}
	if err != nil {
		return plan, err
	}
	for i, f := range record {
		if !slices.ContainsFunc(current, f.same) {
			continue
		}
		if err := plan.edit(&record[i], s.add); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

// Undo plans to remove what Connect has added, wherever the host's settings were at the time.
func (s Setup) Undo() (Plan, error) {
	record, _, err := s.known()
	plan := Plan{folder: s.Folder, undo: true}
	for i := 0; i < len(record) && err == nil; i++ {
		err = plan.edit(&record[i], s.remove)
	}
	return plan, err
}

func (f file) same(other file) bool { return f.Path == other.Path }

// known returns the files that the host reads now, and as all, those and any that were written before.
func (s Setup) known() (all, current []file, err error) {
	for _, f := range s.Settings().Files {
		f.Path, err = filepath.Abs(f.Path)
		if err != nil {
			return nil, nil, err
		}
		current = append(current, file{File: f})
	}
	switch data, err := os.ReadFile(filepath.Join(s.Folder, recordFile)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, nil, err
	case json.Unmarshal(data, &all) != nil:
		return nil, nil, fmt.Errorf("%s is damaged; delete it", filepath.Join(s.Folder, recordFile))
	}
	for _, f := range current {
		if !slices.ContainsFunc(all, f.same) {
			all = append(all, f)
		}
	}
	return all, current, nil
}

func (p *Plan) edit(f *file, change func(f *file, text string) (string, error)) error {
	before, err := readSnapshot(f.Path)
	if err != nil || p.undo && !before.exists {
		return err
	}
	if !before.exists && !slices.Contains(f.Made, wholeFile) {
		f.Made = append(f.Made, wholeFile)
	}
	text, marked := strings.CutPrefix(before.text, byteOrderMark)
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		err = errors.New("it is not UTF-8 text")
	} else {
		text, err = change(f, text)
	}
	if marked {
		text = byteOrderMark + text
	}
	if err == nil && text != before.text && before.mode&0o200 == 0 {
		err = errors.New("it is read-only")
	}
	if err != nil {
		return fmt.Errorf("cannot edit %s: %w\nNothing was changed", f.Path, err)
	}
	if text != before.text {
		after := before
		after.text = text
		// A link's owner put it there, so what it leads to stays.
		isEmpty := strings.Trim(text, blank+"{}") == ""
		after.exists = !p.undo || !slices.Contains(f.Made, wholeFile) || before.linked || !isEmpty
		p.Changes = append(p.Changes, Change{Path: f.Path, Holds: f.holds(), before: before, after: after})
	}
	return nil
}

func (s Setup) add(f *file, text string) (string, error) {
	if f.isTOML() {
		return s.addTOMLServer(text)
	}
	d, err := parseJSON(text, s.Settings().Comments)
	if err != nil {
		return "", err
	}
	if f.Hooks {
		s.addHooks(d)
	}
	if f.Server {
		s.addServer(d)
	}
	if f.Rule {
		addRule(d)
	}
	f.Made = append(f.Made, d.made...)
	return d.text, d.err
}

func (s Setup) remove(f *file, text string) (string, error) {
	if f.isTOML() {
		return s.removeTOMLServer(text)
	}
	d, err := parseJSON(text, s.Settings().Comments)
	if err != nil || strings.Trim(text, blank) == "" {
		return text, err
	}
	s.removeHooks(d)
	s.removeServer(d)
	removeRule(d, f.Made)
	prune(d, f.Made)
	return d.text, d.err
}
