package guard

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/internal/backoff"
)

const (
	// rejoinWithin is how long a tool call goes on without a caller, since one that timed out may repeat it.
	rejoinWithin = time.Minute
	// keepFor is how long an answer waits for its caller, and a server's question for its answer.
	keepFor = 15 * time.Minute
	// maxRounds bounds how often a server may ask for input in one call.
	maxRounds = 50
	// busyPause comes before a round that the server asked for with no question.
	busyPause = 250 * time.Millisecond
)

var (
	errAbandoned = errors.New("its caller had left")
	errOver      = errors.New("the request is over")
)

// caller is one request of a client.
type caller struct {
	ctx           context.Context
	session       *sdk.ServerSession
	stateless     bool
	progressToken json.RawMessage
	// roundPrefix starts each requestState that it is given.
	roundPrefix string
}

// reply is the last word on a request.
type reply struct {
	result object
	err    error
}

// question is what a server wants from its client before it goes on.
type question struct {
	// id is the requestState with which a stateless client answers.
	id       string
	requests map[string]inputRequest
	answered chan reply
	// askedOf is the client with a session that is being asked.
	askedOf *caller
}

// exchange is a request on its way to the server and back. It outlasts the client's own requests,
// which end when they time out or are told that input is required.
type exchange struct {
	id       string
	upstream *upstream
	ctx      context.Context
	cancel   context.CancelCauseFunc
	// linger is how long it goes on without a caller, once it has begun.
	linger time.Duration
	// handedOver is closed once a caller has had the reply, and over once the exchange is released.
	handedOver, over chan struct{}
	// forwarded is closed once the server is done with the request.
	forwarded chan struct{}
	// release makes way for a new exchange under the same key.
	release func()

	mu sync.Mutex
	// changed is closed and replaced whenever a field below changes.
	changed   chan struct{}
	callers   []*caller
	questions []*question
	// waiting is what a caller is told if its time is up before the request has begun.
	waiting object
	begun   bool
	reply   *reply
	// closing says that it takes no more callers.
	closing  bool
	deserted *time.Timer
}

func newExchange(u *upstream) *exchange {
	x := &exchange{
		id: rand.Text(), upstream: u, forwarded: make(chan struct{}),
		changed: make(chan struct{}), handedOver: make(chan struct{}), over: make(chan struct{}),
	}
	x.ctx, x.cancel = context.WithCancelCause(u.ctx)
	return x
}

func (x *exchange) change(edit func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	edit()
	close(x.changed)
	x.changed = make(chan struct{})
}

func (x *exchange) callersNow() []*caller {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Clone(x.callers)
}

// join reports false if the exchange takes no more callers.
func (x *exchange) join(c *caller) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closing {
		return false
	}
	if x.deserted != nil {
		x.deserted.Stop()
	}
	x.callers = append(x.callers, c)
	return true
}

func (x *exchange) leave(c *caller) {
	x.change(func() {
		x.callers = slices.DeleteFunc(x.callers, func(other *caller) bool { return other == c })
		for _, q := range x.questions {
			if q.askedOf == c {
				q.askedOf = nil
			}
		}
		linger := x.linger
		if len(x.questions) > 0 {
			linger = keepFor
		}
		switch {
		case len(x.callers) > 0 || x.reply != nil:
		case x.begun:
			x.deserted = time.AfterFunc(linger, func() { x.cancel(errAbandoned) })
		default:
			x.closing = true
			x.cancel(errAbandoned)
		}
	})
}

// begin reports whether a caller is there for the request to be sent. From then on, callers wait for its end.
func (x *exchange) begin() (ok bool) {
	x.change(func() {
		ok = slices.ContainsFunc(x.callers, func(c *caller) bool { return c.ctx.Err() == nil })
		x.begun = ok
	})
	return ok
}

// setWaiting says that the request has not begun, and why.
func (x *exchange) setWaiting(why object) {
	x.change(func() { x.waiting, x.begun = why, false })
}

// finish gives the reply to the callers, or keeps it for one that comes back. It reports whether one had it.
func (x *exchange) finish(r reply) bool {
	var deserted bool
	x.change(func() { x.reply, deserted = &r, x.closing })
	if deserted {
		return false
	}
	select {
	case <-x.handedOver:
		return true
	case <-time.After(keepFor):
	case <-x.upstream.ctx.Done():
	}
	x.change(func() { x.closing = true })
	return false
}

// finishNow gives the reply only to the callers that are there.
func (x *exchange) finishNow(r reply) {
	x.change(func() { x.reply, x.closing = &r, true })
}

