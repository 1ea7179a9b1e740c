package clarify

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/gateway/gateway/consent"
)

func TestProgressOfTheFirstReleaseKeepsItsOwnTextAndTheTicksOnItsCard(t *testing.T) {
	checks := several
	checks.ID = "checks"
	var b batch
	b.Content.Questions = []consent.Question{checks, {ID: "name"}}
	const stored = `{"answers":{"checks":["lint","a scan"]},"picks":{"0":[0,2]},"revisit":0}`
	if err := json.Unmarshal([]byte(stored), &b.progress); err != nil {
		t.Fatal(err)
	}
	b.upgrade()
	want := []string{"lint", "e2e", "a scan"}
	if !slices.Equal(b.ticked(0), want) || !b.hasAnswer(0, want) {
		t.Errorf("%q is ticked, and the answers are %v", b.ticked(0), b.Answers)
	}
}

func FuzzAButtonsArgumentReadsBack(f *testing.F) {
	for _, arg := range []string{"0", "1.2", "1.2@30", "3@1", "-1", "1.@", ""} {
		f.Add(arg)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		read, ok := parseTarget(arg)
		if !ok {
			return
		}
		again, _ := parseTarget(read.String())
		if again != read || read.question < 0 || read.choice < noChoice {
			t.Errorf("%q reads as %+v, and then as %+v", arg, read, again)
		}
	})
}
