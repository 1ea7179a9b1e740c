package consent

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// AfterRestore is for a database that has come back from a backup made at the
// given time. It voids the approvals that were unused then, since they may have
// been used since, and marks the pending requests, which may have been decided.
func AfterRestore(tx *store.Tx, backupAt time.Time) (voided, pending int, err error) {
	err = eachRow(tx, func(r Row) error {
		eventType := store.RequestRestored
		if r.State == Pending {
			pending++
		} else {
			r.Claim, eventType = ClaimVoid, store.RequestVoided
			voided++
		}
		if err := tx.Exec(insertRestored, r.ID, r.Workspace, backupAt); err != nil {
			return err
		}
		return r.save(tx, eventType, directory.Admin())
	}, selectOpenAt, backupAt)
	return voided, pending, err
}

// passOnRestore gives an edited request's successor its warning, if it has one.
func (r Row) passOnRestore(tx *store.Tx) error {
	backupAt, found, err := store.One(tx, store.Value[time.Time], selectRestored, r.ID)
	if !found {
		return err
	}
	return tx.Exec(insertRestored, r.SuccessorID, r.Workspace, backupAt)
}

// warnOfRestore adds a warning to the cards that AfterRestore has touched.
func (r Request) warnOfRestore(tx *store.Tx, zone *time.Location, c *card.Card) error {
	if r.State != Pending && r.State != Expired && r.Claim != ClaimVoid {
		return nil
	}
	backupAt, found, err := store.One(tx, store.Value[time.Time], selectRestored, r.ID)
	if !found {
		return err
	}
	warning := func(consequence string) card.Block {
		return card.Line(card.Dated("⚠️ The gateway was restored from a backup of ", backupAt, zone, consequence)...)
	}
	switch {
	case r.Claim != ClaimVoid:
		c.Status = append(c.Status, warning(". This may have been decided and carried out since then: check first."))
	case !r.ClosedAt.After(backupAt):
		c.Status = []card.Block{
			card.Line(r.standing(zone)...),
			warning(". The approval no longer holds, but may have been used since then."),
		}
	}
	return nil
}
