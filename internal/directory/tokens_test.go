package directory

import (
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

func (h *home) agentToken(a Agent) Token {
	return get(h, func(tx *store.Tx) (Token, error) { return NewAgentToken(tx, a) })
}

func (h *home) personToken(p Person) Token {
	return get(h, func(tx *store.Tx) (Token, error) { return NewPersonToken(tx, p) })
}

func (h *home) tokens(workspace string) []Token {
	return get(h, func(tx *store.Tx) ([]Token, error) { return Tokens(tx, workspace) })
}

func (h *home) authenticate(secret string) (caller Caller, err error) {
	err = h.try(func(tx *store.Tx) (err error) {
		caller, err = Authenticate(tx, secret)
		return err
	})
	return caller, err
}

func (h *home) login(p Person) string {
	return get(h, func(tx *store.Tx) (string, error) { return NewLogin(tx, p) })
}

func (h *home) spend(login string) (session string, err error) {
	return store.Change(h.t.Context(), h.db, func(tx *store.Tx) (string, error) {
		_, session, err := SpendLogin(tx, login)
		return session, err
	})
}

func TestATokenNamesItsHolderUntilItIsRevoked(t *testing.T) {
	h := newHome(t)
	agent := h.agent("ci")
	ofAgent, ofPerson := h.agentToken(agent), h.personToken(h.owner)
	h.pass(10 * SessionLifetime)
	if c, err := h.authenticate(ofAgent.Secret); err != nil || c.Person != nil || *c.Agent != agent || c.Workspace() != agent.Workspace {
		t.Errorf("the agent's token gave %+v, %v", c, err)
	}
	h.do(func(tx *store.Tx) error { return RevokeToken(tx, agent.Workspace, ofAgent.ID) })
	if c, err := h.authenticate(ofPerson.Secret); err != nil || c.Agent != nil || *c.Person != h.owner || c.Workspace() != agent.Workspace {
		t.Errorf("the person's token gave %+v, %v", c, err)
	}
	for _, secret := range []string{ofAgent.Secret, "", ofPerson.ID, hash(ofPerson.Secret), ofPerson.Secret + "x"} {
		c, err := h.authenticate(secret)
		h.wantRefusal(err, fault.Unauthorized, "wrong or was revoked")
		if c != (Caller{}) {
			t.Errorf("a refusal came with the caller %+v", c)
		}
	}
	h.wantEvents(ofAgent.ID, "token.created", "token.revoked")
}

func TestSecretsAreStoredOnlyAsHashesAndNeverListed(t *testing.T) {
	h := newHome(t)
	ofAgent, ofPerson, login := h.agentToken(h.agent("ci")), h.personToken(h.owner), h.login(h.owner)
	session, _ := h.spend(h.login(h.owner))
	h.wantNotOnDisk(ofAgent.Secret, ofPerson.Secret, login, session, h.code(h.owner))

	var listed []string
	for _, token := range h.tokens(h.owner.Workspace) {
		listed = append(listed, token.Kind+" "+token.Holder+token.Secret)
	}
	if want := []string{"agent ci", "person owner", "session owner"}; !slices.Equal(listed, want) {
		t.Errorf("listed %q, want %q", listed, want)
	}
}

func TestEachKindOfSecretOpensOnlyItsOwnDoor(t *testing.T) {
	h := newHome(t)
	session, _ := h.spend(h.login(h.owner))
	for kind, secret := range map[string]string{
		"agent": h.agentToken(h.agent("ci")).Secret, "person": h.personToken(h.owner).Secret,
		"login": h.login(h.owner), "session": session,
	} {
		_, apiErr := h.authenticate(secret)
		signedIn := h.who(Session, secret) != ""
		_, loginErr := h.spend(secret)
		if (apiErr == nil) != (kind == "agent" || kind == "person") || signedIn != (kind == "session") || (loginErr == nil) != (kind == "login") {
			t.Errorf("%s: API %v, session %v, login %v", kind, apiErr, signedIn, loginErr)
		}
	}
}

func TestALoginLinkSurvivesALookButWorksOnceAndExpires(t *testing.T) {
	h := newHome(t)
	link, unused := h.login(h.owner), h.login(h.owner)
	h.pass(LoginLifetime - time.Microsecond)
	if name := h.who(PeekLogin, link); name != "owner" {
		t.Fatalf("the link is for %q", name)
	}
	if session, err := h.spend(link); err != nil || h.who(Session, session) != "owner" {
		t.Fatalf("the link opened no session: %v", err)
	}
	_, err := h.spend(link)
	h.wantRefusal(err, fault.Unauthorized, "already used")
	h.pass(time.Microsecond)
	_, err = h.spend(unused)
	h.wantRefusal(err, fault.Unauthorized, "expired")
}

func TestASessionEndsBySigningOutOrWithTime(t *testing.T) {
	h := newHome(t)
	leaves, _ := h.spend(h.login(h.owner))
	stays, _ := h.spend(h.login(h.owner))
	h.pass(SessionLifetime - time.Microsecond)
	for range 2 {
		h.do(func(tx *store.Tx) error { return EndSession(tx, leaves) })
	}
	if h.who(Session, leaves) != "" || h.who(Session, stays) != "owner" {
		t.Error("signing out must end that session and no other")
	}
	h.pass(time.Microsecond)
	if h.who(Session, stays) != "" || len(h.tokens(h.owner.Workspace)) != 0 {
		t.Error("the session outlived its time")
	}
	h.wantEvents(h.owner.ID, "person.created", "person.signed_in", "person.signed_in", "person.signed_out")
}
