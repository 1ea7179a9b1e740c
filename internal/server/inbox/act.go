package inbox

import (
	"cmp"
	"crypto/hmac"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/clarify"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/store"
)

// answer is what a press or a reply came to.
type answer struct {
	Text    string `json:"text"`
	Refused bool   `json:"refused"`
	// Prompt is the HTML of a form that asks for text.
	Prompt string `json:"prompt,omitempty"`
	// Saved says that the text in the box was stored, even if the button beside it was refused.
	Saved bool `json:"saved,omitempty"`
	// Next is a page to go to.
	Next string `json:"next,omitempty"`
}

// promptView asks for text, which comes back with Button as its verb and subject.
type promptView struct {
	Instruction, Placeholder, Submit string
	// About is the question, which the card may move on from while its answer is typed.
	About         string
	Button, Draft string
	Form          form
	// Card is set for a box that is part of that card's form, and Question if it answers one.
	Card, Question string
	verb           mediation.Verb
}

func fromScript(r *http.Request) bool { return r.Header.Get("Accept") == "application/json" }

func (a answer) send(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(a) // the browser has gone
}

func (in *inbox) press(w http.ResponseWriter, r *http.Request) error {
	if r.PostForm.Has("box") {
		return in.pressBesideBox(w, r)
	}
	return in.act(w, r, r.PostForm.Get("button"), &draft{}, in.Hub.Press)
}

func (in *inbox) reply(w http.ResponseWriter, r *http.Request) error {
	text, err := typedText(r)
	if err != nil {
		return err
	}
	return in.act(w, r, r.PostForm.Get("button"), &draft{text: text}, in.Hub.Reply)
}

func typedText(r *http.Request) (string, error) {
	// A form sends every line break as CRLF, whatever was typed.
	text := strings.ReplaceAll(r.PostForm.Get("text"), "\r\n", "\n")
	if !utf8.ValidString(text) {
		return "", fault.New(fault.MalformedBody, "That text is not valid UTF-8. Nothing was changed.")
	}
	return text, nil
}

// draft is the text that came with a button.
type draft struct {
	text  string
	saved bool
}

type applyFunc func(*store.Tx, mediation.Action) (mediation.Result, error)

