package directory

import (
	"encoding/json"
	"testing"
)

// The log's hashes cover these texts, and requests keep them in their terms.
func TestAnAudienceKeepsTheTextThatTheReleaseWrote(t *testing.T) {
	const open, named = " role:owner room:a room:b rooms:anyone ", " per_1 per_2 room:b room:c "
	const widened = " direct:per_1 direct:per_2 per_1 per_2 role:owner room:a room:b room:c rooms:anyone shown:room:c "
	for want, got := range map[string][]Audience{
		"":                   {{}, ParseAudience("")},
		" per_1 ":            {Only(Person{ID: "per_1"}), Only(Person{ID: "per_1"}).Widen(Audience{})},
		" per_1 role:owner ": {Owners().With(Only(Person{ID: "per_1"})), Owners().Widen(Only(Person{ID: "per_1"}))},
		open:                 {ParseAudience(open).Widen(ParseAudience(open))},
		widened: {
			ParseAudience(widened),
			ParseAudience(open).Widen(ParseAudience(named)),
			ParseAudience(named).Widen(ParseAudience(open)),
		},
	} {
		for i, a := range got {
			encoded, err := json.Marshal(a)
			if err != nil || a.String() != want || string(encoded) != `"`+want+`"` {
				t.Errorf("case %d is %q, or %s in JSON (%v); want %q", i, a, encoded, err, want)
			}
			var decoded Audience
			if err := json.Unmarshal(encoded, &decoded); err != nil || !decoded.Equal(a) {
				t.Errorf("%s came back as %q (%v)", encoded, decoded, err)
			}
		}
	}
}

func TestNobodyIsInTheAudienceOfNobody(t *testing.T) {
	if Only(Person{}).Includes(Person{}) || (Audience{}).Admits(Person{}, Room{}) {
		t.Error("the zero Person was let in")
	}
}
