package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// maxGroup bounds how long the first of a group waits for the last.
const maxGroup = 128

type write struct {
	ctx     context.Context
	fn      func(*Tx) error
	err     error
	notices []Topic
	done    chan struct{}
}

// Write runs fn in a transaction and returns once that is durable. Writes run
// one at a time, so fn must not wait for anything: no network, no process, no
// file (see Outside), no other transaction. Those that are waiting share one
// commit, and so one sync.
//
// Once fn has started, Write waits for the outcome even if ctx ends, so that
// its caller need not guess whether the change was made. Only ErrUnreachable leaves that open.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	return db.withLookups(ctx, db.writeOnce, fn)
}

func (db *DB) writeOnce(ctx context.Context, fn func(*Tx) error) error {
	w := &write{ctx: ctx, fn: fn, done: make(chan struct{})}
	select {
	case db.writes <- w:
		<-w.done
		return w.err
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return errClosed
	}
}

// runWriter returns its connection when the database is closing.
func (db *DB) runWriter(c *conn) *conn {
	var measured disk
	for {
		select {
		case first := <-db.writes:
			group := []*write{first}
			if !measured.current(time.Now()) {
				measured = db.engine.disk()
			}
			next, err := db.engine.begin(context.Background(), c, db.engine.beginWrite, db.engine.writerSetup)
			if next != nil && next != c && db.Shared() {
				db.noteOutage()
			}
			c = next
			if err == nil {
				if group, err = db.commitGroup(c, group, &measured); err != nil {
					_ = c.run(rollback) // fails if SQLite has already rolled back
				}
			}
			if err != nil {
				db.noteOutage()
				db.writeFailed.Store(true)
			}
			for _, w := range group {
				if err != nil {
					// Even a refusal may rest on a neighbour's change that is now undone.
					w.err = fmt.Errorf("database: %w", err)
				} else if w.err == nil {
					db.watches.notify(w.notices)
				}
				close(w.done)
			}
		case <-db.closing:
			return c
		}
	}
}

// lockForWriting waits for the other replicas' writes, and compares our clock with the server's.
func (db *DB) lockForWriting(c *conn) error {
	return c.query(lockWrites, nil, func(rows *sql.Rows) error {
		var theirs int64
		err := rows.Scan(&theirs)
		// A slow answer makes the server's clock look behind, so small differences are left alone.
		skew := time.Until(time.UnixMicro(theirs))
		if err == nil && (skew-time.Duration(db.skew.Load())).Abs() > time.Second {
			db.skew.Store(int64(skew))
		}
		return err
	})
}

func (db *DB) commitGroup(c *conn, group []*write, measured *disk) ([]*write, error) {
	if db.Shared() {
		if err := db.lockForWriting(c); err != nil {
			return group, err
		}
	}
	for i := 0; i < len(group); i++ {
		if err := db.apply(c, group[i], measured); err != nil {
			return group, err
		}
		if len(group) < maxGroup {
			select {
			case next := <-db.writes:
				group = append(group, next)
			default:
			}
		}
	}
	if db.Shared() {
		if err := db.sendNotices(c, group); err != nil {
			return group, err
		}
	}
	err := c.run(commit)
	if errors.Is(err, ErrUnreachable) {
		db.NotifyAll() // it may have gone through
	}
	return group, err
}

// apply runs one write inside a savepoint. Its own error goes in w.err; the
// returned one means that the whole group is lost, as after a full disk.
func (db *DB) apply(c *conn, w *write, measured *disk) error {
	w.err = w.ctx.Err()
	if w.err != nil {
		return nil
	}
	if err := c.run(savepoint); err != nil {
		return err
	}
	tx := &Tx{conn: c, now: db.Now(), disk: *measured}
	err := recovering(w.fn, tx)
	w.err = cmp.Or(err, tx.failure) // fn may have carried on past a failed statement
	w.notices = tx.notices
	measured.journalled += tx.added
	if tx.statementFailed {
		db.writeFailed.Store(true)
	}
	if w.err != nil {
		if err := c.run(undoSavepoint); err != nil {
			// The savepoint went with the transaction, and the failure says why.
			return cmp.Or(errors.Unwrap(tx.failure), err)
		}
	}
	return c.run(releaseSavepoint)
}

// recovering keeps one transaction's panic from taking its reader or the writer down with it.
func recovering(fn func(*Tx) error, tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", cause, debug.Stack())
		}
	}()
	return fn(tx)
}
