// Package steering carries people's and tasks' messages to running tasks, and stops tasks.
//
// Every message gets a receipt. One that is accepted stays in its task's mailbox,
// in order and unaltered, until the agent acknowledges it; if the task ends first,
// the receipt says that it was never read. An edit is a new message, which takes
// the place of an unread one and follows a read one as a correction. A task cannot seal or finish past a
// person's unread message unless it forces that. Who sent a message comes from
// the credential, and relaying one passes on none of its authority.
//
// This package is not stable API, and may change.
package steering

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// sweepBatch keeps a backlog of silent tasks from holding up other writes.
const sweepBatch = 100

// Options configure a Service.
type Options struct {
	// Silence is how long without a sign of life closes a task. The default is a day.
	Silence time.Duration
	// Fetch downloads a file that came with a chat message.
	Fetch func(ctx context.Context, platform, ref string, limit int64) ([]byte, error)
	// Transcribe, if set, turns a recording into text. Its errors are shown to the sender.
	Transcribe func(ctx context.Context, name string, audio []byte) (string, error)
	Logger     *slog.Logger
}

// Service does steering's background work, and is the chats' Listener.
type Service struct {
	db   *store.DB
	opts Options
}

// NewService returns a service. No file is fetched and no task closes until it is run.
func NewService(db *store.DB, opts Options) *Service {
	opts.Silence = cmp.Or(opts.Silence, 24*time.Hour)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Service{db: db, opts: opts}
}

// Subjects returns the things that steering shows in chats.
func (s *Service) Subjects() []mediation.Subject {
	return []mediation.Subject{taskCards{}, receipts{s}, posts{}}
}

// HeartbeatInterval is how often an agent that waits on a task must be noted as alive. It
// spares most calls a write, and closes a task at most this much too early.
func (s *Service) HeartbeatInterval() time.Duration { return min(s.opts.Silence/4, 5*time.Minute) }

// Run fetches files and closes silent tasks, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { s.fetchFiles(ctx) })
	s.db.RunSilence(ctx, store.Silence{
		Limit: s.opts.Silence, Topic: task.SilenceTopic(), Quietest: task.OldestHeartbeat, GiveUp: closeSilent,
		Failed: func(err error) { s.opts.Logger.Error("cannot close silent tasks", "error", err) },
	})
}

func closeSilent(tx *store.Tx, heardBy time.Time) error {
	return task.EachHeardBy(tx, heardBy, sweepBatch, goSilent)
}

func goSilent(tx *store.Tx, t task.Task) error {
	if t.State == task.Cancelling {
		return end(tx, t, task.Cancelled, directory.Gateway()) // nobody is left to confirm the stop
	}
	t.SilentSince, t.HeardAt = t.HeardAt, time.Time{}
	if err := t.Change(tx, store.TaskSilent, directory.Gateway()); err != nil {
		return err
	}
	return t.RedrawReceipts(tx)
}
