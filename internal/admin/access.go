package admin

import (
	"slices"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const accessKind = "acc"

var errNoAccess = fault.New(fault.NotFound, "not found")

// AccessKind is a sort of way to act as a person.
type AccessKind string

// The ways to act as a person.
const (
	APIToken     AccessKind = "token"
	InboxSession AccessKind = "session"
	ChatAccount  AccessKind = "chat"
)

// ending says why an Access was ended.
type ending string

const (
	revoked   ending = "revoked"
	signedOut ending = "signed_out"
)

// Access is a way to act as a person, as it was announced to them. It holds no secret.
type Access struct {
	ID       string
	Kind     AccessKind
	PersonID string
	// TokenID is set for a token or a session, and Account for a chat account.
	TokenID   string
	Account   directory.Identity
	CreatedAt time.Time

	roomID string
	// endsAt is when it ended or, for a session that works, when that will expire.
	endsAt time.Time
	ending ending
	// quiet says that the inbox does not point it out: a chat was told, or it was part of setting up.
	quiet bool
	// seenBy is the id of the oldest inbox session that has acknowledged it.
	seenBy string
}

func accessColumns(a *Access) []any {
	return []any{
		&a.ID, &a.Kind, &a.PersonID, &a.TokenID, &a.Account.Platform, &a.Account.User, &a.Account.UserName,
		&a.roomID, &a.CreatedAt, &a.endsAt, &a.ending, &a.quiet, &a.seenBy,
	}
}

// Works reports whether it can still be used.
func (a Access) Works(now time.Time) bool {
	return a.ending == "" && (a.endsAt.IsZero() || now.Before(a.endsAt))
}

// SignIn uses up a login link and tells its person. It returns them, and the secret of a new session.
func SignIn(tx *store.Tx, secret string) (directory.Person, string, error) {
	p, session, err := directory.SpendLogin(tx, secret)
	if err != nil {
		return p, "", err
	}
	id, err := directory.SessionID(tx, session)
	if err != nil {
		return p, "", err
	}
	expiry := tx.Now().Add(directory.SessionLifetime)
	return p, session, announce(tx, p, Access{Kind: InboxSession, TokenID: id, endsAt: expiry})
}

// SignOut ends the inbox session with the given secret, if there is one.
func SignOut(tx *store.Tx, session string) error {
	id, err := directory.SessionID(tx, session)
	if err != nil || id == "" {
		return err
	}
	if err := directory.EndSession(tx, session); err != nil {
		return err
	}
	return markEnded(tx, signedOut, selectOfToken, id)
}

// AfterRestore is directory.AfterRestore, and makes the cards of the sessions that it ends say so.
func AfterRestore(tx *store.Tx) error {
	if err := directory.AfterRestore(tx); err != nil {
		return err
	}
	return markEnded(tx, signedOut, selectOfKind, InboxSession)
}

// announce stores a new way to act as the person, and queues its card for their private chats.
func announce(tx *store.Tx, p directory.Person, a Access) error {
	rooms, err := directory.Only(p).Rooms(tx, p.Workspace)
	if err != nil {
		return err
	}
	// A chat that has just been paired is greeted instead.
	rooms = slices.DeleteFunc(rooms, func(r directory.Room) bool { return r.ID == a.roomID })
	settingUp, err := a.isSetUp(tx, p)
	if err != nil {
		return err
	}
	id := ids.New(accessKind)
	err = tx.Exec(insertAccess, id, p.Workspace, a.Kind, p.ID, a.TokenID, a.Account.Platform, a.Account.User,
		a.Account.UserName, a.roomID, tx.Now(), a.endsAt, settingUp || len(rooms) > 0)
	if err != nil {
		return err
	}
	return mediation.Show(tx, id, "", mediation.Urgent, rooms...)
}

// isSetUp reports whether a new Access is a person's first sign-in, or the pairing that soon follows it.
func (a Access) isSetUp(tx *store.Tx, p directory.Person) (bool, error) {
	if a.Kind == APIToken {
		return false, nil
	}
	ways, err := directory.CountCredentials(tx, p)
	if err != nil {
		return false, err
	}
	earlier, err := ListAccess(tx, p)
	if len(earlier) == 0 {
		return ways == 1, err
	}
	last := earlier[0]
	justArrived := len(earlier) == 1 && last.quiet && tx.Now().Sub(last.CreatedAt) < time.Hour
	return a.Kind == ChatAccount && justArrived, err
}

// markEnded makes the cards that a query selects say that their ways in have ended.
func markEnded(tx *store.Tx, why ending, query string, args ...any) error {
	all, err := store.All(tx, accessColumns, query, args...)
	if err != nil {
		return err
	}
	for _, a := range all {
		if !a.Works(tx.Now()) {
			continue
		}
		if err := tx.Exec(endAccess, a.ID, tx.Now(), why); err != nil {
			return err
		}
		if err := mediation.Touch(tx, a.ID); err != nil {
			return err
		}
	}
	return nil
}

// revoke ends this way in, in its person's name. It may have been an intruder's, so what it
// could have left behind ends too: unused pairing codes, grants, and approvals towards a quorum.
func (a Access) revoke(tx *store.Tx, p directory.Person, via string) error {
	return tx.AdministerAs(p.Actor(via), func() error {
		if err := a.end(tx, p); err != nil {
			return err
		}
		if err := directory.CancelCodes(tx, p); err != nil {
			return err
		}
		if err := consent.DropApprovalsVia(tx, p, a.via(), a.CreatedAt); err != nil {
			return err
		}
		return endGrants(tx, p, a.via())
	})
}

func (a Access) end(tx *store.Tx, p directory.Person) error {
	if a.Kind != ChatAccount {
		return revokeToken(tx, p.Workspace, a.TokenID)
	}
	if err := directory.UnpairAccount(tx, p, a.Account, a.roomID); err != nil {
		return err
	}
	return markEnded(tx, revoked, selectAccess, a.ID)
}

// via names the surface that it acts through, as decisions do.
func (a Access) via() string {
	switch a.Kind {
	case APIToken:
		return "api"
	case InboxSession:
		return "inbox"
	default:
		return a.Account.Platform
	}
}

// ListAccess returns the ways to act as the person that were announced, newest first.
func ListAccess(tx *store.Tx, p directory.Person) ([]Access, error) {
	return store.All(tx, accessColumns, selectOfPerson, p.ID)
}

// UnseenAccess returns the ways to act as the person that an inbox session should point out, newest first.
// An acknowledgement holds for its own session and later ones, so a new session hides nothing from an older one.
func UnseenAccess(tx *store.Tx, p directory.Person, sessionID string) ([]Access, error) {
	all, err := ListAccess(tx, p)
	return slices.DeleteFunc(all, func(a Access) bool {
		seen := a.seenBy != "" && a.seenBy <= sessionID
		ownSession := a.TokenID == sessionID
		// One that has ended may have been used before that, so it is pointed out until it is old.
		longGone := !a.Works(tx.Now()) && tx.Now().Sub(a.CreatedAt) >= announceFor
		return a.quiet || seen || ownSession || longGone
	}), err
}

// Acknowledge takes what the session was shown, up to the given id, out of UnseenAccess.
func Acknowledge(tx *store.Tx, p directory.Person, sessionID, newest string) error {
	if ids.Kind(newest) != accessKind {
		return errNoAccess
	}
	return tx.Exec(markSeen, p.ID, newest, sessionID)
}

// OldAccess lists the announcements of ways in that ended long ago.
func OldAccess(tx *store.Tx, s store.Sweep) ([]string, error) {
	return s.IDs(tx, ids.At(accessKind, s.Before), selectOldAccess)
}

// PurgeAccess removes an announcement.
func PurgeAccess(tx *store.Tx, id string) error { return tx.Exec(deleteAccess, id) }
