package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gateway/gateway/internal/agents"
)

// linksFile tells the server, which has another environment, where an agent looks for skills.
const linksFile = "skill-links.json"

// links are an agent's links to installed skills. One is ours if it leads to the skill of its name in source.
type links struct {
	// Folder is the agent's own for skills, and Made says that it was not there before the first link.
	Folder string `json:"folder"`
	Made   bool   `json:"made,omitempty"`
	// Root is where the gateway installs, and Within the part of it for the agent's workspace.
	Root   string `json:"root"`
	Within string `json:"within,omitempty"`
}

// Linked says which skills an agent sees.
type Linked struct {
	Folder string   `json:"folder"`
	Skills []string `json:"skills"`
	// Problems says why each of the others has no link.
	Problems []string `json:"problems,omitempty"`
}

// LinkSkills shows the agent the skills that are installed within root, and lets RelinkSkills keep that up.
func (s Setup) LinkSkills(root, within string) (Linked, error) {
	// It is never the folder that several agents share, so that undoing one leaves the others their links.
	folder, err := filepath.Abs(filepath.Join(s.Settings().Folder, "skills"))
	if err != nil {
		return Linked{}, err
	}
	old, _ := loadLinks(s.Folder) // a damaged record is replaced
	return links{Folder: folder, Root: root, Within: within}.replace(old, s.Folder)
}

// RelinkSkills brings the links of the agent with this folder in the home up to date, if it has been connected.
func RelinkSkills(agentFolder, root string) (Linked, error) {
	old, err := loadLinks(agentFolder)
	if err != nil || old.Folder == "" {
		return Linked{}, err
	}
	return links{Folder: old.Folder, Root: root, Within: old.Within}.replace(old, agentFolder)
}

// UnlinkSkills removes the agent's links, and says which they were.
func (s Setup) UnlinkSkills() (Linked, error) {
	l, err := loadLinks(s.Folder)
	if err != nil || l.Folder == "" {
		return Linked{}, err
	}
	removed, err := l.removeAll()
	if err == nil {
		err = os.Remove(filepath.Join(s.Folder, linksFile))
	}
	return Linked{Folder: l.Folder, Skills: removed}, err
}

func loadLinks(agentFolder string) (l links, err error) {
	file := filepath.Join(agentFolder, linksFile)
	switch data, err := os.ReadFile(file); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return l, err
	case json.Unmarshal(data, &l) != nil || !filepath.IsAbs(l.Folder):
		return links{}, fmt.Errorf("%s is damaged; run `gateway connect` again", file)
	}
	return l, nil
}

func (l links) source(name string) string { return filepath.Join(l.Root, l.Within, name) }

func (l links) installed(name string) bool {
	_, err := os.Stat(filepath.Join(l.source(name), "SKILL.md"))
	return err == nil && !strings.HasPrefix(name, ".")
}

func (l links) ours(name string) bool {
	target, err := os.Readlink(filepath.Join(l.Folder, name))
	return err == nil && target == l.source(name)
}

// replace takes over from the old links, which may be zero.
func (l links) replace(old links, agentFolder string) (Linked, error) {
	done := Linked{Folder: l.Folder, Skills: []string{}}
	l.Made = old.Made
	if l != old && old.Folder != "" {
		if _, err := old.removeAll(); err != nil {
			return done, err
		}
		l.Made = false
	}
	if _, err := os.Lstat(l.Folder); errors.Is(err, fs.ErrNotExist) {
		l.Made = true
	}
	if l != old {
		// The record comes first, so that a crash leaves no link that it does not account for.
		if err := agents.WriteJSON(filepath.Join(agentFolder, linksFile), l); err != nil {
			return done, err
		}
	}
	if _, err := l.remove(func(name string) bool { return !l.installed(name) }); err != nil {
		return done, err
	}
	entries, err := readFolder(l.source(""))
	for _, entry := range entries {
		name := entry.Name()
		if !l.installed(name) {
			continue
		}
		if err := l.add(name); err != nil {
			done.Problems = append(done.Problems, fmt.Sprintf("%s is not linked: %v", name, err))
		} else {
			done.Skills = append(done.Skills, name)
		}
	}
	return done, err
}

func (l links) add(name string) error {
	if err := os.MkdirAll(l.Folder, 0o700); err != nil {
		return err
	}
	link := filepath.Join(l.Folder, name)
	err := os.Symlink(l.source(name), link)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The gateway may install straight into the agent's folder.
	if sameFile(link, l.source(name)) {
		return nil
	}
	return fmt.Errorf("%s is there already, and is left as it is", link)
}

func (l links) remove(unwanted func(name string) bool) (removed []string, err error) {
	entries, err := readFolder(l.Folder)
	for _, entry := range entries {
		name := entry.Name()
		if l.ours(name) && unwanted(name) {
			removed, err = append(removed, name), errors.Join(err, os.Remove(filepath.Join(l.Folder, name)))
		}
	}
	return removed, err
}

func (l links) removeAll() ([]string, error) {
	removed, err := l.remove(func(string) bool { return true })
	if info, statErr := os.Lstat(l.Folder); l.Made && statErr == nil && info.IsDir() {
		_ = os.Remove(l.Folder) // it stays if it holds anything else
	}
	return removed, err
}

// readFolder lists a folder, which need not exist.
func readFolder(folder string) ([]fs.DirEntry, error) {
	if info, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	return os.ReadDir(folder)
}
