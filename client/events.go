package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/gateway/gateway/internal/backoff"
)

const (
	maxEvent = 4 << 20
	// streamSilence is more than twice the time between the gateway's keep-alives.
	streamSilence = time.Minute
)

// Events yields the caller's events that follow the one with the given id; 0 is
// the start of the log. It reconnects by itself and misses none. The sequence
// ends with ctx, or with one error if the gateway refuses.
func (c *Client) Events(ctx context.Context, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for failures := 1; ; failures++ {
			wanted := true
			err := c.stream(ctx, after, func(e Event) bool {
				after, failures = e.ID, 1
				wanted = yield(e, nil)
				return wanted
			})
			if wanted && ctx.Err() == nil && !worthRepeating(err) {
				yield(Event{}, err)
				return
			}
			if !wanted || !backoff.Sleep(ctx, reconnect.Delay(failures)) {
				return
			}
		}
	}
}

func (c *Client) stream(ctx context.Context, after int64, take func(Event) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(streamSilence, cancel)
	defer watchdog.Stop()
	header := http.Header{"Last-Event-Id": {strconv.FormatInt(after, 10)}}
	body, err := c.do(ctx, http.MethodGet, "/v1/events", header, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		watchdog.Reset(streamSilence)
		// The gateway puts each event on one line, with its id inside.
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if !isData {
			continue
		}
		var e Event
		if err := json.Unmarshal(data, &e); err != nil {
			return fmt.Errorf("read an event: %w", err)
		}
		if !take(e) {
			return nil
		}
	}
	return io.ErrUnexpectedEOF
}
