package ids

import (
	"strings"
	"testing"
	"testing/synctest"
)

func TestIDsSortByAgeEvenWhenTheClockStandsStillOrGoesBack(t *testing.T) {
	last := New("req")
	// A bubble's clock starts in the year 2000 and does not move.
	synctest.Test(t, func(t *testing.T) {
		for range 1000 {
			id := New("req")
			if id <= last {
				t.Fatalf("%s was made after %s but sorts before it", id, last)
			}
			last = id
		}
	})
}

func TestKindNamesOnlyWellFormedIDs(t *testing.T) {
	body := strings.Repeat("a", 20)
	for id, want := range map[string]string{
		New("req"):                          "req",
		"dlv_" + body:                       "dlv",
		"":                                  "",
		body:                                "",
		"_" + body:                          "",
		"req_" + body[1:]:                   "",
		"req_" + body + "a":                 "",
		"req_" + strings.ToUpper(body):      "",
		"req_" + body[:9] + "%" + body[10:]: "",
		"r\x00q_" + body:                    "",
		"../req_" + body:                    "",
	} {
		if got := Kind(id); got != want {
			t.Errorf("Kind(%q) = %q, want %q", id, got, want)
		}
	}
}
