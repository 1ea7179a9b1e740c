package setup

import (
	"slices"

	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/store"
)

// StatusVerb is the verb of the Status button, which a page replaces with a link.
const StatusVerb = verbStatus

// Own returns a setup to the person who installed its skill, and to nobody else.
func Own(tx *store.Tx, who directory.Person, id string) (Setup, error) {
	s, err := load(tx, id)
	if err == nil && s.PersonID != who.ID {
		return Setup{}, errNotFound
	}
	return s, err
}

// Behind returns the setup that a request is a step of, or that it installed the files for.
func Behind(tx *store.Tx, r consent.Request) (s Setup, found bool, err error) { return of(tx, r) }

// Stuck reports whether the setup waits for a model or needs attention.
func (s Setup) Stuck() bool { return s.State == WaitingForModel || s.State == NeedsAttention }

// DismissButton takes a stuck setup out of StuckOf.
func (s Setup) DismissButton() card.Button { return button("🔕 Dismiss", verbDismiss, s.ID) }

// StuckOf lists a person's setups that are stuck and not dismissed, oldest first.
func StuckOf(tx *store.Tx, who directory.Person) ([]Setup, error) {
	stuck, err := store.All(tx, columns, selectOpenOf, who.ID)
	return slices.DeleteFunc(stuck, func(s Setup) bool { return s.Dismissed }), err
}
