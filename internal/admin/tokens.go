package admin

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// Tokens lists the API tokens and live inbox sessions.
func (t Team) Tokens() ([]directory.Token, error) { return directory.Tokens(t.Tx, t.Workspace) }

// Token returns the API token or inbox session with the given id.
func (t Team) Token(id string) (directory.Token, error) {
	return find(t, directory.Tokens, func(token directory.Token) bool { return token.ID == id })
}

// NewAgentToken makes a token for the named agent, which it adds if it is new. Unless owner is the
// zero Person, the agent asks them from now on. adopted says that a rule made it the acting owner's instead.
func (t Team) NewAgentToken(name string, owner directory.Person) (token directory.Token, adopted bool, err error) {
	_, err = t.FindAgent(name)
	// Otherwise an owner could remove their agent, add it again as nobody's, and approve what it asks.
	adopted = fault.Is(err, fault.NotFound) && t.safeguards.SelfApprovalRule != ""
	err = t.change(t.Workspace, func() error {
		agent, err := directory.EnsureAgent(t.Tx, t.Workspace, name)
		switch {
		case err != nil:
		case adopted:
			err = directory.SetOwner(t.Tx, agent, t.owner)
		case owner.ID != "":
			err = t.SetOwner(agent, owner)
		}
		if err == nil {
			token, err = directory.NewAgentToken(t.Tx, agent)
		}
		return err
	})
	return token, adopted, err
}

// NewPersonToken makes an API token with which a person can decide, and tells them of it.
func (a Administrator) NewPersonToken(p directory.Person) (directory.Token, error) {
	token, err := directory.NewPersonToken(a.Tx, p)
	if err != nil {
		return token, err
	}
	return token, announce(a.Tx, p, Access{Kind: APIToken, TokenID: token.ID})
}

// NewTemporaryToken makes the named person a token that lasts minutes, for a command that keeps it only in memory.
func (a Administrator) NewTemporaryToken(name string) (directory.Token, error) {
	p, err := a.FindPerson(name)
	if err != nil {
		return directory.Token{}, err
	}
	return directory.NewTemporaryToken(a.Tx, p)
}

// RevokeToken ends an API token or an inbox session.
func (t Team) RevokeToken(id string) error {
	return t.change(t.Workspace, func() error { return revokeToken(t.Tx, t.Workspace, id) })
}

func revokeToken(tx *store.Tx, workspace, id string) error {
	if err := directory.RevokeToken(tx, workspace, id); err != nil {
		return err
	}
	return markEnded(tx, revoked, selectOfToken, id)
}

// Login is a one-time link to the inbox.
type Login struct {
	URL       string    `json:"url"`
	Person    string    `json:"person"`
	ExpiresAt time.Time `json:"expires_at"`
}

// NewLogin makes a link that signs the named person in to the inbox at the base address.
func (a Administrator) NewLogin(name, base string) (Login, error) {
	p, err := a.FindPerson(name)
	if err != nil {
		return Login{}, err
	}
	secret, err := directory.NewLogin(a.Tx, p)
	return Login{URL: LoginURL(base, secret), Person: p.Name, ExpiresAt: a.Tx.Now().Add(directory.LoginLifetime)}, err
}

// LoginURL returns the address at which a login link's secret signs its person in.
func LoginURL(base, secret string) string { return base + "/login/" + secret }
