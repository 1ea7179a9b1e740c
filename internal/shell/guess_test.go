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

func TestGuessDoesNotGrowWithoutEnd(t *testing.T) {
	const long = 4000
	start := "a=" + strings.Repeat("x", long) + "; echo "
	for _, rest := range []string{
		strings.Repeat("{1..9999} ", long),
		strings.Repeat("x", long) + "{1..9999}",
		strings.Repeat("$a", long),
		"${a//x/${a//x/$a}}",
	} {
		steps := shell.Guess(start+rest+"; last one", map[string]string{})
		size := len(strings.Join(steps[1].Words, " "))
		if size > 2<<20 || strings.Join(steps[2].Words, " ") != "last one" {
			t.Errorf("%.20s grew to %d bytes, and then gave %q", rest, size, steps[2].Words)
		}
	}
}
