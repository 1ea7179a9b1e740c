package store

import (
	"context"
	"time"
)

// maxGrace bounds the time that is given anew after an outage. Whoever is alive is heard
// well within it, and with a whole day a laptop that sleeps each night would never give up on anyone.
const maxGrace = time.Hour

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
	t := &silenceTimer{db: db, silence: s, interval: min(s.Limit/4, maxSleep), lastCheck: wallClock()}
	db.Run(ctx, Schedule{Topic: s.Topic, Next: t.next, Work: t.giveUp, Failed: func(err error) {
		db.noteOutage()
		s.Failed(err)
	}})
}

// silenceTimer checks the clock at an interval. Nothing tells a process that it was
// suspended, but a check that comes far too late shows it.
type silenceTimer struct {
	db       *DB
	silence  Silence
	interval time.Duration
	// lastCheck is zero while there is no subject, and so no checks are made.
	lastCheck time.Time
}

// next returns the deadline, or the time of the next check if that is sooner.
func (t *silenceTimer) next(tx *Tx) (time.Time, error) {
	deadline, err := t.deadline(tx)
	if check := tx.Now().Add(t.interval); deadline.After(check) {
		return check, err
	}
	return deadline, err
}

// deadline returns when the quietest subject's time is up, or zero if there is none.
func (t *silenceTimer) deadline(tx *Tx) (time.Time, error) {
	heard, err := t.silence.Quietest(tx)
	if err != nil || heard.IsZero() {
		t.lastCheck = time.Time{}
		return time.Time{}, err
	}
	now := wallClock()
	if !t.lastCheck.IsZero() && now.Sub(t.lastCheck) > 2*t.interval {
		t.db.noteOutage()
	}
	t.lastCheck = now

	deadline := heard.Add(t.silence.Limit)
	graceEnds := t.db.ReachableSince().Add(min(t.silence.Limit, maxGrace))
	if graceEnds.After(deadline) {
		return graceEnds, nil
	}
	return deadline, nil
}

// giveUp looks again, since the outage may have come while the write waited for its turn.
func (t *silenceTimer) giveUp(tx *Tx) error {
	deadline, err := t.deadline(tx)
	if err != nil || !Due(deadline, tx.Now()) {
		return err
	}
	return t.silence.GiveUp(tx, tx.Now().Add(-t.silence.Limit))
}

// wallClock leaves out the monotonic reading, which stands still while the machine is suspended.
func wallClock() time.Time { return time.Now().Round(0) }

// ReachableSince returns since when this process has been able to hear callers and store what
// they say: when it opened the database, or came back from its last known outage.
func (db *DB) ReachableSince() time.Time { return *db.reachableSince.Load() }

// noteOutage says that until now no sign of life could be stored.
func (db *DB) noteOutage() { db.reachableSince.Store(new(db.Now())) }
