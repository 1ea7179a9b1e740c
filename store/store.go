// Package store holds the database: connections, migrations, transactions,
// change notices, idempotency keys and the event log.
//
// When Write returns nil its changes are on disk, and when it returns an error
// from its function they are undone. Notices go out only after the commit.
// Every query is written so that SQLite and PostgreSQL both run it; what only
// SQLite understands is in sqlite.go.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"
)

// maxReaders bounds memory: each connection has its own page cache.
const maxReaders = 4

var errClosed = errors.New("the database is closed")

// Options adjust a DB. The zero value is right for production.
type Options struct {
	// Now replaces the clock. Whoever moves it must call NotifyAll.
	Now func() time.Time
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	now     func() time.Time
	pool    *sql.DB
	writes  chan *write
	readers chan *conn // a nil entry is a connection not yet opened
	watches watches

	closing    chan struct{}
	writerDone chan struct{}
	close      func() error
}

// Open opens the SQLite database at path, creating and migrating it as needed.
// Several processes may have it open at once.
func Open(ctx context.Context, path string, opts Options) (*DB, error) {
	pool, err := openSQLite(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	writer, err := newConn(ctx, pool)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	db := &DB{
		now:        opts.Now,
		pool:       pool,
		writes:     make(chan *write),
		readers:    make(chan *conn, maxReaders),
		closing:    make(chan struct{}),
		writerDone: make(chan struct{}),
	}
	if db.now == nil {
		db.now = time.Now
	}
	for range maxReaders {
		db.readers <- nil
	}
	db.close = sync.OnceValue(func() error {
		close(db.closing)
		<-db.writerDone
		for range maxReaders {
			(<-db.readers).close()
		}
		writer.close()
		return pool.Close()
	})
	go db.runWriter(writer)
	if err := db.chainOldEvents(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

// Close waits for running transactions and closes the database.
func (db *DB) Close() error { return db.close() }

// Now returns the time in the precision in which it is stored.
func (db *DB) Now() time.Time { return db.now().UTC().Truncate(time.Microsecond) }

// Read runs fn on a snapshot that holds every commit made before the call.
// Calls do not nest: inside a transaction, use that transaction.
func (db *DB) Read(ctx context.Context, fn func(*Tx) error) (err error) {
	var c *conn
	select {
	case c = <-db.readers:
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return errClosed
	}
	defer func() { db.readers <- c }()
	if c == nil {
		if c, err = newConn(ctx, db.pool, readOnly); err != nil {
			return err
		}
	}
	if err := c.run(beginRead); err != nil {
		return err
	}
	defer func() {
		if c.run(rollback) != nil {
			c.close()
			c = nil
		}
	}()
	return fn(&Tx{conn: c, now: db.Now()})
}

// Fetch is Read for a function with a result.
func Fetch[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Read, fn)
}

// Change is Write for a function with a result.
func Change[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Write, fn)
}

func withResult[T any](ctx context.Context, run func(context.Context, func(*Tx) error) error, fn func(*Tx) (T, error)) (T, error) {
	var result, zero T
	err := run(ctx, func(tx *Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}
