package protect

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a call does to a path.
type access int

const (
	// names mentions or lists a path, and opens no file.
	names access = iota
	reads
	writes
	// removes reaches all that lies below a path too.
	removes
)

const (
	// The Debian package keeps its gateway here, whatever the agent's own home is.
	packagedHome      = "/var/lib/gateway"
	packagedVariables = "/etc/gateway/gateway.env"

	// maxPath is the length past which a word cannot be a path.
	maxPath = 4096
)

// privateNames match what the gateway keeps for itself at the top of its home. The rest stays
// usable: installed skills are there, and the home may be a folder that holds other things too.
var privateNames = []string{
	"gateway.db*", "gateway.toml*", "credentials.*", "agent.token", "server.json", "serve.lock", "skills-dir",
	"agents", "runs",
}

// receivedFiles matches the folders in which the bridges save what a person sends.
var receivedFiles = []string{"agents/*/conversations/*/files", "agents/*/files"}

// projectSettings end the paths of the files that can turn an agent's hooks or its asking off.
var projectSettings = []string{
	"/.claude/settings.json", "/.claude/settings.local.json",
	"/.codex/hooks.json", "/.codex/config.toml",
	"/.gemini/settings.json",
	"/opencode.json", "/opencode.jsonc",
}

// path checks one use of a file or folder, both as it is written and where its links lead.
func (c *checker) path(name string, how access) {
	if how == names || name == "" || len(name) > maxPath {
		return
	}
	written := c.absolute(name)
	for _, file := range slices.Compact([]string{filepath.Clean(written), followLinks(written)}) {
		switch {
		case c.isPrivate(file, how):
			c.decide(Refuse, fmt.Sprintf("The gateway's database, tokens and settings are not for agents, "+
				"and this call reaches them through %s. Do not try another way. "+
				"If the work needs it, ask the person to do it.", file))
		case how >= writes && c.runsHook(file):
			c.decide(AlwaysAsk, fmt.Sprintf("This call may change %s, "+
				"which controls whether the agent asks for consent. A person must approve it.", file))
		}
	}
}

// absolute does not clean the path, as that would drop a link that ".." follows.
func (c *checker) absolute(name string) string {
	for _, home := range []string{"~", "$HOME", "${HOME}"} {
		if name == home || hasAnyPrefix(name, home+"/", home+`\`) {
			name = c.variables.userHome() + name[len(home):]
		}
	}
	if filepath.IsAbs(name) {
		return name
	}
	return c.dir + string(filepath.Separator) + name
}

// followLinks resolves as much of a path as exists.
func followLinks(file string) string {
	for end := len(file); end > 0; end = strings.LastIndexAny(file[:end], `/\`) {
		if resolved, err := filepath.EvalSymlinks(file[:end]); err == nil {
			return filepath.Join(resolved, file[end:])
		}
	}
	return filepath.Clean(file)
}

// fold makes paths comparable. It ignores case, as macOS and Windows do.
func fold(file string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.ToSlash(file)), "/")
}

func (c *checker) isPrivate(file string, how access) bool {
	file = fold(file)
	for _, home := range c.homes {
		home = fold(home)
		if file == home || how == removes && strings.HasPrefix(home, file+"/") {
			return true
		}
		within, inHome := strings.CutPrefix(file, home+"/")
		if !inHome {
			continue
		}
		// A file tool takes a pattern where a shell would have expanded it.
		isPattern := hasAnyPrefix(within, "*")
		if isPattern || startsWithAny(within, privateNames) && !startsWithAny(within, receivedFiles) {
			return true
		}
	}
	return file == packagedVariables
}

// startsWithAny reports whether one of the patterns matches the file, or a folder above it.
func startsWithAny(file string, patterns []string) bool {
	parts := strings.Split(file, "/")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		depth := min(strings.Count(pattern, "/")+1, len(parts))
		matched, _ := path.Match(pattern, path.Join(parts[:depth]...)) // the patterns are well formed
		return matched
	})
}

// runsHook reports whether the file is the hook's program, an agent's settings, or their own folder.
func (c *checker) runsHook(file string) bool {
	file = fold(file)
	for _, ending := range projectSettings {
		folder := path.Dir(ending)
		if strings.HasSuffix(file, ending) || folder != "/" && strings.HasSuffix(file, folder) {
			return true
		}
	}
	if c.hookFiles == nil {
		for _, known := range append([]string{c.Program}, c.Settings...) {
			c.hookFiles = append(c.hookFiles, fold(known), fold(followLinks(known)))
		}
	}
	return slices.Contains(c.hookFiles, file)
}
