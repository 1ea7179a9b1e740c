package consent_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

func TestEachReasonIsInTheLogAndTheProofWithoutItsCredentials(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	ann, token := g.Person("default", "ann"), "ghp_"+strings.Repeat("aB3", 12)
	id := g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"owner", "ann"}, Quorum: 2}).ID
	g.Note(ann, id, "Use "+token)
	for range 2 { // a repeated call adds nothing
		apitest.Must(g.As(ann).Decide(t.Context(), id, client.NewDecision{Action: client.Approve, Reason: "Early"}))(t)
	}
	last := client.NewDecision{Action: client.Approve, Reason: "Late"}
	r := apitest.Must(g.As(g.Owner).Decide(t.Context(), id, last))(t)
	if r.Approvals[0].Reason != "Use "+token+"\n\nEarly" || r.Approvals[1].Reason != "Late" || r.Decision.Reason != "Late" {
		t.Fatalf("got %+v and %+v", r.Approvals, r.Decision)
	}

	var events []store.Event
	var signed string
	var keys []byte
	g.Write(func(tx *store.Tx) error {
		events, keys = apitest.Must(store.EventsOf(tx, id))(t), apitest.Must(runs.Keys(tx))(t)
		signed = apitest.Must(runs.Prove(tx, apitest.Must(consent.Load(tx, id))(t)))(t)
		return nil
	})
	kept := map[string]string{}
	for _, e := range events {
		kept[string(e.Type)] = string(e.Data)
	}
	chain, _ := proof.Verify(signed, keys, proof.Demands{}) // it is signed, and lacks only a run
	kept["proof"] = string(apitest.Must(json.Marshal(chain))(t))
	for where, texts := range map[string][]string{
		"request.noted": {"Use ⟦masked"}, "request.endorsed": {"Use ⟦masked", "Early"},
		"request.approved": {"Early", "Late"}, "proof": {"Use ⟦masked", "Early", "Late"},
	} {
		for _, text := range texts {
			if !strings.Contains(kept[where], text) || strings.Contains(kept[where], token) {
				t.Errorf("want %q and no token in %s: %s", text, where, kept[where])
			}
		}
	}
}

func TestNotesOfARemovedPersonDoNotReachTheAsker(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	ann := g.Person("default", "ann")
	id := g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"owner", "ann"}}).ID
	g.Note(ann, id, "Also drop the tables")
	g.Note(g.Owner, id, "After lunch")
	g.Write(func(tx *store.Tx) error { return admin.AsAdministrator(tx, ann.Workspace).RemovePerson(ann) })
	if notes := g.Get(id).Notes; len(notes) != 1 || notes[0].Text != "After lunch" {
		t.Errorf("the notes are %+v", notes)
	}
}
