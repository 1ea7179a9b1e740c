package runs

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// What a person does with a run. Buttons carry these names.
const (
	Stop    consent.Action = "stop"
	Recover consent.Action = "recover"
	Clear   consent.Action = "clear"
)

// Handles reports whether an action is one on a run.
func Handles(action consent.Action) bool {
	return action == Stop || action == Recover || action == Clear
}

// Decide applies a person's action to a request's run.
func (s *Service) Decide(tx *store.Tx, who directory.Person, id string, d consent.Decision) (consent.Request, error) {
	if d.Reason != "" || !d.Until.IsZero() {
		return consent.Request{}, fault.Invalid("action", "%s takes no reason and no time", d.Action)
	}
	r, err := consent.Current(tx, directory.Caller{Person: &who}, id)
	if err == nil {
		err = d.CheckDigest(r)
	}
	if err != nil {
		return r, err
	}
	if err := s.apply(tx, r, d.Action, who.Actor(d.Via)); err != nil {
		return r, err
	}
	return consent.Get(tx, directory.Caller{Person: &who}, id)
}

// apply changes nothing when it refuses.
func (s *Service) apply(tx *store.Tx, r consent.Request, action consent.Action, by store.Actor) error {
	run, found, err := Of(tx, r)
	switch {
	case err != nil:
		return err
	case !found:
		return r.Refusal(fault.InvalidState, "nothing has been started")
	case !run.Watched && run.Outcome == nil:
		return r.Refusal(fault.InvalidState,
			"its agent sends no heartbeats, so this run can be neither stopped nor cleared")
	case action == Stop && (run.live() || run.State == Unknown):
		if run.StoppedBy != nil {
			return nil
		}
		run.StoppedBy = actOf(tx, by)
		return run.save(tx, r, store.RunStopping, by)
	case run.State == Starting:
		return r.Refusal(fault.Busy, "busy: it is being started")
	case run.State == Running:
		return r.Refusal(fault.StillRunning, "it is still running")
	case run.State != Unknown:
		return r.Refusal(fault.RunClosed, "the run is over: it is %s", run.State)
	}

	holder, err := s.probe(tx, run)
	switch {
	case err != nil:
		return err
	case action == Recover && run.RecoveredBy != nil:
		return nil
	case action == Recover:
		run.RecoveredBy, run.RunnerGone = actOf(tx, by), holder == executor.Dead
		return run.save(tx, r, store.RunRecovering, by)
	case holder == executor.Starting:
		return r.Refusal(fault.Busy, "busy: its runner is alive, and is starting it")
	case holder == executor.Spawned:
		return r.Refusal(fault.StillRunning, "it is still running: its runner is silent, but alive")
	case run.RecoveredBy == nil:
		return r.Refusal(fault.InvalidState, "Recover comes first, and explains what may have happened")
	}
	run.State, run.ClearedBy = Abandoned, actOf(tx, by)
	return run.save(tx, r, store.RunAbandoned, by)
}

// NeedsPerson implements consent.Runs.
func (*Service) NeedsPerson(tx *store.Tx, r consent.Request) (bool, error) {
	run, _, err := Of(tx, r)
	return run.Watched && run.State == Unknown, err
}

// Press implements consent.Runs.
func (s *Service) Press(tx *store.Tx, r consent.Request, a mediation.Action) (mediation.Result, bool, error) {
	if a.Verb == OutputVerb {
		result, err := offerOutput(tx, r, a)
		return result, true, err
	}
	if !Handles(a.Verb) {
		return mediation.Result{}, false, nil
	}
	err := s.apply(tx, r, a.Verb, a.Person.Actor(a.Via))
	said := map[consent.Action]string{
		Stop:    "Its runner is being told to stop it.",
		Recover: "Read the card and check what happened, before you tap Clear.",
		Clear:   "Cleared. Nothing runs unless it is asked for and approved again.",
	}[a.Verb]
	result, err := consent.Respond(mediation.Say(said), err)
	return result, true, err
}
