package setup

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	selectInWorkspace = fromSetups + ` WHERE workspace_id = $1 AND state <> 'superseded'`
	updatePerson      = `UPDATE setup SET person_id = $2 WHERE id = $1`
)

// HandOver gives the first owner the setups whose person is no longer an owner. Each step still needs a tap.
func HandOver(tx *store.Tx, roster directory.Roster) error {
	handOver := func(tx *store.Tx, s Setup) error { return s.giveTo(tx, roster.OwnerFor(s.PersonID)) }
	return store.Each(tx, handOver, columns, selectInWorkspace, roster.Workspace)
}

func (s *Setup) giveTo(tx *store.Tx, owner directory.Person) error {
	if owner.ID == s.PersonID {
		return nil
	}
	s.PersonID, s.Dismissed = owner.ID, false
	if err := tx.Exec(updatePerson, s.ID, owner.ID); err != nil {
		return err
	}
	if err := s.dropUnseenStep(tx, owner); err != nil {
		return err
	}
	if err := s.saveAndRedraw(tx); err != nil || !s.Stuck() {
		return err
	}
	rooms, err := s.audience().Rooms(tx, s.Workspace)
	if err != nil {
		return err
	}
	return mediation.Show(tx, s.ID, "", mediation.Normal, rooms...)
}

// dropUnseenStep has a step asked afresh if it waits for a tap, such as Recheck, on a card that the owner cannot see.
func (s *Setup) dropUnseenStep(tx *store.Tx, owner directory.Person) error {
	if s.State != Pending || s.Current == "" {
		return nil
	}
	r, err := consent.Latest(tx, s.Current)
	if err != nil {
		return err
	}
	waits := r.State == consent.Pending || r.State == consent.Expired || r.Lapsed(tx.Now())
	if !waits || r.Audience.Includes(owner) {
		return nil
	}
	s.Current = ""
	return consent.Withdraw(tx, r, "")
}
