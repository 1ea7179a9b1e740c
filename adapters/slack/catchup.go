package slack

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/mediation"
)

const (
	// lookBack is the age past which an instruction is too stale to pass on.
	lookBack = 7 * 24 * time.Hour
	// editLookBack is how old a reply may be for an edit of it to be looked for, which takes a call for each thread.
	editLookBack = 24 * time.Hour
	// otherThreads bounds the reading of a channel's threads that the bot has had no part in.
	otherThreads = 20
	// readAttempts bounds how long a history that cannot be read holds up its chat.
	readAttempts = 10
)

// backlog is what was written in one chat while no socket was open.
type backlog struct {
	me   identity
	chat string
	// cursors are by thread. The chat itself is the thread "".
	cursors map[string]mediation.Cursor
	// seamless says that the last socket stayed open for this one. History is then only a precaution.
	seamless bool

	found []posted
	// gaps are the cursors past which something may be lost, by thread.
	gaps map[string]mediation.Cursor
}

// catchUp queues the reading of each chat, ahead of anything that the new socket brings.
func (s *session) catchUp(ctx context.Context, me identity, cursors []mediation.Cursor, seamless bool) {
	chats := map[string]*backlog{}
	for _, c := range cursors {
		if chats[c.Chat] == nil {
			chats[c.Chat] = &backlog{me: me, chat: c.Chat, cursors: map[string]mediation.Cursor{}, seamless: seamless}
		}
		chats[c.Chat].cursors[c.Thread] = c
	}
	for chat, b := range chats {
		failures, fetched := 0, false
		s.chats.Add(ctx, chat, func(ctx context.Context) error {
			if !fetched {
				failures++
				if err := s.fetch(ctx, b, failures >= readAttempts); err != nil {
					return err
				}
				fetched = true
			}
			return s.handOver(ctx, b)
		})
	}
}

// fetch fills a backlog. It fails only if another attempt may do better.
func (s *session) fetch(ctx context.Context, b *backlog, lastAttempt bool) error {
	b.found, b.gaps = nil, map[string]mediation.Cursor{}
	err := b.fill(ctx, s.Bot)
	if err != nil {
		failed := s.failure(err)
		if !lastAttempt && (failed.Class == mediation.Unknown || failed.Class == mediation.Retry) {
			return failed
		}
		s.log.Warn("could not read what was missed in a Slack chat", "chat", b.chat, "error", failed)
		if failed.Class != mediation.Unreachable { // where nobody could be told
			b.addGap("")
		}
	}
	// Each edit's message was taken before, so its place among the new ones is by the edit's time.
	slices.SortFunc(b.found, func(x, y posted) int {
		return strings.Compare(x.happened()+x.key(), y.happened()+y.key())
	})
	// A reply that was also sent to the channel has been read twice.
	b.found = slices.CompactFunc(b.found, func(x, y posted) bool { return x.key() == y.key() })
	return nil
}

func (p posted) happened() string {
	if p.edit != "" {
		return max(p.TS, p.Edited.TS)
	}
	return p.TS
}

// handOver reports the gaps first, as a message moves its cursor past them.
func (s *session) handOver(ctx context.Context, b *backlog) error {
	for thread, gap := range b.gaps {
		if err := s.in.Missed(ctx, gap); err != nil {
			return err
		}
		delete(b.gaps, thread)
	}
	for ; len(b.found) > 0; b.found = b.found[1:] {
		if err := s.replay(ctx, b.me, b.found[0]); err != nil {
			return err
		}
	}
	return nil
}

// replay hands over a message from history. If the socket has brought it too, its sender gets an answer.
func (s *session) replay(ctx context.Context, me identity, p posted) error {
	live, found := s.arrived.Load(p.key())
	if !found {
		answer, err := s.take(ctx, me, p)
		if answer.Private { // it takes the place of a receipt
			s.answerMessage(ctx, p.User, place{p.Channel, threadOf(p.TS, p.Thread)}, answer.Toast)
		}
		return err
	}
	if err := live.(func(context.Context) error)(ctx); err != nil || p.edit != "" || p.Edited.TS == "" {
		return err
	}
	return s.replay(ctx, me, p.asEdit(me)) // the socket had it as it was first written
}

