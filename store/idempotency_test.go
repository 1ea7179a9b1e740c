package store

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/internal/fault"
)

var deployKey = Key{Workspace: "w", Caller: "agent", Route: "requests", Value: "deploy", Fingerprint: "v1"}

// create makes the named note unless the key already made one.
func create(t *testing.T, db *DB, key Key, name string) (string, error) {
	return Change(t.Context(), db, func(tx *Tx) (string, error) {
		if earlier, err := key.Recall(tx); err != nil || earlier != "" {
			return earlier, err
		}
		if err := addNote(name)(tx); err != nil {
			return "", err
		}
		return name, key.Remember(tx, name)
	})
}

func TestOneKeyMakesOneThingForFiftyCallersAndAfterARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		var running sync.WaitGroup
		made := make([]string, 50)
		for i := range made {
			running.Go(func() {
				var err error
				if made[i], err = create(t, db, deployKey, fmt.Sprint(i)); err != nil {
					t.Error(err)
				}
			})
		}
		running.Wait()
		check(t, db.Close())
		db = open(t, path)
		again, err := create(t, db, deployKey, "after the restart")
		check(t, err)
		for _, name := range made {
			if name != again {
				t.Fatalf("one key gave %q and %q", name, again)
			}
		}
		wantNotes(t, db, again)
	})
}

func TestAKeyIsBoundToItsCallerRouteAndContent(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		_, err := create(t, db, deployKey, "first")
		check(t, err)
		for name, c := range map[string]struct {
			change  func(*Key)
			refusal fault.Code
		}{
			"caller":       {change: func(k *Key) { k.Caller = "other" }},
			"route":        {change: func(k *Key) { k.Route = "notifications" }},
			"longest key":  {change: func(k *Key) { k.Value = strings.Repeat("é", maxKeyLength) }},
			"no key":       {change: func(k *Key) { k.Value = "" }},
			"no key again": {change: func(k *Key) { k.Value = "" }},
			"content":      {func(k *Key) { k.Fingerprint = "v2" }, fault.IdempotencyConflict},
			"long key":     {func(k *Key) { k.Value = strings.Repeat("k", maxKeyLength+1) }, fault.InvalidParams},
		} {
			key := deployKey
			c.change(&key)
			got, err := create(t, db, key, name)
			if c.refusal == "" && got != name || c.refusal != "" && !fault.Is(err, c.refusal) {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	})
}

func TestASuccessorInheritsTheKey(t *testing.T) {
	onBoth(t, func(t *testing.T, path string) {
		db := open(t, path)
		_, err := create(t, db, deployKey, "first")
		check(t, err)
		check(t, db.Write(t.Context(), func(tx *Tx) error { return InheritKey(tx, "first", "successor") }))
		if got, err := create(t, db, deployKey, "third"); err != nil || got != "successor" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
