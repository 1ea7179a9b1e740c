package card

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDiffShowsEveryLine(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"context", "a\nb\nc\n", "a\nx\ny\nc\n", " a\n-b\n+x\n+y\n c"},
		{"new file", "", "a\nb", "+a\n+b"},
		{"emptied file", "a\n", "", "-a"},
		{"repeated line", "a\n", "a\na\n", " a\n+a"},
		{"snippets without a final newline", "a", "a\nb", " a\n+b"},
		{"final newline", "a\n", "a", "-a\n+a⟦no final newline⟧"},
		{"line ending", "a\n", "a\r\n", "-a\n+a⟦U+000D⟧"},
		{"CRLF on one side only", "x", "a\r\nb", "-x\n+a⟦U+000D⟧\n+b"},
		{"CRLF throughout", "a\r\nb\r\n", "a\r\nc\r\n", " a\n-b\n+c"},
		{"CR after a backslash", "\\\r\n", "\\\r\r\n", "-\\⟦U+000D⟧\n+\\⟦U+000D ×2⟧"},
		{"invisible change", "ab", "a\u200Bb", "-ab\n+a⟦U+200B⟧b"},
		{"blank lines", "a\n", "a\n\n\n\n\nb\n", " a\n+⟦4 blank lines⟧\n+b"},
		{"no change", "a\n", "a\n", " a"},
	} {
		got := Diff("Edit", c.before, c.after)
		if got.Kind != KindDiff || got.Label != "Edit" || got.Text != c.want {
			t.Errorf("%s: got %+v, want %q", c.name, got, c.want)
		}
	}
}

func TestDiffHasAChangedLineExactlyWhenTheSidesDiffer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.SampledFrom([]string{"", "\n", "\r", "\r\n", "a", " "})
		head, tail := awkwardText().Draw(t, "head"), piece.Draw(t, "tail")
		before, after := head+piece.Draw(t, "old")+tail, head+piece.Draw(t, "new")+tail
		text, changed := Diff("", before, after).Text, false
		for line := range strings.Lines(text) {
			if !strings.ContainsAny(line[:1], "+- ") {
				t.Fatalf("line %q has no sign", line)
			}
			changed = changed || line[0] != ' '
		}
		if changed != (before != after) {
			t.Fatalf("%q to %q gives %q", before, after, text)
		}
	})
}
