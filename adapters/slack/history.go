package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

const (
	pageSize = 200
	maxPages = 5
	lookBack = 7 * 24 * time.Hour
	// otherThreads bounds the reading of a channel's threads that the bot has had no part in.
	otherThreads = 20
	// readAttempts bounds how long a history that cannot be read holds up its chat.
	readAttempts = 10
)

type place struct{ chat, thread string }

// page reads a chat newest first, or a thread oldest first after its parent.
func (b *Bot) page(ctx context.Context, at place, oldest, cursor string) ([]slack.Message, string, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timing.reply)
	defer cancel()
	if at.thread != "" {
		messages, _, next, err := b.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
			ChannelID: at.chat, Timestamp: at.thread, Oldest: oldest, Cursor: cursor,
			Limit: pageSize, IncludeAllMetadata: true,
		})
		return messages, next, err
	}
	history, err := b.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
		ChannelID: at.chat, Oldest: oldest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
	})
	if err != nil {
		return nil, "", err
	}
	return history.Messages, history.ResponseMetaData.NextCursor, nil
}

// refOf returns the Ref of the card in a message, or "".
func refOf(m slack.Message) string {
	if blocks := m.Blocks.BlockSet; len(blocks) > 0 {
		if ref, found := strings.CutPrefix(blocks[0].ID(), refPrefix); found {
			return ref
		}
	}
	return ""
}

// timestamp returns a time as Slack writes it. Such strings sort by time.
func timestamp(t time.Time) string {
	micros := max(t.UnixMicro(), 0)
	return fmt.Sprintf("%010d.%06d", micros/1e6, micros%1e6)
}

// marks says how far a chat has been read, by thread. The chat itself is the thread "".
type marks map[string]string

// catchUp queues the reading of each chat, ahead of anything that the new socket brings.
func (s *session) catchUp(ctx context.Context, me identity, cursors []mediation.Cursor) {
	chats, floor := map[string]marks{}, timestamp(time.Now().Add(-lookBack))
	for _, c := range cursors {
		if chats[c.Chat] == nil {
			chats[c.Chat] = marks{}
		}
		since := timestamp(c.Since)
		chats[c.Chat][c.Thread] = max(cmp.Or(c.After, since), floor)
	}
	for chat, read := range chats {
		var missed []posted
		failures, fetched := 0, false
		s.chats.Add(ctx, chat, func(ctx context.Context) (err error) {
			if !fetched {
				if missed, err = s.missed(ctx, me, chat, read); err != nil {
					failed := s.failure(err)
					failures++
					temporary := failed.Class == mediation.Unknown || failed.Class == mediation.Retry
					if temporary && failures < readAttempts {
						return failed
					}
					s.log.Warn("could not read what was missed in a Slack chat", "chat", chat, "error", failed)
				}
				fetched = true
			}
			for ; len(missed) > 0; missed = missed[1:] {
				if err := s.replay(ctx, me, missed[0]); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// replay hands over a message from history. If the socket has brought it too, its sender gets an answer.
func (s *session) replay(ctx context.Context, me identity, m posted) error {
	if live, found := s.arrived.Load(m.key()); found {
		return live.(func(context.Context) error)(ctx)
	}
	_, err := s.take(ctx, me, m)
	return err
}

// missed returns what people wrote in a chat and its threads past the marks, oldest first.
func (s *session) missed(ctx context.Context, me identity, chat string, read marks) (missed []posted, err error) {
	keep := func(m slack.Message, after string, parent *slack.Message) {
		p := posted{
			Channel: chat, User: m.User, BotID: m.BotID, Subtype: m.SubType, Text: m.Text, Files: sharedFiles(m.Files),
			TS: m.Timestamp, Thread: m.ThreadTimestamp, ParentUser: m.ParentUserId, parent: parent,
		}
		if p.TS > after && p.byPerson(me) {
			missed = append(missed, p)
		}
	}
	threads, quiet, others := marks{}, map[string]bool{}, 0
	if after, listened := read[""]; listened {
		// History has no replies, so the first page is read whatever its age, for the parents.
		top, err := s.read(ctx, place{chat: chat}, "", after)
		if err != nil {
			return nil, err
		}
		for _, m := range top {
			keep(m, after, nil)
			mark, followed := read[m.Timestamp]
			mark = cmp.Or(mark, after)
			switch {
			case m.LatestReply <= mark:
				quiet[m.Timestamp] = true
			case followed || m.User == me.user || isDirect(chat):
				threads[m.Timestamp] = mark
			case others < otherThreads:
				threads[m.Timestamp] = mark
				others++
			}
		}
	}
	for thread, mark := range read {
		if thread != "" && !quiet[thread] {
			threads[thread] = mark
		}
	}
	for thread, after := range threads {
		replies, err := s.read(ctx, place{chat, thread}, after, "")
		if err != nil && codeOf(err) != "thread_not_found" {
			return nil, err
		}
		var parent *slack.Message
		for _, m := range replies {
			if m.Timestamp == thread {
				parent = &m
			} else {
				keep(m, after, parent)
			}
		}
	}
	slices.SortFunc(missed, func(a, b posted) int { return cmp.Compare(a.TS, b.TS) })
	// A reply that was also sent to the channel has been read twice.
	return slices.CompactFunc(missed, func(a, b posted) bool { return a.TS == b.TS }), nil
}

// read turns pages, and waits out rate limits. It stops after a page whose last message is not newer than until.
func (s *session) read(ctx context.Context, at place, oldest, until string) (all []slack.Message, err error) {
	var cursor string
	for pages := 0; pages < maxPages; {
		messages, next, err := s.page(ctx, at, oldest, cursor)
		limit, limited := errors.AsType[*slack.RateLimitedError](err)
		if limited && backoff.Sleep(ctx, max(limit.RetryAfter, time.Second)) {
			continue
		}
		all = append(all, messages...)
		if err != nil || next == "" || until != "" && len(all) > 0 && all[len(all)-1].Timestamp <= until {
			return all, err
		}
		cursor = next
		pages++
	}
	s.log.Warn("too much was missed in a Slack chat to read it all", "chat", at.chat)
	return all, nil
}
