package directory

import (
	"cmp"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

const personKind = "per"

// Role is what a person is to their workspace.
type Role string

// Owners receive the requests that name nobody, and read the whole audit log.
const (
	Owner  Role = "owner"
	Member Role = "member"
)

// Person is a human in a workspace.
type Person struct {
	ID        string
	Workspace string
	Name      string
	Role      Role
	// TimeZone is an IANA name, or empty for the server's zone.
	TimeZone string
	// Away says that they have left their desk.
	Away bool

	aliases, quietHours string
}

// Location returns the zone in which the person reads times.
func (p Person) Location() *time.Location {
	zone, err := loadZone(p.TimeZone)
	if p.TimeZone == "" || err != nil {
		return time.Local
	}
	return zone
}

// Actor returns the person as the cause of an event.
func (p Person) Actor(via string) store.Actor {
	return store.Actor{Type: store.ActorPerson, ID: p.ID, Name: p.Name, Via: via}
}

func personColumns(p *Person) []any {
	return []any{&p.ID, &p.Workspace, &p.Name, &p.Role, &p.TimeZone, &p.Away, &p.aliases, &p.quietHours}
}

// People lists a workspace's people, oldest first.
func People(tx *store.Tx, workspace string) ([]Person, error) {
	return store.All(tx, personColumns, selectPeople, workspace)
}

// PersonByID returns a person who has not been removed.
func PersonByID(tx *store.Tx, id string) (Person, bool, error) {
	return store.One(tx, personColumns, selectPerson, id)
}

// FindPerson returns the named person. An empty name means the first owner.
func FindPerson(tx *store.Tx, workspace, name string) (Person, error) {
	query, key := selectPersonByName, nameKey(name)
	if name == "" {
		query, key = selectFirstInRole, string(Owner)
	}
	missing := fault.New(fault.NotFound, "there is no person named %q in this workspace", cmp.Or(name, defaultOwner))
	return store.Need(tx, missing, personColumns, query, workspace, key)
}

// EnsurePerson is FindPerson, but creates a person who is new. With no role, a
// workspace's first person is its owner and later ones are members. It never
// changes the role of a person who exists.
func EnsurePerson(tx *store.Tx, workspace, name string, role Role) (Person, error) {
	return ensurePerson(tx, workspace, name, role, Admin())
}

func ensurePerson(tx *store.Tx, workspace, name string, role Role, by store.Actor) (Person, error) {
	if err := checkRole(role); err != nil {
		return Person{}, err
	}
	p, err := FindPerson(tx, workspace, name)
	if err == nil && role != "" && role != p.Role {
		return p, fault.Invalid("role",
			"%s already has the role %s; change it with `gateway person set`", p.Name, p.Role)
	}
	if !fault.Is(err, fault.NotFound) {
		return p, err
	}
	p = Person{ID: ids.New(personKind), Workspace: workspace, Name: cmp.Or(name, defaultOwner), Role: role}
	if err := checkName("person", p.Name); err != nil {
		return p, err
	}
	if err := p.checkUnique(tx); err != nil {
		return p, err
	}
	if p.Role == "" {
		hasOwner, err := hasOtherOwner(tx, p)
		if err != nil {
			return p, err
		}
		p.Role = Owner
		if hasOwner {
			p.Role = Member
		}
	}
	if err := tx.Exec(insertPerson, p.ID, workspace, p.Name, nameKey(p.Name), p.Role, tx.Now()); err != nil {
		return p, err
	}
	event := store.Event{Workspace: workspace, Type: store.PersonCreated, Subject: p.ID, Actor: by}
	return p, store.Record(tx, event, change{Name: p.Name, Role: p.Role})
}

// UpdatePerson saves a person's name, role, time zone, aliases and quiet hours.
func UpdatePerson(tx *store.Tx, p Person, by store.Actor) error {
	if err := checkName("name", p.Name); err != nil {
		return err
	}
	if err := checkRole(p.Role); err != nil {
		return err
	}
	if p.Role == "" {
		return fault.Invalid("role", "a role cannot be empty; use owner or member")
	}
	if _, err := loadZone(p.TimeZone); err != nil || p.TimeZone == "Local" {
		return fault.Invalid("time zone", "%q is not a known zone; use a name such as Europe/Berlin", p.TimeZone)
	}
	if err := p.checkUnique(tx); err != nil {
		return err
	}
	if p.Role != Owner {
		if err := keepAnOwner(tx, p); err != nil {
			return err
		}
	}
	err := tx.Exec(updatePerson, p.ID, p.Name, nameKey(p.Name), p.Role, p.TimeZone, p.aliases, p.quietHours)
	if err != nil {
		return err
	}
	tx.Notify(AccessTopic())
	return p.record(tx, store.PersonUpdated, by, change{Role: p.Role, TimeZone: p.TimeZone, Aliases: p.Aliases()})
}

// RemovePerson ends all of a person's authority: identities, tokens, sessions
// and unused codes. Their agents then ask the workspace's owners.
func RemovePerson(tx *store.Tx, p Person) error {
	if err := keepAnOwner(tx, p); err != nil {
		return err
	}
	if _, err := Unpair(tx, p, ""); err != nil {
		return err
	}
	for _, statement := range []string{deleteTokensOf, disownAgents} {
		if err := tx.Exec(statement, p.ID); err != nil {
			return err
		}
	}
	if err := tx.Exec(removePerson, p.ID, tx.Now()); err != nil {
		return err
	}
	tx.Notify(AccessTopic())
	return p.record(tx, store.PersonRemoved, Admin(), change{})
}

// record logs an event about the person, with their name. They may see it.
func (p Person) record(tx *store.Tx, eventType store.EventType, by store.Actor, data change) error {
	data.Name = p.Name
	event := store.Event{Workspace: p.Workspace, Type: eventType, Subject: p.ID, Audience: Only(p).String(), Actor: by}
	return store.Record(tx, event, data)
}

// keepAnOwner refuses to let a workspace's last owner stop being one.
func keepAnOwner(tx *store.Tx, leaving Person) error {
	stored, _, err := PersonByID(tx, leaving.ID)
	if err != nil || stored.Role != Owner {
		return err
	}
	hasOwner, err := hasOtherOwner(tx, leaving)
	if err == nil && !hasOwner {
		err = fault.New(fault.InvalidState,
			"%s is this workspace's only owner; make someone else an owner first", stored.Name)
	}
	return err
}

func hasOtherOwner(tx *store.Tx, p Person) (bool, error) {
	people, err := People(tx, p.Workspace)
	isOtherOwner := func(other Person) bool { return other.Role == Owner && other.ID != p.ID }
	return slices.ContainsFunc(people, isOtherOwner), err
}

func checkRole(role Role) error {
	if role != "" && role != Owner && role != Member {
		return fault.Invalid("role", "%q is not a role; use owner or member", role)
	}
	return nil
}
