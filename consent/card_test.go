package consent

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/testkit/need"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func TestDeferOffersTimesInThePersonsZone(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for now, want := range map[string][]string{
		"2027-01-15T09:00:00Z": {"This evening 2027-01-15T17:00:00Z", "Tomorrow morning 2027-01-16T08:00:00Z"},
		"2027-01-15T16:45:00Z": {"Tomorrow morning 2027-01-16T08:00:00Z"},
		"2027-01-15T23:30:00Z": {"This evening 2027-01-16T17:00:00Z", "Tomorrow morning 2027-01-16T08:00:00Z"},
		"2027-03-27T20:00:00Z": {"Tomorrow morning 2027-03-28T07:00:00Z"}, // the clocks go forward
	} {
		at, _ := time.Parse(time.RFC3339, now)
		r := Request{Row: Row{ID: ids.New(IDPrefix), State: Pending, DeferredUntil: at.Add(time.Hour)}}
		var got []string
		for _, b := range slices.Concat(r.plainCard(berlin, at).Buttons...) {
			action, ok := mediation.ParseButton(b.Data)
			if !ok {
				t.Fatalf("%q is not readable", b.Data)
			}
			if seconds, err := strconv.ParseInt(action.Arg, 10, 64); err == nil {
				got = append(got, b.Label+" "+time.Unix(seconds, 0).UTC().Format(time.RFC3339))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("at %s the card offers %q, want %q", now, got, want)
		}
	}
}

func TestToolInputIsShownWhole(t *testing.T) {
	for input, want := range map[string]string{
		`{"command":"ls -l","timeout":5}`:                                      "Command:\nls -l\n\ntimeout: 5",
		`{"file_path":"a.go","old_string":"x","new_string":"y"}`:               "File: a.go\n\nChange:\n-x\n+y",
		`{"edits":[{"old_string":"x","new_string":"y"}]}`:                      "Change:\n-x\n+y",
		`{"edits":[{"old_string":"x","new_string":"y","all":true}]}`:           "edits[0].old_string: x\nedits[0].new_string: y\nedits[0].all: true",
		`{"plan":"**pro**"}`:                                                   "plan: **pro**",
		`{"command":"ls","Command":"a && b"}`:                                  "Command:\nls\n\n\"Command\": a && b",
		`{"command":["rm","x"]}`:                                               `command: ["rm", "x"]`,
		`{"command":null}`:                                                     "command: null",
		`{"old_string":"x"}`:                                                   "old_string: x",
		`{"to":"a@example.com","body":"Hi,\n\nBye"}`:                           "to: a@example.com\n\nbody:\nHi,\n\nBye",
		`{"z":499,"y":"499","x":"true","w":"","v":" a","u":"a\n","t":"\"a\""}`: "z: 499\ny: \"499\"\nx: \"true\"\nw: \"\"\nv: \" a\"\nu: \"a\\n\"\nt: \"\\\"a\\\"\"",
		`{"a":{"b":1.50,"c":{},"d":[]},"a.b":2,"":3}`:                          "a.b: 1.50\na.c: {}\na.d: []\n\"a.b\": 2\n\"\": 3",
		`{"id":12345678901234567890,"a\nHost":"x\u202e"}`:                      "id: 12345678901234567890\n\"a\\nHost\": x⟦U+202E⟧",
		`"a \u003c b\u202e"`:                                                   "Input:\n\"a < b⟦U+202E⟧\"",
	} {
		if got := card.PlainText(readInput(Tool{Name: "tool", Input: json.RawMessage(input)}).blocks()); got != want {
			t.Errorf("%s is shown as\n%s\nwant\n%s", input, got, want)
		}
	}
}

func TestAFilesContentsMayFoldAndACommandMayNot(t *testing.T) {
	input := json.RawMessage(`{"command":"make","content":"text"}`)
	blocks := readInput(Tool{Name: "Write", Input: input}).blocks()
	if len(blocks) != 2 || blocks[0].Folds || !blocks[1].Folds {
		t.Errorf("got %+v", blocks)
	}
}

func TestShownCommandMeansTheSameToAShell(t *testing.T) {
	sh := need.Program(t, "sh")
	args := []string{"plain", "", "two words", "it's", `"$HOME"`, "a;b", "*", "~", "`id`", "back\\slash", "new\nline", "#", "é", "a{b,c}"}
	out, err := exec.Command(sh, "-c", shellWords(append([]string{"printf", `%s\0`}, args...))).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, args) {
		t.Errorf("the shell read %q (%v)", got, err)
	}
}

func TestPatchIsShownAsADiff(t *testing.T) {
	blocks := readInput(Tool{Name: "apply_patch", Input: json.RawMessage(`{"command":"*** Update File: a\n-old\n+ne\u200bw"}`)}).blocks()
	if len(blocks) != 1 || blocks[0].Kind != card.KindDiff || blocks[0].Text != "*** Update File: a\n-old\n+ne⟦U+200B⟧w" {
		t.Errorf("the patch is shown as %+v", blocks)
	}
}
