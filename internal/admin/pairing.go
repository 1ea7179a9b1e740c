package admin

import (
	"strings"
	"time"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
)

// Pairing is a one-time code, and the bots to which it can be sent.
type Pairing struct {
	Code      string       `json:"code"`
	Person    string       `json:"person"`
	ExpiresAt time.Time    `json:"expires_at"`
	Bots      []PairingBot `json:"bots"`
}

// PairingBot is a bot that takes a code, by a link if its platform has those.
type PairingBot struct {
	Platform string `json:"platform"`
	Name     string `json:"name"`
	Link     string `json:"link,omitempty"`
	Title    string `json:"-"`
}

// NewPairing makes a code that links a chat account to the person.
func (a Administrator) NewPairing(p directory.Person, bots []config.Bot) (Pairing, error) {
	code, err := directory.NewPairingCode(a.Tx, p, a.by)
	offer := Pairing{
		Code: code, Person: p.Name,
		ExpiresAt: a.Tx.Now().Add(directory.CodeLifetime), Bots: []PairingBot{},
	}
	for _, bot := range bots {
		with := PairingBot{Platform: bot.Platform, Name: bot.Name, Title: bot.Title}
		if bot.PairLink != "" {
			with.Link = bot.PairLink + code
		}
		offer.Bots = append(offer.Bots, with)
	}
	return offer, err
}

// Invite returns an owner's pairing code for a newcomer.
func (t Team) Invite(p directory.Person) (code string, err error) {
	if strings.HasPrefix(p.Name, "@") { // directory.Invite would take it for another name
		return "", fault.New(fault.InvalidState,
			"for a name that starts with @, run `gateway pair` on the gateway’s machine.")
	}
	err = t.change(p.Workspace, func() error {
		_, code, err = directory.Invite(t.Tx, t.owner, t.by.Via, p.Name, t.rules)
		return err
	})
	return code, err
}

// MayInvite reports whether the rules let a newcomer be invited.
func (t Team) MayInvite(newcomer directory.Person) bool {
	return t.safeguards.CheckNewcomer(newcomer) == nil
}

// Unpair unlinks a person's chat accounts on a platform, or on all if that is empty.
func (t Team) Unpair(p directory.Person, platform string) (accounts []directory.Identity, err error) {
	err = t.change(p.Workspace, func() error {
		accounts, err = directory.Unpair(t.Tx, p, platform)
		if err != nil {
			return err
		}
		for _, who := range accounts {
			if err := markEnded(t.Tx, revoked, selectOfAccount, p.ID, who.Platform, who.User); err != nil {
				return err
			}
		}
		return endGrants(t.Tx, p, platform)
	})
	return accounts, err
}
