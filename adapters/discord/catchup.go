package discord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gateway/gateway/mediation"
)

const (
	// lookBack is the age beyond which a message or an edit is too stale to act on.
	lookBack = 24 * time.Hour
	// stalePages bounds the search of older history for a message to report as missed,
	// as a busy channel may have gone months without one for the bot.
	stalePages = 20
)

// catchUp queues the reading of what each place got while no session was open.
func (l *listener) catchUp(ctx context.Context, self string, cursors []mediation.Cursor) {
	for _, c := range cursors {
		channelID := cmp.Or(c.Thread, c.Chat)
		b := &backlog{listener: l, self: self, cursor: c, channelID: channelID, forwards: forwards{}}
		_, id := locate(c.Chat, c.After)
		b.after = number(id)
		if b.after == 0 {
			b.after, b.editsRead = snowflakeAt(c.Since), true
		}
		queued := l.lanes.Add(ctx, channelID, func(ctx context.Context) error {
			return l.worthRetrying(ctx, b.read(ctx))
		})
		if !queued {
			l.log.Warn("cannot catch up in a Discord channel", "channel", channelID, "error", errBacklog)
		}
	}
}

// backlog is what one place got. It keeps its progress, so another attempt carries on where one failed.
type backlog struct {
	*listener
	self, channelID string
	cursor          mediation.Cursor
	forwards        forwards
	editsRead       bool
	// readable is set once history has given any message.
	readable bool
	// after is the last message that was read, and pages counts the pages of them.
	after uint64
	pages int
}

func (b *backlog) read(ctx context.Context) error {
	if !b.editsRead {
		if err := b.readEdits(ctx); err != nil {
			return err
		}
		b.editsRead = true
	}
	for {
		from := b.after
		page, at, err := b.page(ctx, fmt.Sprint("&after=", from))
		if err != nil {
			return err
		}
		for _, m := range page {
			if err := b.readMessage(ctx, at, m); err != nil {
				return err
			}
		}
		b.pages++
		if len(page) < historyPage || b.after == from {
			return b.reportIfWithheld(ctx)
		}
	}
}

// reportIfWithheld tells a channel whose history only looks empty, as it does to a bot that may
// not read it. Its threads are not told as well, since they have its permissions.
func (b *backlog) reportIfWithheld(ctx context.Context) error {
	if b.readable || b.cursor.Thread != "" {
		return nil
	}
	at, err := b.lookUp(ctx, b.channelID)
	if err != nil || at.guild == "" || !slices.Contains(b.lacks(ctx, b.self, at), readHistory) {
		return err
	}
	return b.in.Missed(ctx, b.cursor)
}

func (b *backlog) page(ctx context.Context, anchor string) ([]message, place, error) {
	page, err := b.history(ctx, place{chat: b.channelID}, anchor)
	if err != nil || len(page) == 0 {
		return nil, place{}, err
	}
	b.readable = true
	at, err := b.lookUp(ctx, b.channelID)
	return page, at, err
}

// readEdits looks for changes to the last page of messages that were already taken.
func (b *backlog) readEdits(ctx context.Context) error {
	page, at, err := b.page(ctx, fmt.Sprint("&before=", b.after+1))
	if err != nil {
		return err
	}
	for _, m := range page {
		if m.isFreshEdit() && snowflakeAt(m.Edited.Add(time.Millisecond)) > b.after {
			m.isEdit = true
			if _, err := b.passOn(ctx, b.self, at, m); err != nil {
				return err
			}
		}
	}
	return nil
}

// isFreshEdit is false for a message that was only pinned or given a preview, unless it
// was also edited lately. The Receiver then knows that edit by its time.
func (m message) isFreshEdit() bool { return time.Since(m.Edited) < lookBack }

func (b *backlog) readMessage(ctx context.Context, at place, m message) error {
	if number(m.ID) <= b.after {
		return nil
	}
	fresh := snowflakeAt(time.Now().Add(-lookBack))
	if number(m.ID) >= fresh {
		b.forwards.link(&m)
		if _, err := b.passOn(ctx, b.self, at, m); err != nil {
			return err
		}
		b.after = number(m.ID)
		return nil
	}
	meant, err := b.isMeant(ctx, b.self, at, m)
	if err != nil {
		return err
	}
	if !meant && b.pages < stalePages {
		b.after = number(m.ID)
		return nil
	}
	if err := b.in.Missed(ctx, b.cursor); err != nil {
		return err
	}
	// A minute's margin keeps the next message from going stale meanwhile, and being reported again.
	b.after = snowflakeAt(time.Now().Add(time.Minute - lookBack))
	return nil
}
