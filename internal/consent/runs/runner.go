package runs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/steering/task"
	"github.com/gateway/gateway/internal/store"
)

const (
	maxClaimID = 240
	maxCause   = 1000
	maxSignal  = 20
	// keptOutput is how much of the end of a run's output is stored.
	keptOutput = 64 << 10
)

var (
	lockName     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{16,64}$`) })
	outputDigest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^sha256:[0-9a-f]{64}$`) })
)

// Claim is a runner's bid for an approval.
type Claim struct {
	ID      string
	About   consent.Runnable
	Watched bool
	Lock    string
	// Own says that the gateway itself is the runner.
	Own bool
	// Forbids, if set, says why a request may no longer run. The claim then only records that it is Blocked.
	Forbids func(*store.Tx, consent.Request) (string, error)
}

// Take gives an approval to the first claim that repeats what was approved. It
// reports true for a repeat of the claim that won, while its run is open.
func Take(tx *store.Tx, agent directory.Agent, id string, c Claim) (replayed bool, err error) {
	var problems fault.Fields
	if problems.Required("claim_id", c.ID, maxClaimID); c.Lock != "" && !lockName().MatchString(c.Lock) {
		problems.Add("lock", "must be 16 to 64 hex digits in lower case")
	}
	if err := problems.Err(); err != nil {
		return false, err
	}
	r, err := consent.Current(tx, directory.Caller{Agent: &agent}, id)
	if err != nil {
		return false, err
	}
	if r.Content.Own() != c.Own {
		return false, fault.New(fault.Forbidden, "the gateway carries out a request of the kind %s itself", r.Content.Kind)
	}
	switch run, found, err := Of(tx, r); {
	case err != nil:
		return false, err
	case !found || run.ClaimHash != store.Fingerprint(c.ID):
	case run.Outcome != nil || run.State == Abandoned:
		return false, closed(r, run)
	default:
		return true, r.Matches(c.About)
	}
	if err := cmp.Or(r.MayClaim(tx.Now()), r.Matches(c.About)); err != nil {
		return false, err
	}
	run := Run{State: Running, Record: Record{ClaimHash: store.Fingerprint(c.ID), ClaimedAt: tx.Now(), Watched: c.Watched, Lock: c.Lock}}
	if c.Forbids != nil {
		if why, err := c.Forbids(tx, r); err != nil || why != "" {
			return false, cmp.Or(err, run.block(tx, r, why))
		}
	}
	if c.Watched {
		run.State, run.heardAt = Starting, tx.Now()
	} else {
		run.StartedAt = tx.Now()
	}
	if !c.Watched && r.TaskID != "" {
		t, err := task.Load(tx, r.TaskID)
		if err != nil {
			return false, err
		}
		if t.Ended() {
			run.State = Unknown // TaskEnded has come and gone
		}
	}
	return false, run.change(tx, r, "claimed", agent.Actor())
}

func (r Run) block(tx *store.Tx, request consent.Request, why string) error {
	nothing := sha256.Sum256(nil)
	r.State, r.Outcome = Blocked, &Outcome{State: Blocked, Cause: why, OutputDigest: "sha256:" + hex.EncodeToString(nothing[:]), At: tx.Now()}
	return r.change(tx, request, string(Blocked), directory.Gateway())
}

func closed(r consent.Request, run Run) error {
	return fault.WithState(r.State, fault.New(fault.RunClosed, "the run is closed: it is %s", run.State))
}

