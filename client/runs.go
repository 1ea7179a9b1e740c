package client

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// RunState is where a run stands.
type RunState string

// The states of a run.
const (
	RunStarting RunState = "starting"
	RunRunning  RunState = "running"
	// RunPassed is known to have succeeded.
	RunPassed RunState = "passed"
	RunFailed RunState = "failed"
	// RunEnded has finished, and nothing says whether it succeeded.
	RunEnded RunState = "ended"
	// RunBlocked certainly never started.
	RunBlocked   RunState = "blocked"
	RunUnknown   RunState = "unknown"
	RunAbandoned RunState = "abandoned"
)

// Run is what has become of an approval that was claimed.
type Run struct {
	State     RunState  `json:"state" doc:"starting, running, passed, failed, ended, blocked, unknown or abandoned."`
	Heartbeat bool      `json:"heartbeat" doc:"Whether silence makes it unknown."`
	ClaimedAt time.Time `json:"claimed_at"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero" doc:"When the outcome was reported. It may have ended earlier."`
	Duration  float64   `json:"duration,omitempty" doc:"How many seconds it ran, if its runner measured that."`
	Stopped   bool      `json:"stopped,omitempty" doc:"It was told to stop."`
	Recovered bool      `json:"recovered,omitempty" doc:"A person has taken the first step to clearing it."`
	LateState RunState  `json:"late_state,omitempty" doc:"The outcome that came after it was abandoned."`

	ExitCode     *int   `json:"exit_code,omitempty"`
	Signal       string `json:"signal,omitempty"`
	Reason       string `json:"reason,omitempty" doc:"Why it was blocked or interrupted, or why its result is not known."`
	Output       string `json:"output,omitempty" doc:"The last 64 KiB, with credentials masked."`
	OutputBytes  *int64 `json:"output_bytes,omitempty" doc:"The size of all of the output."`
	OutputDigest string `json:"output_digest,omitempty" doc:"SHA-256 of all of it, before masking."`
}

// Claim is a bid for an approval. It repeats what is about to run.
type Claim struct {
	ClaimID   string   `json:"claim_id" doc:"Random, and never saved, so that a new process cannot pass for this one."`
	Tool      *Tool    `json:"tool,omitempty"`
	Command   *Command `json:"command,omitempty"`
	Changes   Changes  `json:"changes,omitempty" doc:"The request's changes, if it has any. tool and command stay as they were first sent."`
	Heartbeat *bool    `json:"heartbeat,omitempty" doc:"The default is true. With false the run counts as started, and needs no clearing."`
	Start     bool     `json:"start,omitempty" doc:"It also counts as the first report of running. Start unless the run is stopped."`
	TakeOver  bool     `json:"take_over,omitempty" doc:"Take the place of a claim without heartbeats, whose holder only passed the call on. One such claim wins."`
	Lock      string   `json:"lock,omitempty" doc:"For gateway exec: the name of its OS lock."`
}

// Claimed is a request whose approval the caller holds.
type Claimed struct {
	Request
	Replayed       bool    `json:"replayed" doc:"This claim had already won."`
	HeartbeatEvery float64 `json:"heartbeat_every" doc:"Seconds between reports of running."`
}

// Outcome is a runner's report. With RunRunning it is a heartbeat.
type Outcome struct {
	ClaimID      string   `json:"claim_id"`
	State        RunState `json:"state" enum:"running,passed,failed,ended,blocked,unknown" doc:"Say passed only if it is known to have succeeded, ended if nothing says so, and unknown if it may still be going on out of reach."`
	ExitCode     *int     `json:"exit_code,omitempty"`
	Signal       string   `json:"signal,omitempty"`
	Reason       string   `json:"reason,omitempty" doc:"Why it was blocked or interrupted, or why its result is not known. With a reason and no exit_code, passed is recorded as ended."`
	Output       string   `json:"output,omitempty" doc:"The output, or its end. The last 64 KiB are kept."`
	OutputBytes  int64    `json:"output_bytes,omitempty" doc:"With output_digest, if output is only the end."`
	OutputDigest string   `json:"output_digest,omitempty"`
	Duration     float64  `json:"duration,omitempty" minimum:"0" maximum:"1e9" doc:"How many seconds it ran, by a monotonic clock. Leave it out if that is not known."`
}

// Reported is a request after a report on its run.
type Reported struct {
	Request
	Stop bool `json:"stop" doc:"A person pressed Stop. Do not start it; if it runs, interrupt it."`
}

// Proof is a request's signed chain. The package consent/proof checks it.
type Proof struct {
	JWS string `json:"jws"`
}

// KeySet holds every public key that has signed proofs. Its JSON is a JWK set.
type KeySet struct {
	Keys []json.RawMessage `json:"keys"`
}

// Claim takes a request's approval. One claim wins, and repeating that one is safe.
func (c *Client) Claim(ctx context.Context, id string, claim Claim) (Claimed, error) {
	return post[Claimed](ctx, c, requestPath(id)+"/claim", claim, "")
}

// Report records a heartbeat or an outcome. Start nothing until a report of
// RunRunning has been accepted without Stop, unless the claim had Start.
func (c *Client) Report(ctx context.Context, id string, o Outcome) (Reported, error) {
	return post[Reported](ctx, c, requestPath(id)+"/outcome", o, "")
}

// Beat is a heartbeat that returns when the next is due, or at once when a person presses Stop.
func (c *Client) Beat(ctx context.Context, id, claimID string) (Reported, error) {
	ctx, cancel := context.WithTimeout(ctx, longestPoll)
	defer cancel()
	path := fmt.Sprintf("%s/outcome?wait=%g", requestPath(id), (longestPoll - pollSlack).Seconds())
	return post[Reported](ctx, c, path, Outcome{ClaimID: claimID, State: RunRunning}, "")
}

// Proof returns a request's signed chain, as far as it has come.
func (c *Client) Proof(ctx context.Context, id string) (Proof, error) {
	return get[Proof](ctx, c, requestPath(id)+"/proof")
}

// Keys returns the gateway's public keys.
func (c *Client) Keys(ctx context.Context) (KeySet, error) {
	return get[KeySet](ctx, c, "/v1/keys")
}
