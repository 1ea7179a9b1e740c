package policy

import (
	"encoding/json"
	"testing"

	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// oldNeed is a need as version 0 stored it.
func oldNeed(reach Reach, what string, identity ...string) Need {
	key := store.Fingerprint(append([]string{string(reach), "", project}, identity...)...)
	return Need{Key: key, Reach: reach, What: what, Dir: project}
}

func TestOldNeedsAreRenewedNoWiderThanEitherCard(t *testing.T) {
	npmTest := oldNeed(Subcommand, "npm test", "Bash", "npm", "test")
	for _, tc := range []struct {
		old         Need
		tool, input string
		want        string
		// stands says that a grant for the old need stays in force.
		stands bool
	}{
		{npmTest, "Bash", `{"command":"npm test"}`, "npm test " + runsTests, true},
		{npmTest, "Bash", `{"command":"npm test -- -u"}`, "exactly npm test -- -u", false},
		{
			npmTest, "Bash", `{"command":"npm test","description":"network-access https://a.example:443"}`,
			"npm test " + runsTests + ", with network-access https://a.example:443", false,
		},
		{oldNeed(SameCommand, "pytest -x", "Bash", "pytest -x"), "Bash", `{"command":"pytest -x"}`, "exactly pytest -x", true},
		{oldNeed(SameCall, "Bash", "digest"), "Bash", `{"command":"npm test","run_in_background":true}`, "", false},
		{oldNeed(SameCall, "refund", "digest"), "refund", `{"amount":499}`, "", false},
		{oldNeed(Subcommand, "vault login", "Bash", "vault", "login"), "Bash", `{"command":"vault login ⟦masked 28⟧"}`, "", false},
		{
			oldNeed(Edits, ""), "Write", `{"file_path":"a","content":"⟦masked 28⟧"}`,
			"adding and changing any file but hidden ones and agents' settings", true,
		},
	} {
		needs := Renew([]Need{tc.old}, Call{Tool: tc.tool, Input: json.RawMessage(tc.input), Dir: project})
		if tc.want == "" {
			if needs != nil {
				t.Errorf("%s needs %+v", tc.input, needs)
			}
			continue
		}
		got := card.PlainText([]card.Block{card.Line(Describe("", needs)...)})
		if got != tc.want+", in "+project || Outdated(needs) || (needs[0].Key == tc.old.Key) != tc.stands {
			t.Errorf("%s needs %q, as %+v", tc.input, got, needs)
		}
	}
}
