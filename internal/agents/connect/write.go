package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/agents"
)

// Change is a new version of one file.
type Change struct {
	Path string `json:"path"`
	// Holds names the gateway's entries in it.
	Holds string `json:"holds"`
	// Backup is set by Apply, unless the file is new.
	Backup string `json:"backup,omitempty"`

	before, after snapshot
}

// snapshot is a file at one time.
type snapshot struct {
	// target is its path after any links.
	target         string
	linked, exists bool
	mode           fs.FileMode
	text           string
}

func readSnapshot(name string) (snapshot, error) {
	s := snapshot{target: name, mode: 0o600}
	info, err := os.Stat(name) //nolint:gosec // the user's own settings
	s.exists = err == nil
	if s.exists {
		var data []byte
		data, err = os.ReadFile(name) //nolint:gosec // the user's own settings
		s.mode, s.text = info.Mode().Perm(), string(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	// Stat has ruled out a loop. The last link may lead to a file that is yet to be made.
	for {
		next, err := os.Readlink(s.target)
		if err != nil {
			return s, nil
		}
		folder, err := filepath.EvalSymlinks(filepath.Dir(s.target))
		if err != nil {
			return s, err
		}
		s.target, s.linked = next, true
		if !filepath.IsAbs(next) {
			s.target = filepath.Join(folder, next)
		}
	}
}

func (s snapshot) write() error {
	if !s.exists {
		return os.Remove(s.target)
	}
	if err := agents.WriteFile(s.target, []byte(s.text)); err != nil {
		return err
	}
	return os.Chmod(s.target, s.mode)
}

// Apply writes all of the changes, or none.
func (p Plan) Apply() error {
	if !p.undo && len(p.Changes) > 0 {
		// The record comes first, so that a crash leaves nothing that Undo does not know of.
		if err := agents.WriteJSON(filepath.Join(p.folder, recordFile), p.record); err != nil {
			return err
		}
	}
	for i := range p.Changes {
		if err := p.Changes[i].apply(p.folder); err != nil {
			for _, done := range p.Changes[:i] {
				err = errors.Join(err, done.before.write())
			}
			return err
		}
	}
	if !p.undo {
		return nil
	}
	return os.RemoveAll(filepath.Join(p.folder, recordFile))
}

func (c *Change) apply(folder string) error {
	if now, err := readSnapshot(c.Path); err != nil {
		return err
	} else if now != c.before {
		return fmt.Errorf("another program has just changed %s; try again", c.Path)
	}
	if c.before.exists {
		name := time.Now().Format("20060102-150405.000000-") + strings.TrimPrefix(filepath.Base(c.Path), ".")
		c.Backup = filepath.Join(folder, "backups", name)
		if err := agents.WriteFile(c.Backup, []byte(c.before.text)); err != nil {
			return err
		}
	}
	return c.after.write()
}
