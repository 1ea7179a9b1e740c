package api

import (
	"context"
	"math"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

// poll reads what a call waits for. It must authenticate the caller each time, so that revoking a token ends the wait.
// With last, the wait ends whatever it finds. If it names a task of the calling agent's, the wait keeps that alive.
type poll func(last bool) (done bool, ownTask string, err error)

// await calls read at once, after each change to the topic, and when the given seconds are up.
func (s *service) await(ctx context.Context, topic store.Topic, wait float64, read poll) error {
	if math.IsNaN(wait) {
		return fault.Invalid("wait", "must be a number of seconds")
	}
	watch := s.DB.Watch(topic, directory.AccessTopic())
	defer watch.Stop()
	waiting, stop := context.WithTimeout(ctx, seconds(wait))
	defer stop()
	var nextHeartbeat time.Time
	for {
		last := waiting.Err() != nil
		done, ownTask, err := read(last)
		if err == nil && ownTask != "" && !s.DB.Now().Before(nextHeartbeat) {
			nextHeartbeat, err = s.heartbeat(ctx, ownTask)
		}
		if err != nil || done || last {
			return err
		}
		watch.Wait(waiting, nextHeartbeat)
	}
}

// heartbeat notes that a task's agent is alive, unless that was noted lately, and returns when to do so again.
func (s *service) heartbeat(ctx context.Context, id string) (time.Time, error) {
	every := s.Steering.HeartbeatInterval()
	t, err := store.Fetch(ctx, s.DB, func(tx *store.Tx) (task.Task, error) { return task.Load(tx, id) })
	if err == nil && !t.Ended() && !s.DB.Now().Before(t.HeardAt.Add(every)) {
		t, err = as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (task.Task, error) {
			return task.Heartbeat(tx, *who.Agent, id)
		})
	}
	if t.Ended() {
		return s.DB.Now().Add(every), err
	}
	return t.HeardAt.Add(every), err
}
