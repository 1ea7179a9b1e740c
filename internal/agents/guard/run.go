package guard

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/backoff"
)

const (
	// reportPatience is how long a result waits for the gateway to record the outcome.
	reportPatience = 3 * time.Second
	// firstBeat spares a quick call the commit of a heartbeat. A Stop is heard from then on.
	firstBeat = 500 * time.Millisecond
	maxReason = 300
)

var errStopped = errors.New(executor.StopCause)

// run claims an approval and forwards the call. With an error, nothing was forwarded.
func (g *gate) run(ctx context.Context, r client.Request) (verdict, error) {
	params := maps.Clone(g.params)
	if len(r.Changes) > 0 {
		var err error
		params["arguments"], err = r.ApplyToInput(encode(objectOf(params["arguments"])))
		if err != nil {
			return verdict{}, err
		}
	}
	if !g.exchange.begin() {
		return verdict{}, errAbandoned
	}
	claim := client.Claim{ClaimID: rand.Text(), Tool: g.tool, Changes: r.Changes, Start: true}
	if passedOnByHook(r) && r.Tool != nil {
		claim.TakeOver = true
		claim.Tool = &client.Tool{Name: g.tool.Name, CallID: r.Tool.CallID, Input: g.tool.Input}
	}
	claimed, err := agents.Retry(ctx, briefly, func(ctx context.Context) (client.Claimed, error) {
		return g.gateway.Claim(ctx, r.ID, claim)
	})
	if err == nil && (claimed.ID != r.ID || claimed.Run == nil || claimed.Run.State != client.RunRunning) {
		err = errors.New("it did not confirm the start")
	}
	if client.RefusalCode(err) != "" {
		return verdict{}, err
	}

	v := verdict{settles: r.ID}
	outcome := client.Outcome{State: client.RunBlocked}
	switch {
	case err != nil: // the claim may have been committed
		v.reply, outcome.Reason = gatewayFailure(err).reply, "the gateway could not be reached"
	case claimed.Run.Stopped:
		v.reply, outcome.Reason = notRun("your user stopped it"), executor.StopCause+" before it started"
	default:
		v.reply, outcome = g.forward(ctx, claimed.Request, claim.ClaimID, params)
	}
	outcome.ClaimID, outcome.Reason = claim.ClaimID, agents.OneLine(outcome.Reason, maxReason)
	v.reported = g.report(r.ID, outcome)
	if outcome.State == client.RunUnknown {
		v.settles = ""
	}
	return v, nil
}

// forward makes the call, and returns what to tell its caller and the gateway. The gateway gets none of the result.
func (g *gate) forward(ctx context.Context, r client.Request, claimID string, params object) (reply, client.Outcome) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go g.beat(ctx, r.ID, claimID, stop)
	if g.guard.URL != nil {
		header := http.Header{}
		addParamHeaders(header, g.definition.Schema, params["arguments"])
		ctx = context.WithValue(ctx, paramHeadersKey{}, header)
	}
	began := time.Now()
	result, err := g.exchange.forward(ctx, callTool, params)
	outcome := client.Outcome{State: client.RunPassed, Duration: time.Since(began).Seconds()}
	switch {
	case err == nil:
		if read[bool](result["isError"]) {
			outcome.State = client.RunFailed
		}
		return reply{result: withNews(result, r)}, outcome
	case errors.Is(err, errNotSent):
		return notRun(err.Error()), client.Outcome{State: client.RunBlocked, Reason: err.Error()}
	case serverError(err) != nil:
		outcome.State, outcome.Reason = client.RunFailed, "the server answered with an error"
		return reply{err: err}, outcome
	case errors.Is(err, errStopped), errors.Is(err, errAbandoned):
		outcome.State, outcome.Reason = client.RunEnded, err.Error()+", and the server was told to cancel it"
		return interrupted(outcome.Reason), outcome
	case errors.Is(err, errUnanswered):
		outcome.State, outcome.Reason = client.RunEnded, errUnanswered.Error()
		return interrupted(err.Error()), outcome
	default:
		// A broken connection is an error of the protocol, as it would be without the guard.
		why := unknownOutcome(r.ID, "It was sent, and no result came ("+err.Error()+")")
		return reply{err: errors.New(why)}, client.Outcome{State: client.RunUnknown}
	}
}

// beat tells the gateway that the call is going on until ctx ends, and passes on a Stop.
func (g *gate) beat(ctx context.Context, id, claimID string, stop context.CancelCauseFunc) {
	for pause := firstBeat; backoff.Sleep(ctx, pause); {
		reported, err := g.gateway.Beat(ctx, id, claimID)
		if reported.Stop {
			stop(errStopped)
		}
		pause = 0
		if err != nil || reported.Run == nil || reported.Run.State != client.RunRunning {
			pause = time.Second
		}
	}
}

// report records an outcome. If the gateway is away, it goes on trying after it has returned.
func (g *gate) report(id string, outcome client.Outcome) <-chan struct{} {
	done := make(chan struct{})
	g.guard.work.Go(func() {
		defer close(done)
		// If this never works, the run becomes unknown, which is safe.
		_, _ = agents.Retry(g.guard.lasting, agents.Forever, func(ctx context.Context) (client.Reported, error) {
			return g.gateway.Report(ctx, id, outcome)
		})
	})
	select {
	case <-done:
	case <-time.After(reportPatience):
	}
	return done
}
