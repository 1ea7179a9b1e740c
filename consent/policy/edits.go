package policy

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/gateway/gateway/internal/coding"
)

// hiddenSettings decide what git, the gateway or any program does. The coding agents list their own.
var hiddenSettings = []string{".git", ".config", ".gateway", ".ssh"}

func isSettings(name string) bool {
	return coding.IsOwnFile(name) || strings.EqualFold(name, "gateway.toml") || slices.Contains(hiddenSettings, name)
}

// editsInside reports whether the call does nothing but add or change ordinary files under its folder.
// Only the asker's host can see links, so an asker must mark an edit through one as always to be asked.
func (c Call) editsInside(input coding.Members) bool {
	files := c.editedFiles(input)
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !ordinaryUnder(c.Dir, file) })
}

func (c Call) editedFiles(input coding.Members) []string {
	tool := coding.FindTool(c.Tool)
	file, ok := input.Lookup(tool.File)
	if ok && tool.Kind == coding.Edit && input.OnlyHas(append([]string{tool.File}, tool.Members...)...) {
		return []string{file}
	}
	patch, ok := input.Lookup("command")
	if ok && tool.Kind == coding.Patch && input.OnlyHas("command", "description") {
		return patchedFiles(patch)
	}
	return nil
}

// patchedFiles reads the headers of a patch in Codex's format. It returns nil unless the patch only adds and
// changes files: a grant for those must not cover deleting or moving one.
func patchedFiles(patch string) (files []string) {
	if !strings.HasPrefix(patch, "*** Begin Patch\n") {
		return nil // it may be a script that changes folder first
	}
	for line := range strings.Lines(patch) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "***")
		verb, file, _ := strings.Cut(strings.TrimSpace(header), ": ")
		switch {
		case !isHeader, verb == "Begin Patch", verb == "End Patch", verb == "End of File":
		case verb == "Add File", verb == "Update File":
			files = append(files, file)
		default:
			return nil
		}
	}
	return files
}

func ordinaryUnder(dir, file string) bool {
	isWindows := len(dir) > 2 && dir[1] == ':' && (dir[2] == '\\' || dir[2] == '/')
	if isWindows {
		dir, file = strings.ReplaceAll(dir, `\`, "/"), strings.ReplaceAll(file, `\`, "/")
	}
	dir = path.Clean(dir)
	// The top of a disk is nobody's project.
	if !isWindows && !path.IsAbs(dir) || dir == "/" || isWindows && len(dir) == len("C:") || holdsSettings(dir) {
		return false
	}
	below := strings.TrimPrefix(strings.TrimPrefix(file, dir+"/"), "./")
	return !slices.ContainsFunc(strings.Split(below, "/"), func(name string) bool { return !ordinaryName(name) })
}

// holdsSettings reports whether the path is in .git or among an agent's settings. The
// checkouts that agents keep beside their settings are projects like any other.
func holdsSettings(file string) bool {
	names := strings.Split(strings.ToLower(file), "/")
	for i, name := range names {
		isCheckout := strings.HasPrefix(name, ".") && name != ".git" && i+2 < len(names) && names[i+1] == "worktrees"
		if isSettings(name) && !isCheckout {
			return true
		}
	}
	return false
}

// ordinaryName also refuses what some file system reads as another name:
// GIT~1, "AGENTS.md.", a stream, an ignorable character.
func ordinaryName(name string) bool {
	odd := func(r rune) bool { return strings.ContainsRune(`~:\$`, r) || !unicode.IsGraphic(r) }
	return name != "" && name == strings.TrimSpace(strings.Trim(name, ".")) &&
		!strings.ContainsFunc(name, odd) && !isSettings(name)
}
