package skills

import (
	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/store"
)

// AskedFor returns the skill and the version that a request would install, if it is such a request.
func AskedFor(r consent.Request) (name string, version int64, ok bool) {
	t, ok := targetOf(r)
	return t.Skill, t.Version, ok
}

// Outstanding lists the requests to install a skill here that are pending, or approved and not carried out.
func (s *Service) Outstanding(tx *store.Tx, workspace, name string) ([]consent.Request, error) {
	return s.openRequests(tx, workspace, name)
}

// Thwarted reports whether an approved request's files could not be put in place.
func Thwarted(tx *store.Tx, r consent.Request) (bool, error) {
	p, err := placementOf(tx, r.ID)
	return p.state == placementFailed, err
}
