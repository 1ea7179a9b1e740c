package setup

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/store"
)

// Options configure a Service.
type Options struct {
	Consent *consent.Service
	Skills  *skills.Service
	// Model may be nil.
	Model Model
	// Dir holds the folders in which steps run, and Environ is their environment.
	Dir     string
	Environ []string
	// Pulse is how often a running step gives a sign of life.
	Pulse time.Duration
}

// Service carries out the setups of the skills on its host.
type Service struct {
	db   *store.DB
	opts Options
}

// NewService returns a service. No setup moves until it is run.
func NewService(db *store.DB, opts Options) *Service {
	return &Service{db: db, opts: opts}
}

func (sv *Service) openSetups(tx *store.Tx) ([]Setup, error) {
	return store.All(tx, columns, selectOpen, sv.opts.Skills.Host)
}

// FreeLeases is for a server that is starting, whose predecessor can no longer be asking a model.
func (sv *Service) FreeLeases(tx *store.Tx) error {
	free := func(tx *store.Tx, s Setup) error {
		s.endLease()
		return s.save(tx)
	}
	return store.Each(tx, free, columns, selectOpen, sv.opts.Skills.Host)
}

// Run gives each open setup a goroutine of its own, so that a long step holds up no other skill.
// It returns when ctx ends.
func (sv *Service) Run(ctx context.Context) {
	watch := sv.db.Watch(topic(""))
	defer watch.Stop()
	var (
		running sync.WaitGroup
		started sync.Map
	)
	defer running.Wait()
	for {
		open, err := store.Fetch(ctx, sv.db, sv.openSetups)
		for _, s := range open {
			if _, already := started.LoadOrStore(s.ID, true); !already {
				running.Go(func() {
					sv.runSetup(ctx, s.ID)
					started.Delete(s.ID)
					sv.db.Notify(topic(s.ID)) // it may have opened again meanwhile
				})
			}
		}
		if !watch.Wait(ctx, sv.retryAt(ctx, err)) {
			return
		}
	}
}

func (sv *Service) retryAt(ctx context.Context, err error) time.Time {
	return sv.opts.Skills.RetryAt(ctx, "cannot go on with a skill's setup", err)
}

// runSetup moves one setup on, until it is no longer open.
func (sv *Service) runSetup(ctx context.Context, id string) {
	watch := sv.db.Watch(topic(id), consent.OwnTopic())
	defer watch.Stop()
	for {
		next, err := store.Change(ctx, sv.db, func(tx *store.Tx) (work, error) { return sv.advance(tx, id) })
		switch {
		case err != nil:
		case !next.setup.open():
			return
		case next.run.ID != "":
			err = sv.run(ctx, next.setup, next.run)
		case next.question != nil:
			err = sv.askModel(ctx, next)
		}
		retryAt := sv.retryAt(ctx, err)
		if !watch.Wait(ctx, cmp.Or(retryAt, next.at)) {
			return
		}
	}
}
