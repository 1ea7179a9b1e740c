package mediation

import (
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// maxMentions is how many people one card may notify.
const maxMentions = 10

// mentions returns whom a new card should notify by name. A private chat notifies its person anyway.
func (d *delivery) mentions(tx *store.Tx, view View, room directory.Room) ([]card.Mention, error) {
	if view.WaitsFor == nil || room.Project == "" || d.reposted {
		return nil, nil
	}
	people, err := view.WaitsFor(tx)
	if err != nil {
		return nil, err
	}
	accounts, err := directory.AccountsOn(tx, room.Workspace, room.Platform)
	var all []card.Mention
	for _, person := range people {
		if person.QuietAt(tx.Now()) {
			continue
		}
		for _, user := range accounts[person.ID] {
			all = append(all, card.Mention{User: user, Name: card.RevealLine(person.Name)})
		}
	}
	return all[:min(len(all), maxMentions)], err
}

// mention adds to a card that fits as many of the people as it has space for.
func (p *platform) mention(c *card.Card, people []card.Mention) {
	c.Notify = people
	for len(c.Notify) > 0 && !p.adapter.Fits(*c) {
		c.Notify = c.Notify[:len(c.Notify)-1]
	}
}
