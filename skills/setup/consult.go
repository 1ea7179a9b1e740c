package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

const (
	modelTimeout  = 90 * time.Second
	modelLease    = modelTimeout + 30*time.Second
	modelAttempts = 3
	// maxGuide is how much of SKILL.md a model is shown.
	maxGuide = 20_000
)

var modelRetry = backoff.Curve{First: time.Second, Max: 10 * time.Second}

// Model proposes commands.
type Model interface {
	// Propose fails with an error that is safe to show.
	Propose(ctx context.Context, q Question) (Answer, error)
}

// Question is all that a model is told. It holds no path and no setting of this machine's.
type Question struct {
	Skill  string `json:"skill"`
	System string `json:"system"`
	Phase  Phase  `json:"phase"`
	Goal   string `json:"goal"`
	// Done lists the items that have passed.
	Done  []string `json:"already_done"`
	Guide string   `json:"skill_md"`
}

// Answer is a model's proposal. With no Command, it has none to make.
type Answer struct {
	Command, Explanation string
}

// leaseModel takes the right to ask the model about an item.
func (sv *Service) leaseModel(tx *store.Tx, s *Setup, item Item) (w work, err error) {
	v, err := skills.Get(tx, s.Workspace, s.Name, s.Version)
	if err != nil {
		return w, err
	}
	_, guide, err := v.File(tx, skillfile.Guide)
	if err != nil {
		return w, err
	}
	w.question = &Question{
		Skill: s.Name, System: runtime.GOOS + "/" + runtime.GOARCH + ", " + shell("")[0],
		Phase: item.Phase, Goal: item.Text, Guide: card.Brief(mask.Text(string(guide)), maxGuide),
	}
	for _, done := range s.Items {
		if done.Passed {
			w.question.Done = append(w.question.Done, done.Text)
		}
	}
	if w.rooms, err = s.rooms(tx); err != nil {
		return w, err
	}
	if err := s.ensureState(tx, Pending, ""); err != nil {
		return w, err
	}
	s.Lease, s.LeaseUntil = rand.Text(), tx.Now().Add(modelLease)
	return w, s.save(tx)
}

func (s *Setup) endLease() { s.Lease, s.LeaseUntil = "", time.Time{} }

func (s Setup) rooms(tx *store.Tx) (string, error) {
	rooms, err := s.audience().Rooms(tx, s.Workspace)
	var all []string
	for _, room := range rooms {
		all = append(all, room.ID, room.Chat)
	}
	return strings.Join(all, " "), err
}

// askModel asks the model, and makes a card of its answer if that still fits.
func (sv *Service) askModel(ctx context.Context, w work) error {
	asking, cancel := context.WithTimeout(ctx, modelTimeout)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer cancel()
		sv.waitForLeaseEnd(asking, w.setup)
	})
	answer, failure := sv.opts.Model.Propose(asking, *w.question)
	cancel()
	watching.Wait()
	if ctx.Err() != nil {
		return nil // the next process asks again
	}
	return sv.db.Write(ctx, func(tx *store.Tx) error {
		s, err := load(tx, w.setup.ID)
		// A newer card, or any change of state, has ended the lease.
		if err != nil || s.Lease != w.setup.Lease {
			return err
		}
		lapsed := !s.LeaseUntil.After(tx.Now())
		s.endLease()
		rooms, err := s.rooms(tx)
		why, blockerErr := sv.blocker(tx, s)
		if err := cmp.Or(err, blockerErr); err != nil {
			return err
		}
		if lapsed || rooms != w.rooms || why != "" {
			return s.save(tx)
		}
		return sv.applyAnswer(tx, &s, answer, failure)
	})
}

// waitForLeaseEnd returns once the answer is no longer wanted, so that a slow model holds up no newer card's step.
func (sv *Service) waitForLeaseEnd(ctx context.Context, s Setup) {
	watch := sv.db.Watch(topic(s.ID))
	defer watch.Stop()
	for {
		now, err := store.Fetch(ctx, sv.db, func(tx *store.Tx) (Setup, error) { return load(tx, s.ID) })
		if err == nil && now.Lease != s.Lease || !watch.Wait(ctx, time.Time{}) {
			return
		}
	}
}

func (sv *Service) applyAnswer(tx *store.Tx, s *Setup, answer Answer, failure error) error {
	at := s.next()
	p := proposal{command: strings.TrimSpace(answer.Command), explanation: answer.Explanation, proposer: "the model"}
	if failure == nil && p.command != "" {
		failure = p.check()
	}
	label := strings.ToLower(s.Label(s.Items[at]))
	switch {
	case failure != nil:
		s.Attempts++
		if s.Attempts < modelAttempts {
			s.LeaseUntil = tx.Now().Add(modelRetry.Delay(s.Attempts))
			return s.save(tx)
		}
		why := mask.Text(strings.TrimPrefix(failure.Error(), "command: "))
		cause := fmt.Sprintf("The model was asked %d times for %s, and failed: %s.", s.Attempts, label, why)
		return s.setState(tx, NeedsAttention, cause)
	case p.command == "":
		says := card.Brief(mask.Text(p.explanation), maxExplanation)
		return s.setState(tx, NeedsAttention, "The model has no command for "+label+". It says: "+says)
	}
	_, err := sv.ask(tx, s, at, p)
	return err
}
