package rule

import "sync/atomic"

// Set holds the rules that are in force, which can be replaced while they are in use. A nil Set has none.
type Set struct{ current atomic.Pointer[sorted] }

type sorted struct {
	all         List
	byWorkspace map[string]List
}

// NewSet puts rules in force.
func NewSet(all List) *Set {
	s := &Set{}
	s.Replace(all)
	return s
}

// Replace puts other rules in force, all at once.
func (s *Set) Replace(all List) {
	next := &sorted{all: all, byWorkspace: map[string]List{}}
	for _, r := range all {
		next.byWorkspace[r.Workspace] = append(next.byWorkspace[r.Workspace], r)
	}
	s.current.Store(next)
}

// All returns the rules of every workspace.
func (s *Set) All() List {
	if s == nil {
		return nil
	}
	return s.current.Load().all
}

// In returns the rules of the workspace that has this name.
func (s *Set) In(workspace string) List {
	if s == nil {
		return nil
	}
	return s.current.Load().byWorkspace[workspace]
}
