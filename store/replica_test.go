package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/pgtest"
)

// patient only ends a test that would otherwise hang.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func receive[T any](t *testing.T, what string, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-patient(t).Done():
		t.Fatalf("still waiting for %s", what)
	}
	return value
}

// hearUntil returns the keys that a watch hears of, up to the commit that has the last.
func hearUntil(t *testing.T, w *Watch, last string) (heard []string) {
	t.Helper()
	for ctx := patient(t); !slices.Contains(heard, last); {
		if !w.Wait(ctx, time.Time{}) {
			t.Fatalf("heard %q, and never %q", heard, last)
		}
		keys, _ := w.Keys()
		heard = append(heard, keys...)
	}
	return heard
}

func TestAReplicaHearsOfAnothersCommitsAndOfNothingUndone(t *testing.T) {
	address := pgtest.Fresh(t, Open)
	here, there := open(t, address), open(t, address)
	watch := here.Watch(Topic{Kind: "note"})
	defer watch.Stop()
	wantError(t, there.Write(t.Context(), notify("undone", errRefused)), "refused")
	const many = 2000 // more than one notification holds
	check(t, there.Write(t.Context(), func(tx *Tx) error {
		for i := range many {
			tx.Notify(Topic{Kind: "note", Key: fmt.Sprint("key", i)})
		}
		return nil
	}))
	check(t, there.Write(t.Context(), notify("last", nil)))
	if heard := hearUntil(t, watch, "last"); len(heard) != many+1 || slices.Contains(heard, "undone") {
		t.Errorf("heard of %d keys, want %d", len(heard), many+1)
	}
}

func TestReplicasWritesRunOneAtATime(t *testing.T) {
	address := pgtest.Fresh(t, Open)
	replicas := []*DB{open(t, address), open(t, address), open(t, address)}
	var running sync.WaitGroup
	for i := range 60 {
		running.Go(func() {
			// Two writes that saw the same count would take the same name.
			if err := replicas[i%3].Write(t.Context(), func(tx *Tx) error {
				all, err := notes(tx)
				return errors.Join(err, addNote(fmt.Sprint(len(all)))(tx))
			}); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
}

// link is a replica's way to the server, which a test can break.
type link struct {
	address string
	// silent drops everything and closes nothing, as a frozen process or a cut cable does.
	silent atomic.Bool
	mu     sync.Mutex
	ends   []net.Conn
	// sever closes every connection and takes no more, as the death of a process does.
	sever func()
}

func newLink(t *testing.T, address string) *link {
	config, err := postgresConfig(address)
	check(t, err)
	dir, err := os.MkdirTemp("", "link") //nolint:usetesting // a socket's path must be short
	check(t, err)
	socket := fmt.Sprint(".s.PGSQL.", config.Port)
	listener, err := net.Listen("unix", filepath.Join(dir, socket))
	check(t, err)
	l := &link{address: strings.Replace(address, url.QueryEscape(config.Host), url.QueryEscape(dir), 1)}
	l.sever = func() {
		_ = listener.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, end := range l.ends {
			_ = end.Close()
		}
	}
	t.Cleanup(func() { l.sever(); _ = os.RemoveAll(dir) })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("unix", filepath.Join(config.Host, socket))
			if err != nil {
				_ = near.Close()
				continue
			}
			l.mu.Lock()
			l.ends = append(l.ends, near, far)
			l.mu.Unlock()
			go l.carry(near, far)
			go l.carry(far, near)
		}
	}()
	return l
}

func (l *link) carry(from, to net.Conn) {
	for buf := make([]byte, 1<<16); ; {
		n, err := from.Read(buf)
		if !l.silent.Load() {
			if _, _ = to.Write(buf[:n]); err != nil {
				_ = to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}

// lead has a replica seek a job until stop is called, and tell when each turn starts and ends.
func lead(t *testing.T, db *DB, job, name string, turns chan<- string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		db.Lead(ctx, job, func(turn context.Context) {
			turns <- name + " starts"
			<-turn.Done()
			turns <- name + " ends"
		})
	})
	t.Cleanup(running.Wait)
	return cancel
}

func wantTurns(t *testing.T, turns <-chan string, want ...string) {
	t.Helper()
	for _, next := range want {
		if got := receive(t, next, turns); got != next {
			t.Fatalf("%s, want %s", got, next)
		}
	}
}

func TestOneReplicaLeadsUntilItIsGone(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"stopped", "killed", "cut off"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			address := pgtest.Fresh(t, Open)
			way, turns := newLink(t, address), make(chan string, 100)
			first, second := open(t, way.address), open(t, address)
			defer way.sever()
			stop := lead(t, first, "job", "first", turns)
			wantTurns(t, turns, "first starts")
			others := make(chan string, 100)
			lead(t, second, "another job", "another", others)
			wantTurns(t, others, "another starts")
			lead(t, second, "job", "second", turns)
			await(t, second, "the second to wait its turn", func(tx *Tx) (bool, error) {
				return Exists(tx, `SELECT mode FROM pg_locks JOIN pg_database d ON d.oid = database WHERE NOT granted AND datname = current_database()`)
			})
			switch how {
			case "stopped":
				stop()
				wantTurns(t, turns, "first ends", "second starts")
			case "killed":
				way.sever()
				if got := []string{receive(t, "a turn", turns), receive(t, "a turn", turns)}; !slices.Contains(got, "second starts") {
					t.Errorf("got %q", got)
				}
				awaitPresence(t, second, first, false)
			default:
				way.silent.Store(true)
				wantTurns(t, turns, "first ends", "second starts")
			}
		})
	}
}

