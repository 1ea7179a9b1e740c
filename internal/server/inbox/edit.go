package inbox

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// editView has a page of its own, with no Approve button that could pass for approving what is typed.
type editView struct {
	Card   cardView
	Fields []fieldView
	Form   form
}

type fieldView struct {
	mediation.Field
	Rows int
	// Problem says why its value was refused.
	Problem string
}

func editPath(id string) string { return requestPath(url.PathEscape(id)) + "/edit" }

func editPage(v visit) (page, error) {
	r, err := consent.Get(v.tx, v.caller(), v.http.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	p, err := v.editPage(r)
	if r.State != consent.Pending {
		p.Edit.Fields = nil
	}
	return p, err
}

func (v visit) editPage(r consent.Request) (page, error) {
	c, err := v.requestCard(r, editPath(r.ID))
	c.Buttons, c.Allows, c.Choices = nil, nil, nil
	view := &editView{Card: c, Form: v.form(requestPath(r.ID))}
	for _, f := range r.Content.FormFields() {
		rows := min(2+strings.Count(f.Value, "\n")+len(f.Value)/40, 12)
		view.Fields = append(view.Fields, fieldView{Field: f, Rows: rows})
	}
	return page{Title: "Edit", Self: editPath(r.ID), Edit: view}, err
}

// filledIn reads the form of an editView.
func filledIn(values url.Values) *mediation.Filled {
	filled := &mediation.Filled{Typed: map[string]string{}, Picked: map[string]int{}}
	for name := range values {
		kind, id, _ := strings.Cut(name, "-")
		place, err := strconv.Atoi(values.Get(name))
		if kind == "typed" {
			filled.Typed[id] = values.Get(name)
		} else if kind == "picked" && err == nil {
			filled.Picked[id] = place
		}
	}
	return filled
}

// keep puts back what a refused form held, with the refusal under its field.
func (e *editView) keep(filled *mediation.Filled, refusedID, problem string) {
	for i := range e.Fields {
		f := &e.Fields[i]
		text, typed := filled.Typed[f.ID]
		if typed {
			f.Value = text
		}
		place, picked := filled.Picked[f.ID]
		if picked {
			f.Picked = place
		}
		if f.ID == refusedID {
			f.Problem = problem
		}
	}
}

// saveEdit goes on to the successor's page, or else shows the form again.
func (in *inbox) saveEdit(w http.ResponseWriter, r *http.Request) error {
	var (
		said  answer
		again page
		next  string
	)
	action := mediation.Action{Subject: r.PathValue("id"), Verb: consent.Edit, Via: via, Filled: filledIn(r.PostForm)}
	err := in.write(r, func(v visit) error {
		action.Person = v.person
		result, err := in.Consent.Reply(v.tx, action)
		if err != nil {
			return err
		}
		said = answer{Text: card.Line(result.Say...).Content(), Refused: result.Refused}
		request, err := consent.Get(v.tx, v.caller(), action.Subject)
		if err != nil {
			return err
		}
		if !result.Refused {
			next, err = v.pathAfterEdit(request)
			return err
		}
		again, err = v.framed(v.editPage(request))
		again.Said = &said
		again.Edit.keep(action.Filled, result.Field, said.Text)
		return err
	})
	switch {
	case err != nil:
		return err
	case said.Refused:
		return render(w, http.StatusOK, again)
	}
	in.keepAnswer(w, r, said)
	return redirect(w, r, next)
}

// pathAfterEdit is the successor's page, unless a rule has sent that to other people.
func (v visit) pathAfterEdit(edited consent.Request) (string, error) {
	_, err := consent.GetRow(v.tx, v.caller(), edited.SuccessorID)
	if fault.Is(err, fault.NotFound) {
		return requestPath(edited.ID), nil
	}
	return requestPath(edited.SuccessorID), err
}
