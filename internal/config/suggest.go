package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// unknownKey names a key that no setting has, and the likeliest one that was meant.
func unknownKey(k key, settings []setting) error {
	if !looksLikeName(k.section) || !looksLikeName(k.name) {
		return errors.New("unknown key (not shown, as it may be a value)")
	}
	typed := strings.TrimPrefix(strings.NewReplacer("-", "_", ".", "_").Replace(k.bare()), "GATEWAY_")
	if typed == "HOME" {
		return fmt.Errorf("unknown key %s; set the home with --home or GATEWAY_HOME", k)
	}
	var (
		best  key
		least = 4 // more edits than three make another word
		all   []string
	)
	for _, s := range settings {
		all = append(all, s.String())
		// The second measure finds a key that is in the wrong section.
		d := min(distance(typed, s.bare()), 1+distance(strings.ToLower(k.name), s.name))
		if s.section != "" && s.section == k.section && strings.Contains(s.name, k.name) {
			d = 0 // "token" for "bot_token"
		}
		if d < least {
			best, least = s.key, d
		}
	}
	switch {
	case best == key{}:
		return fmt.Errorf("unknown key %s; the keys are %s", k, strings.Join(all, ", "))
	case best.section == "" && k.section != "":
		return fmt.Errorf("unknown key %s; did you mean %s, above the first [section]?", k, best)
	}
	return fmt.Errorf("unknown key %s; did you mean %s?", k, best)
}

// looksLikeName is false for a secret pasted on a line of its own, which TOML
// reads as a key if it holds an equals sign.
func looksLikeName(name string) bool {
	digits := 0
	for _, r := range name {
		switch {
		case unicode.IsDigit(r):
			digits++
		case !unicode.IsPrint(r):
			return false
		}
	}
	return len(name) <= 32 && digits <= 2
}

// distance counts the insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
