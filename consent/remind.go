package consent

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// remindOrEscalate does whichever is due for a pending request, if either is.
func (r *Row) remindOrEscalate(tx *store.Tx) error {
	switch {
	case r.State != Pending:
	case store.Due(r.Terms.EscalateAt, tx.Now()):
		return r.escalate(tx)
	case store.Due(r.Terms.RemindAt, tx.Now()):
		return r.remind(tx)
	}
	return nil
}

// remind brings a new card to every room but those of people who have approved.
func (r *Row) remind(tx *store.Tx) error {
	// One that was deferred comes back by itself, at the time that was asked for.
	r.Terms.RemindAt, r.Terms.Reminded = time.Time{}, r.DeferredUntil.IsZero()
	if !r.Terms.Reminded {
		return r.update(tx)
	}
	rooms, err := r.Audience.Rooms(tx, r.Workspace)
	if err != nil {
		return err
	}
	rooms = slices.DeleteFunc(rooms, func(room directory.Room) bool {
		return room.Project == "" && r.Terms.approvedBy(room.Person.ID)
	})
	if err := mediation.ResendTo(tx, r.ID, rooms...); err != nil {
		return err
	}
	return r.save(tx, store.RequestReminded, directory.Gateway())
}

func (r *Row) escalate(tx *store.Tx) error {
	r.Audience = r.Audience.Widen(r.Terms.EscalateTo)
	r.Terms.RemindAt, r.Terms.EscalateAt, r.Terms.Escalated, r.HeldUntil = time.Time{}, time.Time{}, true, time.Time{}
	if err := errors.Join(r.saveAudience(tx), r.show(tx)); err != nil {
		return err
	}
	return r.save(tx, store.RequestEscalated, directory.Gateway())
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
	elsewhere := len(slices.DeleteFunc(slices.Clone(open), func(r Row) bool {
		return a.Room.Project != "" || r.Audience.Reaches(a.Room) || !r.Audience.Includes(a.Person)
	}))
	open = slices.DeleteFunc(open, func(r Row) bool { return !r.Audience.Reaches(a.Room) })
	for i := 0; err == nil && i < min(len(open), maxBrought); i++ {
		err = a.Repost(tx, open[i].ID)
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
