package consent

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// chase reminds of a pending request, or escalates it, if the time for that has come.
func chase(tx *store.Tx, r Request) (Request, error) {
	switch t := &r.Terms; {
	case r.State != Pending:
	case store.Due(t.EscalateAt, tx.Now()):
		return escalate(tx, r)
	case store.Due(t.RemindAt, tx.Now()):
		// One that was deferred comes back by itself, at the time that was asked for.
		if t.RemindAt, t.Reminded = (time.Time{}), r.DeferredUntil.IsZero(); !t.Reminded {
			return r, keep(tx, r)
		}
		if err := r.remind(tx); err != nil {
			return r, err
		}
		return save(tx, r, store.RequestReminded, directory.Gateway())
	}
	return r, nil
}

// remind brings a new card to every room but those of people who have approved.
func (r Request) remind(tx *store.Tx) error {
	rooms, err := r.Audience.Rooms(tx, r.Workspace)
	rooms = slices.DeleteFunc(rooms, func(room directory.Room) bool { return room.Project == "" && r.Terms.approvedBy(room.Person.ID) })
	return cmp.Or(err, mediation.ResendTo(tx, r.ID, rooms...))
}

func escalate(tx *store.Tx, r Request) (Request, error) {
	r.Audience = r.Audience.Widen(r.Terms.EscalateTo)
	r.Terms.RemindAt, r.Terms.EscalateAt, r.Terms.Escalated, r.HeldUntil = time.Time{}, time.Time{}, true, time.Time{}
	if _, err := r.loadContent(tx); err != nil {
		return r, err
	}
	err := cmp.Or(r.saveAudience(tx), files.Use(tx, r.Content.Attachments, r.ID, r.Workspace, r.AgentID, r.Audience), r.show(tx))
	if err != nil {
		return r, err
	}
	return save(tx, r, store.RequestEscalated, directory.Gateway())
}

// maxBrought bounds the cards that one command brings.
const maxBrought = 20

// Commands implements mediation.Commander.
func (*Service) Commands() []mediation.Command {
	return []mediation.Command{{Name: "pending", Help: "Bring everything that waits for you"}}
}

// Command implements mediation.Commander.
func (*Service) Command(tx *store.Tx, _ string, a mediation.Action, _ string) (mediation.Result, error) {
	open, err := openIn(tx, a.Person.Workspace)
	elsewhere := len(slices.DeleteFunc(slices.Clone(open), func(r Request) bool {
		return a.Room.Project != "" || r.Audience.Reaches(a.Room) || !r.Audience.Includes(a.Person)
	}))
	open = slices.DeleteFunc(open, func(r Request) bool { return !r.Audience.Reaches(a.Room) })
	for i := 0; err == nil && i < min(len(open), maxBrought); i++ {
		err = a.Bring(tx, open[i].ID)
	}
	said := fmt.Sprintf("Open here: %d.", len(open))
	if len(open) == 0 {
		said = "Nothing is waiting here."
	} else if len(open) > maxBrought {
		said += fmt.Sprintf(" These are the oldest %d; the web inbox has them all.", maxBrought)
	}
	if elsewhere > 0 {
		said += fmt.Sprintf(" In project rooms and the web inbox: %d.", elsewhere)
	}
	return mediation.Say(said), err
}
