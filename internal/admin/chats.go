package admin

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Chats completes the changes to the team that are made from a chat.
type Chats struct{ Rules *rule.Set }

var _ mediation.Team = Chats{}

// Safeguards implements mediation.Team.
func (c Chats) Safeguards(tx *store.Tx, workspace string) (directory.Safeguards, error) {
	return Rules(c.Rules.All()).Safeguards(tx, workspace)
}

// Paired implements mediation.Team.
func (Chats) Paired(tx *store.Tx, room directory.Room, who directory.Identity) error {
	return announce(tx, room.Person, Access{Kind: ChatAccount, Account: who, roomID: room.ID})
}

// Unbound implements mediation.Team.
func (Chats) Unbound(tx *store.Tx, room directory.Room, by store.Actor) error {
	return afterUnbinding(tx, room, by)
}
