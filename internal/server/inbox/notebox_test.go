package inbox_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

// beside presses a button while the box for a note holds text.
func (v *visitor) beside(id, verb, arg, text string) reply {
	return v.post("/press", url.Values{
		"box": {"1:note:" + id + ":add"}, "text": {text}, "back": {"/requests/" + id},
		"button": {"1:" + verb + ":" + id + ":" + arg},
	})
}

func TestNoButtonDropsTheTextBesideIt(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	call := client.NewRequest{Title: "Read?", Tool: &client.Tool{Name: "Bash", Input: []byte(`{"command":"ls"}`)}}
	for _, c := range []struct {
		verb, arg string
		state     client.State
	}{{"approve", "", client.Approved}, {"deny", "", client.Denied}, {"allow", "hour", client.Approved}} {
		id := g.Ask(call).ID
		v.beside(id, "note", "", "Draft").shows(t, 200, "Draft", "Save the note")
		v.beside(id, "defer", "", "First").shows(t, 200, "Your note is on the card", "Note from owner", "First")
		v.beside(id, c.verb, c.arg, "Second")
		if got := g.Get(id); got.State != c.state || got.Decision.Reason != "First\n\nSecond" {
			t.Errorf("%s gives %s, %+v", c.verb, got.State, got.Decision)
		}
		if c.state == client.Approved {
			v.beside(id, "deny", "", "Too late").shows(t, 200, "not passed on", "Too late")
		}
	}

	id, long := g.Ask(client.NewRequest{Title: "Deploy?"}).ID, strings.Repeat("x", 32_001)
	v.beside(id, "approve", "", long).shows(t, 200, "the limit is 32000", long)
	if got := g.Get(id).State; got != client.Pending {
		t.Errorf("with its note refused, the request is %s", got)
	}
}

func TestPromptOfAnEarlierReleaseStillDenies(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, id := signIn(t, g, g.Owner), g.Ask(client.NewRequest{Title: "Deploy?"}).ID
	v.post("/reply", url.Values{"button": {"1:note:" + id + ":"}, "text": {"Not today"}})
	if got := g.Get(id); got.State != client.Denied || got.Decision.Reason != "Not today" {
		t.Errorf("got %s, %+v", got.State, got.Decision)
	}
}
