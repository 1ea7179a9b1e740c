package skills

import (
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

func placementOf(tx *store.Tx, id string) (placement, error) {
	p, _, err := store.One(tx, func(p *placement) []any { return []any{&p.state, store.Text{Of: &p.cause}} }, selectPlacement, id)
	return p, err
}

// Thwarted reports whether an approved request's files could not be put in place.
func Thwarted(tx *store.Tx, r consent.Request) (bool, error) {
	p, err := placementOf(tx, r.ID)
	return p.state == placementFailed, err
}
