package directory

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/keyboard"
	"github.com/gateway/gateway/store"
)

const (
	// CodeLifetime is how long a pairing code works.
	CodeLifetime = 10 * time.Minute

	// A code is short enough to type. At 50 bits, the limit on misses leaves even
	// a million accounts one chance in 200 million of hitting a live one.
	codeLength   = 10
	codeAlphabet = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
	maxMisses    = 5
)

// Identity is a chat account.
type Identity struct {
	Platform string `json:"platform"`
	User     string `json:"user_id"`
	UserName string `json:"user_name"`
	// InvitedBy names the owner with whose invitation it was paired, if any.
	InvitedBy string `json:"invited_by,omitempty"`
}

func (i Identity) key() string { return i.Platform + " " + i.User }

// PersonOf returns the person whom a chat account is paired with.
func PersonOf(tx *store.Tx, platform, user string) (Person, bool, error) {
	return store.One(tx, personColumns, selectPersonOf, platform, user)
}

// IdentitiesOf lists the chat accounts paired with a person.
func IdentitiesOf(tx *store.Tx, personID string) ([]Identity, error) {
	columns := func(i *Identity) []any { return []any{&i.Platform, &i.User, &i.UserName, &i.InvitedBy} }
	return store.All(tx, columns, selectIdentities, personID)
}

// AccountsOn returns a platform's ids for a workspace's people, by the ids of those people.
func AccountsOn(tx *store.Tx, workspace, platform string) (map[string][]string, error) {
	type account struct{ person, user string }
	columns := func(a *account) []any { return []any{&a.person, &a.user} }
	accounts, err := store.All(tx, columns, selectAccounts, platform, workspace)
	users := map[string][]string{}
	for _, a := range accounts {
		users[a.person] = append(users[a.person], a.user)
	}
	return users, err
}

// NewPairingCode returns a code that pairs whoever sends it with the person.
func NewPairingCode(tx *store.Tx, p Person, by store.Actor) (string, error) {
	return newCode(tx, p, by, "")
}

func newCode(tx *store.Tx, p Person, by store.Actor, inviterID string) (string, error) {
	letters := make([]byte, codeLength)
	_, _ = rand.Read(letters) // documented never to fail
	for i, b := range letters {
		letters[i] = codeAlphabet[int(b)%len(codeAlphabet)]
	}
	code := string(letters)
	if err := tx.Exec(deleteExpiredCodes, tx.Now()); err != nil {
		return "", err
	}
	expires := tx.Now().Add(CodeLifetime)
	if err := tx.Exec(insertCode, hashCode(code), p.Workspace, p.ID, expires, inviterID); err != nil {
		return "", err
	}
	return code, p.record(tx, store.PairingOffered, by, change{})
}

// Pair spends a code that arrived in a private chat, and returns that chat as
// the person's room. A refusal is a *fault.Error, and the caller must still
// commit: a miss counts against its sender.
func Pair(tx *store.Tx, code string, who Identity, chat string, rules SafeguardSource) (Room, error) {
	if err := checkMisses(tx, who); err != nil {
		return Room{}, err
	}
	p, found, err := store.One(tx, personColumns, selectCodeHolder, hashCode(code), tx.Now(), who.key())
	if err != nil {
		return Room{}, err
	}
	if !found {
		if err := tx.Exec(insertMiss, who.key(), tx.Now()); err != nil {
			return Room{}, err
		}
		return Room{}, fault.New(fault.NotFound,
			"That pairing code is wrong, used or more than ten minutes old. Run \"gateway pair\" for a new one.")
	}
	// Moving an account on a tap would let anyone with a code cut its owner off.
	current, paired, err := PersonOf(tx, who.Platform, who.User)
	if err != nil {
		return Room{}, err
	}
	if paired && current.ID != p.ID {
		return Room{}, fault.New(fault.InvalidState,
			"This account is already paired with another person. Run \"gateway unpair\" for that person first.")
	}
	room := Room{Platform: who.Platform, Chat: chat, Person: p}
	inviter, err := checkInvitation(tx, code, room, rules)
	if err != nil {
		return Room{}, err
	}
	if err := tx.Exec(deleteCode, hashCode(code)); err != nil {
		return Room{}, err
	}
	err = tx.Exec(upsertIdentity, who.Platform, who.User, p.Workspace, p.ID, who.UserName, tx.Now(), inviter.Name)
	if err != nil {
		return Room{}, err
	}
	room, err = openRoom(tx, room)
	if err != nil {
		return Room{}, err
	}
	return room, p.record(tx, store.PersonPaired, p.Actor(who.Platform), change{Platform: who.Platform, User: who.User})
}

// Reserve keeps a code that was posted in a shared chat from everyone who read
// it there: only its sender can still use it. It counts as a miss, and the
// caller must commit, as for Pair.
func Reserve(tx *store.Tx, code string, who Identity) error {
	// The code is in the open even if its sender is past the limit. A guesser gains
	// nothing by this, since nothing says whether a code was hit.
	if err := tx.Exec(reserveCode, hashCode(code), who.key()); err != nil {
		return err
	}
	if err := checkMisses(tx, who); err != nil {
		return err
	}
	return tx.Exec(insertMiss, who.key(), tx.Now())
}

func checkMisses(tx *store.Tx, who Identity) error {
	if err := tx.Exec(deleteOldMisses, tx.Now().Add(-CodeLifetime)); err != nil {
		return err
	}
	misses, err := store.Scalar[int](tx, countMisses, who.key())
	if err == nil && misses >= maxMisses {
		err = fault.New(fault.LimitExceeded, "Too many wrong pairing codes. Try again in ten minutes.")
	}
	return err
}

// Unpair unlinks a person's chat accounts on one platform, or on all if platform
// is empty, and returns them. Codes that are still out stop working too.
func Unpair(tx *store.Tx, p Person, platform string) ([]Identity, error) {
	identities, err := IdentitiesOf(tx, p.ID)
	if err != nil {
		return nil, err
	}
	var unlinked []Identity
	for _, who := range identities {
		if platform != "" && who.Platform != platform {
			continue
		}
		if err := unlink(tx, p, who); err != nil {
			return nil, err
		}
		if err := tx.Exec(closeRooms, p.ID, who.Platform, tx.Now()); err != nil {
			return nil, err
		}
		unlinked = append(unlinked, who)
	}
	return unlinked, CancelCodes(tx, p)
}

// CancelCodes ends a person's unused pairing codes.
func CancelCodes(tx *store.Tx, p Person) error { return tx.Exec(deleteCodesOf, p.ID) }

// UnpairAccount unlinks one of a person's chat accounts, and closes its private chat.
func UnpairAccount(tx *store.Tx, p Person, who Identity, roomID string) error {
	if err := unlink(tx, p, who); err != nil {
		return err
	}
	return tx.Exec(closeRoom, roomID, tx.Now())
}

func unlink(tx *store.Tx, p Person, who Identity) error {
	if err := tx.Exec(deleteIdentity, who.Platform, who.User); err != nil {
		return err
	}
	return p.record(tx, store.PersonUnpaired, Admin(), change{Platform: who.Platform, User: who.User})
}

// LooksLikeCode reports whether a word has the form of a pairing code.
func LooksLikeCode(word string) bool {
	code := plainCode(word)
	return len(code) == codeLength && strings.Trim(code, codeAlphabet) == ""
}

func hashCode(code string) string { return hash(plainCode(code)) }

// plainCode forgives what typing on a phone does to a code.
func plainCode(code string) string {
	return strings.ToUpper(strings.NewReplacer("-", "", " ", "", "`", "").Replace(keyboard.Bare(code)))
}
