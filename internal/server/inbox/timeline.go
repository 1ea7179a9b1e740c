package inbox

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// step is one line of a request's timeline.
type step struct {
	At     moment
	What   string
	Detail string
	// Kind picks the colour.
	Kind string
}

var stepNames = map[string]string{
	"request.created":            "Asked",
	"request.cancelled":          "Withdrawn",
	"request.released":           "No longer held back from chat apps",
	"request.resumed":            "Came back after the delay",
	"request.rechecked":          "Asked again",
	"request.asker_left":         "The asker stopped waiting",
	"request.asker_returned":     "The asker is waiting again",
	"request.answer_locked":      "An answer was given",
	"request.choice_picked":      "The ticks were changed",
	"request.question_revisited": "A question was reopened",
	"request.voided":             "Approval withdrawn",
	"request.lapsed":             "The approval was not used in time",
	"request.stale":              "Went stale",
	"request.endorsed":           "Approved, towards the quorum,",
	"request.approval_dropped":   "An approval stopped counting",
	"request.handed_over":        "Passed on to other people",
	"request.reminded":           "A reminder was sent",
	"request.escalated":          "Escalated after waiting too long",
	"request.restored":           "Brought back from a backup",
	"request.used":               "Approval used",
	"install.files_installed":    "The files were put in place",
	"install.completed":          "The installation was completed",
	"install.failed":             "The installation ran into trouble",
	"run.claimed":                "Approval used",
	"run.running":                "Reported as running",
	"run.stopping":               "Told to stop",
	"run.passed":                 "Reported as passed",
	"run.failed":                 "Reported as failed",
	"run.ended":                  "Reported as ended, with its result not known",
	"run.blocked":                "Reported as never started",
	"run.unknown":                "Its outcome became unknown",
	"run.unreported":             "Its task ended with no result reported",
	"run.recovering":             "Recovery begun",
	"run.abandoned":              "Cleared",
	"run.late_outcome":           "Late outcome reported",
	"delivery.sent":              "Sent",
	"delivery.failed":            "Could not be delivered",
}

func (v visit) timeline(events []store.Event) []step {
	steps := make([]step, len(events))
	var reason string
	for i, e := range events {
		var data struct {
			Platform, Room, Error, Reason, Cause string
			Until                                time.Time `json:"deferred_until"`
		}
		_ = json.Unmarshal(e.Data, &data) // data of another shape only costs the step its detail
		// Every event after a decision repeats its reason.
		if data.Reason == reason {
			data.Reason = ""
		} else if data.Reason != "" {
			reason = data.Reason
		}
		family, kind, _ := strings.Cut(e.Type, ".")
		if family == "install" {
			data.Reason = data.Cause
		}
		what, named := stepNames[e.Type]
		if !named && kind != "" {
			what = strings.ToUpper(kind[:1]) + strings.ReplaceAll(kind[1:], "_", " ")
		}
		switch {
		case data.Room != "":
			what += " to " + data.Room + " " + consent.Where(data.Platform)
		case e.Actor.Type == "person":
			what += " by " + e.Actor.Name + " " + consent.Where(e.Actor.Via)
		case e.Actor.Type == "grant":
			what += " by a grant from " + e.Actor.Name
		case e.Actor.Type == "rule":
			what += " by the rule " + e.Actor.Name
		case e.Actor.Type == "admin":
			what += " by an administrator"
		case e.Actor.Name != "":
			what += " by " + e.Actor.Name
		}
		if kind == "deferred" {
			what += " until " + v.moment(data.Until).Text
		}
		steps[i] = step{At: v.moment(e.At), What: what, Detail: card.Reveal(data.Error + data.Reason), Kind: kind}
	}
	return steps
}