// await returns what to answer a caller that has joined. After the patience, that may be that it must wait on.
func (x *exchange) await(c *caller, patience time.Duration) reply {
	defer x.leave(c)
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for late := false; c.ctx.Err() == nil; {
		answer, changed := x.next(c, late)
		if answer != nil {
			return *answer
		}
		select {
		case <-changed:
		case <-timer.C:
			late = true
		case <-c.ctx.Done():
		}
	}
	return reply{err: c.ctx.Err()}
}

// next returns a caller's answer, or else a channel to wait on.
func (x *exchange) next(c *caller, late bool) (*reply, <-chan struct{}) {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.reply != nil:
		if !x.closing {
			x.closing = true
			// The SDK ends a request's context once it has written the response.
			context.AfterFunc(c.ctx, func() { close(x.handedOver) })
		}
		return &reply{maps.Clone(x.reply.result), x.reply.err}, nil
	case late && !x.begun && x.waiting != nil:
		// It leaves under the lock, so that nothing begins for a caller that is told to wait on.
		x.callers = slices.DeleteFunc(x.callers, func(other *caller) bool { return other == c })
		return &reply{result: maps.Clone(x.waiting)}, nil
	}
	for _, q := range x.questions {
		if c.stateless {
			return &reply{result: object{
				"resultType":    encode("input_required"),
				"inputRequests": encode(q.requests),
				"requestState":  encode(c.roundPrefix + q.id),
			}}, nil
		}
		if q.askedOf == nil {
			q.askedOf = c
			go x.askDirectly(c, q)
		}
	}
	return nil, x.changed
}

func (x *exchange) askDirectly(c *caller, q *question) {
	answer := reply{result: object{}}
	for name, request := range q.requests {
		answer.result[name], answer.err = x.upstream.tell(*c, request.Method, objectOf(request.Params))
		if answer.err != nil {
			break
		}
	}
	if c.ctx.Err() == nil { // or the next caller is asked
		x.answer(q.id, answer)
	}
}

// answer closes a question. A repeated answer finds none, and changes nothing.
func (x *exchange) answer(id string, r reply) {
	x.change(func() {
		i := slices.IndexFunc(x.questions, func(q *question) bool { return q.id == id })
		if i >= 0 {
			x.questions[i].answered <- r
			x.questions = slices.Delete(x.questions, i, i+1)
		}
	})
}

// ask puts a server's requests to whoever calls, in the way of their protocol generation.
func (x *exchange) ask(ctx context.Context, requests map[string]inputRequest) (object, error) {
	q := &question{id: rand.Text(), requests: requests, answered: make(chan reply, 1)}
	x.change(func() { x.questions = append(x.questions, q) })
	defer x.answer(q.id, reply{})
	select {
	case r := <-q.answered:
		return r.result, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-x.forwarded:
		return nil, errOver
	}
}

// errUnanswered ends a request between two of its rounds, when the server is not working on it.
var errUnanswered = errors.New("the server asked for input and did not get it")

// forward sends the request to the server, with as many rounds as that asks for.
func (x *exchange) forward(ctx context.Context, method string, params object) (object, error) {
	defer close(x.forwarded)
	u := x.upstream
	u.mu.Lock()
	u.exchanges = append(u.exchanges, x)
	u.mu.Unlock()
	defer func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.exchanges = slices.DeleteFunc(u.exchanges, func(other *exchange) bool { return other == x })
	}()
	params = maps.Clone(params)
	if params.meta("progressToken") != nil {
		params.setMeta("progressToken", encode(x.id)) // two clients may have chosen the same
	}
	for round := range maxRounds {
		result, err := u.call(ctx, method, params)
		if round > 0 && errors.Is(err, errNotSent) {
			return nil, fmt.Errorf("%w: %s", errUnanswered, err.Error())
		}
		if err != nil || result.text("resultType") != "input_required" {
			return result, err
		}
		delete(params, "inputResponses")
		delete(params, "requestState")
		if result["requestState"] != nil {
			params["requestState"] = result["requestState"]
		}
		requests := read[map[string]inputRequest](result["inputRequests"])
		if len(requests) == 0 {
			backoff.Sleep(ctx, busyPause)
			continue
		}
		responses, err := x.ask(ctx, requests)
		if err != nil {
			return nil, fmt.Errorf("%w: %s", errUnanswered, err.Error())
		}
		params["inputResponses"] = encode(responses)
	}
	return nil, fmt.Errorf("%w after %d rounds", errUnanswered, maxRounds)
}
