package gatewaytest

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Note writes a person's note on a request, as the inbox does.
func (g *Gateway) Note(p directory.Person, id, text string) {
	g.t.Helper()
	note := mediation.Action{
		Subject: id, Verb: consent.NoteVerb, Arg: consent.NoteArg, Text: text, Person: p, Via: "inbox",
	}
	result := change(g, func(tx *store.Tx) (mediation.Result, error) {
		return consent.NewService(g.DB(), consent.Options{}).Reply(tx, note)
	})
	if result.Refused {
		g.t.Fatalf("the note was refused: %v", result.Say)
	}
}
