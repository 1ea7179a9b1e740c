//go:build unix

package executor_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gateway/gateway/executor"
)

const holdVariable = "EXECUTOR_TEST_HOLDS"

// With holdVariable set, this binary is another executor, whose child lasts as long as its stdin.
func TestMain(m *testing.M) {
	if dir := os.Getenv(holdVariable); dir != "" {
		job := shellIn(dir, "echo ready; read line")
		job.Stdin, job.Stdout = os.Stdin, os.Stdout
		_, _ = executor.Run(context.Background(), job, &journal{})
		return
	}
	os.Exit(m.Run())
}

// journal accepts everything, unless told otherwise.
type journal struct {
	claimErr, finishErr error
	running             func() (stop bool, err error)
	// stop is closed for a Stop, and lostBeats fail before that.
	stop      chan struct{}
	lostBeats int

	calls    []string
	recorded executor.Outcome
}

func (j *journal) Claim(context.Context, string) error {
	j.calls = append(j.calls, "claim")
	return j.claimErr
}

func (j *journal) Running(context.Context, string) (bool, error) {
	if j.calls = append(j.calls, "running"); j.running != nil {
		return j.running()
	}
	return false, nil
}

func (j *journal) Beat(ctx context.Context, _ string) (bool, error) {
	if j.lostBeats--; j.lostBeats >= 0 {
		return false, errors.New("away")
	}
	select {
	case <-j.stop:
		return true, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (j *journal) Finish(_ context.Context, _ string, o executor.Outcome) error {
	j.calls, j.recorded = append(j.calls, "finish"), o
	return j.finishErr
}

func shellIn(dir, script string) executor.Job {
	return executor.Job{
		ID: "run", Lock: filepath.Join(dir, "locks", "work.lock"),
		Path: "/bin/sh", Argv: []string{"sh", "-c", script}, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH")},
	}
}

func shell(t *testing.T, script string) executor.Job { return shellIn(t.TempDir(), script) }

func run(t *testing.T, job executor.Job, j *journal) executor.Outcome {
	t.Helper()
	outcome, err := executor.Run(t.Context(), job, j)
	if err != nil {
		t.Fatal(err)
	}
	if j.recorded.State != outcome.State || j.recorded.Output.Digest != outcome.Output.Digest {
		t.Errorf("the journal has %+v, and the caller %+v", j.recorded, outcome)
	}
	return outcome
}

func marker(job executor.Job) string {
	data, _ := os.ReadFile(filepath.Join(job.Dir, "marker"))
	return string(data)
}

func pipe(t *testing.T) (from, into *os.File) {
	from, into, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = from.Close(), into.Close() })
	return from, into
}

// onOutput calls a function at every write.
type onOutput func()

func (f onOutput) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// stopOnOutput presses Stop once the process has said that it is ready.
func stopOnOutput(job *executor.Job) *journal {
	j := &journal{stop: make(chan struct{})}
	job.Stdout = onOutput(func() { close(j.stop) })
	return j
}

