package acp

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/mask"
)

// maxPost, in bytes, is safely under what one update may hold.
const maxPost = 30_000

// statusDelay is how long a tool call has to ask for permission before the task's card names it.
const statusDelay = time.Second

// outbox makes calls to the gateway in order, through its restarts. Adding one never waits.
type outbox struct {
	Options
	// statuses counts the status lines, of which only the newest is worth sending.
	statuses atomic.Int64
	wake     chan struct{}
	close    func()

	mu    sync.Mutex
	queue []func(context.Context)
}

// newOutbox outlasts ctx, since a bridge still posts messages while it shuts down.
func newOutbox(ctx context.Context, options Options) *outbox {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	o := &outbox{Options: options, wake: make(chan struct{}, 1)}
	var running sync.WaitGroup
	running.Go(func() { o.run(ctx) })
	o.close = func() {
		cancel()
		running.Wait()
	}
	return o
}

func (o *outbox) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.wake:
		}
		o.mu.Lock()
		jobs := o.queue
		o.queue = nil
		o.mu.Unlock()
		for _, job := range jobs {
			job(ctx)
		}
	}
}

func (o *outbox) add(job func(context.Context)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = append(o.queue, job)
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// drain waits for the calls that have been added so far.
func (o *outbox) drain(ctx context.Context) {
	done := make(chan struct{})
	o.add(func(context.Context) { close(done) })
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (o *outbox) update(taskID string, u client.NewUpdate) {
	o.add(func(ctx context.Context) { o.send(ctx, taskID, u) })
}

func (o *outbox) send(ctx context.Context, taskID string, u client.NewUpdate) {
	key := rand.Text()
	_, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Task, error) {
		return o.Link.UpdateTask(ctx, taskID, u, key)
	})
	if err != nil && u.Post {
		o.note("this did not reach the chat (%v): %s", err, u.Text)
	}
}

// status changes the line on the task's card.
func (o *outbox) status(taskID, text string) {
	o.addStatus(o.statuses.Add(1), taskID, text)
}

// statusSoon is status for a line that is dropped if another comes within statusDelay, or skipStatus is called.
func (o *outbox) statusSoon(taskID, text string) {
	serial := o.statuses.Add(1)
	time.AfterFunc(statusDelay, func() { o.addStatus(serial, taskID, text) })
}

// skipStatus drops the status lines that have not been sent.
func (o *outbox) skipStatus() { o.statuses.Add(1) }

func (o *outbox) addStatus(serial int64, taskID, text string) {
	o.add(func(ctx context.Context) {
		if o.statuses.Load() == serial {
			o.send(ctx, taskID, client.NewUpdate{Text: oneLine(text), Quiet: true})
		}
	})
}

// post sends all of the text, in as many messages as it takes.
func (o *outbox) post(taskID, text string) {
	o.add(func(ctx context.Context) {
		// Masking comes first, since a secret that is cut in two may no longer look like one.
		for _, part := range split(mask.Text(text), maxPost) {
			o.send(ctx, taskID, client.NewUpdate{Text: part, Post: true})
		}
	})
}

func (o *outbox) report(requestID string, outcome client.Outcome) {
	o.add(func(ctx context.Context) {
		_, err := agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Reported, error) {
			return o.Link.Report(ctx, requestID, outcome)
		})
		if err != nil {
			o.note("the outcome of %s is not recorded: %v", requestID, err)
		}
	})
}

func (o *outbox) withdraw(requestID string) {
	o.add(func(ctx context.Context) {
		// It is refused if it was settled meanwhile, which is as good.
		_, _ = agents.Retry(ctx, agents.Forever, func(ctx context.Context) (client.Request, error) {
			return o.Link.Cancel(ctx, requestID)
		})
	})
}

// split cuts Markdown at the ends of lines where it can. A block of code that is cut is opened again.
func split(text string, limit int) (parts []string) {
	for fenced := false; strings.TrimSpace(text) != ""; {
		end := len(text)
		if end > limit {
			for end = limit; !utf8.RuneStart(text[end]); {
				end--
			}
			if line := strings.LastIndexByte(text[:end], '\n'); line > 0 {
				end = line + 1
			}
		}
		part := text[:end]
		if fenced {
			part = "```\n" + part
		}
		fenced = strings.Count("\n"+part, "\n```")%2 == 1
		text = text[end:]
		if strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func oneLine(text string) string { return agents.OneLine(text, 150) }