// act hands a card's own button data to the code that chat presses reach.
func (in *inbox) act(w http.ResponseWriter, r *http.Request, button string, typed *draft, apply applyFunc) error {
	var (
		said   answer
		asking page
		prompt *promptView
		next   = back(r)
	)
	err := in.write(r, func(v visit) error {
		action, ok := mediation.ParseButton(button)
		if !ok {
			return errNotFound
		}
		action.Person, action.Via, action.Text = v.person, via, typed.text
		result, err := apply(v.tx, action)
		if err != nil {
			return err
		}
		said.Refused, said.Saved = result.Refused, typed.saved
		if action.Verb == runs.Clear && !result.Refused {
			next = requestPath(url.PathEscape(action.Subject)) // the card leaves the list, and Recheck with it
		}
		for _, span := range result.Say {
			said.Text += span.Text
		}
		if result.Refused && result.Prompt == nil && typed.text != "" && !typed.saved && !fromScript(r) {
			// The page that holds the text is about to be replaced.
			if ids.Kind(action.Subject) == task.Kind {
				asking, err = v.framed(v.draftPage(action))
				return err
			}
			result.Prompt = &mediation.Prompt{Verb: action.Verb, Arg: action.Arg}
		}
		if result.Prompt != nil && result.Prompt.Verb == consent.Edit {
			next = editPath(action.Subject) + "#edit"
			said.Next = next
		} else if result.Prompt != nil {
			prompt = v.prompt(action, *result.Prompt)
			asking, err = v.framed(v.promptPage(action, prompt))
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case fromScript(r):
		if prompt != nil {
			var html strings.Builder
			if err := templates().ExecuteTemplate(&html, "prompt", prompt); err != nil {
				return err
			}
			said.Prompt = html.String()
		}
		said.send(w, http.StatusOK)
	case prompt != nil || asking.Task != nil:
		if said.Text != "" {
			asking.Said = &said
		}
		return render(w, http.StatusOK, asking)
	default:
		if said.Text != "" {
			in.keepAnswer(w, r, said)
		}
		return redirect(w, r, next)
	}
	return nil
}

func (v visit) prompt(a mediation.Action, prompt mediation.Prompt) *promptView {
	// A prompt's own instruction speaks of replying to a message.
	view := &promptView{
		Instruction: cmp.Or(prompt.Label, "Your answer"), Placeholder: prompt.Placeholder, Submit: "Send",
		About: card.Reveal(prompt.About), Draft: a.Text, Form: v.form(back(v.http)),
		Button: mediation.ButtonData(prompt.Verb, a.Subject, prompt.Arg), verb: prompt.Verb,
	}
	if prompt.Verb == clarify.VerbOther {
		view.Card, view.Question = a.Subject, clarify.Place(prompt.Arg)
	}
	if prompt.Verb == consent.NoteVerb {
		view.Card, view.About = a.Subject, ""
	}
	return view
}

// promptPage is the page of the action's subject, with a form for the text that a press asked for.
func (v visit) promptPage(a mediation.Action, view *promptView) (page, error) {
	if ids.Kind(a.Subject) == setup.Kind {
		view.Draft = mask.Text(view.Draft) // it may have been refused for holding a credential
		return v.commandPage(a.Subject, view)
	}
	p, err := v.requestPage(a.Subject)
	if err != nil {
		return p, err
	}
	if view.verb == consent.NoteVerb {
		view.Instruction = "Your note. It goes with your Approve or Deny, and changes nothing that runs."
		view.Submit = "Save the note"
		if p.Request.Card.State == string(consent.Denied) {
			view.Instruction, view.Submit = "Your reason for the denial.", "Save the reason"
		}
	}
	if view.Card != "" {
		p.Request.Card.Form = view.Form
	}
	p.Request.Card.Prompt = view
	return p, nil
}

// back returns the page that a form was on, and never an address outside the inbox.
func back(r *http.Request) string {
	from, err := url.Parse(r.PostForm.Get("back"))
	if err != nil {
		return "/"
	}
	for _, prefix := range []string{requestPath(""), taskPath("")} {
		id, ok := strings.CutPrefix(from.Path, prefix)
		if ok {
			return prefix + url.PathEscape(id)
		}
	}
	within := path.Clean(from.Path)
	if strings.HasPrefix(within, skillPath("")) {
		return (&url.URL{Path: within, RawQuery: from.Query().Encode()}).String()
	}
	before := from.Query().Get("before")
	switch from.Path {
	case "/tasks", "/skills", "/grants", "/history", "/notifications", "/connect", "/team", "/audit", accessPath:
		return pageAt(from.Path, before)
	}
	return pageAt("/", before)
}

// keepAnswer carries an answer across a redirect. It is signed, so that nothing
// else on this host can put words in the gateway's mouth.
func (in *inbox) keepAnswer(w http.ResponseWriter, r *http.Request, a answer) {
	encoded, _ := json.Marshal(a) // strings and a bool
	value := base64.RawURLEncoding.EncodeToString(encoded)
	in.setCookie(w, r, "said", value+"."+sign(in.cookie(r, "session"), "said "+value), time.Minute)
}

func (in *inbox) keptAnswer(v visit) *answer {
	value, signature, _ := strings.Cut(in.cookie(v.http, "said"), ".")
	encoded, err := base64.RawURLEncoding.DecodeString(value)
	var a answer
	signed := hmac.Equal([]byte(signature), []byte(sign(v.session, "said "+value)))
	if err != nil || !signed || json.Unmarshal(encoded, &a) != nil {
		return nil
	}
	return &a
}
