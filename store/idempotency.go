package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/fault"
)

const maxKeyLength = 240

// Key makes a create safe to repeat. With an empty Value it does nothing.
type Key struct {
	Workspace, Caller, Route, Value string
	// Fingerprint stands for the content that came with the key.
	Fingerprint string
}

// Recall returns the id of what was made under the key, or "" if nothing was.
// With a conflict it returns that id too.
func (k Key) Recall(tx *Tx) (string, error) {
	if k.Value == "" {
		return "", nil
	}
	if n := utf8.RuneCountInString(k.Value); n > maxKeyLength {
		return "", fault.Invalid("Idempotency-Key", "has %d characters; the limit is %d", n, maxKeyLength)
	}
	type use struct{ fingerprint, resource string }
	columns := func(u *use) []any { return []any{&u.fingerprint, &u.resource} }
	earlier, found, err := One(tx, columns, selectKey, k.Caller, k.Route, k.hash())
	if found && earlier.fingerprint != k.Fingerprint {
		conflict := fault.New(fault.IdempotencyConflict,
			"this idempotency key was already used with other content, for %s; new content needs a new key",
			earlier.resource)
		conflict.Existing = earlier.resource
		return earlier.resource, conflict
	}
	return earlier.resource, err
}

// Remember ties the key to what this transaction made, and no longer to anything earlier.
func (k Key) Remember(tx *Tx, resource string) error {
	if k.Value == "" {
		return nil
	}
	tx.ChargeTo(resource)
	return tx.Exec(insertKey, k.Workspace, k.Caller, k.Route, k.hash(), k.Fingerprint, resource)
}

// InheritKey makes the key that led to one resource lead to its successor.
func InheritKey(tx *Tx, from, to string) error { return tx.Exec(moveKey, from, to) }

// Keys are only ever compared, so a hash serves, and keeps callers' text out of the database.
func (k Key) hash() string { return Fingerprint(k.Value) }

// Fingerprint returns a hash that differs for any other list of parts.
func Fingerprint(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%+q", parts))
	return hex.EncodeToString(sum[:])
}
