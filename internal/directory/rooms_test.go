package directory

import (
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

func (h *home) bind(by Person, chat, thread, name string) (Room, error) {
	return store.Change(h.t.Context(), h.db, func(tx *store.Tx) (Room, error) {
		return Bind(tx, Room{Platform: account("").Platform, Chat: chat, Thread: thread, Project: name, Person: by})
	})
}

func (h *home) mustBind(by Person, chat, thread, name string) Room {
	h.t.Helper()
	room, err := h.bind(by, chat, thread, name)
	if err != nil {
		h.t.Fatal(err)
	}
	return room
}

func TestARoomsNameIsTidiedOrRefused(t *testing.T) {
	h := newHome(t)
	for _, name := range []string{"ops", "OPS", "#ops", "room:Ops"} {
		if got := h.mustBind(h.owner, "team", "", name).Name(); got != "room:ops" {
			t.Errorf("%q became %q", name, got)
		}
	}
	// An Audience is searched as text, so a space or a wildcard would change its meaning.
	for _, name := range []string{"", "#", "a b", "a%b", "a:b", "оps", strings.Repeat("a", maxProjectLength+1)} {
		_, err := h.bind(h.owner, "other", "", name)
		h.wantRefusal(err, fault.InvalidParams, "name")
	}
}

func TestAPlaceIsOneRoomAndKeepsItsIDWhenBoundAgain(t *testing.T) {
	h := newHome(t)
	room := h.mustBind(h.owner, "team", "", "ops")
	_, err := h.bind(h.owner, "team", "", "web")
	h.wantRefusal(err, fault.InvalidState, "already a room")
	if topic := h.mustBind(h.owner, "team", "7", "web"); topic.ID == room.ID {
		t.Error("a topic is the same room as its chat")
	}
	unbind := func(by Person) error { return h.try(func(tx *store.Tx) error { return Unbind(tx, room, by) }) }
	h.wantRefusal(unbind(h.person("ann", Member)), fault.Forbidden, "owner")
	h.wantRefusal(unbind(h.personIn(h.workspace("other"), "owner", Owner)), fault.InvalidState, "of yours")
	if err := unbind(h.owner); err != nil {
		t.Fatal(err)
	}
	if again := h.mustBind(h.person("bo", Owner), "team", "", "ops"); again.ID != room.ID || again.Closed {
		t.Errorf("the room came back as %+v", again)
	}
	h.wantEvents(room.ID, "room.bound", "room.unbound", "room.bound")
}

func TestARoomAdmitsWhoeverIsThereUnlessPeopleAreNamed(t *testing.T) {
	h := newHome(t)
	ann, agent := h.person("ann", Member), h.agent("ci")
	ops, web, dm := h.mustBind(h.owner, "a", "", "ops"), h.mustBind(h.owner, "b", "", "web"), h.mustPair(ann, "ann")
	h.mustBind(h.personIn(h.workspace("other"), "owner", Owner), "c", "", "theirs")
	_, err := h.address(agent, "room:theirs")
	h.wantRefusal(err, fault.InvalidParams, "rooms: ops, web")

	open, _ := h.address(agent, "room:ops")
	named, _ := h.address(agent, "Room:OPS", "ann")
	closed := ops
	closed.Closed = true
	for name, c := range map[string]struct{ got, want bool }{
		"anyone in the room":           {open.Admits(ann, ops), true},
		"anyone in another room":       {open.Admits(ann, web), false},
		"anyone in their DM":           {open.Admits(ann, dm), false},
		"anyone in the inbox":          {open.Admits(ann, Room{}), false},
		"anyone in an unbound room":    {open.Admits(ann, closed), false},
		"an owner in the inbox":        {open.Admits(h.owner, Room{}), true},
		"the person named":             {named.Admits(ann, ops), true},
		"an owner who is not named":    {named.Admits(h.owner, ops), false},
		"a card in the named one's DM": {named.Reaches(dm), true},
	} {
		if c.got != c.want {
			t.Errorf("%s: %v", name, c.got)
		}
	}
}

func TestAProjectRoomOutlivesWhoeverBoundIt(t *testing.T) {
	h := newHome(t)
	bo := h.person("bo", Owner)
	h.mustPair(bo, "bo")
	room := h.mustBind(bo, "team", "", "ops")
	if err := h.remove(bo); err != nil {
		t.Fatal(err)
	}
	audience, err := h.address(h.agent("ci"), "room:ops")
	if got := h.rooms(audience); err != nil || len(got) != 1 || got[0].ID != room.ID {
		t.Errorf("the room's audience reaches %+v (%v)", got, err)
	}
}
