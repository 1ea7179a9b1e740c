package runs

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/digest"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	maxCause  = 1000
	ownCause  = 500
	maxSignal = 20
	// keptOutput is how much of the end of a run's output is stored.
	keptOutput = 64 << 10
)

var outputDigest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Outcome is how a run ended, in its runner's words.
type Outcome struct {
	State    State  `json:"state"`
	ExitCode *int   `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	// Cause says why it was blocked or interrupted, or why its result is not known.
	Cause string `json:"cause,omitempty"`
	// OutputBytes and OutputDigest describe all of the output, before masking.
	OutputBytes  int64  `json:"output_bytes"`
	OutputDigest string `json:"output_digest"`
	// Duration is the runner's own measurement, or zero if it has none.
	Duration time.Duration `json:"duration,omitempty"`
	// At is when it was reported, which after an outage is long after it ended.
	At time.Time `json:"at"`
}

func (o Outcome) same(other Outcome) bool {
	sameExit := reflect.DeepEqual(o.ExitCode, other.ExitCode)
	return sameExit && o.State == other.State && o.Signal == other.Signal && o.OutputDigest == other.OutputDigest
}

// Report is a heartbeat or an outcome that has been checked and masked.
type Report struct {
	claimID string
	outcome Outcome
	output  string
}

// NewReport checks what a runner reports. With no OutputDigest, the output is all that there was.
func NewReport(claimID string, o Outcome, output string) (Report, error) {
	var problems fault.Fields
	problems.Required("claim_id", claimID, maxClaimID)
	problems.Length("signal", o.Signal, maxSignal)
	problems.Length("reason", o.Cause, maxCause)
	exited := o.ExitCode != nil || o.Signal != ""
	if o.State == Passed && !exited && o.Cause != "" {
		o.State = Ended // what runners were told to send before the state ended existed
	}
	switch {
	case !slices.Contains([]State{Running, Passed, Failed, Ended, Blocked, Unknown}, o.State):
		problems.Add("state", "must be running, passed, failed, ended, blocked or unknown")
	case o.State == Passed && (o.Signal != "" || o.ExitCode != nil && *o.ExitCode != 0):
		problems.Add("state", "must be failed after a signal, or an exit status other than 0")
	case exited && o.State != Passed && o.State != Failed:
		problems.Add("exit_code", "goes only with passed or failed")
	case o.Duration != 0 && (o.State == Running || o.State == Blocked || o.State == Unknown):
		problems.Add("duration", "goes only with passed, failed or ended")
	case (o.State == Running || o.State == Unknown) && output != "":
		problems.Add("output", "goes only with the outcome")
	}
	switch {
	case o.OutputDigest == "" && o.OutputBytes != 0 && o.OutputBytes != int64(len(output)):
		problems.Add("output_digest", "is needed if output is only the end of it")
	case o.OutputDigest == "":
		o.OutputBytes, o.OutputDigest = int64(len(output)), digest.Of([]byte(output))
	case !outputDigest.MatchString(o.OutputDigest):
		problems.Add("output_digest", "must be sha256: and 64 hex digits in lower case")
	case o.OutputBytes < 0 || o.OutputBytes == 0 && output != "":
		problems.Add("output_bytes", "must be the size of all of the output")
	}
	if err := problems.Err(); err != nil {
		return Report{}, err
	}
	o.Cause, o.Signal = mask.Text(o.Cause), mask.Text(o.Signal)
	// Masking comes first, since a secret that is cut in two may no longer look like one.
	return Report{claimID: claimID, outcome: o, output: lastBytes(mask.Text(withoutColour(output)), keptOutput)}, nil
}

// Shortened returns the report with only the last bytes of its output, and a line that says why.
func (r Report) Shortened(limit int) Report {
	if len(r.output) > limit {
		r.output = "[Only the end was kept: the agent is past its storage limit, or the gateway's disk is full.]\n" +
			lastBytes(r.output, limit)
	}
	return r
}

// ReportOf is NewReport for a process that the gateway ran itself. It repairs and shortens what that would refuse.
func ReportOf(claimID string, o executor.Outcome) (Report, error) {
	outcome := Outcome{
		State: State(o.State), ExitCode: o.Exit(), Signal: o.Signal,
		Cause:       card.Brief(strings.ToValidUTF8(o.Cause, "?"), ownCause),
		OutputBytes: o.Output.Bytes, OutputDigest: o.Output.Digest, Duration: o.Duration,
	}
	return NewReport(claimID, outcome, o.Output.Text())
}

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// withoutColour drops the codes that would litter a card, and could split a secret.
func withoutColour(output string) string {
	if !strings.Contains(output, "\x1b[") {
		return output
	}
	return terminalCodes.ReplaceAllString(output, "")
}

func lastBytes(text string, limit int) string {
	from := max(0, len(text)-limit)
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return text[from:]
}

// AcceptReport records a report from the runner that holds the claim. Repeating it changes nothing.
func AcceptReport(tx *store.Tx, agent directory.Agent, id string, report Report) error {
	r, err := consent.Current(tx, directory.Caller{Agent: &agent}, id)
	if err != nil {
		return err
	}
	run, found, err := Of(tx, r)
	switch {
	case err != nil:
		return err
	case !found:
		return r.Refusal(fault.NotApproved, "the request has no run; claim its approval first")
	case run.ClaimHash != store.Fingerprint(report.claimID):
		return r.Refusal(fault.AlreadyClaimed, "the run belongs to another claim")
	case run.Outcome != nil && run.Outcome.same(report.outcome):
		return nil
	case run.Outcome != nil || run.State == Abandoned && report.outcome.State == Running:
		return closed(r, run)
	case report.outcome.State == Running && run.OutOfReach:
		return nil
	case report.outcome.State == Running:
		return run.beat(tx, r, agent)
	case report.outcome.State == Unknown && !run.Watched:
		return r.Refusal(fault.InvalidState, "a run without heartbeats cannot be cleared, so report it as ended")
	case report.outcome.State == Unknown && run.live():
		run.heardAt, run.OutOfReach = tx.Now(), true
		return run.becomeUnknown(tx, r, agent.Actor())
	case report.outcome.State == Unknown:
		return nil
	}
	outcome, event := report.outcome, store.RunLateOutcome
	outcome.At, run.Outcome, run.heardAt = tx.Now(), &outcome, time.Time{}
	if run.State != Abandoned {
		run.State, event = outcome.State, store.EventType("run."+outcome.State)
	}
	if err := tx.Exec(insertOutput, r.ID, r.Workspace, store.Text{Of: &report.output}); err != nil {
		return err
	}
	return run.save(tx, r, event, agent.Actor())
}

func (r Run) beat(tx *store.Tx, request consent.Request, agent directory.Agent) error {
	if r.Watched {
		r.heardAt = tx.Now()
	}
	if r.State == Running || !r.Watched {
		return r.update(tx, request)
	}
	if r.StartedAt.IsZero() && !r.Restored {
		r.StartedAt = tx.Now()
	}
	r.Restored = r.Restored && r.StartedAt.IsZero() // the start may be among what was lost
	// What a person read about an earlier silence does not hold for a later one.
	r.State, r.SilentSince, r.RecoveredBy, r.RunnerGone = Running, time.Time{}, nil, false
	return r.save(tx, request, store.RunRunning, agent.Actor())
}
