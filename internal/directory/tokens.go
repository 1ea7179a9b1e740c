package directory

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// How long an unused login link works, and how long the session that it opens lasts.
const (
	LoginLifetime   = 30 * time.Minute
	SessionLifetime = 30 * 24 * time.Hour
)

type tokenKind struct {
	name string
	// The prefix lets a leaked token be recognised, by the masker among others.
	prefix   string
	lifetime time.Duration
}

var (
	agentToken   = tokenKind{name: "agent", prefix: "gwa_"}
	personToken  = tokenKind{name: "person", prefix: "gwp_"}
	loginToken   = tokenKind{name: "login", prefix: "gwl_", lifetime: LoginLifetime}
	sessionToken = tokenKind{name: "session", prefix: "gws_", lifetime: SessionLifetime}
)

// Token describes a credential without revealing it.
type Token struct {
	ID string `json:"id"`
	// Kind is "agent", "person" or, for a browser signed in to the inbox, "session".
	Kind      string    `json:"kind"`
	Holder    string    `json:"holder"`
	CreatedAt time.Time `json:"created_at"`
	// Secret is set only on a token that was just made.
	Secret string `json:"token,omitempty"`
}

// AccessTopic is notified when anyone may have lost access, so that whatever waits
// on a caller's behalf checks again. That is rare enough for one topic to serve all.
func AccessTopic() store.Topic { return store.Topic{Kind: "access"} }

// Caller is whoever presented an API token: an agent or a person, never both.
type Caller struct {
	Agent  *Agent
	Person *Person
}

// ID returns the id of the agent or person.
func (c Caller) ID() string { return c.Actor().ID }

// Actor returns the caller as the cause of an event.
func (c Caller) Actor() store.Actor {
	if c.Agent != nil {
		return c.Agent.Actor()
	}
	return c.Person.Actor("api")
}

// Workspace returns the id of the caller's workspace.
func (c Caller) Workspace() string {
	if c.Agent != nil {
		return c.Agent.Workspace
	}
	return c.Person.Workspace
}

// Sees reports whether the caller may see something that an agent made for an audience.
func (c Caller) Sees(workspace, agentID string, audience Audience) bool {
	if c.Agent != nil {
		return c.Agent.Workspace == workspace && c.Agent.ID == agentID
	}
	return c.Person.Workspace == workspace && audience.Includes(*c.Person)
}

// NewAgentToken makes an API token for an agent.
func NewAgentToken(tx *store.Tx, a Agent) (Token, error) {
	return issueLogged(tx, agentToken, a.Workspace, a.ID, a.Name)
}

// NewPersonToken makes an API token with which a person can decide.
func NewPersonToken(tx *store.Tx, p Person) (Token, error) {
	return issueLogged(tx, personToken, p.Workspace, p.ID, p.Name)
}

// NewTemporaryToken is NewPersonToken for a command that is run on the home, and keeps it only in memory.
func NewTemporaryToken(tx *store.Tx, p Person) (Token, error) {
	kind := personToken
	kind.lifetime = 5 * time.Minute
	return issue(tx, kind, p.Workspace, p.ID)
}

// Authenticate returns the holder of an API token.
func Authenticate(tx *store.Tx, secret string) (Caller, error) {
	agent, found, err := store.One(tx, agentColumns, selectAgentByToken, hash(secret))
	if err != nil {
		return Caller{}, err
	}
	if found {
		return Caller{Agent: &agent}, nil
	}
	person, found, err := holder(tx, personToken, secret)
	if err != nil {
		return Caller{}, err
	}
	if found {
		return Caller{Person: &person}, nil
	}
	return Caller{}, fault.New(fault.Unauthorized,
		"the token is wrong or was revoked; make one with `gateway token create`")
}

// Tokens lists a workspace's API tokens and live inbox sessions.
func Tokens(tx *store.Tx, workspace string) ([]Token, error) {
	columns := func(t *Token) []any { return []any{&t.ID, &t.Kind, &t.Holder, &t.CreatedAt} }
	return store.All(tx, columns, selectTokens, workspace, tx.Now())
}

