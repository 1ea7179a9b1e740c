package mediation

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// Team takes part in the changes to people and rooms that are made from a chat, in the event's transaction.
type Team interface {
	directory.SafeguardSource
	// Paired is told of an account that was not paired before, and of its private chat.
	Paired(tx *store.Tx, room directory.Room, who directory.Identity) error
	// Unbound is told of a project room that has closed.
	Unbound(tx *store.Tx, room directory.Room, by store.Actor) error
}
