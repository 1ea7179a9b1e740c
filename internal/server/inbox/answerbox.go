package inbox

import (
	"net/http"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/clarify"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// pressBesideBox takes any button of a card on which a box for an answer or a note is open. The box is
// part of the card's form, so its text comes with each of them, with or without the script.
func (in *inbox) pressBesideBox(w http.ResponseWriter, r *http.Request) error {
	box, ok := mediation.ParseButton(r.PostForm.Get("box"))
	if !ok || box.Verb != clarify.VerbOther && box.Verb != consent.NoteVerb {
		return errNotFound
	}
	text, err := typedText(r)
	if err != nil {
		return err
	}
	if box.Verb == consent.NoteVerb {
		return in.pressBesideNote(w, r, box, &draft{text: text})
	}
	button, send := r.PostForm.Get("button"), r.PostForm.Has("send")
	if send {
		button = r.PostForm.Get("box")
		// The ticks that go with the text are those now on the page, not those of when the box was opened.
		shown, _ := mediation.ParseButton(r.PostForm.Get("shown"))
		if clarify.SameQuestion(box, shown) {
			button = mediation.ButtonData(box.Verb, box.Subject, shown.Arg)
		}
	}
	typed := strings.TrimSpace(text) != ""

	apply := func(tx *store.Tx, a mediation.Action) (result mediation.Result, err error) {
		if a.Subject != box.Subject {
			return result, errNotFound
		}
		effect := clarify.EffectOn(box, a)
		stays := typed || a.Verb == clarify.VerbTick || a.Verb == clarify.VerbClear
		switch {
		case send || typed && effect == clarify.Sends:
			a.Verb, stays = box.Verb, false
			result, err = in.Hub.Reply(tx, a)
		case typed && effect == clarify.Drops:
			result = mediation.Refuse(
				"That would lose the text in the box, so nothing was done. Send it or cancel it first.")
		default:
			a.Text = ""
			result, err = in.Hub.Press(tx, a)
		}
		if result.Prompt == nil && (stays || result.Refused) {
			result.Prompt = &mediation.Prompt{Verb: box.Verb, Arg: box.Arg, About: r.PostForm.Get("about")}
		}
		return result, err
	}
	return in.act(w, r, button, &draft{text: text}, apply)
}
