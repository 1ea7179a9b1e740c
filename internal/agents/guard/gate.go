package guard

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/mask"
)

const (
	// maxSteps ends a call whose request keeps changing hands.
	maxSteps = 20
	runPoll  = 25 * time.Second
)

// briefly outlasts a restart of the gateway, and lets a caller hear soon that it is down.
var briefly = agents.RetryPolicy{Timeout: agents.CallTimeout, Permanent: func(attempt int, _ error) bool {
	return attempt >= 6
}}

// gate takes one tool call through the gateway.
type gate struct {
	toolCall
	guard    *guard
	exchange *exchange
	gateway  *client.Client
	// params are the client's, with the arguments as they came.
	params     object
	definition tool
	// foreign says that the call's key led to a request whose approval this guard must not use.
	foreign bool
}

// verdict is a call's reply.
type verdict struct {
	reply
	// settles is the request that is done with once a caller has had the reply. Until then a repeat finds it.
	settles string
	// reported, if set, is closed once the gateway has the run's outcome.
	reported <-chan struct{}
}

func (g *guard) callTool(u *upstream, c *caller, params object) reply {
	call, err := newToolCall(g.Name, params.text("name"), params["arguments"])
	if err != nil {
		return reply{err: &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}}
	}
	return g.exchange(u, call.key, c, params, func(x *exchange) {
		x.change(func() { x.linger = rejoinWithin })
		(&gate{toolCall: call, guard: g, exchange: x, params: params}).work()
	})
}

func (g *gate) work() {
	v := g.decide(g.exchange.ctx)
	if v.settles == "" {
		g.exchange.finishNow(v.reply)
		return
	}
	if !g.exchange.finish(v.reply) {
		return
	}
	if v.reported != nil {
		select {
		case <-v.reported:
		case <-time.After(reportPatience):
			g.exchange.release() // the gateway is away, and a new call should hear that
			<-v.reported
		}
	}
	if g.forget(g.guard.lasting, briefly, v.settles) != nil {
		g.exchange.release()
		_ = g.forget(g.guard.lasting, agents.Forever, v.settles) // at worst, one new call is taken for a repeat
	}
}

func (g *gate) forget(ctx context.Context, policy agents.RetryPolicy, id string) error {
	_, err := agents.Retry(ctx, policy, func(ctx context.Context) (client.Request, error) {
		return g.gateway.ForgetKey(ctx, id)
	})
	return err
}

// decide follows the call's request from whatever state it is in to the caller's reply.
func (g *gate) decide(ctx context.Context) verdict {
	var err error
	g.definition, err = g.exchange.upstream.describe(ctx, g.params.text("name"))
	if err != nil {
		return verdict{reply: notRun(err.Error())}
	}
	if err := g.exchange.upstream.checkSpelling(g.params.text("name"), g.tool.Input); err != nil {
		return verdict{reply: notRun(err.Error())}
	}
	g.gateway, err = g.guard.Gateway(g.exchange.upstream.token)
	if err != nil {
		return gatewayFailure(err)
	}
	r, err := g.find(ctx)
	for step := 0; err == nil && step < maxSteps; step++ {
		usable := r.HasConsent() && r.Run == nil || passedOnByHook(r)
		switch {
		case g.foreign && (usable || r.State == client.Pending):
			r, err = g.replace(ctx, r)
		case r.State == client.Pending || r.State == client.Edited:
			g.exchange.setWaiting(undecided())
			r, err = g.gateway.Follow(ctx, r, nil)
		case usable:
			var v verdict
			v, err = g.run(ctx, r)
			if err == nil {
				return v
			}
			if lostClaim(err) {
				r, err = g.get(ctx, r.ID)
				if err == nil && passedOnByHook(r) { // too long ago, or its task was stopped
					r, err = g.askAfresh(ctx, r)
				}
			}
		case r.Run == nil:
			return verdict{reply: notApproved(r), settles: r.ID}
		case r.Run.State == client.RunStarting || r.Run.State == client.RunRunning:
			g.exchange.setWaiting(runningElsewhere(r))
			r, err = g.nextChange(ctx, r)
		case r.Run.State == client.RunUnknown:
			return verdict{reply: failure(unknownOutcome(r.ID, "It was sent earlier, and no result came"))}
		default:
			return verdict{reply: ranEarlier(r), settles: r.ID}
		}
	}
	if err == nil {
		err = errors.New("its request keeps changing")
	}
	return gatewayFailure(err)
}

