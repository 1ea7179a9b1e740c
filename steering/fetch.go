package steering

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	fetchTimeout  = 2 * time.Minute
	fetchAttempts = 3
	// fetchesAtOnce bounds memory, since each holds a whole file.
	fetchesAtOnce = 4
)

var (
	fetchTopic = store.Topic{Kind: "fetch"}
	fetchRetry = backoff.Curve{First: time.Second, Max: 10 * time.Second}
)

// fetchFiles downloads the files of accepted messages, one at a time for each
// room. Its only state is in the mailbox, so after a crash it carries on.
func (s *Service) fetchFiles(ctx context.Context) {
	var (
		running sync.WaitGroup
		busy    sync.Map // room ids
		slots   = make(chan struct{}, fetchesAtOnce)
	)
	defer running.Wait()
	watch := s.db.Watch(fetchTopic)
	defer watch.Stop()
	for {
		var retryAt time.Time
		waiting, err := store.Fetch(ctx, s.db, fetching)
		if err != nil {
			retryAt = s.db.Now().Add(fetchRetry.Max)
		}
		for _, m := range waiting {
			_, taken := busy.LoadOrStore(m.roomID, true)
			if taken {
				continue
			}
			running.Go(func() {
				s.fetchNext(ctx, m, slots)
				busy.Delete(m.roomID)
				s.db.Notify(fetchTopic)
			})
		}
		if !watch.Wait(ctx, retryAt) {
			return
		}
	}
}

func fetching(tx *store.Tx) ([]Message, error) { return store.All(tx, messageColumns, selectFetching) }

func (s *Service) fetchNext(ctx context.Context, m Message, slots chan struct{}) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return
	}
	file := m.Incoming[0]
	data, failure := s.download(ctx, m.Via, file)
	got := download{upload: files.NewUpload(file.Name, data), failure: failure}
	if file.Voice && failure == nil {
		got.heard = s.listen(ctx, file.Name, data)
	}
	err := s.db.Write(ctx, func(tx *store.Tx) error { return fetched(tx, m, got) })
	if err != nil && ctx.Err() == nil {
		s.opts.Logger.Error("cannot store a file", "message", m.ID, "error", err)
		backoff.Sleep(ctx, fetchRetry.Max)
	}
}

func (s *Service) download(ctx context.Context, platform string, file mediation.IncomingFile) ([]byte, error) {
	if file.Size > files.MaxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", files.MaxSize>>20)
	}
	for attempt := 1; ; attempt++ {
		callCtx, cancel := context.WithTimeout(ctx, fetchTimeout)
		data, err := s.opts.Fetch(callCtx, platform, file.Ref, files.MaxSize)
		cancel()
		failure, classed := errors.AsType[*mediation.SendError](err)
		pause := fetchRetry.Delay(attempt)
		if classed {
			pause = max(pause, min(failure.After, fetchTimeout))
		}
		rejected := classed && failure.Class == mediation.Rejected
		if err == nil || attempt == fetchAttempts || rejected || !backoff.Sleep(ctx, pause) {
			return data, err
		}
	}
}

// download is what came of fetching one file.
type download struct {
	upload  files.Upload
	heard   Transcript
	failure error
}

// fetched records the outcome for the next file of a message, which was as given when the download began.
func fetched(tx *store.Tx, was Message, got download) error {
	m, err := findMessage(tx, was.ID)
	if err != nil || len(m.Incoming) != len(was.Incoming) {
		return err // its task has ended, it was edited, or this was done already
	}
	failure := got.failure
	t, err := task.Load(tx, m.TaskID)
	if err != nil {
		return err
	}
	if failure == nil {
		failure = tx.Attempt(func() error {
			from := directory.Person{ID: m.SenderID, Workspace: m.Workspace}
			file, err := got.upload.Store(tx, directory.Caller{Person: &from})
			if err == nil {
				err = files.Use(tx, []files.Attachment{file}, m.ID, m.Workspace, t.AgentID, t.Audience)
			}
			if err != nil {
				return errors.New("the gateway could not store it")
			}
			m.Attachments = append(m.Attachments, file)
			if m.Incoming[0].Voice {
				m.Heard = append(m.Heard, got.heard)
			}
			return nil
		})
	}
	if failure != nil {
		failed := FailedFile{Name: card.SafeName(m.Incoming[0].Name), Cause: card.Brief(failure.Error(), 100)}
		m.Failed = append(m.Failed, failed)
	}
	m.Incoming = m.Incoming[1:]
	if len(m.Incoming) > 0 {
		return m.save(tx)
	}
	tx.Notify(task.Topic(t.ID))
	if len(m.Attachments) == 0 && !m.hasWords() {
		m.refuse(filesFailed)
		return dequeue(tx, t, m, directory.Gateway())
	}
	if err := tx.Exec(markFetched, m.ID); err != nil {
		return err
	}
	if err := m.save(tx); err != nil {
		return err
	}
	return store.Record(tx, t.Event(store.MessageFilesFetched, m.ID, directory.Gateway()), struct {
		Failed int `json:"failed"`
	}{len(m.Failed)})
}
