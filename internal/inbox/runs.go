package inbox

import (
	"net/http"
	"slices"

	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/consent/runs"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/store"
)

// unfinished returns the requests whose runs are going on or unknown, and how many are unknown.
func (v visit) unfinished() (requests []consent.Request, unknown int, err error) {
	if requests, err = consent.Unfinished(v.tx, v.person.Workspace, &v.person, openPageSize); err != nil {
		return nil, 0, err
	}
	for _, r := range requests {
		run, _, err := runs.Of(v.tx, r)
		if err != nil {
			return nil, 0, err
		}
		if run.State == runs.Unknown {
			unknown++
		}
	}
	return requests, unknown, nil
}

// addRun gives an approved request's card the colour and the files of what came of it.
func (v visit) addRun(view *cardView, r consent.Request) error {
	run, found, err := runs.Of(v.tx, r)
	ended := run.Outcome != nil
	switch {
	case r.Claim == consent.ClaimLapsed || r.Claim == consent.ClaimVoid:
		view.State = string(r.Claim)
	case ended && run.Outcome.InDoubt():
		view.State = "ended"
	case found && (run.Watched || ended): // any other still reads "Approved"
		view.State = string(run.State)
	}
	if ended && run.Outcome.OutputBytes > 0 {
		view.Output = requestPath(r.ID) + "/output"
	}
	if ended || view.Page == "" {
		view.Proof = requestPath(r.ID) + "/proof"
	}
	return err
}

// asksForOutput recognises the button with which a chat gets the file that is a link here.
func asksForOutput(row []card.Button) bool {
	return slices.ContainsFunc(row, func(b card.Button) bool {
		action, _ := mediation.ParseButton(b.Data)
		return action.Verb == runs.OutputVerb
	})
}

// requestFile turns a function that makes a text file about a request into a handler.
func (in *inbox) requestFile(write func(*store.Tx, consent.Request) (name, text string, err error)) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var name, text string
		err := in.read(r, func(v visit) error {
			request, err := consent.Get(v.tx, v.caller(), r.PathValue("id"))
			if err == nil {
				name, text, err = write(v.tx, request)
			}
			return err
		})
		if err == nil {
			sendFile(w, name, "text/plain; charset=utf-8", []byte(text))
		}
		return err
	}
}

func outputFile(tx *store.Tx, r consent.Request) (name, text string, err error) {
	run, _, err := runs.Of(tx, r)
	if err != nil {
		return "", "", err
	}
	if run.Outcome == nil {
		return "", "", errNotFound
	}
	text, err = runs.Output(tx, r.ID)
	return runs.OutputName(r.ID), text, err
}

func proofFile(tx *store.Tx, r consent.Request) (name, text string, err error) {
	text, err = runs.Prove(tx, r)
	return r.ID + ".jws", text + "\n", err
}
