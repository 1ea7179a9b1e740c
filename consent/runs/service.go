package runs

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// sweepBatch keeps a backlog of silent runs from holding up other writes.
const sweepBatch = 100

// Options configure a Service.
type Options struct {
	// Silence is how long without a heartbeat makes a run unknown. The default is a minute.
	Silence time.Duration
	// Locks is the folder in which runners that share the server's home keep their locks.
	Locks string
	// Rules are tried again on each claim, since one may have come to deny what was approved.
	Rules  consent.Rules
	Logger *slog.Logger
}

// Service watches runs, and adds them to consent's cards.
type Service struct {
	db   *store.DB
	opts Options
}

// NewService returns a service. No run becomes unknown until it is run.
func NewService(db *store.DB, opts Options) *Service {
	opts.Silence = cmp.Or(opts.Silence, time.Minute)
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	return &Service{db: db, opts: opts}
}

// Pulse is how often a runner should send a heartbeat.
func (s *Service) Pulse() time.Duration { return min(s.opts.Silence/4, 15*time.Second) }

var silenceTopic = store.Topic{Kind: "run silence"}

// Run marks silent runs as unknown, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	s.db.RunSilence(ctx, store.Silence{
		Limit: s.opts.Silence, Topic: silenceTopic, Quietest: quietest, GiveUp: markSilent,
		Failed: func(err error) { s.opts.Logger.Error("cannot mark silent runs", "error", err) },
	})
}

func quietest(tx *store.Tx) (time.Time, error) {
	return store.Scalar[time.Time](tx, selectQuietest)
}

func markSilent(tx *store.Tx, heardBy time.Time) error {
	return eachRun(tx, func(run Run, request consent.Request) error {
		return run.becomeUnknown(tx, request, directory.Gateway())
	}, selectSilent, heardBy, sweepBatch)
}

// LockPath returns the file of the lock with the given name.
func LockPath(folder, name string) string { return filepath.Join(folder, name+".lock") }

// probe looks at the run's lock. A runner takes that before it claims and never again, so one
// that was found dead a moment before the transaction is still dead in it.
func (s *Service) probe(tx *store.Tx, run Run) (executor.Holder, error) {
	if run.Lock == "" || s.opts.Locks == "" {
		return executor.Elsewhere, nil
	}
	type lockKey struct{ path, requestID string }
	key := lockKey{LockPath(s.opts.Locks, run.Lock), run.requestID}
	return store.Outside(tx, key, func() executor.Holder { return executor.Probe(key.path, key.requestID) })
}
