package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/internal/backoff"
)

const (
	pageSize = 200
	maxPages = 5
)

type place struct{ chat, thread string }

// page reads a chat newest first, or a thread oldest first after its parent. It does not use the
// library, whose messages lack some content, and which fails a page for one element that it does not know.
func (b *Bot) page(ctx context.Context, at place, oldest, cursor string, size int) ([]posted, string, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	args := url.Values{"channel": {at.chat}, "limit": {strconv.Itoa(size)}, "include_all_metadata": {"true"}}
	for name, value := range map[string]string{"ts": at.thread, "oldest": oldest, "cursor": cursor} {
		if value != "" {
			args.Set(name, value)
		}
	}
	method := "conversations.history"
	if at.thread != "" {
		method = "conversations.replies"
	}
	var page struct {
		Messages []posted
		Metadata struct {
			Next string `json:"next_cursor"`
		} `json:"response_metadata"`
	}
	if err := b.call(ctx, method, args, &page); err != nil {
		return nil, "", err
	}
	for i := range page.Messages {
		page.Messages[i].Channel = at.chat
	}
	return page.Messages, page.Metadata.Next, nil
}

// read turns pages, and waits out rate limits. It stops after a page whose last message
// is not newer than until. If it has to stop before that, whole is false.
func (b *Bot) read(ctx context.Context, at place, oldest, until string) (all []posted, whole bool, err error) {
	var cursor string
	for pages := 0; pages < maxPages; {
		messages, next, err := b.page(ctx, at, oldest, cursor, pageSize)
		limit, limited := errors.AsType[*slack.RateLimitedError](err)
		if limited && backoff.Sleep(ctx, max(limit.RetryAfter, time.Second)) {
			continue
		}
		all = append(all, messages...)
		if err != nil || next == "" || until != "" && len(all) > 0 && all[len(all)-1].TS <= until {
			return all, true, err
		}
		cursor = next
		pages++
	}
	return all, false, nil
}

// timestamp returns a time as Slack writes it. Such strings sort by time.
func timestamp(t time.Time) string {
	micros := max(t.UnixMicro(), 0)
	return fmt.Sprintf("%010d.%06d", micros/1e6, micros%1e6)
}

// timeOf undoes timestamp.
func timeOf(ts string) time.Time {
	seconds, fraction, _ := strings.Cut(ts, ".")
	whole, _ := strconv.ParseInt(seconds, 10, 64)
	micros, _ := strconv.ParseInt(cmp.Or(fraction, "0"), 10, 64)
	return time.Unix(whole, micros*1e3)
}
