package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/gateway/gateway/internal/backoff"
)

const (
	channel    = "gateway"
	sendNotice = `SELECT pg_notify('` + channel + `', $1)`
	// presenceLock starts the name of the lock that a replica holds while it listens.
	presenceLock = "gateway replica "
	// maxNotice is under PostgreSQL's limit of 8,000 bytes.
	maxNotice = 7000
	// listenPing is how often a listener pings the server.
	listenPing = 20 * time.Second

	// A leader confirms its lock at each leadInterval, and gives up if that takes as long again.
	// The server drops a leader that is silent for leadTimeout, which is after it has given up.
	leadInterval = 2 * time.Second
	leadTimeout  = "6s"
	leadSetup    = "SET idle_session_timeout = '" + leadTimeout + "'; SET statement_timeout = 0; SET lock_timeout = 0"
)

var reconnect = backoff.Curve{First: 100 * time.Millisecond, Max: time.Second}

// Shared reports whether other gateways may be serving from the same database.
func (db *DB) Shared() bool { return db.replica != "" }

// Replica is empty, or tells this process from the others that share the database.
func (db *DB) Replica() string { return db.replica }

// Present reports whether the process that Replica named is connected to the database.
func (db *DB) Present(tx *Tx, replica string) (bool, error) {
	if !db.Shared() || replica == db.replica {
		return replica == db.replica, nil
	}
	return Scalar[bool](tx, lockIsHeld, presenceLock+replica)
}

// broadcast is the notices of one commit, on their way to the other replicas.
type broadcast struct {
	From   string      `json:"from"`
	Topics [][2]string `json:"topics"`
}

// sendNotices sends a group's notices with its commit.
func (db *DB) sendNotices(c *conn, group []*write) error {
	b, size, seen := broadcast{From: db.replica}, 0, map[Topic]bool{}
	flush := func() error {
		if len(b.Topics) == 0 {
			return nil
		}
		payload, _ := json.Marshal(b) // only strings
		b.Topics, size = nil, 0
		_, err := c.exec(sendNotice, string(payload))
		return err
	}
	for _, w := range group {
		for _, t := range w.notices {
			if w.err != nil || seen[t] {
				continue
			}
			seen[t] = true
			b.Topics = append(b.Topics, [2]string{t.Kind, t.Key})
			size += len(t.Kind) + len(t.Key) + len(`["",""],`)
			if size > maxNotice {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

// listen passes the other replicas' notices on to this one's watchers, until ctx ends.
// It calls tried each time that it has begun to listen, or has failed to.
func (db *DB) listen(ctx context.Context, tried func()) {
	for failures, first := 0, true; ctx.Err() == nil; failures++ {
		err := db.listenOnce(ctx, listenPing, func() {
			if !first {
				db.noteOutage()
			}
			failures, first = 0, false
			// Notices may have been missed meanwhile, so every watcher must read again.
			db.NotifyAll()
			tried()
		})
		tried()
		if ctx.Err() == nil && worthLogging(failures+1) {
			db.log.Warn("cannot listen to the other replicas", "error", err)
		}
		backoff.Sleep(ctx, reconnect.Delay(failures+1))
	}
}

// worthLogging picks the first of a run of failures, and then about one a minute.
func worthLogging(failures int) bool { return failures%60 == 1 }

// listenOnce keeps this replica present and listening, until its connection is lost. The server
// drops one that misses three checks: it would take hours to notice that a machine has vanished.
func (db *DB) listenOnce(ctx context.Context, check time.Duration, begun func()) error {
	return db.inSession(ctx, func(c *pgx.Conn) error {
		if _, err := c.Exec(ctx, lockShared, presenceLock+db.replica); err != nil {
			return err
		}
		listen := fmt.Sprintf("LISTEN %s; SET idle_session_timeout = %d", channel, 3*check.Milliseconds())
		if _, err := c.Exec(ctx, listen); err != nil {
			return err
		}
		begun()
		for {
			if err := db.receiveNotices(ctx, c, check); !errors.Is(err, context.DeadlineExceeded) {
				return err
			}
			if err := ping(ctx, c, connectTimeout); err != nil {
				return err
			}
		}
	})
}

func (db *DB) receiveNotices(ctx context.Context, c *pgx.Conn, d time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	for {
		heard, err := c.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		var b broadcast
		if json.Unmarshal([]byte(heard.Payload), &b) != nil || b.From == db.replica {
			continue
		}
		topics := make([]Topic, len(b.Topics))
		for i, t := range b.Topics {
			topics[i] = Topic{Kind: t[0], Key: t[1]}
		}
		db.watches.notify(topics)
	}
}

func ping(ctx context.Context, c *pgx.Conn, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return c.Ping(ctx)
}

// inSession gives fn a connection of its own.
func (db *DB) inSession(ctx context.Context, fn func(*pgx.Conn) error) error {
	c, err := pgx.ConnectConfig(ctx, db.engine.postgres)
	if err != nil {
		return err
	}
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = c.Close(closing)
	}()
	return fn(c)
}

// Lead runs a job that one replica at a time should do, until ctx ends. The job's
// context ends when the turn does, and the job may be run again later. A replica
// that is frozen or cut off may overlap its successor briefly, so no promise may rest on this.
func (db *DB) Lead(ctx context.Context, name string, job func(context.Context)) {
	if !db.Shared() {
		job(ctx)
		return
	}
	for failures := 1; ctx.Err() == nil; failures++ {
		err := db.inSession(ctx, func(c *pgx.Conn) error {
			if _, err := c.Exec(ctx, leadSetup); err != nil {
				return err
			}
			if _, err := c.Exec(ctx, lockNamed, "gateway lead "+name); err != nil {
				return err
			}
			failures = 1
			turn, end := context.WithCancel(ctx)
			done := make(chan struct{})
			go func() {
				defer close(done)
				defer end()
				job(turn)
			}()
			var lost error
			for lost == nil && backoff.Sleep(turn, leadInterval) {
				lost = ping(context.WithoutCancel(turn), c, leadInterval)
			}
			end()
			<-done
			return lost
		})
		if err != nil && ctx.Err() == nil && worthLogging(failures) {
			db.log.Warn("cannot take or keep the lead", "job", name, "error", err)
		}
		backoff.Sleep(ctx, reconnect.Delay(failures))
	}
}
