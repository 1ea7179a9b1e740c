package protect

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/coding"
)

// access is what a call does to a path.
type access int

const (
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
const privateNames = "gateway.db* gateway.toml* credentials.* agent.token server.json serve.lock skills-dir agents runs"

// receivedFiles matches the folders in which the bridges save what a person sends.
var receivedFiles = regexp.MustCompile(`^agents/[^/]+/(conversations/[^/]+/)?files(/|$)`)

// projectSettings returns how the paths of the agents' project settings, and of their folders, end.
func projectSettings() (endings []string) {
	for _, agent := range coding.All {
		for _, file := range agent.ProjectSettings {
			top, _, _ := strings.Cut(file, "/")
			endings = append(endings, "/"+file, "/"+top)
		}
	}
	return endings
}

func (c *checker) paths(files []string, how access) {
	for _, name := range files {
		c.path(name, how)
	}
}

// path checks one use of a file or folder, both as it is written and where its links lead.
func (c *checker) path(name string, how access) {
	if name == "" || len(name) > maxPath {
		return
	}
	written := c.absolute(name)
	for _, file := range slices.Compact([]string{filepath.Clean(written), followLinks(written)}) {
		switch {
		case c.isPrivate(fold(file), how):
			c.decide(Refuse, fmt.Sprintf("The gateway's database, tokens and settings are not for agents, "+
				"and this call reaches them through %s. %s", file, refusalAdvice))
		case how >= writes && c.runsHook(file, how):
			c.decide(AlwaysAsk, fmt.Sprintf("This call may change %s, "+
				"which controls whether the agent asks for consent. A person must approve it.", file))
		}
	}
}

// absolute does not clean the path, as that would drop a link that ".." follows.
func (c *checker) absolute(name string) string {
	if name == "~" || hasAnyPrefix(name, "~/", `~\`) {
		name = cmp.Or(c.variables["HOME"], c.variables["USERPROFILE"]) + name[1:]
	}
	if filepath.IsAbs(name) {
		return name
	}
	return c.dir + string(filepath.Separator) + name
}

// followLinks resolves as much of a path as exists.
func followLinks(file string) string {
	for end := min(len(file), maxPath); end > 0; end = strings.LastIndexAny(file[:end], `/\`) {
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
	for _, home := range c.homes {
		within, inHome := strings.CutPrefix(file, home+"/")
		if file == home || how == removes && strings.HasPrefix(home, file+"/") ||
			inHome && hasPrivateName(within) && !receivedFiles.MatchString(within) {
			return true
		}
	}
	return file == packagedVariables
}

// hasPrivateName looks at the start of a path within the home, which may itself be a pattern such as *.token.
func hasPrivateName(within string) bool {
	top, _, _ := strings.Cut(within, "/")
	return slices.ContainsFunc(strings.Fields(privateNames), func(pattern string) bool {
		matches, _ := path.Match(pattern, top)
		covers, _ := path.Match(top, strings.TrimSuffix(pattern, "*")) // a bad pattern matches nothing
		return matches || covers
	})
}

// runsHook reports whether the file, which may be a pattern, is the hook's program or an agent's settings.
func (c *checker) runsHook(file string, how access) bool {
	parts := strings.Split(fold(file), "/")
	for _, ending := range projectSettings() {
		known := strings.Split(ending, "/")[1:]
		if !matchesParts(parts[max(0, len(parts)-len(known)):], known) {
			continue
		}
		// Any folder's * could match a file that is not hidden, so there it counts only if the file exists.
		if known[0][0] == '.' || strings.HasSuffix(fold(file), ending) {
			return true
		}
		if found, _ := filepath.Glob(filepath.Dir(file) + ending); len(found) > 0 {
			return true
		}
	}
	if c.hookFiles == nil {
		for _, known := range append([]string{c.Program}, c.Settings...) {
			c.hookFiles = append(c.hookFiles, fold(known), fold(followLinks(known)))
		}
	}
	return slices.ContainsFunc(c.hookFiles, func(hookFile string) bool {
		known := strings.Split(hookFile, "/")
		if how == removes {
			known = known[:min(len(known), len(parts))]
		}
		return matchesParts(parts, known)
	})
}

// matchesParts matches a path name by name as a shell does, in which only a dot matches a leading dot.
func matchesParts(patterns, parts []string) bool {
	return slices.EqualFunc(patterns, parts, func(pattern, name string) bool {
		matches, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // a bad pattern matches nothing
		return pattern == name || matches && strings.HasPrefix(pattern, ".") == strings.HasPrefix(name, ".")
	})
}
