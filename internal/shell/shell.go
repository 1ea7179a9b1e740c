// Package shell reads scripts without running them. Chain is certain or says nothing,
// while Guess and Split do their best.
package shell

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxChain is the longest script that Chain reads.
const maxChain = 4096

// builtins change the shell that runs the rest of a chain.
const builtins = `. : alias autoload bind builtin cd chdir command compgen declare emulate enable eval exec exit
	export fc float getopts hash history integer jobs let local mapfile popd print printf pushd read
	readarray readonly return set setopt shift shopt source test trap typeset ulimit umask unalias
	unset unsetopt wait zmodload`

// Command starts one program, with words that the shell takes as they are written.
type Command struct {
	Source string
	Words  []string
}

// Chain splits a script at each &&. It reports false unless every piece is a Command
// that leaves the shell as it was, so that none can change what a later one means.
func Chain(script string) (parts []Command, ok bool) {
	// The parser and the shell disagree about some control characters, and about a line that goes on after a comment.
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if len(script) > maxChain || strings.ContainsFunc(script, isControl) || strings.Contains(script, "\\\n") {
		return nil, false
	}
	file, err := parse(script)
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
			parts = append(parts, Command{Source: script[cmd.Pos().Offset():cmd.End().Offset()], Words: words})
			isProgram := len(words) > 0 && !slices.Contains(strings.Fields(builtins), words[0])
			return plain && len(cmd.Assigns) == 0 && isProgram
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
		word, ok := literal(arg)
		if !ok {
			return nil, false
		}
		words = append(words, word)
	}
	return words, true
}

// inQuotes undoes the only escapes that double quotes have.
var inQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")

func literal(arg *syntax.Word) (word string, ok bool) {
	hasBrace := false
	for _, piece := range arg.Parts {
		switch p := piece.(type) {
		case *syntax.Lit:
			if expands(p.Value) {
				return "", false
			}
			word, hasBrace = word+p.Value, hasBrace || strings.Contains(p.Value, "{")
		case *syntax.SglQuoted:
			if p.Dollar {
				return "", false
			}
			word += p.Value
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				text, isText := inner.(*syntax.Lit)
				if !isText || text.Value == "$" && len(p.Parts) > 1 {
					return "", false
				}
				word += inQuotes.Replace(text.Value)
			}
			if p.Dollar {
				return "", false
			}
		default:
			return "", false
		}
	}
	// Braces without a list or a range, as in stash@{0}, are text.
	return word, !hasBrace || !strings.Contains(word, ",") && !strings.Contains(word, "..")
}

// expands reports whether bash or zsh may read unquoted text as more than text. HEAD~1 and HEAD^ are text.
func expands(text string) bool {
	return strings.ContainsAny(text, `\*?[]#!$`) || strings.IndexAny(text, "~^=") == 0 ||
		strings.Contains(text, "=~") || strings.Contains(text, ":~")
}
