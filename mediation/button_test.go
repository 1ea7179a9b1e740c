package mediation

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/ids"
)

const someID = "req_01k5x3m8q2h7c9d4f6ga"

func TestButtonsFromEarlierReleasesStayReadable(t *testing.T) {
	want := Action{Verb: "defer", Subject: someID, Arg: "18:00"}
	if got, ok := ParseButton("1:defer:" + someID + ":18:00"); !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, ok)
	}
}

func FuzzParseButton(f *testing.F) {
	for _, seed := range []string{
		"", ":::", "1:approve:" + someID + ":", "1:approve:" + someID, "2:approve:" + someID + ":", "1::" + someID + ":",
		"1:approve:req_1:", "1:a:" + someID + ":" + strings.Repeat("x", 35), "1:a:" + someID + ":" + strings.Repeat("x", 36),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		a, ok := ParseButton(data)
		switch {
		case !ok && !reflect.DeepEqual(a, Action{}):
			t.Errorf("refused %q but returned %+v", data, a)
		case ok && (len(data) > 64 || a.Verb == "" || ids.Kind(a.Subject) == "" || ButtonData(a.Verb, a.Subject, a.Arg) != data):
			t.Errorf("read %q as %+v", data, a)
		}
	})
}
