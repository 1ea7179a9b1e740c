// Package consent holds requests, says who may decide them, and records decisions.
//
// A request's content never changes, and it leaves the pending state at most once.
// Only a person in its audience decides, and only by naming the action: chat, the
// inbox and the API all end in Decide. To anyone else a request does not exist.
// Credentials are masked before anything is stored; the digest covers the original.
//
// What sets one kind of request apart is in its [Kind], and a request's fields are declared in [Content].
//
// This package is not stable API, and may change.
package consent

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	// IDPrefix starts a request's id.
	IDPrefix = "req"
	// sweepBatch keeps a backlog of expiries from holding up other writes.
	sweepBatch = 100
)

// Options configure a Service. Each field may be left out.
type Options struct {
	// PendingLimit is the most pending requests that one agent may have.
	PendingLimit int
	// AskerTimeout is how long an asker may take between two waits before its
	// card says that it has stopped waiting.
	AskerTimeout time.Duration
	// Rules are tried on every request that an agent makes.
	Rules Rules
	// Runs follows what is done with approvals.
	Runs Runs
	// Machine is for the kinds that the gateway carries out itself.
	Machine Machine
	Logger  *slog.Logger
}

// Runs adds what is done with an approval, of any kind, to its card.
type Runs interface {
	Draw(tx *store.Tx, r Request, zone *time.Location, c *card.Card) error
	Press(tx *store.Tx, r Request, a mediation.Action) (_ mediation.Result, taken bool, _ error)
	// NeedsPerson reports whether the request's run waits for someone to recover or clear it.
	NeedsPerson(tx *store.Tx, r Request) (bool, error)
}

// Service makes requests and takes decisions. Its methods work in their caller's transaction.
type Service struct {
	db     *store.DB
	opts   Options
	askers *askers
}

// NewService returns a service. Nothing expires until it is run.
func NewService(db *store.DB, opts Options) *Service {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	opts.PendingLimit = cmp.Or(opts.PendingLimit, 1000)
	return &Service{db: db, opts: opts, askers: &askers{
		db: db, log: opts.Logger, timeout: cmp.Or(opts.AskerTimeout, 30*time.Second),
		waits: map[string]int{}, absent: map[string]*time.Timer{},
	}}
}

// Topic changes with a request's revision.
func Topic(id string) store.Topic { return store.Topic{Kind: "request", Key: id} }

var wakeTopic = store.Topic{Kind: "wake"}

// Run expires requests and brings deferred ones back, until ctx ends. It sleeps
// until the next of these is due.
func (s *Service) Run(ctx context.Context) {
	s.askers.start(ctx)
	defer s.askers.stop()
	s.db.Run(ctx, store.Schedule{
		Topic: wakeTopic, Next: nextWake, Work: sweep,
		Failed: func(err error) { s.opts.Logger.Error("cannot expire requests", "error", err) },
	})
}

func nextWake(tx *store.Tx) (time.Time, error) {
	return store.Scalar[time.Time](tx, selectNextWake)
}

func sweep(tx *store.Tx) error {
	return eachRow(tx, func(r Row) error { return r.catchUp(tx) }, selectDue, tx.Now(), sweepBatch)
}
