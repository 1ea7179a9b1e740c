package agents

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

// Origin says where an agent that works in the folder is.
func Origin(dir string) *client.Origin {
	host, _ := os.Hostname() // a card can do without it
	return &client.Origin{Host: host, Dir: dir}
}

// Title names a conversation by its repository, branch, host and first prompt, which may be empty.
// coding.ShortenTitle takes it apart again.
func Title(dir, prompt string) string {
	repository, branch := checkout(dir)
	host, _, _ := strings.Cut(Origin(dir).Host, ".")
	title := card.Brief(repository, 30)
	if branch != "" {
		title += " (" + card.Brief(branch, 30) + ")"
	}
	if host != "" {
		title += " on " + card.Brief(host, 20)
	}
	prompt = OneLine(prompt, 80)
	if prompt != "" {
		title += ": " + prompt
	}
	return strings.ToValidUTF8(title, "?")
}

// OneLine puts a text on one short line. It masks first, since a secret that is cut in two may no longer look like one.
func OneLine(text string, limit int) string {
	return card.Brief(strings.Join(strings.Fields(mask.Text(text)), " "), limit)
}

// checkout reads git's own files, since starting git would take longer than the rest of a hook.
func checkout(dir string) (repository, branch string) {
	for top := dir; ; top = filepath.Dir(top) {
		git := filepath.Join(top, ".git")
		if link, err := os.ReadFile(git); err == nil { // a worktree's or submodule's pointer
			git = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
			if !filepath.IsAbs(git) {
				git = filepath.Join(top, git)
			}
		}
		head, err := os.ReadFile(filepath.Join(git, "HEAD")) //nolint:gosec // in the agent's own folder
		if err == nil {
			line := strings.TrimSpace(string(head))
			if branch, named := strings.CutPrefix(line, "ref: refs/heads/"); named {
				return filepath.Base(top), branch
			}
			return filepath.Base(top), line[:min(len(line), 7)]
		}
		if top == filepath.Dir(top) {
			return filepath.Base(dir), ""
		}
	}
}
