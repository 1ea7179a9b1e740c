package rule

import (
	"regexp"
	"slices"
	"strings"
)

// synonyms lists, by program, the other names of the options that rules most often forbid.
// One table for all would not do: kubectl's -f is no --force.
var synonyms = map[string][][]string{
	"rm":    {{"-r", "-R", "--recursive"}, {"-f", "--force"}},
	"git":   {{"-f", "--force"}},
	"chmod": {{"-R", "--recursive"}},
	"chown": {{"-R", "--recursive"}},
}

// cluster matches short options that are written as one. A longer word is rather one option, as find's -delete is.
var cluster = regexp.MustCompile(`^-[A-Za-z]{2,4}\*?$`)

// splitOptions splits -rf into -r and -f, and --name=value into its name and its value.
func splitOptions(word string) (parts []string) {
	switch {
	case strings.HasPrefix(word, "--"):
		return strings.SplitN(word, "=", 2)
	case !cluster.MatchString(word):
		return []string{word}
	}
	for _, letter := range strings.Trim(word, "-*") {
		parts = append(parts, "-"+string(letter))
	}
	return parts
}

// hasAnySpelling reports whether one command has all of a pattern's other words,
// in any order and any spelling. It looks no further, or `rm -f a && grep -r b` would meet `rm -rf`.
func hasAnySpelling(command []string, rest string) bool {
	if command == nil {
		return false
	}
	var has []string
	for _, word := range command[1:] {
		has = append(has, splitOptions(word)...)
	}
	for _, names := range synonyms[bareName(command[0])] {
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(has, name) }) {
			has = append(has, names...)
		}
	}
	for piece := range strings.FieldsSeq(rest) {
		for _, part := range splitOptions(piece) {
			if !slices.ContainsFunc(has, func(word string) bool { return glob(part, word) }) {
				return false
			}
		}
	}
	return true
}