func TestStartIsRecordedBeforeTheSpawn(t *testing.T) {
	t.Parallel()
	job := shell(t, "echo ran >>marker")
	j := &journal{running: func() (bool, error) {
		if holder := executor.Probe(job.Lock, job.ID); holder != executor.Starting || marker(job) != "" {
			t.Errorf("before the start the lock says %d, and the marker %q", holder, marker(job))
		}
		return false, nil
	}}
	if o := run(t, job, j); o.State != executor.Passed || marker(job) != "ran\n" {
		t.Errorf("got %+v, with the marker %q", o, marker(job))
	}
	if !slices.Equal(j.calls, []string{"claim", "running", "finish"}) {
		t.Errorf("the journal heard %v", j.calls)
	}
	if left, _ := os.ReadDir(filepath.Dir(job.Lock)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWhatStartedHasFailedEvenWithAShellsNotFound(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{"exit 3": "3 ", "./missing": "127 ", "kill -KILL $$": "137 SIGKILL"} {
		if o := run(t, shell(t, script), &journal{}); o.State != executor.Failed || fmt.Sprint(o.ExitCode, " ", o.Signal) != want {
			t.Errorf("%s: got %+v, want failed with %s", script, o, want)
		}
	}
}

func TestWhatNeverStartedIsBlocked(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(*executor.Job, *journal){
		"no such file":      func(job *executor.Job, _ *journal) { job.Path = filepath.Join(job.Dir, "missing") },
		"permission denied": func(job *executor.Job, _ *journal) { job.Path = job.Dir },
		"changed":           func(job *executor.Job, _ *journal) { job.Check = func() error { return errors.New("changed") } },
		"stopped":           func(_ *executor.Job, j *journal) { j.running = func() (bool, error) { return true, nil } },
		"cleared": func(_ *executor.Job, j *journal) {
			j.running = func() (bool, error) { return false, errors.New("cleared") }
		},
	} {
		job, j := shell(t, "echo ran >>marker"), &journal{}
		spoil(&job, j)
		if o := run(t, job, j); o.State != executor.Blocked || !strings.Contains(o.Cause, cause) || marker(job) != "" {
			t.Errorf("%s: got %+v, with the marker %q", cause, o, marker(job))
		}
	}
}

func TestInterruptionDuringTheStartBlocksIt(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	job, j := shell(t, "echo ran >>marker"), &journal{running: func() (bool, error) { cancel(); return false, nil }}
	if _, err := executor.Run(ctx, job, j); err != nil || j.recorded.State != executor.Blocked || marker(job) != "" {
		t.Errorf("got %+v, %v, with the marker %q", j.recorded, err, marker(job))
	}
}

func TestRefusedClaimStartsNothing(t *testing.T) {
	t.Parallel()
	job, j := shell(t, "echo ran >>marker"), &journal{claimErr: errors.New("taken")}
	if _, err := executor.Run(t.Context(), job, j); !errors.Is(err, j.claimErr) || len(j.calls) != 1 || marker(job) != "" {
		t.Errorf("got %v after %v, with the marker %q", err, j.calls, marker(job))
	}
}

func TestUnrecordedOutcomeStillReachesTheCaller(t *testing.T) {
	t.Parallel()
	o, err := executor.Run(t.Context(), shell(t, "exit 7"), &journal{finishErr: errors.New("away")})
	if !errors.Is(err, executor.ErrUnrecorded) || o.ExitCode != 7 {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestLockExcludesTheSameWorkAndDiesWithItsHolder(t *testing.T) {
	t.Parallel()
	job := shell(t, "echo ran >>marker")
	stdin, _ := pipe(t) // keeps the holder's child alive to the end of the test
	stdout, into := pipe(t)
	holder := exec.Command(os.Args[0])
	holder.Env, holder.Stdin, holder.Stdout = append(os.Environ(), holdVariable+"="+job.Dir), stdin, into
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}

	j := &journal{}
	if _, err := executor.Run(t.Context(), job, j); !errors.Is(err, executor.ErrBusy) || len(j.calls) > 0 {
		t.Errorf("beside the holder: %v, and the journal heard %v", err, j.calls)
	}
	if got := executor.Probe(job.Lock, job.ID); got != executor.Spawned && got != executor.Starting {
		t.Errorf("a live holder is %d", got)
	}
	other := shellIn(job.Dir, "true")
	other.Lock += "2"
	run(t, other, &journal{})

	_ = holder.Process.Kill()
	_ = holder.Wait()
	if own, foreign := executor.Probe(job.Lock, job.ID), executor.Probe(job.Lock, "another"); own != executor.Dead || foreign != executor.Elsewhere {
		t.Errorf("a dead holder is %d, and another run's %d", own, foreign)
	}
	if run(t, job, j); marker(job) != "ran\n" {
		t.Errorf("the marker is %q", marker(job))
	}
}

func TestStopInterruptsTheWholeGroupAndLetsItCleanUp(t *testing.T) {
	t.Parallel()
	job := shell(t, `trap 'echo parent >>marker; exit 9' INT
		sh -c 'trap "sleep 0.2; echo child >>marker; exit" INT; echo ready; while :; do sleep 0.05; done'`)
	j := stopOnOutput(&job)
	job.KillAfter, j.lostBeats = time.Hour, 2
	if o := run(t, job, j); o.ExitCode != 9 || o.Cause != "it was stopped" || marker(job) != "child\nparent\n" {
		t.Errorf("got %+v, with the marker %q", o, marker(job))
	}
}

func TestInterruptedProgramThatExitsCleanlyHasNotPassed(t *testing.T) {
	t.Parallel()
	job := shell(t, `trap 'exit 0' INT; echo ready; while :; do sleep 0.05; done`)
	job.KillAfter = time.Hour
	if o := run(t, job, stopOnOutput(&job)); o.State != executor.Failed || o.ExitCode != 0 || o.Cause != executor.StopCause {
		t.Errorf("got %+v", o)
	}
}

func TestGroupIsKilledAfterTheGracePeriod(t *testing.T) {
	t.Parallel()
	for signal, script := range map[string]string{
		"SIGKILL": `trap '' INT; exec 3<&0; (echo ready; exec sleep 600) & wait`,
		"SIGINT":  `exec 3<&0; (trap '' INT; echo ready; exec sleep 600) & wait`, // only the child holds out
	} {
		t.Run(signal, func(t *testing.T) {
			t.Parallel()
			job := shell(t, script)
			// Every process of the group holds this pipe open for as long as it lives.
			ended, held := pipe(t)
			job.Stdin, job.KillAfter = held, 2*time.Second
			if o := run(t, job, stopOnOutput(&job)); o.State != executor.Failed || o.Signal != signal {
				t.Errorf("got %+v", o)
			}
			_, _ = held.Close(), ended.SetReadDeadline(time.Now().Add(45*time.Second))
			if _, err := io.ReadAll(ended); err != nil {
				t.Errorf("a process lives on: %v", err)
			}
		})
	}
}

func TestTimeLimitInterrupts(t *testing.T) {
	t.Parallel()
	job := shell(t, "exec sleep 600")
	job.Timeout = 200 * time.Millisecond
	if o := run(t, job, &journal{}); o.State != executor.Failed || o.Signal != "SIGINT" || !strings.Contains(o.Cause, "time limit of 200ms") {
		t.Errorf("got %+v", o)
	}
}

func TestOutputIsPassedOnWholeAndKeptInPart(t *testing.T) {
	t.Parallel()
	const kept = 72 << 10
	for _, size := range []int{0, 1, kept - 1, kept, kept + 1, 2 * kept, 3<<20 + 17} {
		var passed bytes.Buffer
		job := shell(t, fmt.Sprintf("dd if=/dev/urandom bs=1024 count=4096 2>/dev/null | head -c %d 2>/dev/null; true", size))
		job.Stdout = &passed
		got, all := run(t, job, &journal{}).Output, passed.Bytes()
		if len(all) != size || got.Bytes != int64(size) || got.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256(all)) {
			t.Errorf("of %d bytes, %d were passed on and %d counted, as %s", size, len(all), got.Bytes, got.Digest)
		}
		if !bytes.Equal(got.Tail, all[max(0, len(all)-kept):]) {
			t.Errorf("of %d bytes, the %d kept are not the end", size, len(got.Tail))
		}
	}
}

func TestStreamsThatShareAFileKeepTheirOrder(t *testing.T) {
	t.Parallel()
	job := shell(t, `i=0; while [ $((i += 1)) -le 300 ]; do echo out; echo err >&2; done`)
	file, err := os.Create(filepath.Join(job.Dir, "marker"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	job.Stdout, job.Stderr = file, file
	if run(t, job, &journal{}); marker(job) != strings.Repeat("out\nerr\n", 300) {
		t.Errorf("the file has %q", marker(job))
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestOutputThatCannotBeWrittenFailsTheRun(t *testing.T) {
	t.Parallel()
	job := shell(t, "echo the backup")
	job.Stdout = fullDisk{}
	if o := run(t, job, &journal{}); o.State != executor.Failed || !strings.Contains(o.Cause, "no space") {
		t.Errorf("got %+v", o)
	}
}

func TestReaderThatLeavesBreaksTheProcesssPipe(t *testing.T) {
	t.Parallel()
	job := shell(t, "exec yes")
	from, into := pipe(t)
	job.Stdout, _ = into, from.Close()
	if o := run(t, job, &journal{}); o.Signal != "SIGPIPE" || o.Cause != "" {
		t.Errorf("ended by %q, because %q", o.Signal, o.Cause)
	}
}

func TestStuckReaderDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	job, j := shell(t, "exec yes"), &journal{stop: make(chan struct{})}
	job.Stdout = onOutput(func() {
		close(j.stop)
		<-t.Context().Done()
	})
	if o := run(t, job, j); o.Signal != "SIGINT" {
		t.Errorf("ended by %q", o.Signal)
	}
}

func TestDaemonThatKeepsThePipesDoesNotHoldUpTheOutcome(t *testing.T) {
	t.Parallel()
	job := shell(t, "exec 3<&0; cat <&3 & echo started")
	job.Stdin, _ = pipe(t)
	job.Stdout = io.Discard
	if o := run(t, job, &journal{}); o.State != executor.Passed || string(o.Output.Tail) != "started\n" {
		t.Errorf("got %+v", o)
	}
}
