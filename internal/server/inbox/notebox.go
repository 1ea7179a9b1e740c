package inbox

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// takesNote lists the buttons that save the text in the box before they act. Any other leaves it in the box.
var takesNote = []mediation.Verb{consent.Approve, consent.Deny, consent.Defer, consent.AllowVerb, consent.Edit}

// pressBesideNote takes any button of a card on which the box for a note is open.
func (in *inbox) pressBesideNote(w http.ResponseWriter, r *http.Request, box mediation.Action, typed *draft) error {
	if r.PostForm.Has("send") {
		return in.act(w, r, r.PostForm.Get("box"), typed, in.Hub.Reply)
	}
	apply := func(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
		if a.Subject != box.Subject {
			return mediation.Result{}, errNotFound
		}
		note := a
		note.Verb, note.Arg, a.Text = consent.NoteVerb, consent.NoteArg, ""
		reopen := &mediation.Prompt{Verb: note.Verb, Arg: note.Arg}
		switch {
		case strings.TrimSpace(note.Text) == "":
			return in.Hub.Press(tx, a)
		case !slices.Contains(takesNote, a.Verb):
			result, err := in.Hub.Press(tx, a)
			result.Prompt = reopen
			return result, err
		}
		noted, err := in.Hub.Reply(tx, note)
		if err != nil || noted.Refused {
			noted.Prompt = reopen
			return noted, err
		}
		typed.saved = true
		result, err := in.Hub.Press(tx, a)
		if result.Refused || a.Verb == consent.Defer || a.Verb == consent.Edit {
			result.Say = slices.Concat(noted.Say, []card.Span{card.Words(" ")}, result.Say)
		}
		return result, err
	}
	return in.act(w, r, r.PostForm.Get("button"), typed, apply)
}
