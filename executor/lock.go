package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// lockTimeout outlasts a Probe, which holds the lock for a moment.
const lockTimeout = 300 * time.Millisecond

const spawnedMark = " spawned"

// ErrBusy means that another process holds the work's lock. Nothing was claimed.
var ErrBusy = errors.New("busy: the same work is running on this host")

// lock is held until its process ends. A child does not inherit it. Beside the
// lock's file is a note of whose it is, since Windows lets nobody read a locked one.
type lock struct {
	file *flock.Flock
	id   string
}

func notePath(path string) string { return path + ".holder" }

func acquire(ctx context.Context, path, id string) (*lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for the run's lock: %w", err)
	}
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	l := &lock{file: flock.New(path), id: id}
	for {
		_, err := l.file.TryLockContext(waiting, 10*time.Millisecond)
		switch {
		case ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded):
			return nil, ErrBusy
		case err != nil:
			return nil, fmt.Errorf("take the run's lock: %w", err)
		}
		// The holder before may have removed the file while we waited for it.
		if l.isCurrent() {
			break
		}
		_ = l.file.Close()
	}
	if err := os.WriteFile(notePath(path), []byte(id), 0o600); err != nil {
		l.release()
		return nil, err
	}
	return l, nil
}

// Hold takes a Job's lock for work that is no process, and fails with ErrBusy as Run does.
func Hold(ctx context.Context, path, id string) (release func(), err error) {
	l, err := acquire(ctx, path, id)
	if err != nil {
		return nil, err
	}
	return l.release, nil
}

func (l *lock) isCurrent() bool {
	held, err := l.file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(l.file.Path())
	return err == nil && os.SameFile(held, named)
}

// markSpawned only refines what a Probe says, so it may fail.
func (l *lock) markSpawned() {
	if note, err := os.OpenFile(notePath(l.file.Path()), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = note.WriteString(spawnedMark)
		_ = note.Close()
	}
}

// release leaves no files behind where the system allows that. Those of a crash stay, for Probe.
func (l *lock) release() {
	_ = os.Remove(notePath(l.file.Path()))
	_ = os.Remove(l.file.Path())
	_ = l.file.Close()
}

// Holder is what a lock says about the executor of a run.
type Holder int

// The answers of Probe.
const (
	// Elsewhere means that the run did not take this lock, so nothing is known.
	Elsewhere Holder = iota
	Dead
	Starting
	Spawned
)

// Probe reports on the executor of the run with the given id. It does not block.
func Probe(path, id string) Holder {
	note, _ := os.ReadFile(notePath(path))
	holder, spawned := strings.CutSuffix(string(note), spawnedMark)
	if holder != id {
		return Elsewhere
	}
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	switch free, err := file.TryRLock(); {
	case err != nil:
		return Elsewhere
	case free:
		return Dead
	case spawned:
		return Spawned
	}
	return Starting
}