// passedOnByHook reports whether the agent's hook got the approval, and let the call come here.
func passedOnByHook(r client.Request) bool {
	return r.Run != nil && !r.Run.Heartbeat && r.Run.State == client.RunRunning
}

func lostClaim(err error) bool {
	code := client.RefusalCode(err)
	return code == client.CodeAlreadyClaimed || code == client.CodeNotApproved || code == client.CodeRunClosed
}

// find returns the request of the call that this one repeats, or makes one.
func (g *gate) find(ctx context.Context) (client.Request, error) {
	r, err := g.create(ctx)
	if err != nil || !leftNothing(r) {
		return r, err
	}
	return g.askAfresh(ctx, r)
}

// replace withdraws a foreign request, and asks in its place.
func (g *gate) replace(ctx context.Context, r client.Request) (client.Request, error) {
	if r.Run == nil {
		_, err := g.gateway.Cancel(ctx, r.ID)
		if client.RefusalCode(err) != "" {
			return g.get(ctx, r.ID)
		}
		if err != nil {
			return r, err
		}
	}
	return g.askAfresh(ctx, r)
}

// askAfresh does not use Again, which could take the key from a request that another guard has just run.
func (g *gate) askAfresh(ctx context.Context, old client.Request) (client.Request, error) {
	if err := g.forget(ctx, briefly, old.ID); err != nil {
		return old, err
	}
	return g.create(ctx)
}

// runsAt compares places as the gateway gives them back, masked.
func (g *gate) runsAt(shown *client.Origin) bool {
	here := g.guard.Origin
	return shown != nil && shown.Host == mask.Text(here.Host) && shown.Dir == mask.Text(here.Dir)
}

// leftNothing reports whether an earlier request has ended with nothing that its caller must still hear.
func leftNothing(r client.Request) bool {
	if r.Run == nil {
		return r.State == client.Expired || r.Lapsed
	}
	cleared := r.Run.State == client.RunAbandoned && r.Run.LateState == ""
	if r.Run.Heartbeat {
		return cleared
	}
	// A hook's approval that never reached a guard.
	return r.Run.State != client.RunRunning
}

func (g *gate) create(ctx context.Context) (r client.Request, err error) {
	for _, ask := range g.requests(g.definition, g.guard.Origin) {
		r, err = agents.Retry(ctx, briefly, func(ctx context.Context) (client.Request, error) {
			return g.gateway.Create(ctx, ask, g.key)
		})
		if client.RefusalCode(err) != client.CodeInvalidParams {
			break
		}
	}
	refusal, ok := errors.AsType[*client.Error](err)
	differs := ok && refusal.Code == client.CodeIdempotencyConflict
	if differs { // the tool's definition or the guard's place may have changed
		r, err = g.get(ctx, refusal.ExistingID)
	}
	// A remote caller has the token, and could make a request under the key that meets a laxer rule.
	forged := differs && g.exchange.upstream.token != ""
	// In another folder, the same arguments may mean other things. A hook's card shows its agent's.
	elsewhere := g.guard.URL == nil && r.Run == nil && !g.runsAt(r.Origin)
	g.foreign = forged || elsewhere
	return r, err
}

func (g *gate) get(ctx context.Context, id string) (client.Request, error) {
	return agents.Retry(ctx, briefly, func(ctx context.Context) (client.Request, error) {
		return g.gateway.Get(ctx, id)
	})
}

// nextChange waits for news of a run that is not this guard's.
func (g *gate) nextChange(ctx context.Context, r client.Request) (client.Request, error) {
	watch := client.Watch{After: map[string]int64{r.ID: r.Revision}, Wait: runPoll.Seconds()}
	for {
		changed, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Changed, error) {
			return g.gateway.Watch(ctx, watch)
		})
		switch {
		case err != nil:
			return r, err
		case len(changed.Items) > 0:
			return changed.Items[0], nil
		case len(changed.Missing) > 0:
			return r, &client.Error{Status: http.StatusNotFound, Code: client.CodeNotFound, Detail: r.ID + " is gone"}
		}
	}
}