// RevokeToken ends an API token or an inbox session.
func RevokeToken(tx *store.Tx, workspace, id string) error {
	type tokenHolder struct{ id, name string }
	columns := func(h *tokenHolder) []any { return []any{&h.id, &h.name} }
	missing := fault.New(fault.NotFound,
		"there is no token with that id in this workspace; `gateway token list` shows the ids")
	holder, err := store.Need(tx, missing, columns, selectHolder, workspace, id)
	if err != nil {
		return err
	}
	if err := tx.Exec(deleteToken, workspace, id); err != nil {
		return err
	}
	tx.Notify(AccessTopic())
	return recordToken(tx, workspace, store.TokenRevoked, id, holder.id, change{Token: id, Name: holder.name})
}

// NewLogin makes the secret of a one-time link to the inbox.
func NewLogin(tx *store.Tx, p Person) (string, error) {
	token, err := issueLogged(tx, loginToken, p.Workspace, p.ID, p.Name)
	return token.Secret, err
}

// PeekLogin returns whom a login link would sign in, without spending it.
func PeekLogin(tx *store.Tx, secret string) (Person, bool, error) {
	return holder(tx, loginToken, secret)
}

// SpendLogin uses up a login link, and returns its person and a session's secret.
func SpendLogin(tx *store.Tx, secret string) (Person, string, error) {
	p, found, err := PeekLogin(tx, secret)
	if err != nil {
		return p, "", err
	}
	if !found {
		return p, "", fault.New(fault.Unauthorized, "this link was already used or has expired")
	}
	if err := tx.Exec(deleteTokenByHash, hash(secret), loginToken.name); err != nil {
		return p, "", err
	}
	session, err := issue(tx, sessionToken, p.Workspace, p.ID)
	if err != nil {
		return p, "", err
	}
	return p, session.Secret, p.record(tx, store.PersonSignedIn, p.Actor("inbox"), change{Token: session.ID})
}

// Session returns the person whom an inbox session belongs to.
func Session(tx *store.Tx, secret string) (Person, bool, error) {
	return holder(tx, sessionToken, secret)
}

// SessionID returns the id of the inbox session with the given secret, or "" if there is none.
func SessionID(tx *store.Tx, secret string) (string, error) {
	return store.Scalar[string](tx, selectSessionID, hash(secret))
}

// CountCredentials counts a person's tokens, inbox sessions and chat accounts.
func CountCredentials(tx *store.Tx, p Person) (int, error) {
	return store.Scalar[int](tx, countCredentials, p.ID, tx.Now())
}

// EndSession signs a browser out.
func EndSession(tx *store.Tx, secret string) error {
	p, found, err := Session(tx, secret)
	if err != nil || !found {
		return err
	}
	if err := tx.Exec(deleteTokenByHash, hash(secret), sessionToken.name); err != nil {
		return err
	}
	return p.record(tx, store.PersonSignedOut, p.Actor("inbox"), change{})
}

func holder(tx *store.Tx, kind tokenKind, secret string) (Person, bool, error) {
	return store.One(tx, personColumns, selectPersonByToken, hash(secret), kind.name, tx.Now())
}

func issue(tx *store.Tx, kind tokenKind, workspace, holderID string) (Token, error) {
	token := Token{ID: ids.New("tok"), Kind: kind.name, CreatedAt: tx.Now(), Secret: kind.prefix + rand.Text()}
	var expires time.Time
	if kind.lifetime > 0 {
		expires = tx.Now().Add(kind.lifetime)
		if err := tx.Exec(deleteExpiredTokens, tx.Now()); err != nil {
			return Token{}, err
		}
	}
	if err := tx.Exec(markHolder, holderID); err != nil {
		return Token{}, err
	}
	return token, tx.Exec(insertToken, token.ID, workspace, kind.name, hash(token.Secret), holderID, tx.Now(), expires)
}

func issueLogged(tx *store.Tx, kind tokenKind, workspace, holderID, holderName string) (Token, error) {
	token, err := issue(tx, kind, workspace, holderID)
	if err != nil {
		return token, err
	}
	token.Holder = holderName
	data := change{Name: holderName, Kind: kind.name}
	return token, recordToken(tx, workspace, store.TokenCreated, token.ID, holderID, data)
}

// recordToken logs an event about a token, which a person who holds it may see.
func recordToken(tx *store.Tx, workspace string, eventType store.EventType, id, holderID string, data change) error {
	event := store.Event{Workspace: workspace, Type: eventType, Subject: id, Actor: Admin()}
	if ids.Kind(holderID) == personKind {
		event.Audience = Only(Person{ID: holderID}).String()
	}
	return store.Record(tx, event, data)
}

// The secrets are random, so a fast unsalted hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
