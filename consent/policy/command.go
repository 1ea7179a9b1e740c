package policy

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"
)

// reading is a request's command, read in two ways. A rule that allows must be
// sure of all that will run. One that denies or routes should not be slipped past.
type reading struct {
	// certain lists the words of every program that will be started, or is nil if that cannot be known.
	certain [][]string
	// words are all that the command has, wherever they stand, without quotes.
	words []string
	// programs are the same words as names of programs, and joined has those between spaces.
	programs []string
	joined   string
}

func read(s Sample) *reading {
	r := &reading{}
	if s.Argv != nil {
		r.certain = [][]string{s.Argv}
	}
	texts := slices.Clone(s.Argv)
	var input map[string]json.RawMessage
	_ = json.Unmarshal(s.Input, &input) // any other input has no command
	if script, ok := text(input, "command"); ok {
		texts = append(texts, script)
	} else {
		var argv []string
		_ = json.Unmarshal(input["command"], &argv)
		texts = append(texts, argv...)
	}
	if s.Tool != "" {
		script, isShell := Call{Tool: s.Tool}.script(input)
		parts, plain := chain(script)
		for _, p := range parts {
			r.certain = append(r.certain, p.words)
		}
		if !isShell || !plain {
			r.certain = nil
		}
	}
	unquoted := strings.NewReplacer("\\\n", "", `\`, "", `"`, "", "'", "").Replace(strings.Join(texts, " "))
	r.words = strings.FieldsFunc(unquoted, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(";&|()<>`", c) })
	for _, word := range r.words {
		r.programs = append(r.programs, strings.TrimSuffix(path.Base(word), ".exe"))
	}
	r.joined = strings.Join(r.programs, " ")
	return r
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
	}
	return len(words) == 0
}

// mayRun reports whether a pattern's program is named anywhere, with the pattern's other words somewhere after it, in their order.
func (r *reading) mayRun(patterns []string) bool {
	return len(r.words) > 0 && slices.ContainsFunc(patterns, func(pattern string) bool {
		program, rest, _ := strings.Cut(pattern, " ")
		if program = path.Base(program); !strings.Contains(r.joined, program) && !strings.Contains(program, "*") {
			return false
		}
		at := slices.IndexFunc(r.programs, func(name string) bool { return glob(program, name) })
		for piece := range strings.FieldsSeq(rest) {
			if at < 0 || piece == "*" {
				continue
			}
			next := slices.IndexFunc(r.words[at+1:], func(word string) bool { return glob(piece, word) })
			if at += 1 + next; next < 0 {
				return false
			}
		}
		return at >= 0
	})
}
