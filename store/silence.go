package store

import (
	"context"
	"time"

	"github.com/gateway/gateway/internal/backoff"
)

// longestGrace bounds the time that is given anew after an absence. Whoever is alive is heard
// well within it, and with a whole day a laptop that sleeps each night would never give up on anyone.
const longestGrace = time.Hour

// Silence describes subjects that must show a sign of life now and then.
type Silence struct {
	// Limit is how long a subject may go unheard.
	Limit time.Duration
	// Topic changes when a subject begins to be listened for.
	Topic Topic
	// Quietest returns the oldest of the last signs of life, or zero if there is no subject.
	Quietest func(*Tx) (time.Time, error)
	// GiveUp deals with some of the subjects that were last heard at or before a time.
	GiveUp func(tx *Tx, heardBy time.Time) error
	Failed func(error)
}

// RunSilence gives up on silent subjects, until ctx ends. Nobody can be heard while this
// process is down, suspended or cut off from the database, so after that all get their time anew.
func (db *DB) RunSilence(ctx context.Context, s Silence) {
	watch := db.Watch(s.Topic)
	defer watch.Stop()
	l := &listener{db: db, silence: s, interval: min(s.Limit/4, longestSleep), lastLook: wallClock()}
	for failures := 0; ctx.Err() == nil; {
		next, err := Fetch(ctx, db, l.deadline)
		due := err == nil && Due(next, db.Now())
		if due {
			err = db.Write(ctx, l.giveUp)
		}
		switch {
		case err != nil && ctx.Err() == nil:
			failures++
			db.noteAbsence()
			s.Failed(err)
			backoff.Sleep(ctx, dueRetry.Delay(failures))
		case next.IsZero():
			failures = 0
			watch.Wait(ctx, next)
			l.lastLook = wallClock() // with no subject it did not look, and was not absent
		case !due:
			failures = 0
			now := db.Now()
			watch.Wait(ctx, now.Add(min(next.Sub(now), l.interval)))
		}
	}
}

// listener looks at the clock at an interval. Nothing tells a process that it was
// suspended, but a look that comes far too late shows it.
type listener struct {
	db       *DB
	silence  Silence
	interval time.Duration
	lastLook time.Time
}

// deadline returns when the quietest subject's time is up, or zero if there is none.
func (l *listener) deadline(tx *Tx) (time.Time, error) {
	heard, err := l.silence.Quietest(tx)
	if err != nil || heard.IsZero() {
		return time.Time{}, err
	}
	now := wallClock()
	if now.Sub(l.lastLook) > 2*l.interval {
		l.db.noteAbsence()
	}
	l.lastLook = now

	deadline := heard.Add(l.silence.Limit)
	graceEnds := l.db.ReachableSince().Add(min(l.silence.Limit, longestGrace))
	if graceEnds.After(deadline) {
		return graceEnds, nil
	}
	return deadline, nil
}

// giveUp looks again, since the absence may have come while the write waited for its turn.
func (l *listener) giveUp(tx *Tx) error {
	deadline, err := l.deadline(tx)
	if err != nil || !Due(deadline, tx.Now()) {
		return err
	}
	return l.silence.GiveUp(tx, tx.Now().Add(-l.silence.Limit))
}

// wallClock leaves out the monotonic reading, which stands still while the machine is suspended.
func wallClock() time.Time { return time.Now().Round(0) }

// ReachableSince returns since when this process has been able to hear callers and store what
// they say: when it opened the database, or came back from its last known absence.
func (db *DB) ReachableSince() time.Time { return *db.reachableSince.Load() }

// noteAbsence says that until now no sign of life could be stored.
func (db *DB) noteAbsence() { db.reachableSince.Store(new(db.Now())) }
