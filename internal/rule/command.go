package rule

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/gateway/gateway/internal/shell"
)

// reading is a request's command, read in two ways. A rule that allows must be
// sure of all that will run. One that denies or routes should not be slipped past.
type reading struct {
	// certain lists the words of every program that will be started, or is nil if that cannot be known.
	certain [][]string
	// words are all that the command has, wherever they stand, without quotes.
	words []string
	// commands has the same words, split where one command may end and another start.
	commands [][]string
	// programs has the same words as names of programs, each with the index at which it first stands.
	programs map[string]int
}

func read(s Sample) *reading {
	r := &reading{programs: map[string]int{}}
	if s.Argv != nil {
		r.certain = [][]string{s.Argv}
	}
	var texts []string
	if len(s.Argv) > 0 {
		texts = append([]string{bareName(s.Program), bareName(s.Argv[0])}, s.Argv...)
	}
	var input map[string]json.RawMessage
	_ = json.Unmarshal(s.Input, &input) // any other input has no command
	patch, _ := text(input, "command")
	if s.Tool == "apply_patch" && strings.HasPrefix(patch, "*** Begin Patch\n") {
		input = nil // Codex sends a patch as a command, but what it writes to files is not run
	}
	for _, member := range []string{"command", "cmd"} {
		var argv []string
		if script, ok := text(input, member); ok {
			argv = []string{script}
		} else {
			_ = json.Unmarshal(input[member], &argv)
		}
		texts = append(texts, argv...)
	}
	if s.Tool != "" {
		parts, plain := shell.Chain(script(s.Tool, input))
		for _, p := range parts {
			r.certain = append(r.certain, p.Words)
		}
		if !plain {
			r.certain = nil
		}
	}
	otherProgram := s.Program != "" && len(s.Argv) > 0 && bareName(s.Program) != bareName(s.Argv[0])
	if otherProgram || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, maskMark) }) {
		r.certain = nil
	}
	unquoted := strings.NewReplacer("\\\n", "", `\`, "", `"`, "", "'", "").Replace(strings.Join(texts, " "))
	for command := range strings.FieldsFuncSeq(unquoted, func(c rune) bool { return strings.ContainsRune(";&|()`\n", c) }) {
		words := strings.FieldsFunc(command, func(c rune) bool { return unicode.IsSpace(c) || c == '<' || c == '>' })
		r.commands, r.words = append(r.commands, words), append(r.words, words...)
	}
	for i, word := range slices.Backward(r.words) {
		r.programs[bareName(word)] = i
	}
	return r
}

// script returns the shell script that a tool runs, or "" if that is not all that the call does.
func script(tool string, input map[string]json.RawMessage) string {
	if tool != "Bash" && tool != "run_shell_command" {
		return ""
	}
	for name := range input {
		if name != "command" && name != "description" && name != "timeout" {
			return ""
		}
	}
	command, _ := text(input, "command")
	return command
}

func text(input map[string]json.RawMessage, name string) (value string, ok bool) {
	raw := input[name]
	ok = len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &value) == nil
	return value, ok
}

// bareName leaves out the folder, and what some file systems ignore.
func bareName(file string) string {
	return strings.TrimSuffix(strings.ToLower(file[1+strings.LastIndexAny(file, `/\`):]), ".exe")
}

// onlyRuns reports whether each program that will be started fits one of the patterns, word for word.
func (r *reading) onlyRuns(patterns []string) bool {
	return len(r.certain) > 0 && !slices.ContainsFunc(r.certain, func(words []string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return fitsExactly(pattern, words) })
	})
}

// fitsExactly lets a * that ends the pattern, by itself, stand for any further words.
func fitsExactly(pattern string, words []string) bool {
	for more := true; more; words = words[1:] {
		var piece string
		if piece, pattern, more = strings.Cut(pattern, " "); piece == "*" && !more {
			return true
		}
		if len(words) == 0 || !glob(piece, words[0]) {
			return false
		}
		if strings.Contains(piece, "*") && slices.Contains(strings.Split(words[0], "/"), "..") {
			return false // it leaves the folder that the pattern names
		}
	}
	return len(words) == 0
}

// mayRun reports whether a pattern's program is named anywhere, with the pattern's other words somewhere
// after it in their order, or respelled in its own command.
func (r *reading) mayRun(patterns []string) bool {
	return len(r.words) > 0 && slices.ContainsFunc(patterns, func(pattern string) bool {
		program, rest, _ := strings.Cut(pattern, " ")
		program = bareName(program)
		at := r.find(program)
		if at < 0 {
			return false
		}
		if slices.ContainsFunc(r.commands, func(command []string) bool { return respelled(command, program, rest) }) {
			return true
		}
		for piece := range strings.FieldsSeq(rest) {
			if piece == "*" {
				continue
			}
			next := slices.IndexFunc(r.words[at+1:], func(word string) bool { return glob(piece, word) })
			if at += 1 + next; next < 0 {
				return false
			}
		}
		return true
	})
}

// find returns the index of the first word that names the program, or -1.
func (r *reading) find(program string) int {
	first, found := r.programs[program]
	if strings.Contains(program, "*") {
		for name, at := range r.programs {
			if glob(program, name) && (!found || at < first) {
				first, found = at, true
			}
		}
	}
	if !found {
		return -1
	}
	return first
}
