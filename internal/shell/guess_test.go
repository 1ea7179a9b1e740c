package shell_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/shell"
)

func TestGuessFindsEveryCommand(t *testing.T) {
	for script, want := range map[string]string{
		`a "b c" && d | e`:                    `["a" "b c"] ["d"] ["e"]`,
		`if a; then b "$(c ~/x *.go)"; fi`:    `["a"] ["b" "unknown"] ["c" "/home/x" "*.go"]`,
		`v=1; w=2 a; export x=3; b $v $w $x`:  `["a"] ["b" "1" "unknown" "3"]`,
		`for v in 1 2; do a $v ${w:-3}; done`: `["a" "1" "3"] ["a" "2" "3"]`,
		"a\nfi (\nb":                          `["a"] ["b"]`,
		"a <<E\nb\nE":                         `["a"]`,
	} {
		var got []string
		for _, step := range shell.Guess(script, map[string]string{"HOME": "/home"}) {
			if len(step.Words) > 0 {
				got = append(got, fmt.Sprintf("%q", step.Words))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %s", script, got)
		}
	}
}
