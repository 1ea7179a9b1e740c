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

var stepNames = map[store.EventType]string{
	store.RequestCreated:           "Asked",
	store.RequestCancelled:         "Withdrawn",
	store.RequestReleased:          "No longer held back from chat apps",
	store.RequestResumed:           "Came back after the delay",
	store.RequestRechecked:         "Asked again",
	store.RequestAskerLeft:         "The asker stopped waiting",
	store.RequestAskerReturned:     "The asker is waiting again",
	store.RequestAnswerLocked:      "An answer was given",
	store.RequestChoicePicked:      "The ticks were changed",
	store.RequestQuestionRevisited: "A question was reopened",
	store.RequestVoided:            "Approval withdrawn",
	store.RequestLapsed:            "The approval was not used in time",
	store.RequestEdited:            "Edited",
	store.RequestStale:             "Went stale",
	store.RequestEndorsed:          "Approved, towards the quorum,",
	store.RequestApprovalDropped:   "An approval stopped counting",
	store.RequestNoted:             "A note was added",
	store.RequestNoteDropped:       "A note was taken off, since its author lost their access,",
	store.RequestHandedOver:        "Passed on to other people",
	store.RequestReminded:          "A reminder was sent",
	store.RequestEscalated:         "Escalated after waiting too long",
	store.RequestRestored:          "Brought back from a backup",
	store.RequestUsed:              "Approval used",
	store.InstallFilesInstalled:    "The files were put in place",
	store.InstallCompleted:         "The installation was completed",
	store.InstallFailed:            "The installation ran into trouble",
	store.RunClaimed:               "Approval used",
	store.RunRunning:               "Reported as running",
	store.RunStopping:              "Told to stop",
	store.RunPassed:                "Reported as passed",
	store.RunFailed:                "Reported as failed",
	store.RunEnded:                 "Reported as ended, with its result not known",
	store.RunBlocked:               "Reported as never started",
	store.RunUnknown:               "Its outcome became unknown",
	store.RunUnreported:            "Its task ended with no result reported",
	store.RunRecovering:            "Recovery begun",
	store.RunAbandoned:             "Cleared",
	store.RunLateOutcome:           "Late outcome reported",
	store.DeliverySent:             "Sent",
	store.DeliveryFailed:           "Could not be delivered",
}

func (v visit) timeline(events []store.Event) []step {
	steps := make([]step, len(events))
	var reason string
	for i, e := range events {
		var data struct {
			Platform, Room, Error, Reason, Cause, Note string
			Until                                      time.Time `json:"deferred_until"`
		}
		_ = json.Unmarshal(e.Data, &data) // data of another shape only costs the step its detail
		// Every event after a decision repeats its reason.
		if data.Reason == reason {
			data.Reason = ""
		} else if data.Reason != "" {
			reason = data.Reason
		}
		kind := e.Type.Name()
		if e.Type.Family() == "install" {
			data.Reason = data.Cause
		}
		what, named := stepNames[e.Type]
		if !named && kind != "" {
			what = strings.ToUpper(kind[:1]) + strings.ReplaceAll(kind[1:], "_", " ")
		}
		switch {
		case data.Room != "":
			what += " to " + data.Room + " " + consent.Where(data.Platform)
		case e.Actor.Type == store.ActorPerson:
			what += " by " + e.Actor.Name + " " + consent.Where(e.Actor.Via)
		case e.Actor.Type == store.ActorGrant:
			what += " by a grant from " + e.Actor.Name
		case e.Actor.Type == store.ActorRule:
			what += " by the rule " + e.Actor.Name
		case e.Actor.Type == store.ActorAdmin:
			what += " by an administrator"
		case e.Actor.Name != "":
			what += " by " + e.Actor.Name
		}
		if kind == "deferred" {
			what += " until " + v.moment(data.Until).Text
		}
		detail := card.Reveal(data.Error + data.Reason + data.Note)
		steps[i] = step{At: v.moment(e.At), What: what, Detail: detail, Kind: kind}
	}
	return steps
}