// mark returns how far a thread has been read. One without a cursor has been read as far as its chat.
func (b *backlog) mark(thread string) string {
	c, followed := b.cursors[thread]
	if !followed {
		c = b.cursors[""]
	}
	if c.After == "" {
		return timestamp(c.Since)
	}
	return c.After
}

func (b *backlog) addGap(thread string) {
	c, followed := b.cursors[thread]
	if !followed {
		c = b.cursors[""]
		c.Chat = b.chat
	}
	if !b.seamless {
		b.gaps[c.Thread] = c
	}
}

func (b *backlog) fill(ctx context.Context, bot *Bot) error {
	threads := map[string]bool{}
	for thread := range b.cursors {
		threads[thread] = thread != ""
	}
	if _, listened := b.cursors[""]; listened {
		// History has no replies, so the first page is read whatever its age, for the parents.
		top, whole, err := bot.read(ctx, place{chat: b.chat}, "", b.mark(""))
		if err != nil {
			return err
		}
		if !whole {
			b.addGap("")
		}
		for _, p := range top {
			b.keep(p)
		}
		maps.Copy(threads, b.threadsToRead(top))
	}
	for thread, wanted := range threads {
		if !wanted {
			continue
		}
		if err := b.fillFromThread(ctx, bot, thread); err != nil {
			return err
		}
	}
	return nil
}

// threadsToRead says of each of a chat's messages whether its thread may hold something new.
func (b *backlog) threadsToRead(top []posted) map[string]bool {
	wanted, others := map[string]bool{}, 0
	stale, editable := timestamp(time.Now().Add(-lookBack)), timestamp(time.Now().Add(-editLookBack))
	for _, p := range top {
		c, followed := b.cursors[p.TS]
		switch {
		case followed:
			wanted[p.TS] = p.LatestReply > b.mark(p.TS) || !b.seamless && c.After > editable
		case p.LatestReply <= max(b.mark(p.TS), stale):
		case p.User == b.me.user || isDirect(b.chat):
			wanted[p.TS] = true
		case others < otherThreads:
			wanted[p.TS] = true
			others++
		default:
			b.addGap("")
		}
	}
	return wanted
}

func (b *backlog) fillFromThread(ctx context.Context, bot *Bot, thread string) error {
	oldest := min(b.mark(thread), timestamp(time.Now().Add(-editLookBack)))
	replies, whole, err := bot.read(ctx, place{b.chat, thread}, oldest, "")
	if err != nil && codeOf(err) != "thread_not_found" {
		return err
	}
	if !whole {
		b.addGap(thread)
	}
	var parent *posted
	for _, p := range replies {
		if p.TS == thread {
			parent = &p
			continue
		}
		p.parent = parent
		b.keep(p)
	}
	return nil
}

// keep adds a message if a person has written or edited it since its mark.
func (b *backlog) keep(p posted) {
	thread := threadOf(p.TS, p.Thread)
	mark := b.mark(thread)
	// An edit's time is in whole seconds. One that is handed over again does no harm.
	editedSince := p.Edited.TS >= timestamp(timeOf(mark).Truncate(time.Second))
	if !p.byPerson(b.me) || p.TS <= mark && !editedSince {
		return
	}
	if p.TS <= mark {
		p = p.asEdit(b.me)
	}
	_, followed := b.cursors[thread]
	switch {
	case p.happened() > timestamp(time.Now().Add(-lookBack)):
		b.found = append(b.found, p)
	case p.edit == "" && followed && p.addresses(b.me):
		// Anything else would not have moved the cursor, so it may well have been heard.
		b.addGap(thread)
	}
}

// addresses reports whether a message is meant for the bot, and not for colleagues.
func (p posted) addresses(me identity) bool {
	m := p.content(me)
	return isDirect(p.Channel) || p.ParentUser == me.user || m.Mention || strings.HasPrefix(m.Text, "!")
}
