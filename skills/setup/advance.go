package setup

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

const unknownOutcome = "The outcome of a step is unknown. Use Recover on that step's card."

// work is what a setup needs done outside a transaction.
type work struct {
	setup Setup
	// run is an approved step, and question is for the model.
	run      consent.Request
	question *Question
	// rooms stands for the person's rooms when the question was put.
	rooms string
	// at is when to look again, if time alone will change anything.
	at time.Time
}

// advance applies what has become of the current request, and begins the next item if that is due.
// It changes nothing when nothing has happened.
func (sv *Service) advance(tx *store.Tx, id string) (w work, err error) {
	s, err := load(tx, id)
	if err == nil && s.open() && s.Current != "" {
		w.run, err = s.checkCurrent(tx)
	}
	if err == nil && s.open() && s.Current == "" {
		w, err = sv.begin(tx, &s)
	}
	w.setup = s
	return w, err
}

// checkCurrent looks at the current request, and returns it if it is to be run now.
func (s *Setup) checkCurrent(tx *store.Tx) (toRun consent.Request, err error) {
	r, err := consent.Latest(tx, s.Current)
	if err != nil {
		return toRun, err
	}
	at := s.positionOf(r)
	item := &s.Items[at]
	if r.ID != s.Current {
		s.Current, item.RequestID = r.ID, r.ID
		if err := s.setState(tx, Pending, ""); err != nil {
			return toRun, err
		}
	}
	run, _, err := runs.Of(tx, r)
	label := s.Label(*item)
	var cause string
	switch {
	case err != nil:
		return toRun, err
	case r.Unspent() && r.Content.Command != nil:
		return r, nil
	case r.Unspent():
		if err := consent.Spend(tx, r); err != nil {
			return toRun, err
		}
		fallthrough
	case run.State == runs.Passed:
		item.Passed, s.Current, s.Attempts = true, "", 0
		return toRun, s.setState(tx, Pending, "")
	case run.State == runs.Failed || run.State == runs.Blocked:
		cause = label + " " + failure(run)
	case run.State == runs.Unknown:
		cause = unknownOutcome
	case run.State == runs.Abandoned:
		cause = label + " was cleared, with its outcome unknown."
	case r.State == consent.Stale:
		cause = r.Reason
	case r.State == consent.Cancelled, r.Claim == consent.ClaimVoid, r.State == consent.Denied && at != s.next():
		s.Current = "" // the setup's own order goes on
		return toRun, s.setState(tx, Pending, "")
	case r.State == consent.Denied:
		cause = label + " was denied."
	default:
		return toRun, s.ensureState(tx, Pending, "")
	}
	return toRun, s.ensureState(tx, NeedsAttention, cause)
}

// ensureState is setState, except that it stores nothing if the state and the cause are unchanged.
func (s *Setup) ensureState(tx *store.Tx, state State, cause string) error {
	if s.State == state && s.Cause == cause {
		return nil
	}
	return s.setState(tx, state, cause)
}

func failure(run runs.Run) string {
	switch o := run.Outcome; {
	case o.State == runs.Blocked:
		return "could not be started: " + o.Cause + "."
	case o.Cause != "":
		return "failed: " + o.Cause + "."
	case o.ExitCode != nil:
		return fmt.Sprintf("failed with exit status %d.", *o.ExitCode)
	}
	return "failed."
}

// begin starts on the first item that has not passed. One that needs attention waits for its person.
func (sv *Service) begin(tx *store.Tx, s *Setup) (w work, err error) {
	unfinished, err := s.unfinished(tx)
	switch {
	case err != nil:
		return w, err
	case unfinished != "":
		return w, s.ensureState(tx, NeedsAttention, unknownOutcome)
	case s.State == NeedsAttention && s.Cause != unknownOutcome, s.State == WaitingForModel && sv.opts.Model == nil:
		return w, nil
	case s.LeaseUntil.After(tx.Now()):
		return work{at: s.LeaseUntil}, nil
	}
	why, err := sv.blocker(tx, *s)
	if err != nil {
		return w, err
	}
	if why != "" {
		return w, s.ensureState(tx, NeedsAttention, why)
	}
	for at := s.next(); at >= 0; at = s.next() {
		item := &s.Items[at]
		found, missing, err := sv.check(tx, *item)
		switch {
		case err != nil:
			return w, err
		case !found && missing != "":
			return w, s.setState(tx, NeedsAttention, missing)
		case mask.Text(item.Command) != item.Command: // an older version let it in, and it would run with its marks
			return w, s.setState(tx, NeedsAttention, s.Label(*item)+" looks as if it holds a credential.")
		case found:
			item.Passed = true
		case item.Phase == Prerequisite || item.Command != "":
			_, err := sv.ask(tx, s, at, proposal{command: item.Command})
			return w, err
		case sv.opts.Model == nil:
			return w, s.setState(tx, WaitingForModel, "")
		default:
			return sv.leaseModel(tx, s, *item)
		}
	}
	if s.position(Verify, 0) < 0 {
		return w, s.setState(tx, Installed, "")
	}
	return w, s.setState(tx, Ready, "")
}

// blocker says why the setup cannot go on with what is installed, or "" if it can.
func (sv *Service) blocker(tx *store.Tx, s Setup) (string, error) {
	person, present, err := directory.PersonByID(tx, s.PersonID)
	if err != nil || !present || person.Role != directory.Owner {
		return "The person who installed it is no longer an owner. Install it again.", err
	}
	return s.changedFiles(tx, sv.opts.Skills.Disk)
}

// changedFiles can speak only for the skills on this host.
func (s Setup) changedFiles(tx *store.Tx, disk skills.Disk) (string, error) {
	v, err := skills.Get(tx, s.Workspace, s.Name, s.Version)
	if err != nil || s.Host != disk.Host {
		return "", err
	}
	how, err := disk.Changes(tx, v)
	if how != "" {
		// Storing changes invalid UTF-8, and then the cause would count as a new one at every comparison.
		how = mask.Text(strings.ToValidUTF8(how, "?"))
		return "The skill's files are not as they were installed: " + how + ".", nil
	}
	return "", err
}

// check looks for a prerequisite that needs no person to confirm it. For one of those,
// missing is what to say if it is not found.
func (sv *Service) check(tx *store.Tx, item Item) (found bool, missing string, err error) {
	switch item.Kind {
	case skillfile.NeedsCommand:
		type commandKey string
		found, err = store.Outside(tx, commandKey(item.Text), func() bool {
			_, err := exec.LookPath(item.Text)
			return err == nil
		})
		missing = fmt.Sprintf("The command %q is not on the gateway's PATH.", item.Text)
	case skillfile.NeedsVariable:
		isSet := func(entry string) bool { return strings.HasPrefix(entry, item.Text+"=") && entry != item.Text+"=" }
		found = slices.ContainsFunc(sv.opts.Environ, isSet)
		missing = fmt.Sprintf("The variable %q is not set for the gateway. "+
			"Set it, restart the gateway, and try again.", item.Text)
	}
	return found, missing, err
}

// retry has a setup that needs attention try its next item afresh.
func (s *Setup) retry(tx *store.Tx) error {
	if err := s.checkIdle(tx); err != nil || s.State != NeedsAttention || s.Unreadable {
		return err
	}
	if s.Current != "" {
		// Its card may have been rechecked a moment ago.
		r, err := consent.Latest(tx, s.Current)
		if err != nil || r.ID != s.Current {
			return err
		}
	}
	s.Current, s.Attempts = "", 0
	return s.setState(tx, Pending, "")
}
