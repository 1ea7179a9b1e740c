package skills

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// retryAfter is for work that met a busy lock or a failing database.
const retryAfter = 2 * time.Second

var workTopic = store.Topic{Kind: "skills"}

// Follower carries on from an installation, in the transaction that changes it.
type Follower interface {
	// Installed is told once of each request that has put files in place.
	Installed(tx *store.Tx, i Installation) error
	// Idle refuses while something that was run for the installation, which may be zero, is unfinished.
	Idle(tx *store.Tx, i Installation) error
	// Removed may refuse, as Idle does.
	Removed(tx *store.Tx, i Installation) error
}

// Options configure a Service.
type Options struct {
	Consent  *consent.Service
	Follower Follower
	Disk     Disk
	// Locks is where runs keep their locks.
	Locks string
	// OnChange, if set, is called after a skill's folder has come or gone.
	OnChange func()
	Logger   *slog.Logger
}

// Service installs skills on its host.
type Service struct {
	Disk
	db   *store.DB
	opts Options
}

// NewService returns a service. Nothing is offered or installed until it is run.
func NewService(db *store.DB, opts Options) *Service {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.OnChange == nil {
		opts.OnChange = func() {}
	}
	return &Service{Disk: opts.Disk, db: db, opts: opts}
}

// Lock returns the name and the file of the OS lock under which a skill's files change and its steps run.
func (s *Service) Lock(workspace, name string) (lockName, path string) {
	lockName = store.Fingerprint("skill", workspace, name)[:32]
	return lockName, runs.LockPath(s.opts.Locks, lockName)
}

// Run does this host's work until ctx ends. All of that is read from the
// database, so a new process carries on where an old one died.
func (s *Service) Run(ctx context.Context) {
	watch := s.db.Watch(workTopic, consent.OwnTopic())
	defer watch.Stop()
	// A crash may have left files half written.
	if err := os.RemoveAll(s.scratch()); err != nil {
		s.opts.Logger.Warn("cannot clear the skills' scratch folder", "error", err)
	}
	for {
		retryAt := s.RetryAt(ctx, "cannot install or offer a skill", s.work(ctx))
		if !watch.Wait(ctx, retryAt) {
			return
		}
	}
}

// RetryAt logs the failure of some work on a skill, and returns when to try again, or zero if there is no need.
func (s *Service) RetryAt(ctx context.Context, message string, err error) time.Time {
	if err == nil || ctx.Err() != nil {
		return time.Time{}
	}
	if !errors.Is(err, executor.ErrBusy) {
		s.opts.Logger.Error(message, "error", err)
	}
	return s.db.Now().Add(retryAfter)
}

func (s *Service) work(ctx context.Context) error {
	var (
		open             []string
		removing, behind []Installation
	)
	err := s.db.Read(ctx, func(tx *store.Tx) (err error) {
		var errs [3]error
		open, errs[0] = store.All(tx, store.Value[string], selectOpenOn, s.Host)
		removing, errs[1] = store.All(tx, installationColumns, selectRemoving, s.Host)
		behind, errs[2] = store.All(tx, installationColumns, selectToOffer, s.Host)
		return cmp.Or(errs[:]...)
	})
	for _, i := range removing {
		err = errors.Join(err, s.uninstall(ctx, i))
	}
	for _, id := range open {
		err = errors.Join(err, s.installIfApproved(ctx, id))
	}
	if len(behind) == 0 {
		return err
	}
	return errors.Join(err, s.db.Write(ctx, func(tx *store.Tx) error {
		return store.Each(tx, s.offer, installationColumns, selectToOffer, s.Host)
	}))
}

// installIfApproved puts a request's files in place if it is approved, and forgets it once it never can be.
func (s *Service) installIfApproved(ctx context.Context, id string) error {
	r, err := store.Fetch(ctx, s.db, func(tx *store.Tx) (consent.Request, error) { return consent.Latest(tx, id) })
	switch {
	case err != nil || r.State == consent.Pending:
		return err
	case r.ID != id || !r.Unspent():
		return s.db.Write(ctx, func(tx *store.Tx) error {
			r, err := consent.Load(tx, id)
			if err != nil {
				return err
			}
			return placement{state: placementClosed}.save(tx, r)
		})
	}
	t, _ := targetOf(r)
	_, lock := s.Lock(r.Workspace, t.Skill)
	release, err := executor.Hold(ctx, lock, r.ID)
	if err != nil {
		return err
	}
	defer release()
	why, err := s.place(ctx, r.Workspace, t)
	if err != nil {
		return err
	}
	defer s.opts.OnChange()
	return s.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return s.finish(tx, id, why) })
}

// finish records what came of an approval: the files are in place, unless there is a cause.
func (s *Service) finish(tx *store.Tx, id, cause string) error {
	r, err := consent.Load(tx, id)
	if err != nil {
		return err
	}
	if cause != "" {
		return placement{placementFailed, cause}.end(tx, r, store.InstallFailed)
	}
	t, _ := targetOf(r)
	i, err := installed(tx, r.Workspace, t.Skill, t.Host)
	if err != nil {
		return err
	}
	i.Workspace, i.Name, i.Host, i.Version, i.RequestID = r.Workspace, t.Skill, t.Host, t.Version, r.ID
	i.Mode, i.offered = cmp.Or(i.Mode, Ask), t.Version
	if r.By.Type == "" {
		// Whoever approved may have stopped being an owner since.
		roster, err := directory.LoadRoster(tx, r.Workspace)
		if err != nil {
			return err
		}
		i.PersonID = roster.OwnerFor(r.By.ID).ID
	}
	if err := i.save(tx); err != nil {
		return err
	}
	err = placement{state: placementDone}.end(tx, r, store.InstallFilesInstalled)
	if err != nil || i.Removing {
		return err
	}
	return s.opts.Follower.Installed(tx, i)
}

// Report tells whoever asked for an installation how it has gone, through the event stream.
func Report(tx *store.Tx, r consent.Request, eventType store.EventType, cause string) error {
	t, _ := targetOf(r)
	event := store.Event{
		Workspace: r.Workspace, Type: eventType, Subject: r.ID, Agent: r.AgentID,
		Audience: r.Audience.String(), Actor: directory.Gateway(),
	}
	data := eventData{Skill: t.Skill, Version: t.Version, Host: t.Host, Status: eventType.Name(), Cause: cause}
	return store.Record(tx, event, data)
}
