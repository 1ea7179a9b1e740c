package consent_test

import (
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

func TestOnlyTextThatIsTypedAloneIsAValue(t *testing.T) {
	g := startEditing(t)
	id := g.Ask(toolCall(`{"name":"web"}`, "name")).ID
	refused := func(a mediation.Action) bool {
		a.Subject, a.Verb, a.Person, a.Via = id, consent.Edit, g.Owner, "telegram"
		return apitest.Must(store.Change(t.Context(), g.DB(), func(tx *store.Tx) (mediation.Result, error) {
			return consent.NewService(g.DB(), consent.Options{}).Reply(tx, a)
		}))(t).Refused
	}
	forwarded := []mediation.Quote{{Forwarded: true, Text: "db"}}
	for _, a := range []mediation.Action{
		{Quotes: forwarded}, {Text: "use this", Quotes: forwarded}, {Text: " "},
		{Text: "db", Files: []mediation.IncomingFile{{Voice: true}}}, {Text: "db", LeftOut: []string{"a story"}},
	} {
		if !refused(a) || g.Get(id).State != client.Pending {
			t.Fatalf("%+v was taken", a)
		}
	}
	// Quoting the prompt, as an app offers in a reply, adds nobody else's words.
	if refused(mediation.Action{Text: "db", Quotes: []mediation.Quote{{Text: "name: web"}}}) {
		t.Error("a typed value was refused")
	}
}

// A person copies the present value from the prompt, changes it, and sends it back.
func TestAPromptOffersTheWholeValueToCopyOrNoneOfIt(t *testing.T) {
	g := startEditing(t)
	for value, want := range map[string]string{"make deploy": "make deploy", strings.Repeat("a ", 400): ""} {
		id := g.Ask(toolCall(`{"command":"`+value+`"}`, "command")).ID
		a := mediation.Action{Subject: id, Verb: consent.Edit, Person: g.Owner, Via: "telegram"}
		prompt := apitest.Must(store.Change(t.Context(), g.DB(), func(tx *store.Tx) (mediation.Result, error) {
			return consent.NewService(g.DB(), consent.Options{}).Press(tx, a)
		}))(t).Prompt
		if prompt.Current != want || strings.Contains(prompt.Instruction, "too long") != (want == "") {
			t.Errorf("the prompt shows %.40q, and says %q", prompt.Current, prompt.Instruction)
		}
	}
}

func TestMadeUpEditButtonsChangeNothing(t *testing.T) {
	g := startEditing(t)
	id := g.Ask(toolCall(`{"name":"web","dry":true}`, "name", "dry")).ID
	for _, arg := range []string{"x", "2,-1,0", "-2,-1,0", "0,0,0", "1,2,0", "-1,1,0", "1,-2,0", "1,-1,-1"} {
		a := mediation.Action{Subject: id, Verb: consent.Edit, Arg: arg, Person: g.Owner, Via: "inbox"}
		_, err := store.Change(t.Context(), g.DB(), func(tx *store.Tx) (mediation.Result, error) {
			return consent.NewService(g.DB(), consent.Options{}).Press(tx, a)
		})
		if !fault.Is(err, fault.NotFound) {
			t.Errorf("%q gives %v", arg, err)
		}
	}
}
