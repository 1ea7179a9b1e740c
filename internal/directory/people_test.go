package directory

import (
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

func (h *home) address(from Agent, to ...string) (Audience, error) {
	return store.Fetch(h.t.Context(), h.db, func(tx *store.Tx) (Audience, error) { return Address(tx, from, to) })
}

func (h *home) rooms(a Audience) []Room {
	return get(h, func(tx *store.Tx) ([]Room, error) { return a.Rooms(tx, h.owner.Workspace) })
}

// wantPeople checks who is in an audience, both in Go and by its index in SQL.
func (h *home) wantPeople(a Audience, want ...string) {
	h.t.Helper()
	var listed, matched []string
	if err := h.db.Write(h.t.Context(), func(tx *store.Tx) error { return a.Reindex(tx, "subject") }); err != nil {
		h.t.Fatal(err)
	}
	for _, p := range get(h, func(tx *store.Tx) ([]Person, error) { return a.People(tx, h.owner.Workspace) }) {
		listed = append(listed, p.Name)
	}
	for _, p := range get(h, func(tx *store.Tx) ([]Person, error) { return People(tx, h.owner.Workspace) }) {
		byID, byRole := p.Members()
		matched = append(matched, get(h, func(tx *store.Tx) ([]string, error) {
			return store.All(tx, store.Value[string], `SELECT DISTINCT $1 FROM audience_member WHERE member IN ($2, $3)`, p.Name, byID, byRole)
		})...)
	}
	if !slices.Equal(listed, want) || !slices.Equal(matched, want) {
		h.t.Errorf("the audience lists %q and matches %q, want %q", listed, matched, want)
	}
}

func TestLaterPeopleAreMembersAndEnsuringNeverChangesARole(t *testing.T) {
	h := newHome(t)
	if ada, bo := h.person("Ada", ""), h.person("Bo", Owner); ada.Role != Member || bo.Role != Owner {
		t.Errorf("got %+v and %+v", ada, bo)
	}
	for role, cause := range map[Role]string{Owner: "already has the role member", "admin": "not a role"} {
		err := errorOf(h, func(tx *store.Tx) (Person, error) { return EnsurePerson(tx, h.owner.Workspace, "Ada", role) })
		h.wantRefusal(err, fault.InvalidParams, cause)
	}
}

func TestAnUpdateIsSavedWholeOrRefusedWithItsCause(t *testing.T) {
	h := newHome(t)
	ada := h.person("Ada", "")
	for cause, change := range map[string]func(*Person){
		"already a person":       func(p *Person) { p.Name = "OWNER" },
		"a name cannot be empty": func(p *Person) { p.Name = "" },
		"not a role":             func(p *Person) { p.Role = "admin" },
		"a role cannot be empty": func(p *Person) { p.Role = "" },
		`"Mars/Olympus" is not`:  func(p *Person) { p.TimeZone = "Mars/Olympus" },
		`"Local" is not`:         func(p *Person) { p.TimeZone = "Local" },
	} {
		changed := ada
		change(&changed)
		h.wantRefusal(h.update(changed), fault.InvalidParams, cause)
	}
	if stored := h.person("Ada", ""); stored != ada || stored.Location() != time.Local {
		t.Errorf("refused updates left %+v", stored)
	}
	ada.Name, ada.Role, ada.TimeZone = "ADA", Owner, "Asia/Tokyo"
	if err := h.update(ada); err != nil || h.person("ada", "") != ada || ada.Location().String() != "Asia/Tokyo" {
		t.Errorf("stored %+v, %v", h.person("ada", ""), err)
	}
}

func TestTheLastOwnerCanNeitherStepDownNorBeRemoved(t *testing.T) {
	h := newHome(t)
	h.person("Member", Member)
	h.personIn(h.workspace("other"), "Their owner", Owner)
	demoted := h.owner
	demoted.Role = Member
	h.wantRefusal(h.update(demoted), fault.InvalidState, "only owner")
	h.wantRefusal(h.remove(demoted), fault.InvalidState, "only owner")

	ada := h.person("Ada", Owner)
	if err := h.update(demoted); err != nil {
		t.Fatal(err)
	}
	h.wantRefusal(h.remove(ada), fault.InvalidState, "Ada is this workspace's only owner")
}

func TestRemovalEndsAllOfAPersonsAuthority(t *testing.T) {
	h := newHome(t)
	ada := h.person("Ada", "")
	h.mustPair(ada, "7")
	code, token, login := h.code(ada), h.personToken(ada), h.login(ada)
	session, _ := h.spend(h.login(ada))
	h.do(func(tx *store.Tx) error {
		agent, err := EnsureAgent(tx, ada.Workspace, "ci")
		if err != nil {
			return err
		}
		return SetOwner(tx, agent, ada)
	})
	if err := h.remove(ada); err != nil {
		t.Fatal(err)
	}

	if namesake := h.person("Ada", ""); namesake.ID == ada.ID || Only(ada).Includes(namesake) {
		t.Error("a new person of the same name took the old one's place")
	}
	if left := h.who(PersonByID, ada.ID) + h.pairedWith("7") + h.who(PeekLogin, login) + h.who(Session, session); left != "" {
		t.Errorf("still found: %s", left)
	}
	_, err := h.authenticate(token.Secret)
	h.wantRefusal(err, fault.Unauthorized, "revoked")
	_, err = h.pair(code, "8")
	h.wantRefusal(err, fault.NotFound, "wrong")
	if rooms, tokens := h.rooms(Only(ada)), h.tokens(ada.Workspace); len(rooms)+len(tokens) > 0 {
		t.Errorf("still listed: %+v, %+v", rooms, tokens)
	}
	audience, _ := h.address(h.agent("ci"))
	h.wantPeople(audience, "owner")
}

func TestAnAgentAsksWhomItNamesElseItsOwnerElseWhoeverOwnsTheWorkspace(t *testing.T) {
	h := newHome(t)
	ada, bo, agent := h.person("Ada", ""), h.person("Bo", ""), h.agent("ci")
	owners, _ := h.address(agent)
	h.wantPeople(owners, "owner")
	bo.Role = Owner
	if err := h.update(bo); err != nil {
		t.Fatal(err)
	}
	h.wantPeople(owners, "owner", "Bo")

	h.do(func(tx *store.Tx) error { return SetOwner(tx, agent, ada) })
	itsOwner, _ := h.address(h.agent("ci"))
	h.wantPeople(itsOwner, "Ada")
	named, _ := h.address(h.agent("ci"), "bo", " ADA ", "Bo")
	h.wantPeople(named, "Ada", "Bo")
	if same, _ := h.address(agent, "Ada", "Bo"); !same.Equal(named) {
		t.Errorf("the same people are both %q and %q", same, named)
	}

	room := h.mustPair(ada, "7")
	h.mustPair(h.owner, "8")
	if rooms := h.rooms(named); !slices.Equal(rooms, []Room{room}) {
		t.Errorf("the audience reads %+v", rooms)
	}
}

func TestABadRecipientIsRefusedRatherThanDropped(t *testing.T) {
	h := newHome(t)
	for cause, to := range map[string][]string{
		`no person named "Nobody"`: {"owner", "Nobody"},
		"cannot be empty":          {""},
		"not ':'":                  {"role:owner"},
		"the limit is 50":          slices.Repeat([]string{"owner"}, maxRecipients+1),
	} {
		_, err := h.address(h.agent("ci"), to...)
		h.wantRefusal(err, fault.InvalidParams, cause)
	}
}

func TestACallerSeesOnlyItsOwn(t *testing.T) {
	h := newHome(t)
	ada, ci, other := h.person("Ada", ""), h.agent("ci"), h.agent("other")
	for _, c := range []struct {
		caller Caller
		sees   bool
	}{
		{Caller{Agent: &ci}, true}, {Caller{Person: &ada}, true},
		{Caller{Agent: &other}, false}, {Caller{Person: &h.owner}, false},
	} {
		if c.caller.Sees(ci.Workspace, ci.ID, Only(ada)) != c.sees || c.caller.Sees("elsewhere", ci.ID, Only(ada)) {
			t.Errorf("%s: want sees = %v here and false elsewhere", c.caller.ID(), c.sees)
		}
	}
}
