package skills

import (
	"errors"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/store"
)

// placement is what has come of a request to install.
type placement struct{ state, cause string }

const (
	placementOpen   = "open"
	placementDone   = "done"
	placementFailed = "failed"
	placementClosed = "closed"
)

func (p placement) save(tx *store.Tx, r consent.Request) error {
	t, _ := targetOf(r)
	tx.Notify(workTopic)
	return tx.Exec(savePlacement, r.ID, r.Workspace, t.Skill, t.Host, p.state, store.Text{Of: &p.cause})
}

// end stores the outcome, uses up the approval and tells the asker.
func (p placement) end(tx *store.Tx, r consent.Request, eventType store.EventType) error {
	return errors.Join(p.save(tx, r), consent.Spend(tx, r), Report(tx, r, eventType, p.cause))
}

func placementOf(tx *store.Tx, id string) (placement, error) {
	columns := func(p *placement) []any { return []any{&p.state, store.Text{Of: &p.cause}} }
	p, _, err := store.One(tx, columns, selectPlacement, id)
	return p, err
}

// PlacementFailed reports whether an approved request's files could not be put in place.
func PlacementFailed(tx *store.Tx, r consent.Request) (bool, error) {
	p, err := placementOf(tx, r.ID)
	return p.state == placementFailed, err
}
