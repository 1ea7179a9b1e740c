package notice

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Announce tells a person something about an agent in the gateway's own words. It counts against no limit.
func Announce(tx *store.Tx, to directory.Person, about directory.Agent, text string) error {
	n := Notice{
		ID: ids.New(kind), Workspace: to.Workspace, AgentID: about.ID, AgentName: about.Name,
		Audience: directory.Only(to), Text: text,
	}
	return n.publish(tx, directory.Gateway())
}
