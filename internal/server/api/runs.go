package api

import (
	"context"
	"encoding/json"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

func wireRun(tx *store.Tx, r consent.Request) (*client.Run, error) {
	run, found, err := runs.Of(tx, r)
	if err != nil || !found {
		return nil, err
	}
	out := &client.Run{
		State: client.RunState(run.State), Heartbeat: run.Watched, ClaimedAt: run.ClaimedAt, StartedAt: run.StartedAt,
		Stopped: run.StoppedBy != nil, Recovered: run.RecoveredBy != nil,
	}
	o := run.Outcome
	if o == nil {
		return out, nil
	}
	if run.State == runs.Abandoned {
		out.LateState = client.RunState(o.State)
	}
	out.EndedAt, out.ExitCode, out.Signal, out.Reason = o.At, o.ExitCode, o.Signal, o.Cause
	out.Duration = o.Duration.Seconds()
	out.OutputBytes, out.OutputDigest = &o.OutputBytes, o.OutputDigest
	out.Output, err = runs.Output(tx, r.ID)
	return out, err
}

// current reads a request in its wire form.
func current(tx *store.Tx, who directory.Caller, id string) (client.Request, error) {
	return withWire(tx, Request)(consent.Get(tx, who, id))
}

func (s *service) claim(ctx context.Context, in *bodyInput[client.Claim]) (client.Claimed, error) {
	about, err := consent.NewRunnable((*consent.Tool)(in.Body.Tool), (*consent.Command)(in.Body.Command))
	if err != nil {
		return client.Claimed{}, err
	}
	about.Changes, err = consent.ChangesDigest(in.Body.Changes)
	if err != nil {
		return client.Claimed{}, err
	}
	watched := in.Body.Heartbeat == nil || *in.Body.Heartbeat
	claim := runs.Claim{
		ID: in.Body.ClaimID, About: about, Watched: watched, Lock: in.Body.Lock,
		Start: in.Body.Start, TakeOver: in.Body.TakeOver,
	}
	out, err := as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (out client.Claimed, err error) {
		if out.Replayed, err = s.Runs.Take(tx, *who.Agent, in.ID, claim); err == nil {
			out.Request, err = current(tx, who, in.ID)
		}
		return out, err
	})
	if err == nil && out.Run.State == client.RunBlocked {
		return out, fault.WithState(out.State, fault.New(fault.RunClosed, "the run is blocked: %s", out.Run.Reason))
	}
	out.HeartbeatEvery = s.Runs.Pulse().Seconds()
	return out, err
}

type outcomeInput struct {
	ID   string  `path:"id"`
	Wait float64 `query:"wait" minimum:"0" maximum:"3600" doc:"With running: seconds to wait for a Stop. It returns sooner if the next heartbeat is due."`
	Body client.Outcome
}

func (s *service) report(ctx context.Context, in *outcomeInput) (client.Reported, error) {
	o := in.Body
	report, err := runs.NewReport(o.ClaimID, runs.Outcome{
		State: runs.State(o.State), ExitCode: o.ExitCode, Signal: o.Signal, Cause: o.Reason,
		OutputBytes: o.OutputBytes, OutputDigest: o.OutputDigest, Duration: seconds(o.Duration),
	}, o.Output)
	if err != nil {
		return client.Reported{}, err
	}
	var out client.Reported
	// The first pass records the report, and any later one only looks for a Stop.
	run, recorded := s.DB.Write, false
	wait := min(in.Wait, s.Runs.Pulse().Seconds())
	err = s.await(ctx, consent.Topic(in.ID), wait, func(bool) (done bool, ownTask string, err error) {
		out.Request, err = as(ctx, run, func(tx *store.Tx, who directory.Caller) (client.Request, error) {
			if !recorded {
				long, err := s.tooLong(tx, *who.Agent, o.Output)
				if err != nil {
					return client.Request{}, err
				}
				if long {
					report = report.Shortened(shortText) // an outcome is never refused
				}
				if err := runs.AcceptReport(tx, *who.Agent, in.ID, report); err != nil {
					return client.Request{}, err
				}
			}
			return current(tx, who, in.ID)
		})
		run, recorded = s.DB.Read, true
		if err != nil {
			return true, "", err
		}
		out.Stop = out.Run.Stopped
		return out.Stop || out.Run.State != client.RunRunning, out.TaskID, nil
	})
	return out, err
}

func prove(tx *store.Tx, who directory.Caller, in *idInput) (client.Proof, error) {
	jws, err := withWire(tx, runs.Prove)(consent.Get(tx, who, in.ID))
	return client.Proof{JWS: jws}, err
}

func (s *service) keys(ctx context.Context, _ *struct{}) (keys client.KeySet, err error) {
	set, err := store.Fetch(ctx, s.DB, runs.Keys)
	if err == nil {
		err = json.Unmarshal(set, &keys)
	}
	return keys, err
}
