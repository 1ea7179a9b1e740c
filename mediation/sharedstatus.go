package mediation

import (
	"context"
	"time"

	"github.com/gateway/gateway/store"
)

// sharedStatus is the stored part of a Status.
type sharedStatus struct {
	Account Account `json:"account"`
	Problem string  `json:"problem"`
}

func sharedStatusColumns(s *sharedStatus) []any { return []any{store.JSON[sharedStatus]{Of: s}} }

func (p *platform) statusTopic() store.Topic { return store.Topic{Kind: "platform", Key: p.name} }

// shareStatus keeps the stored status equal to this replica's while that holds the
// platform, and this replica's equal to the stored one while it does not.
func (p *platform) shareStatus(ctx context.Context) {
	watch := p.db.Watch(p.statusTopic())
	defer watch.Stop()
	for {
		stored, err := store.Fetch(ctx, p.db, func(tx *store.Tx) (sharedStatus, error) {
			s, _, err := store.One(tx, sharedStatusColumns, selectStatus, p.name)
			return s, err
		})
		own := p.currentStatus()
		mine := sharedStatus{own.Account, own.Problem}
		switch {
		case err != nil || stored == mine:
		case p.held.Load():
			err = p.db.Write(ctx, func(tx *store.Tx) error {
				tx.Notify(p.statusTopic())
				return tx.Exec(saveStatus, p.name, store.JSON[sharedStatus]{Of: &mine})
			})
		case stored != sharedStatus{}:
			p.setStatus(func(s *Status) {
				if !p.held.Load() {
					s.Account, s.Problem = stored.Account, stored.Problem
				}
			})
		}
		var retryAt time.Time
		if err != nil {
			retryAt = p.db.Now().Add(time.Second)
		}
		if !watch.Wait(ctx, retryAt) {
			return
		}
	}
}