// Outcome is how a run ended, in its runner's words.
type Outcome struct {
	State    State  `json:"state"`
	ExitCode *int   `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	// Cause says why it was blocked or interrupted, or is in doubt.
	Cause string `json:"cause,omitempty"`
	// OutputBytes and OutputDigest describe all of the output, before masking.
	OutputBytes  int64     `json:"output_bytes"`
	OutputDigest string    `json:"output_digest"`
	At           time.Time `json:"at"`
}

// InDoubt reports whether the runner saw it end with no sign of failure, but could not tell that it worked.
func (o Outcome) InDoubt() bool { return o.State == Passed && o.ExitCode == nil && o.Cause != "" }

func (o Outcome) same(other Outcome) bool {
	sameExit := o.ExitCode == other.ExitCode || o.ExitCode != nil && other.ExitCode != nil && *o.ExitCode == *other.ExitCode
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
	switch exited := o.ExitCode != nil || o.Signal != ""; {
	case o.State != Running && o.State != Passed && o.State != Failed && o.State != Blocked:
		problems.Add("state", "must be running, passed, failed or blocked")
	case o.State == Passed && (o.Signal != "" || o.ExitCode != nil && *o.ExitCode != 0):
		problems.Add("state", "must be failed after a signal, or an exit status other than 0")
	case exited && (o.State == Running || o.State == Blocked):
		problems.Add("exit_code", "goes only with passed or failed")
	case o.State == Running && output != "":
		problems.Add("output", "goes only with the outcome")
	}
	switch {
	case o.OutputDigest == "" && o.OutputBytes != 0 && o.OutputBytes != int64(len(output)):
		problems.Add("output_digest", "is needed if output is only the end of it")
	case o.OutputDigest == "":
		sum := sha256.Sum256([]byte(output))
		o.OutputBytes, o.OutputDigest = int64(len(output)), "sha256:"+hex.EncodeToString(sum[:])
	case !outputDigest().MatchString(o.OutputDigest):
		problems.Add("output_digest", "must be sha256: and 64 hex digits in lower case")
	case o.OutputBytes < 0 || o.OutputBytes == 0 && output != "":
		problems.Add("output_bytes", "must be the size of all of the output")
	}
	if err := problems.Err(); err != nil {
		return Report{}, err
	}
	o.Cause, o.Signal = card.Mask(o.Cause), card.Mask(o.Signal)
	// Masking comes first, since a secret that is cut in two may no longer look like one.
	return Report{claimID: claimID, outcome: o, output: lastBytes(card.Mask(withoutColour(output)), keptOutput)}, nil
}

var terminalCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })

// withoutColour drops the codes that would litter a card, and could split a secret.
func withoutColour(output string) string {
	if !strings.Contains(output, "\x1b[") {
		return output
	}
	return terminalCodes().ReplaceAllString(output, "")
}

func lastBytes(text string, limit int) string {
	from := max(0, len(text)-limit)
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return text[from:]
}

// Tell records a report from the runner that holds the claim. Repeating it changes nothing.
func Tell(tx *store.Tx, agent directory.Agent, id string, report Report) error {
	r, err := consent.Current(tx, directory.Caller{Agent: &agent}, id)
	if err != nil {
		return err
	}
	run, found, err := Of(tx, r)
	switch {
	case err != nil:
		return err
	case !found:
		return fault.WithState(r.State, fault.New(fault.NotApproved, "the request has no run; claim its approval first"))
	case run.ClaimHash != store.Fingerprint(report.claimID):
		return fault.WithState(r.State, fault.New(fault.AlreadyClaimed, "the run belongs to another claim"))
	case run.Outcome != nil && run.Outcome.same(report.outcome):
		return nil
	case run.Outcome != nil || run.State == Abandoned && report.outcome.State == Running:
		return closed(r, run)
	case report.outcome.State == Running:
		return run.beat(tx, r, agent)
	}
	outcome, event := report.outcome, "late_outcome"
	outcome.At, run.Outcome, run.heardAt = tx.Now(), &outcome, time.Time{}
	if run.State != Abandoned {
		run.State, event = outcome.State, string(outcome.State)
	}
	if err := tx.Exec(insertOutput, r.ID, r.Workspace, store.Text{Of: &report.output}); err != nil {
		return err
	}
	return run.change(tx, r, event, agent.Actor())
}

func (r Run) beat(tx *store.Tx, request consent.Request, agent directory.Agent) error {
	if r.Watched {
		r.heardAt = tx.Now()
	}
	if r.State == Running || !r.Watched {
		return r.keep(tx, request)
	}
	if r.StartedAt.IsZero() {
		r.StartedAt = tx.Now()
	}
	// What a person read about an earlier silence does not hold for a later one.
	r.State, r.SilentSince, r.RecoveredBy, r.RunnerGone = Running, time.Time{}, nil, false
	return r.change(tx, request, "running", agent.Actor())
}
