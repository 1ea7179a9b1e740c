package mediation

import (
	"cmp"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

func (p *platform) invite(tx *store.Tx, from sender, m Message, name string) (Result, error) {
	if !m.Direct {
		return Refuse("Give this command in a private chat with me, since its answer holds a code."), nil
	}
	guest, code, err := directory.Invite(tx, from.person, p.name, name, p.hub.opts.Team)
	if err != nil {
		return Result{}, err
	}
	account := p.currentStatus().Account
	say := []card.Span{
		card.Literal(guest.Name), card.Words(" is a member. Within ten minutes, have them send this to "),
		card.Literal(cmp.Or(account.Name, "me")), card.Words(" in a private chat:\n\npair " + code),
	}
	if account.PairLink != "" {
		say = append(say, card.Words("\n\nOr give them this link: "+account.PairLink+code))
	}
	return Result{Say: append(say, card.Words("\n\nWhoever uses it first decides in that name."))}, nil
}
