package hook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/coding"
)

// patchesFolder holds, for each of the turn's patches, the folders in which it was to be applied.
const patchesFolder = "patches"

func (c *call) patchNote() string { return filepath.Join(c.folder, patchesFolder, c.callPrefix()) }

// notePatch keeps the folder that a patch's paths start from. Codex names it before
// the tool, but names the conversation's own folder when it asks permission.
func (c *call) notePatch() error {
	if err := os.MkdirAll(filepath.Dir(c.patchNote()), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(c.patchNote(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(c.Dir + "\x00")
	return errors.Join(err, file.Close())
}

// patchDir returns what notePatch kept, unless it kept nothing or several folders.
func (c *call) patchDir() (dir string, known bool) {
	dirs := slices.Compact(strings.Split(load(c.patchNote()), "\x00"))
	return dirs[0], len(dirs) == 2 && dirs[1] == ""
}

// files lists the files that an editing tool would change.
func (c *call) files() []string {
	switch c.kind {
	case coding.Edit:
		return []string{c.member(coding.FindTool(c.Tool).File)}
	case coding.Patch:
		return coding.PatchFiles(c.member("command"))
	}
	return nil
}

// followsLink reports whether an edit might land elsewhere than its path says, which the gateway cannot see.
// Links on the way to the agent's own folder do not count.
func (c *call) followsLink() bool {
	top := filepath.Clean(c.Dir) + string(filepath.Separator)
	for _, file := range c.files() {
		// The path is not cleaned, as that would drop a link that ".." follows.
		file = filepath.FromSlash(file)
		if !filepath.IsAbs(file) {
			file = top + file
		}
		for end := 1; end <= len(file); end++ {
			if end < len(file) && !os.IsPathSeparator(file[end]) || end < len(top) && strings.HasPrefix(file, top) {
				continue
			}
			info, err := os.Lstat(file[:end])
			if errors.Is(err, fs.ErrNotExist) {
				break
			}
			// A junction on Windows is irregular.
			if err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
				return true
			}
		}
	}
	return false
}
