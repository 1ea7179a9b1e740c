package runs

import (
	"fmt"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// OutputVerb is on the button that asks for the kept output as a file.
const OutputVerb mediation.Verb = "output"

// The message with a run's output has its request's id under this kind.
const outputKind = "out"

// OutputID returns the subject of the message that brings a run's output.
func OutputID(requestID string) string {
	return outputKind + strings.TrimPrefix(requestID, consent.IDPrefix)
}

// OutputName returns the name of the file that holds a run's kept output.
func OutputName(requestID string) string { return requestID + "-output.txt" }

func offerOutput(tx *store.Tx, r consent.Request, a mediation.Action) (mediation.Result, error) {
	switch output, err := Output(tx, r.ID); {
	case err != nil:
		return mediation.Result{}, err
	case output == "":
		return mediation.Result{}, fault.New(fault.NotFound, "there is no output")
	}
	return mediation.Say("The output is in a file below the card."), a.Answer(tx, OutputID(r.ID))
}

// Outputs is the Subject of the messages that bring a run's output as a file.
type Outputs struct{}

// Kind implements mediation.Subject.
func (Outputs) Kind() string { return outputKind }

// Render implements mediation.Subject.
func (Outputs) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	r, err := consent.Load(tx, consent.IDPrefix+strings.TrimPrefix(id, outputKind))
	if err != nil || !r.Audience.Reaches(room) {
		return mediation.Unavailable(id), err
	}
	run, _, err := Of(tx, r)
	if err != nil || run.Outcome == nil {
		return mediation.Unavailable(id), err
	}
	about := fmt.Sprintf(": %d bytes in all, of which the last 64 KiB are kept, with credentials masked.",
		run.Outcome.OutputBytes)
	if run.Outcome.OutputBytes <= keptOutput {
		about = ", with credentials masked."
	}
	file := mediation.Attachment{Name: OutputName(r.ID), Load: func(tx *store.Tx) ([]byte, error) {
		output, err := Output(tx, r.ID)
		return []byte(output), err
	}}
	line := card.Line(card.Quote("📄 The output of ", r.Content.Title, about)...)
	return mediation.View{
		Card: card.Card{Body: []card.Block{line}}, Live: true, Attachments: []mediation.Attachment{file},
	}, nil
}
