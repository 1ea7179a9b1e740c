package setup

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/store"
)

// retryAfter is for work that met a busy lock or a failing database.
const retryAfter = 2 * time.Second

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
	Pulse  time.Duration
	Logger *slog.Logger
}

// Service carries out the setups of the skills on its host.
type Service struct {
	db   *store.DB
	opts Options
}

// NewService returns a service. No setup moves until it is run.
func NewService(db *store.DB, opts Options) *Service {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Service{db: db, opts: opts}
}

func (sv *Service) openSetups(tx *store.Tx) ([]Setup, error) {
	return store.All(tx, columns, selectOpen, sv.opts.Skills.Host)
}

// FreeLeases is for a server that is starting, whose predecessor can no longer be asking a model.
func (sv *Service) FreeLeases(tx *store.Tx) error {
	open, err := sv.openSetups(tx)
	for i := 0; err == nil && i < len(open); i++ {
		open[i].Lease, open[i].LeaseUntil = "", time.Time{}
		err = open[i].save(tx)
	}
	return err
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
	if err == nil || ctx.Err() != nil {
		return time.Time{}
	}
	if !errors.Is(err, executor.ErrBusy) {
		sv.opts.Logger.Error("cannot go on with a skill's setup", "error", err)
	}
	return sv.db.Now().Add(retryAfter)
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
