package rule

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/shell"
)

// reading is a request's command, read in two ways. A rule that allows must be
// sure of all that will run. One that denies or routes should not be slipped past.
type reading struct {
	// certain lists the words of every program that will be started, or is nil if that cannot be known.
	certain [][]string
	// possible has each command that may run.
	possible []command
	// argv has the words of the one program that will be started, or is nil if there is no such one.
	argv []string
}

// command is the text of one command, without its quotes. It may hold others, as "ssh host 'a; b'" does.
type command struct {
	words []string
	// parts has the same words, split where one command may end and another start.
	parts [][]string
}

func read(s Sample) *reading {
	r := &reading{}
	var scripts []string
	otherProgram := s.Program != "" && len(s.Argv) > 0 && bareName(s.Program) != bareName(s.Argv[0])
	if s.Argv != nil {
		r.certain = [][]string{s.Argv}
		scripts = append(scripts, asScript(s.Argv))
	}
	if otherProgram {
		scripts = append(scripts, asScript(append([]string{s.Program}, s.Argv[1:]...)))
	}
	input, kind := coding.MembersOf(s.Input), coding.FindTool(s.Tool).Kind
	if kind == coding.Patch && strings.HasPrefix(input.Text("command"), "*** Begin Patch\n") {
		input = nil // a patch comes as a command, but what it writes to files is not run
	}
	for _, member := range []string{"command", "cmd"} {
		var argv []string
		_ = json.Unmarshal(input[member], &argv) // it may be a script instead
		scripts = append(scripts, input.Text(member)+asScript(argv))
	}
	if s.Tool != "" {
		var parts []shell.Command
		if kind == coding.Shell && input.OnlyHas("command", "description", "timeout") {
			parts, _ = shell.Chain(input.Text("command"))
		}
		for _, p := range parts {
			r.certain = append(r.certain, p.Words)
		}
		if parts == nil { // the call does more than run a plain chain of commands
			r.certain = nil
		}
	}
	if len(r.certain) == 1 && !otherProgram {
		r.argv = r.certain[0]
	}
	if otherProgram || strings.Contains(strings.Join(scripts, " "), maskMark) {
		r.certain = nil
	}
	for _, script := range slices.DeleteFunc(scripts, func(script string) bool { return script == "" }) {
		for _, text := range shell.Split(script) {
			r.possible = append(r.possible, newCommand(text))
		}
	}
	return r
}

// asScript quotes each word, and leaves out the folder of a program on Windows, whose backslashes would be lost.
func asScript(argv []string) string {
	var script strings.Builder
	for i, word := range argv {
		if i == 0 && strings.Contains(word, `\`) {
			word = bareName(word)
		}
		script.WriteString(" '" + strings.ReplaceAll(word, "'", `'"'"'`) + "'")
	}
	return script.String()
}

var withoutQuotes = strings.NewReplacer("\\\n", "", `\`, "", `"`, "", "'", "")

func newCommand(text string) (c command) {
	endsCommand := func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }
	endsWord := func(r rune) bool { return unicode.IsSpace(r) || r == '<' || r == '>' }
	for part := range strings.FieldsFuncSeq(withoutQuotes.Replace(text), endsCommand) {
		words := strings.FieldsFunc(part, endsWord)
		c.parts = append(c.parts, words)
		c.words = append(c.words, words...)
	}
	return c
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
		piece, pattern, more = strings.Cut(pattern, " ")
		if piece == "*" && !more {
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

// mayRun reports whether some command names a pattern's program, and has the pattern's other words after it.
func (r *reading) mayRun(patterns []string) bool {
	for _, pattern := range patterns {
		program, rest, _ := strings.Cut(pattern, " ")
		program = bareName(program)
		inAnySpelling := func(part []string) bool { return hasAnySpelling(from(program, part), rest) }
		for _, c := range r.possible {
			words := from(program, c.words)
			if words != nil && (hasInOrder(words[1:], rest) || slices.ContainsFunc(c.parts, inAnySpelling)) {
				return true
			}
		}
	}
	return false
}

// from returns the words from the first that names the program, or nil.
func from(program string, words []string) []string {
	at := slices.IndexFunc(words, func(word string) bool { return glob(program, bareName(word)) })
	if at < 0 {
		return nil
	}
	return words[at:]
}

func hasInOrder(words []string, pattern string) bool {
	for piece := range strings.FieldsSeq(pattern) {
		if piece == "*" {
			continue
		}
		at := slices.IndexFunc(words, func(word string) bool { return glob(piece, word) })
		if at < 0 {
			return false
		}
		words = words[at+1:]
	}
	return true
}
