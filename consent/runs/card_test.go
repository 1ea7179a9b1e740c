package runs

import (
	"strings"
	"testing"
)

func TestEndingKeepsTheVeryEndWithinItsRoom(t *testing.T) {
	for output, want := range map[string]string{
		"one\ntwo":                           "one\ntwo",
		strings.Repeat("a\n", 30) + "z":      strings.Repeat("a\n", shownLines-1) + "z",
		"10%\r50%\r100%\r\ndone":             "100%\ndone",
		strings.Repeat("x", 99) + "\nfailed": "failed",
		strings.Repeat("a\x01", 99) + "end":  "\x01a\x01end",
	} {
		if got := ending(output, 20); got != want {
			t.Errorf("%q ends in %q, want %q", output, got, want)
		}
	}
	if got := ending(strings.Repeat("語", 99)+"!", 20); got != strings.Repeat("語", 19)+"!" && got != strings.Repeat("語", 18)+"!" {
		t.Errorf("wide characters end in %q", got)
	}
}
