package executor

import (
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gateway/gateway/internal/digest"
)

const (
	// tailSize is the 64 KiB that a run keeps, and enough before that to mask a secret which spans the cut.
	tailSize = 72 << 10
	readSize = 64 << 10

	// After the process has ended, a descendant may hold its pipes open for ever.
	// Each is waited for this long in all, or until it has given more than a pipe holds.
	lingerTime = time.Second
	lingerSize = 2 << 20
)

// Output is stdout and stderr together, in the order in which they were read.
type Output struct {
	// Tail is the end of it.
	Tail  []byte
	Bytes int64
	// Digest is "sha256:" and the hex hash of all of it.
	Digest string
}

// Text returns Tail as valid UTF-8.
func (o Output) Text() string { return strings.ToValidUTF8(string(o.Tail), "?") }

// recorder passes output on, and keeps its end and its hash in constant memory.
type recorder struct {
	pumps []*pump

	mu    sync.Mutex
	hash  hash.Hash
	ring  []byte
	total int64
	// lost is why some output could not be passed on.
	lost error

	// exiting says that we were told to exit, and so must not wait for a reader that takes nothing.
	exiting atomic.Bool
}

func newRecorder() *recorder { return &recorder{hash: sha256.New(), ring: make([]byte, tailSize)} }

func (r *recorder) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hash.Write(data)
	for rest := data; len(rest) > 0; {
		n := copy(r.ring[r.total%tailSize:], rest)
		rest, r.total = rest[n:], r.total+int64(n)
	}
	return len(data), nil
}

// noteLoss notes a failure such as a full disk, which the process may never learn of.
// A reader that closed its end, as head does, is no failure.
func (r *recorder) noteLoss(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !readerLeft(err) {
		r.lost = err
	}
}

type pump struct {
	from *os.File
	done chan struct{}
	// passed counts the bytes handed on, and writing is set while some are on their way.
	passed  atomic.Int64
	writing atomic.Bool
}

// pipe returns the file that a process should write to. The caller closes it once the process has it.
func (r *recorder) pipe(to io.Writer) (*os.File, error) {
	from, into, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if to == nil {
		to = io.Discard
	}
	p := &pump{from: from, done: make(chan struct{})}
	r.pumps = append(r.pumps, p)
	go func() {
		defer close(p.done)
		// When our reader has gone, the process learns that as it would without us.
		defer from.Close()
		buf := make([]byte, readSize)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			p.writing.Store(true)
			_, _ = r.Write(buf[:n])
			if _, err := to.Write(buf[:n]); err != nil {
				r.noteLoss(err)
				return
			}
			p.passed.Add(int64(n))
			p.writing.Store(false)
		}
	}()
	return into, nil
}

// drain waits for the rest of the output of a process that has ended. Its error
// says that some was not passed on.
func (r *recorder) drain() (Output, error) {
	var draining sync.WaitGroup
	for _, p := range r.pumps {
		draining.Go(func() { r.finish(p) })
	}
	draining.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	at := r.total % tailSize
	tail := slices.Clone(r.ring[:at])
	if r.total >= tailSize {
		tail = slices.Concat(r.ring[at:], tail)
	}
	return Output{Tail: tail, Bytes: r.total, Digest: digest.Sum(r.hash)}, r.lost
}

func (r *recorder) finish(p *pump) {
	const ticks = 20
	tick := time.NewTicker(lingerTime / ticks)
	defer tick.Stop()
	limit := p.passed.Load() + lingerSize
	// Time spent waiting for a slow reader does not count.
	for idle := 0; idle < ticks && p.passed.Load() < limit; {
		select {
		case <-p.done:
			return
		case <-tick.C:
			if !p.writing.Load() {
				idle++
			} else if r.exiting.Load() && r.giveUp(p) {
				return
			}
		}
	}
	_ = p.from.Close()
	for {
		select {
		case <-p.done:
			return
		case <-tick.C:
			if r.exiting.Load() && r.giveUp(p) {
				return
			}
		}
	}
}

// giveUp leaves a pump behind if its reader takes nothing for a while. What is
// still in the pipe is then only recorded.
func (r *recorder) giveUp(p *pump) bool {
	passed := p.passed.Load()
	select {
	case <-p.done:
		return true
	case <-time.After(lingerTime):
	}
	if p.passed.Load() != passed {
		return false
	}
	defer time.AfterFunc(lingerTime, func() { _ = p.from.Close() }).Stop()
	_, _ = io.CopyN(r, p.from, lingerSize)
	_ = p.from.Close()
	r.noteLoss(errors.New("its reader took no more"))
	return true
}
