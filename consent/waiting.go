package consent

import (
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// maxSummary bounds each piece of outside text in a summary.
const maxSummary = 120

var _ mediation.Waiter = (*Service)(nil)

// WaitingFor implements mediation.Waiter. A request that is merely open to a room is not on
// the list of those who are in that room, since the gateway does not know who they are.
func (*Service) WaitingFor(tx *store.Tx, p directory.Person) (waiting []mediation.Waiting, err error) {
	byID, byRole := p.Members()
	rows, err := store.All(tx, rowColumns, selectPendingOf, p.Workspace, byID, byRole)
	for _, r := range rows {
		mayApprove := r.Audience.Includes(p) && !r.Terms.approvedBy(p.ID) && !slices.Contains(r.Terms.Barred, p.ID)
		if r.open(tx.Now()) && mayApprove {
			waiting = append(waiting, mediation.Waiting{ID: r.ID, Revision: r.Revision})
		}
	}
	return waiting, err
}

// Summary implements mediation.Waiter. It starts as the request's card does.
func (s *Service) Summary(tx *store.Tx, id string, zone *time.Location) ([]card.Block, error) {
	r, err := Load(tx, id)
	if err != nil {
		return nil, err
	}
	c, err := s.Card(tx, r, zone)
	first := c.FirstLine()
	for i := range first {
		first[i].Text = card.Brief(first[i].Text, maxSummary)
	}
	about := card.Line(card.Literal(r.AgentName), card.Words(card.Separator+"Expires "), card.Time(r.ExpiresAt, zone))
	return []card.Block{card.Line(first...), about}, err
}
