package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// Link is a place in a workspace's chain. The zero Link comes before the first event.
type Link struct {
	Number int64  `json:"id"`
	Hash   string `json:"hash"`
}

// Chain is the extent of a workspace's log: the events after Anchor, up to Head.
// Both are kept apart from the rows, so that one removed from either end is missed.
type Chain struct{ Anchor, Head Link }

// ChainOf returns the extent of a workspace's log.
func ChainOf(tx *Tx, workspace string) (Chain, error) {
	chain, _, err := One(tx, func(c *Chain) []any {
		return []any{&c.Anchor.Number, &c.Anchor.Hash, &c.Head.Number, &c.Head.Hash}
	}, selectChain, workspace)
	return chain, err
}

// Link returns the event's place in the chain.
func (e Event) Link() Link { return Link{Number: e.Number, Hash: e.Hash} }

// Sum returns the hash that the event must have if it follows the given one.
// Exports depend on this form, which docs/api.md describes, so it never changes.
func (e Event) Sum(previous string) string {
	text := make([]byte, 0, 1024)
	for _, field := range [...]string{
		previous, e.Workspace, strconv.FormatInt(e.Number, 10), string(e.Type), e.Subject, e.Agent, e.Audience,
		string(e.Actor.Type), e.Actor.ID, e.Actor.Name, e.Actor.Via,
		strconv.FormatInt(e.At.UnixMicro(), 10), string(e.Data),
	} {
		field = strings.ToValidUTF8(field, "\uFFFD") // as JSON can carry it
		text = append(strconv.AppendInt(text, int64(len(field)), 10), ':')
		text = append(append(text, field...), ',')
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// PruneEvents removes up to limit of the workspace's oldest events, and returns
// how many. It stops at the first that is not from before the given time, so the
// rest is one chain, which still verifies.
func PruneEvents(tx *Tx, workspace string, before time.Time, limit int) (int, error) {
	columns := func(e *Event) []any { return []any{&e.Number, &e.Hash, &e.At} }
	oldest, err := All(tx, columns, selectOldestEvents, workspace, max(limit, 0))
	count := 0
	for count < len(oldest) && oldest[count].At.Before(before) {
		count++
	}
	if err != nil || count == 0 {
		return 0, err
	}
	anchor := oldest[count-1]
	if err := tx.Exec(deleteEvents, workspace, anchor.Number); err != nil {
		return 0, err
	}
	return count, tx.Exec(moveAnchor, workspace, anchor.Number, anchor.Hash)
}

// chainOldEvents hashes the logs that were written before there was a chain.
func (db *DB) chainOldEvents(ctx context.Context) error {
	needed, err := Fetch(ctx, db, func(tx *Tx) (bool, error) { return Exists(tx, selectUnchained) })
	if !needed {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		return Each(tx, chainFromStart, Value[string], selectUnchained) // another process may have been first
	})
}

func chainFromStart(tx *Tx, workspace string) error {
	for at := (Link{}); ; {
		events, err := EventsAfter(tx, workspace, at.Number, 1000)
		if err != nil {
			return err
		}
		if len(events) == 0 {
			return tx.Exec(setHeadHash, workspace, at.Hash)
		}
		for _, e := range events {
			at = Link{Number: e.Number, Hash: e.Sum(at.Hash)}
			if err := tx.Exec(setEventHash, workspace, at.Number, at.Hash); err != nil {
				return err
			}
		}
	}
}
