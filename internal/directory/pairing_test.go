package directory

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

func account(user string) Identity {
	return Identity{Platform: "chat", User: user, UserName: "@" + user}
}

func (h *home) code(p Person) string {
	return get(h, func(tx *store.Tx) (string, error) { return NewPairingCode(tx, p, Admin()) })
}

// commitRefusal commits even after a refusal, as Pair and Reserve require.
func (h *home) commitRefusal(fn func(*store.Tx) error) (err error) {
	h.do(func(tx *store.Tx) error {
		err = fn(tx)
		return nil
	})
	return err
}

func (h *home) pairAs(code string, who Identity) (room Room, err error) {
	err = h.commitRefusal(func(tx *store.Tx) (err error) {
		room, err = Pair(tx, code, who, "dm"+who.User, nil)
		return err
	})
	return room, err
}

func (h *home) pair(code, user string) (Room, error) { return h.pairAs(code, account(user)) }

func (h *home) mustPair(p Person, user string) Room {
	h.t.Helper()
	room, err := h.pair(h.code(p), user)
	if err != nil {
		h.t.Fatal(err)
	}
	return room
}

func (h *home) pairedWith(user string) string {
	return h.who(func(tx *store.Tx, user string) (Person, bool, error) { return PersonOf(tx, "chat", user) }, user)
}

func (h *home) guess(user string, times int) {
	h.t.Helper()
	for range times {
		_, err := h.pair("WRONG", user)
		h.wantRefusal(err, fault.NotFound, "wrong")
	}
}

func (h *home) postInGroup(code, user string) error {
	return h.commitRefusal(func(tx *store.Tx) error { return Reserve(tx, code, account(user)) })
}

func TestACodePairsOnceHoweverAPhoneTypedIt(t *testing.T) {
	h := newHome(t)
	code := h.code(h.owner)
	room, err := h.pair("`"+strings.ToLower(code[:5])+"-"+code[5:]+"`", "7")
	if err != nil || room.Person != h.owner || room.Chat != "dm7" || room.Closed || h.pairedWith("7") != "owner" {
		t.Fatalf("got %+v, %v", room, err)
	}
	_, err = h.pair(code, "8")
	h.wantRefusal(err, fault.NotFound, "used")
	if name := h.pairedWith("8"); name != "" {
		t.Errorf("the second sender is paired with %s", name)
	}
	h.wantEvents(h.owner.ID, "person.created", "pairing.offered", "person.paired")
}

func TestACodeWorksForTenMinutes(t *testing.T) {
	h := newHome(t)
	inTime, late := h.code(h.owner), h.code(h.owner)
	h.pass(10*time.Minute - time.Microsecond)
	if _, err := h.pair(inTime, "7"); err != nil {
		t.Error(err)
	}
	h.pass(time.Microsecond)
	_, err := h.pair(late, "8")
	h.wantRefusal(err, fault.NotFound, "ten minutes")
}

func TestGuessingLocksOutOnlyTheGuesserAndOnlyForTenMinutes(t *testing.T) {
	h := newHome(t)
	h.guess("7", maxMisses-1)
	if err := h.postInGroup("WRONG", "7"); err != nil {
		t.Fatal(err)
	}
	h.pass(9 * time.Minute)
	code := h.code(h.owner)
	_, err := h.pair(code, "7")
	h.wantRefusal(err, fault.LimitExceeded, "Too many")
	h.mustPair(h.owner, "8")
	h.pass(time.Minute)
	if _, err := h.pair(code, "7"); err != nil {
		t.Error(err)
	}
}

func TestACodePostedInAGroupIsUselessToItsReaders(t *testing.T) {
	h := newHome(t)
	code := h.code(h.owner)
	if err := errors.Join(h.postInGroup(code, "7"), h.postInGroup(code, "reader")); err != nil || h.pairedWith("7") != "" {
		t.Fatalf("posting in a group must only reserve: %v", err)
	}
	_, err := h.pair(code, "reader")
	h.wantRefusal(err, fault.NotFound, "wrong")
	if _, err := h.pair(code, "7"); err != nil {
		t.Error(err)
	}

	code = h.code(h.owner)
	h.guess("clumsy", maxMisses)
	h.wantRefusal(h.postInGroup(code, "clumsy"), fault.LimitExceeded, "Too many")
	_, err = h.pair(code, "reader")
	h.wantRefusal(err, fault.NotFound, "wrong")
}

func TestACodeCannotMoveAnAccountToAnotherPerson(t *testing.T) {
	h := newHome(t)
	room := h.mustPair(h.owner, "7")
	code := h.code(h.personIn(h.workspace("other"), "Bo", ""))
	_, err := h.pair(code, "7")
	h.wantRefusal(err, fault.InvalidState, "already paired")
	if again := h.mustPair(h.owner, "7"); again != room {
		t.Errorf("pairing again gave %+v, want %+v", again, room)
	}
	if _, err := h.pair(code, "8"); err != nil {
		t.Errorf("the refusal used up the code: %v", err)
	}
}

func TestUnpairingEndsOnePlatformAtOnceAndPairingAgainReopensItsRoom(t *testing.T) {
	h := newHome(t)
	room := h.mustPair(h.owner, "7")
	elsewhere, _ := h.pairAs(h.code(h.owner), Identity{Platform: "other", User: "7"})
	stillOut := h.code(h.owner)
	unpair := func(tx *store.Tx) ([]Identity, error) { return Unpair(tx, h.owner, "chat") }
	if unlinked := get(h, unpair); !slices.Equal(unlinked, []Identity{account("7")}) || h.pairedWith("7") != "" {
		t.Errorf("unlinked %+v", unlinked)
	}
	if rooms := h.rooms(Only(h.owner)); !slices.Equal(rooms, []Room{elsewhere}) {
		t.Errorf("open rooms: %+v", rooms)
	}
	all := get(h, func(tx *store.Tx) ([]Room, error) { return RoomsOf(tx, h.owner.ID) })
	if len(all) != 2 || !all[0].Closed || Only(h.owner).Reaches(all[0]) {
		t.Errorf("all rooms: %+v", all)
	}
	_, err := h.pair(stillOut, "7")
	h.wantRefusal(err, fault.NotFound, "wrong")

	if again := h.mustPair(h.owner, "7"); again != room {
		t.Errorf("pairing again gave %+v, want %+v", again, room)
	}
	get(h, unpair)
	if adas := h.mustPair(h.person("Ada", ""), "7"); adas.ID == room.ID || adas.Name() != "Ada" {
		t.Errorf("the next person in that chat got %+v", adas)
	}
}
