package executor

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// tailSize is the 64 KiB that a run keeps, and enough before that to mask a secret which spans the cut.
	tailSize = 72 << 10
	readSize = 64 << 10

	// After the process has ended, a descendant may hold its pipes open for ever.
	// They are read until one is quiet this long, or has given more than a pipe holds.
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

// recorder passes output on, and keeps its end and its hash in constant memory.
type recorder struct {
	pumps []*pump

	mu    sync.Mutex
	hash  hash.Hash
	ring  []byte
	total int64
}

func newRecorder() *recorder { return &recorder{hash: sha256.New(), ring: make([]byte, tailSize)} }

func (r *recorder) keep(data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hash.Write(data)
	for len(data) > 0 {
		n := copy(r.ring[r.total%tailSize:], data)
		data, r.total = data[n:], r.total+int64(n)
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
			r.keep(buf[:n])
			if _, err := to.Write(buf[:n]); err != nil {
				return
			}
			p.passed.Add(int64(n))
			p.writing.Store(false)
		}
	}()
	return into, nil
}

// drain waits for the rest of the output of a process that has ended.
func (r *recorder) drain() Output {
	var draining sync.WaitGroup
	for _, p := range r.pumps {
		draining.Go(p.drain)
	}
	draining.Wait()
	at := r.total % tailSize
	tail := r.ring[:at]
	if r.total >= tailSize {
		tail = append(append([]byte{}, r.ring[at:]...), tail...)
	}
	return Output{Tail: tail, Bytes: r.total, Digest: "sha256:" + hex.EncodeToString(r.hash.Sum(nil))}
}

func (p *pump) drain() {
	const looks = 20
	tick := time.NewTicker(lingerTime / looks)
	defer tick.Stop()
	limit := p.passed.Load() + lingerSize
	// Time spent waiting for a slow reader does not count.
	for idle := 0; idle < looks && p.passed.Load() < limit; {
		select {
		case <-p.done:
			return
		case <-tick.C:
			if !p.writing.Load() {
				idle++
			}
		}
	}
	_ = p.from.Close()
	<-p.done
}
