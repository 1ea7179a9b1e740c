package policy

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScript bounds the parser's work, and how deep it can recurse.
const maxScript = 4096

// shellTools lists, by full name, the tools whose "command" is a shell script.
var shellTools = []string{"Bash", "run_shell_command"}

// script returns the shell script that the call runs, if that is all that it does.
func (c Call) script(input map[string]json.RawMessage) (string, bool) {
	script, ok := text(input, "command")
	return script, ok && slices.Contains(shellTools, c.Tool) && onlyHas(input, "command", "description", "timeout")
}

func (c Call) commandNeeds(script string) (needs []Need) {
	whole := []Need{c.need(SameCommand, script, c.Tool, script)}
	parts, ok := Chain(script)
	if !ok || c.Dir == "" {
		return whole
	}
	for _, part := range parts {
		need := c.need(SameCommand, part.Source, c.Tool, part.Source)
		if head := part.head(); head != nil {
			need = c.need(Subcommand, strings.Join(head, " "), append([]string{c.Tool}, head...)...)
		}
		if !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	if len(needs) > maxNeeds {
		return whole
	}
	return needs
}

// Part is a command that starts one program, with words that the shell takes as they are written.
type Part struct {
	Source string
	Words  []string
}

// Chain splits a script at each &&. It reports false unless every piece is a Part
// that leaves the shell as it was, so that none can change what a later one means.
func Chain(script string) (parts []Part, ok bool) {
	if len(script) > maxScript || strings.ContainsAny(script, "\r\x00") {
		return nil, false
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, false
	}
	var add func(*syntax.Stmt) bool
	add = func(s *syntax.Stmt) bool {
		if s.Negated || s.Background || s.Coprocess || len(s.Redirs) > 0 {
			return false
		}
		switch cmd := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			return cmd.Op == syntax.AndStmt && add(cmd.X) && add(cmd.Y)
		case *syntax.CallExpr:
			words, plain := literals(cmd.Args)
			parts = append(parts, Part{Source: script[cmd.Pos().Offset():cmd.End().Offset()], Words: words})
			return plain && len(cmd.Assigns) == 0 && len(words) > 0 && !listed(shellBuiltins, words[0])
		}
		return false
	}
	if !add(file.Stmts[0]) {
		return nil, false
	}
	return parts, true
}

// literals returns the words if no expansion of any kind applies to them.
func literals(args []*syntax.Word) (words []string, ok bool) {
	for _, arg := range args {
		var word strings.Builder
		if !unquote(&word, arg.Parts, "\\*?[]{}~^#!") {
			return nil, false
		}
		words = append(words, word.String())
	}
	return words, true
}

func unquote(to *strings.Builder, parts []syntax.WordPart, special string) bool {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			if to.WriteString(p.Value); strings.ContainsAny(p.Value, special) {
				return false
			}
		case *syntax.SglQuoted:
			if to.WriteString(p.Value); p.Dollar {
				return false
			}
		case *syntax.DblQuoted:
			if p.Dollar || !unquote(to, p.Parts, `\`) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// head returns the program and subcommand that may stand for the part, or nil if only the whole of it may.
func (p Part) head() []string {
	n := 2
	if len(p.Words) > 2 && p.Words[1] == "run" && listed(scriptRunners, p.Words[0]) {
		n = 3 // the script's name is the real subcommand
	}
	if len(p.Words) < n || !isName(p.Words[n-1]) || listed(launchingVerbs, p.Words[n-1]) || !p.Widens(n) {
		return nil
	}
	if program := programName(p.Words[0]); listed(wrappers, program) || listed(interpreters, program) || listed(fileTools, program) {
		return nil
	}
	return p.Words[:n]
}

// Widens reports whether the words after the first n are of the kind that stays
// in the folder and starts no other program.
func (p Part) Widens(n int) bool { return !slices.ContainsFunc(p.Words[n:], reachesOut) }

func reachesOut(arg string) bool {
	option, value, assigns := strings.Cut(arg, "=")
	isOption := strings.HasPrefix(arg, "-")
	switch {
	case strings.Contains(arg, "::"), leavesFolder(arg), assigns && leavesFolder(value):
		return true
	case !isOption:
		return assigns && !strings.ContainsAny(option, " \t\n") || listed(launchingVerbs, arg)
	}
	name := strings.ToLower(strings.TrimLeft(option, "-"))
	isShort := !strings.HasPrefix(arg, "--")
	// A short option may have its value attached, and a long one may be cut short.
	return isShort && (strings.ContainsAny(option, "/.") || strings.ContainsAny(option[1:min(2, len(option))], "CcxXe") && !listed(harmlessOptions, name)) ||
		slices.ContainsFunc(strings.Fields(launchingOptions), func(word string) bool {
			return strings.Contains(name, word) || !isShort && name != "" && strings.HasPrefix(word, name)
		})
}

func leavesFolder(arg string) bool {
	arg = strings.ReplaceAll(arg, `\`, "/")
	return path.IsAbs(arg) || strings.HasPrefix(arg, "~") || strings.Contains(arg, ":/") || slices.Contains(strings.Split(arg, "/"), "..")
}

func isName(word string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return word != "" && strings.ContainsRune(letters, rune(word[0])) && strings.Trim(word, letters+"0123456789:_-") == ""
}

// programName reads "/usr/bin/Python3.12" and "python.exe" as "python".
func programName(word string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe")
	return strings.TrimRight(name, "0123456789.-")
}

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
