// Package directory knows who is who: workspaces, people, agents, their tokens,
// and the chat identities and rooms that pairing links to a person.
//
// Secrets are stored only as hashes. Authority is never cached: it is read in
// the transaction that uses it, so a removal takes effect with its commit.
package directory

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// The names that a fresh home starts with.
const (
	DefaultWorkspace = "default"
	defaultOwner     = "owner"
)

const maxNameLength = 64

// Admin is the actor behind a command run on the home.
func Admin() store.Actor { return store.Actor{Type: store.ActorAdmin, Via: "cli"} }

// Gateway is the actor behind what happens by itself, such as an expiry.
func Gateway() store.Actor { return store.Actor{Type: store.ActorGateway} }

// Bootstrap gives a fresh home its workspace and that workspace's owner.
func Bootstrap(tx *store.Tx) (Person, error) {
	workspace, err := EnsureWorkspace(tx, DefaultWorkspace)
	if err != nil {
		return Person{}, err
	}
	return EnsurePerson(tx, workspace, "", "")
}

// FindWorkspace returns the id of the named workspace.
func FindWorkspace(tx *store.Tx, name string) (string, error) {
	missing := fault.New(fault.NotFound, "there is no workspace named %q", name)
	return store.Need(tx, missing, store.Value[string], selectWorkspace, nameKey(name))
}

// WorkspaceKey returns a workspace's name, in lower case.
func WorkspaceKey(tx *store.Tx, id string) (string, error) {
	return store.Scalar[string](tx, selectWorkspaceKey, id)
}

// EnsureWorkspace returns the id of the named workspace, which it creates if it is new.
func EnsureWorkspace(tx *store.Tx, name string) (string, error) {
	id, err := FindWorkspace(tx, name)
	if !fault.Is(err, fault.NotFound) {
		return id, err
	}
	if err := checkName("workspace", name); err != nil {
		return "", err
	}
	id = ids.New("wsp")
	if err := tx.Exec(insertWorkspace, id, name, nameKey(name), tx.Now()); err != nil {
		return "", err
	}
	return id, record(tx, id, store.WorkspaceCreated, id, change{Name: name})
}

// change is the data of this package's events.
type change struct {
	Name     string   `json:"name,omitempty"`
	Role     Role     `json:"role,omitempty"`
	TimeZone string   `json:"time_zone,omitempty"`
	Aliases  []string `json:"aliases,omitempty"`
	Owner    string   `json:"owner,omitempty"`
	Token    string   `json:"token_id,omitempty"`
	Kind     string   `json:"kind,omitempty"`
	Platform string   `json:"platform,omitempty"`
	User     string   `json:"user,omitempty"`
	Room     string   `json:"room,omitempty"`
}

// record logs what an administrator did.
func record(tx *store.Tx, workspace string, eventType store.EventType, subject string, data change) error {
	return store.Record(tx, store.Event{Workspace: workspace, Type: eventType, Subject: subject, Actor: Admin()}, data)
}

// Names that differ only in letter case, or in how an accent is encoded, are one name, so nobody can pass for another.
func nameKey(name string) string { return norm.NFC.String(strings.ToLower(strings.TrimSpace(name))) }

func checkName(field, name string) error {
	if name == "" || name != strings.TrimSpace(name) {
		return fault.Invalid(field, "a name cannot be empty, or start or end with a space")
	}
	if n := utf8.RuneCountInString(name); n > maxNameLength {
		return fault.Invalid(field, "the name has %d characters; the limit is %d", n, maxNameLength)
	}
	for _, r := range name {
		visible := unicode.In(r, unicode.L, unicode.M, unicode.N) &&
			!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
		if !visible && !strings.ContainsRune(" ._-@+'", r) {
			return fault.Invalid(field, "a name has letters, digits, spaces and . _ - @ + ' only, not %q", r)
		}
	}
	return nil
}
