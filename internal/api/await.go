package api

import (
	"context"
	"math"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/steering/task"
	"github.com/gateway/gateway/internal/store"
)

// await calls read now and after each change to the topic, until it is done or
// the seconds are up. If read names a task of the calling agent's, the wait counts
// as a sign of life for that. read must find the caller again, so that a revocation ends the wait.
func (s *service) await(ctx context.Context, topic store.Topic, wait float64, read func() (done bool, ownTask string, err error)) error {
	if math.IsNaN(wait) {
		return fault.Invalid("wait", "must be a number of seconds")
	}
	watch := s.DB.Watch(topic, directory.AccessTopic())
	defer watch.Stop()
	waiting, stop := context.WithTimeout(ctx, seconds(wait))
	defer stop()
	var nextPulse time.Time
	for {
		done, ownTask, err := read()
		if err == nil && ownTask != "" && !s.DB.Now().Before(nextPulse) {
			nextPulse, err = s.pulse(ctx, ownTask)
		}
		if err != nil || done || waiting.Err() != nil {
			return err
		}
		watch.Wait(waiting, nextPulse)
	}
}

// pulse notes that a task's agent is alive, unless that was noted lately, and returns when to do so again.
func (s *service) pulse(ctx context.Context, id string) (time.Time, error) {
	every := s.Steering.Pulse()
	t, err := store.Fetch(ctx, s.DB, func(tx *store.Tx) (task.Task, error) { return task.Load(tx, id) })
	if err == nil && !t.Ended() && !s.DB.Now().Before(t.HeardAt.Add(every)) {
		t, err = as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (task.Task, error) { return task.Heard(tx, *who.Agent, id) })
	}
	if t.Ended() {
		return s.DB.Now().Add(every), err
	}
	return t.HeardAt.Add(every), err
}