func await(t *testing.T, db *DB, what string, holds func(*Tx) (bool, error)) {
	t.Helper()
	for ctx := patient(t); ; time.Sleep(10 * time.Millisecond) {
		if done, err := Fetch(ctx, db, holds); err != nil {
			t.Fatalf("waiting for %s: %v", what, err)
		} else if done {
			return
		}
	}
}

func awaitPresence(t *testing.T, db, other *DB, want bool) {
	t.Helper()
	await(t, db, fmt.Sprint("the other's presence to be ", want), func(tx *Tx) (bool, error) {
		present, err := db.Present(tx, other.Replica())
		return present == want, err
	})
}

func TestAReplicaThatIsCutOffBecomesAbsent(t *testing.T) {
	t.Parallel()
	address := pgtest.Fresh(t, Open)
	way := newLink(t, address)
	config, err := postgresConfig(way.address)
	check(t, err)
	silent, cut := &DB{engine: &engine{postgres: config}, replica: "silent"}, make(chan struct{})
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		_ = silent.listenOnce(t.Context(), 100*time.Millisecond, func() {
			way.silent.Store(true)
			close(cut)
		})
	})
	receive(t, "the replica to be present", cut)
	awaitPresence(t, open(t, address), silent, false)
}

func TestALeaderGivesUpBeforeItIsReplacedWithinTenSeconds(t *testing.T) {
	dropped, err := time.ParseDuration(leadTimeout)
	check(t, err)
	config, err := postgresConfig("postgres:///db?host=/nowhere")
	check(t, err)
	unblocked, err := time.ParseDuration(config.RuntimeParams["idle_in_transaction_session_timeout"])
	if err != nil || 2*leadInterval >= dropped || max(dropped, unblocked)+reconnect.Max >= 10*time.Second {
		t.Errorf("it gives up after %s, is dropped after %s, and blocks writes for %s (%v)", 2*leadInterval, dropped, unblocked, err)
	}
}

func TestAReplicaThatFreezesInAWriteHoldsNobodyUpAndCommitsNothing(t *testing.T) {
	t.Parallel()
	address := pgtest.Fresh(t, Open)
	frozen, other := open(t, address), open(t, address)
	err := frozen.Write(t.Context(), func(tx *Tx) error {
		err := addNote("stale")(tx)
		if err := other.Write(t.Context(), addNote("meanwhile")); err != nil {
			t.Error(err)
		}
		return err
	})
	if !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
	check(t, frozen.Write(t.Context(), addNote("thawed")))
	wantNotes(t, other, "meanwhile", "thawed")
}

func TestReplicasOutlastACrashOfTheDatabase(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	address, turns := server.Database(t), make(chan string, 100)
	here, there := open(t, address), open(t, address)
	check(t, here.Write(t.Context(), addNote("before")))
	wantNotes(t, there, "before")
	lead(t, here, "job", "it", turns)
	wantTurns(t, turns, "it starts")
	watch := there.Watch(Topic{Kind: "note"})
	defer watch.Stop()

	opened := there.ReachableSince()
	server.Crash()
	for _, err := range []error{here.Write(t.Context(), addNote("during")), here.Read(t.Context(), statement("SELECT 1"))} {
		if !errors.Is(err, ErrUnreachable) {
			t.Errorf("got %v", err)
		}
	}
	wantTurns(t, turns, "it ends")
	server.Restart(t)
	wantTurns(t, turns, "it starts")
	watch.Wait(patient(t), time.Time{})
	if _, complete := watch.Keys(); complete || there.ReachableSince().Equal(opened) {
		t.Error("a watcher was not told that it may have missed something")
	}
	check(t, here.Write(t.Context(), func(tx *Tx) error { return errors.Join(addNote("later")(tx), notify("later", nil)(tx)) }))
	hearUntil(t, watch, "later")
	wantNotes(t, there, "before", "later")
	awaitPresence(t, here, there, true)
}

// logLines passes on what is logged, and drops what nobody reads.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestALeaderThatLosesItsConnectionLogsWhy(t *testing.T) {
	t.Parallel()
	way, turns, logged := newLink(t, pgtest.Fresh(t, Open)), make(chan string, 100), make(logLines, 100)
	db := openWith(t, way.address, Options{Logger: slog.New(slog.NewTextHandler(logged, nil))})
	lead(t, db, "mail", "first", turns)
	wantTurns(t, turns, "first starts")
	way.sever()
	for !strings.Contains(receive(t, "a line about the lead", logged), `the lead" job=mail error=`) {
		continue
	}
}
