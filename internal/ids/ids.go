// Package ids makes the ids of stored things, such as "req_01k5x3m8q2h7c9d4f6ga".
//
// Ids of one kind sort by age, which keeps indexes compact and gives lists their
// order and their cursors. An id is a name and never a secret.
package ids

import (
	"crypto/rand"
	"strings"
	"sync"
	"time"
)

const (
	alphabet    = "0123456789abcdefghjkmnpqrstvwxyz"
	letters     = "abcdefghijklmnopqrstuvwxyz"
	timeChars   = 11 // 55 bits of microseconds
	randomChars = 9
)

// New returns a fresh id of the given kind, which is a word in lower case.
func New(kind string) string {
	var random [randomChars]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	for i, b := range random {
		random[i] = alphabet[b&31]
	}
	return At(kind, time.UnixMicro(tick())) + string(random[:])
}

var clock struct {
	sync.Mutex
	last int64
}

// tick returns the time, but never the same twice and never an earlier one, so
// that a process's ids keep their order under a coarse or corrected clock.
func tick() int64 {
	clock.Lock()
	defer clock.Unlock()
	clock.last = max(clock.last+1, time.Now().UnixMicro())
	return clock.last
}

// Below returns the id under which a page of a newest-first list starts, given
// the cursor from the page before, if any. It reports false for a bad cursor.
func Below(kind, cursor string) (string, bool) {
	if cursor == "" {
		return kind + "z", true
	}
	return cursor, Kind(cursor) == kind
}

// Kind returns the kind of a well-formed id, and "" for any other text.
func Kind(id string) string {
	kind, body, _ := strings.Cut(id, "_")
	if len(body) != timeChars+randomChars || strings.Trim(body, alphabet) != "" || strings.Trim(kind, letters) != "" {
		return ""
	}
	return kind
}
