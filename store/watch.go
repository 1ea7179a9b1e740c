package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Topic names something that can change. To a watcher, an empty Key means every
// key of the Kind.
type Topic struct {
	Kind, Key string
}

// Notify wakes the topic's watchers once the transaction has committed.
func (tx *Tx) Notify(t Topic) { tx.notices = append(tx.notices, t) }

// Notify wakes the topic's watchers now, for a change that is not in the database.
func (db *DB) Notify(t Topic) { db.watches.notify([]Topic{t}) }

// NotifyAll wakes every watcher, for when another process has written.
func (db *DB) NotifyAll() {
	db.watches.mu.Lock()
	defer db.watches.mu.Unlock()
	for _, set := range db.watches.byTopic {
		for _, w := range set {
			w.unknown = true
			w.wake()
		}
	}
}

// Watch hears of commits. A notice is a hint to read again and carries no state,
// so start watching first and read second. Notices that pile up become one.
type Watch struct {
	db      *DB
	topics  []Topic
	signal  chan struct{}
	keys    map[string]bool
	unknown bool
}

// Watch starts watching topics. The caller must call Stop.
func (db *DB) Watch(topics ...Topic) *Watch {
	w := &Watch{db: db, topics: topics, signal: make(chan struct{}, 1)}
	all := &db.watches
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byTopic == nil {
		all.byTopic = map[Topic][]*Watch{}
	}
	for _, t := range topics {
		all.byTopic[t] = append(all.byTopic[t], w)
	}
	return w
}

// Stop ends the watch.
func (w *Watch) Stop() {
	all := &w.db.watches
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, t := range w.topics {
		if i := slices.Index(all.byTopic[t], w); i >= 0 {
			all.byTopic[t] = slices.Delete(all.byTopic[t], i, i+1)
		}
		if len(all.byTopic[t]) == 0 {
			delete(all.byTopic, t)
		}
	}
}

// maxSleep bounds how late a deadline is after the machine was suspended,
// since timers stand still meanwhile and the wall clock does not.
const maxSleep = time.Minute

// Wait returns at the next notice or, unless it is zero, at the deadline. It
// may return early. It reports false once ctx has ended.
func (w *Watch) Wait(ctx context.Context, deadline time.Time) bool {
	var due <-chan time.Time
	if !deadline.IsZero() {
		timer := time.NewTimer(min(deadline.Sub(w.db.Now()), maxSleep))
		defer timer.Stop()
		due = timer.C
	}
	select {
	case <-w.signal:
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Keys returns the keys that changed since the last call.
// If complete is false, any other key may have changed too.
func (w *Watch) Keys() (keys []string, complete bool) {
	w.db.watches.mu.Lock()
	defer w.db.watches.mu.Unlock()
	keys, complete = slices.Collect(maps.Keys(w.keys)), !w.unknown
	w.keys, w.unknown = nil, false
	return keys, complete
}

func (w *Watch) wake() {
	select {
	case w.signal <- struct{}{}:
	default:
	}
}

type watches struct {
	mu sync.Mutex
	// byTopic holds lists, since most topics have one watcher and a set for each takes far more memory.
	byTopic map[Topic][]*Watch
}

func (all *watches) notify(topics []Topic) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, t := range topics {
		for _, w := range all.byTopic[t] {
			w.hear(t.Key)
		}
		for _, w := range all.byTopic[Topic{Kind: t.Kind}] {
			w.hear(t.Key)
		}
	}
}

func (w *Watch) hear(key string) {
	if key != "" {
		if w.keys == nil {
			w.keys = map[string]bool{}
		}
		w.keys[key] = true
	}
	w.wake()
}
