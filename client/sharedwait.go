package client

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

// MaxWatched is the most requests that one call to Watch may name.
const MaxWatched = 20_000

// Watch names requests to wait for, all in one call.
type Watch struct {
	After map[string]int64 `json:"after" maxProperties:"20000" doc:"The revision at which each request was last seen, by its id."`
	Wait  float64          `json:"wait,omitempty" minimum:"0" maximum:"3600" doc:"Seconds to wait for any of them to change."`
}

// Changed is the answer to a Watch.
type Changed struct {
	Items   []Request `json:"items" doc:"Those that are not at the revision given. If there are many, the rest come with the next call."`
	Missing []string  `json:"missing,omitempty" doc:"The ids that name no request of the caller's."`
}

// Watch returns once any of the requests has changed, or the wait is over. Most programs use Wait.
func (c *Client) Watch(ctx context.Context, w Watch) (Changed, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(w.Wait*float64(time.Second))+pollSlack)
	defer cancel()
	return post[Changed](ctx, c, "/v1/requests/watch", w, "")
}

// waits has the waits that are under way, under the Client that they were made with.
// They are not in the Client, so that it stays a plain value that can be copied.
var waits = struct {
	sync.Mutex
	of map[Client]*sharedWait
}{of: map[Client]*sharedWait{}}

// sharedWait makes one call at a time for all of its waiters. The lock of waits guards it.
type sharedWait struct {
	waiters map[*waiter]bool
	// interrupt ends a call that is waiting, since its list is out of date.
	interrupt func()
}

type waiter struct {
	request Request
	err     error
	done    chan struct{}
}

// nextChange returns the request once it has changed, or the error of a call that was made for it.
func (c *Client) nextChange(ctx context.Context, r Request) (Request, error) {
	w := &waiter{request: r, done: make(chan struct{})}
	waits.Lock()
	shared := waits.of[*c]
	if shared == nil || len(shared.waiters) == MaxWatched {
		shared = &sharedWait{waiters: map[*waiter]bool{}, interrupt: func() {}}
		waits.of[*c] = shared
		go shared.run(context.WithoutCancel(ctx), *c)
	}
	shared.waiters[w] = true
	shared.interrupt()
	waits.Unlock()

	select {
	case <-w.done:
		return w.request, w.err
	case <-ctx.Done():
		waits.Lock()
		defer waits.Unlock()
		delete(shared.waiters, w)
		shared.interrupt() // so that the gateway sees that this asker has left
		return r, ctx.Err()
	}
}

// run ends with the last waiter. An interrupted call is followed by one that does not wait and
// is not interrupted, so that a steady stream of new waits cannot keep the others from their answers.
func (s *sharedWait) run(ctx context.Context, c Client) {
	for interrupted := false; ; {
		call, cancel := context.WithCancel(ctx)
		waits.Lock()
		waiters := slices.Collect(maps.Keys(s.waiters))
		wait := time.Duration(0)
		if len(waiters) == 0 && waits.of[c] == s {
			delete(waits.of, c)
		} else if !interrupted {
			wait, s.interrupt = longestPoll, cancel
		}
		waits.Unlock()
		if len(waiters) == 0 {
			cancel()
			return
		}
		changes, err := c.changesFor(call, waiters, wait)
		interrupted = err != nil && call.Err() != nil
		cancel()
		if !interrupted {
			s.answer(waiters, changes, err)
		}
	}
}

func (c *Client) changesFor(ctx context.Context, waiters []*waiter, wait time.Duration) (Changed, error) {
	if len(waiters) == 1 { // a gateway of any age can answer this
		r, err := c.poll(ctx, waiters[0].request, wait)
		return Changed{Items: []Request{r}}, err
	}
	watch := Watch{After: map[string]int64{}, Wait: wait.Seconds()}
	for _, w := range waiters {
		if seen, ok := watch.After[w.request.ID]; !ok || w.request.Revision < seen {
			watch.After[w.request.ID] = w.request.Revision
		}
	}
	return c.Watch(ctx, watch)
}

func (s *sharedWait) answer(waiters []*waiter, changes Changed, err error) {
	changed, missing := map[string]Request{}, map[string]bool{}
	for _, r := range changes.Items {
		changed[r.ID] = r
	}
	for _, id := range changes.Missing {
		missing[id] = true
	}
	waits.Lock()
	defer waits.Unlock()
	for _, w := range waiters {
		switch next := changed[w.request.ID]; {
		case err != nil:
			w.err = err
		case missing[w.request.ID]:
			w.err = &Error{Status: http.StatusNotFound, Code: CodeNotFound, Detail: "request not found"}
		case next.ID != "" && (next.Revision != w.request.Revision || next.State != Pending):
			w.request, w.err = next, next.sameAs(w.request)
		default:
			continue
		}
		delete(s.waiters, w)
		close(w.done)
	}
}
