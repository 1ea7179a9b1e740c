// Package store holds the database: connections, migrations, transactions,
// change notices, idempotency keys, the event log and the count of what each agent has stored.
//
// When Write returns nil its changes are on disk, and when it returns an error
// from its function they are undone. Notices go out only after the commit.
// Every query is written so that SQLite and PostgreSQL both run it; what only
// one of them understands is in sqlite.go, and in postgres.go and replica.go.
//
// This package is not stable API, and may change.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

var errClosed = errors.New("the database is closed")

// Options adjust a DB. The zero value is right for production.
type Options struct {
	// Now replaces the clock. Whoever moves it must call NotifyAll.
	Now func() time.Time
	// Alone uses PostgreSQL as if no other replica could. It is for tests on
	// synctest's clock, which stands still while a connection listens.
	Alone bool
	// Logger is told what goes wrong in the background.
	Logger *slog.Logger
	// InUse reports whether a server may be using a SQLite database, which Open then does not upgrade.
	// PostgreSQL itself knows of the replicas.
	InUse func() bool
}

// engine is what differs between SQLite and PostgreSQL.
type engine struct {
	pool *sql.DB
	// path is empty for PostgreSQL, and postgres is nil for SQLite.
	path     string
	postgres *pgx.ConnConfig
	// readers bounds memory: each connection has its own cache.
	readers                  int
	beginRead, beginWrite    string
	readerSetup, writerSetup []string
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	engine  *engine
	clock   func() time.Time
	writes  chan *write
	reads   chan *read
	watches watches
	log     *slog.Logger

	lookupSlots chan struct{}
	// writeFailed says that a write has failed since CheckWrites last made one.
	writeFailed atomic.Bool

	replica string
	// skew is how far a PostgreSQL server's clock is ahead of ours.
	skew           atomic.Int64
	reachableSince atomic.Pointer[time.Time]

	closing chan struct{}
	close   func() error
}

// Open opens the SQLite database at a path, or the PostgreSQL one at a postgres://
// address, creating its tables and migrating them as needed. Several processes may have it open at once.
func Open(ctx context.Context, location string, opts Options) (*DB, error) {
	var e *engine
	var err error
	name := location
	if IsPostgres(location) {
		name = "the PostgreSQL database"
		e, err = openPostgres(ctx, location)
	} else {
		e, err = openSQLite(ctx, location, opts.InUse)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	writer, err := e.connect(ctx, e.writerSetup)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", name, err), e.pool.Close())
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	db := &DB{
		engine: e, clock: opts.Now, log: opts.Logger,
		writes: make(chan *write), reads: make(chan *read),
		lookupSlots: make(chan struct{}, maxLookups), closing: make(chan struct{}),
	}
	db.noteOutage()
	var running, reading sync.WaitGroup
	for range e.readers {
		reading.Go(db.runReader)
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	db.close = sync.OnceValue(func() error {
		close(db.closing)
		stop()
		running.Wait()
		return e.pool.Close()
	})
	if e.postgres != nil && !opts.Alone {
		db.replica = rand.Text()
		listening := make(chan struct{})
		running.Go(func() { db.listen(background, sync.OnceFunc(func() { close(listening) })) })
		<-listening
	}
	running.Go(func() {
		last := db.runWriter(writer)
		// SQLite moves its log into the file only if the last connection closes by itself.
		reading.Wait()
		last.close()
	})
	if err := db.chainOldEvents(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", name, err), db.Close())
	}
	return db, nil
}

// Close waits for running transactions and closes the database.
func (db *DB) Close() error { return db.close() }

// Now returns the time in the precision in which it is stored.
func (db *DB) Now() time.Time {
	now := time.Now().Add(time.Duration(db.skew.Load()))
	if db.clock != nil {
		now = db.clock()
	}
	return now.UTC().Truncate(time.Microsecond)
}

// Fetch is Read for a function with a result.
func Fetch[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Read, fn)
}

// Change is Write for a function with a result.
func Change[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Write, fn)
}

func withResult[T any](
	ctx context.Context, run func(context.Context, func(*Tx) error) error, fn func(*Tx) (T, error),
) (T, error) {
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
