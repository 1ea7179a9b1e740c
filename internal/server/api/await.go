package api

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

// heldWaits is how many calls may wait inside net/http, where each takes about 35 KiB. Any more are parked.
const heldWaits = 500

// wait is a call that is answered once something has changed, or its seconds are up.
type wait struct {
	topic   store.Topic
	seconds float64
	// read is called at once and after each change to the topic. It must find the caller again, so that
	// a revocation ends the wait. If it names a task of the calling agent's, the wait is a sign of life for that.
	read func(context.Context) (done bool, ownTask string, err error)
	// ended, if set, is called after the last read.
	ended func(hungUp bool)

	watch            *store.Watch
	until, nextPulse time.Time
	// last tells read that the wait will end whatever it finds.
	last bool
}

// await returns when the wait is over. If it parks the call it does not return, and the call is made again then.
func (s *service) await(ctx context.Context, w *wait) error {
	if math.IsNaN(w.seconds) {
		return fault.Invalid("wait", "must be a number of seconds")
	}
	w.watch, w.until = s.DB.Watch(w.topic, directory.AccessTopic()), time.Now().Add(seconds(w.seconds))
	if over, err := s.look(ctx, w); over {
		w.end(ctx)
		return err
	}
	defer s.waits.Add(-1)
	if crowded := s.waits.Add(1) > heldWaits; (crowded || s.ParkAll) && s.park(ctx, w) {
		panic(http.ErrAbortHandler) // nothing may be written to a parked call
	}
	defer w.end(ctx)
	if over, err := s.outwait(ctx, w); over {
		return err
	}
	_, err := s.look(ctx, w)
	return err
}

// park moves a wait out of net/http. Only a call that changes nothing can be made again.
func (s *service) park(ctx context.Context, w *wait) bool {
	c := callOf(ctx)
	if s.Park == nil || c.request.Method != http.MethodGet || c.request.ContentLength != 0 {
		return false
	}
	again, token := *c.request.URL, c.credential
	query := again.Query()
	query.Del("wait")
	again.RawQuery = query.Encode()
	return s.Park(c.writer, c.request, again.RequestURI(), func(ctx context.Context) {
		defer w.end(ctx)
		_, _ = s.outwait(withCall(ctx, call{credential: token}), w) // the new call will meet any error again
	})
}

// outwait looks after each change. It reports false if time ran out, or ctx ended, first.
func (s *service) outwait(ctx context.Context, w *wait) (over bool, err error) {
	waiting, stop := context.WithDeadline(ctx, w.until)
	defer stop()
	for !over && w.watch.Wait(waiting, w.nextPulse) {
		over, err = s.look(ctx, w)
	}
	return over, err
}

func (s *service) look(ctx context.Context, w *wait) (over bool, err error) {
	w.last = ctx.Err() != nil || !time.Now().Before(w.until)
	done, ownTask, err := w.read(ctx)
	if err == nil && ownTask != "" && !s.DB.Now().Before(w.nextPulse) {
		w.nextPulse, err = s.pulse(ctx, ownTask)
	}
	return err != nil || done || w.last, err
}

func (w *wait) end(ctx context.Context) {
	w.watch.Stop()
	if w.ended != nil {
		w.ended(ctx.Err() != nil)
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
