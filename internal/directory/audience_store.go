package directory

import (
	"database/sql"
	"database/sql/driver"
	"strings"

	"github.com/gateway/gateway/store"
)

// The words of an audience's text.
const (
	roomPrefix     = "room:"
	openWord       = "rooms:anyone"
	directPrefix   = "direct:"
	viewOnlyPrefix = "shown:room:"
)

// String returns the audience as it is stored: sorted words, with a space before and after each.
// The log's hashes cover this text, so it never changes.
func (a Audience) String() string {
	var words []string
	add := func(prefix string, names ...string) {
		for _, name := range names {
			words = append(words, prefix+name)
		}
	}
	add("", a.members...)
	add(roomPrefix, a.rooms...)
	add(directPrefix, a.direct...)
	add(viewOnlyPrefix, a.viewOnly...)
	if a.open {
		add("", openWord)
	}
	if len(words) == 0 {
		return ""
	}
	return " " + strings.Join(union(words), " ") + " "
}

// ParseAudience reads what String wrote.
func ParseAudience(text string) (a Audience) {
	for word := range strings.FieldsSeq(text) {
		switch {
		case word == openWord:
			a.open = true
		case strings.HasPrefix(word, roomPrefix):
			a.rooms = append(a.rooms, word[len(roomPrefix):])
		case strings.HasPrefix(word, directPrefix):
			a.direct = append(a.direct, word[len(directPrefix):])
		case strings.HasPrefix(word, viewOnlyPrefix):
			a.viewOnly = append(a.viewOnly, word[len(viewOnlyPrefix):])
		default:
			a.members = append(a.members, word)
		}
	}
	return a
}

// Equal reports whether two audiences name the same people and rooms in the same way.
func (a Audience) Equal(other Audience) bool { return a.String() == other.String() }

// MarshalText implements encoding.TextMarshaler.
func (a Audience) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Audience) UnmarshalText(text []byte) error { return a.Scan(text) }

// Value implements driver.Valuer.
func (a Audience) Value() (driver.Value, error) { return a.String(), nil }

// Scan implements sql.Scanner.
func (a *Audience) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	*a = ParseAudience(text.String)
	return err
}

// Index adds a new subject to the lists of the audience's people, as rows of audience_member.
func (a Audience) Index(tx *store.Tx, subject string) error {
	for _, member := range a.members {
		if err := tx.Exec(insertMember, subject, member); err != nil {
			return err
		}
	}
	return nil
}

// Reindex is Index for a subject whose audience has changed.
func (a Audience) Reindex(tx *store.Tx, subject string) error {
	if err := Unindex(tx, subject); err != nil {
		return err
	}
	return a.Index(tx, subject)
}

// Unindex takes a subject off everybody's lists.
func Unindex(tx *store.Tx, subject string) error { return tx.Exec(deleteMembers, subject) }

// Members returns the two values of audience_member.member that stand for the person.
func (p Person) Members() (byID, byRole string) { return p.ID, p.Role.member() }
