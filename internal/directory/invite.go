package directory

import (
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// Invite returns a pairing code for a member, whom it adds if they are new. An owner could use the code
// themselves, so they get none for someone who already has a way in, or who is named as an approver.
func Invite(tx *store.Tx, by Person, via, name string, rules SafeguardSource) (Person, string, error) {
	switch {
	case by.Role != Owner:
		return Person{}, "", fault.New(fault.Forbidden, "Only an owner of the gateway can invite someone.")
	case name == "":
		return Person{}, "", fault.New(fault.InvalidParams, "Give the colleague's name after the command.")
	}
	safeguards, err := rules.Safeguards(tx, by.Workspace)
	if err != nil {
		return Person{}, "", err
	}
	var guest Person
	// A refusal must add nobody, since a chat command commits whatever it is told.
	err = tx.Attempt(func() (err error) {
		guest, err = findOrAddGuest(tx, by, via, strings.TrimPrefix(name, "@"), safeguards)
		if err != nil {
			return err
		}
		return checkGuest(tx, guest, safeguards)
	})
	if err != nil {
		return guest, "", err
	}
	// A spare code would still work after the guest has used theirs.
	if err := CancelCodes(tx, guest); err != nil {
		return guest, "", err
	}
	code, err := newCode(tx, guest, by.Actor(via), by.ID)
	return guest, code, err
}

// IsNewcomer reports whether nobody has ever had a way in under the person's name, as Invite demands.
func IsNewcomer(tx *store.Tx, p Person) (bool, error) {
	credentials, err := store.Scalar[int](tx, countPastAccess, p.ID)
	return credentials == 0 && p.Role != Owner, err
}

func findOrAddGuest(tx *store.Tx, by Person, via, name string, safeguards Safeguards) (Person, error) {
	guest, err := FindPerson(tx, by.Workspace, name)
	if !fault.Is(err, fault.NotFound) {
		return guest, err
	}
	if err := safeguards.CheckNewName(); err != nil {
		return guest, err
	}
	return ensurePerson(tx, by.Workspace, name, "", by.Actor(via))
}

func checkGuest(tx *store.Tx, guest Person, safeguards Safeguards) error {
	isNew, err := IsNewcomer(tx, guest)
	if err != nil {
		return err
	}
	if !isNew {
		return fault.New(fault.InvalidState,
			"That person is here already. They can pair another account from the web inbox.")
	}
	return safeguards.CheckNewcomer(guest)
}

// checkInvitation is for a code that is about to open the room. If an owner was given the code, it makes
// Invite's checks again, since the rules or the people may have changed, and returns that owner.
func checkInvitation(tx *store.Tx, code string, room Room, rules SafeguardSource) (Person, error) {
	inviterID, err := store.Scalar[string](tx, selectInviter, hashCode(code))
	if err != nil || inviterID == "" {
		return Person{}, err
	}
	inviter, _, err := PersonByID(tx, inviterID)
	if err != nil {
		return Person{}, err
	}
	if inviter.Role != Owner {
		return Person{}, fault.New(fault.InvalidState, "Whoever invited you is no longer an owner. Ask for a new code.")
	}
	safeguards, err := rules.Safeguards(tx, inviter.Workspace)
	if err != nil {
		return Person{}, err
	}
	if err := checkGuest(tx, room.Person, safeguards); err != nil {
		return Person{}, err
	}
	// Otherwise an owner could unpair, and come back as their own guest. A private chat stands for its account.
	used, err := store.Exists(tx, selectEarlierChat, room.Person.Workspace, room.Platform, room.Chat)
	if err == nil && used {
		err = fault.New(fault.InvalidState,
			"This account has been paired with another person, so it cannot take an invitation. "+
				"Ask the administrator to run \"gateway pair\".")
	}
	return inviter, err
}
