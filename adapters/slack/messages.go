package slack

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	// lookupTimeout bounds a call that an acknowledgement waits for.
	lookupTimeout = 1500 * time.Millisecond
	// Slack cuts a long paste at maxTyped characters or at a break before that, and does not mark the parts.
	// From mayBeCut on, a message may be one.
	maxTyped = 4000
	mayBeCut = 3000
	// markupMargin allows for what Slack counts and the text no longer has, such as the bot's mention.
	markupMargin = 200
)

func (me identity) origin(user, name, chat, thread string) mediation.Origin {
	// A user id is unique only in a workspace. Payloads disagree on a guest's own, so this is the app's.
	return mediation.Origin{
		User: me.team + "/" + user, UserName: cmp.Or(name, user), Chat: chat, Thread: thread, Direct: isDirect(chat),
	}
}

func (s *session) onEvent(ctx context.Context, k *socket, e envelope) {
	p := *e.event
	if p.Type == "tokens_revoked" || p.Type == "app_uninstalled" {
		s.suspectToken()
	}
	if p.Type == "app_home_opened" {
		s.onHomeOpened(ctx, k, e)
		return
	}
	written, ok := p.written(k.me)
	if ok {
		s.onMessage(ctx, k, e, written)
		return
	}
	report := s.report(k.me, p)
	if report == nil {
		s.acknowledge(ctx, k, e, nil)
		return
	}
	s.chats.Add(ctx, p.Channel, func(attempt context.Context) error {
		if err := adapterkit.WithTimeout(attempt, s.timing.reply, report); err != nil {
			return err
		}
		s.acknowledge(ctx, k, e, nil)
		return nil
	})
}

// report returns the call that tells the Receiver of a change to a chat, or nil if the event is none.
func (s *session) report(me identity, p posted) func(context.Context) error {
	deleted := func(ts string) func(context.Context) error {
		return func(ctx context.Context) error { return s.in.Deleted(ctx, p.Channel, ts) }
	}
	access := func(cause string) func(context.Context) error {
		return func(ctx context.Context) error { return s.in.Access(ctx, p.Channel, cause) }
	}
	// Older private channels say "group" where others say "channel".
	switch subtype := strings.Replace(p.Subtype, "group_", "channel_", 1); {
	case subtype == "message_deleted":
		return deleted(p.DeletedTS)
	case subtype == "message_changed" && p.Changed != nil && p.Changed.Subtype == "tombstone":
		return deleted(p.Changed.TS)
	case subtype == "channel_archive":
		return access("the channel was archived")
	case subtype == "channel_leave" && p.User == me.user:
		return access("the app was removed from the channel")
	case subtype == "channel_unarchive", subtype == "channel_posting_permissions",
		subtype == "channel_join" && p.User == me.user:
		return access("")
	}
	return nil
}

func (s *session) onMessage(ctx context.Context, k *socket, e envelope, p posted) {
	taken := false
	// The chat's lane runs this, perhaps early, when it meets the message in history.
	work := func(attempt context.Context) error {
		if taken {
			return nil
		}
		answer, err := s.take(attempt, k.me, p)
		if err != nil {
			return err
		}
		taken = true
		s.arrived.Delete(p.key())
		s.acknowledge(ctx, k, e, nil)
		s.answerMessage(ctx, p.User, place{p.Channel, threadOf(p.TS, p.Thread)}, answer.Toast)
		return nil
	}
	s.arrived.Store(p.key(), work)
	if !s.chats.Add(ctx, p.Channel, work) {
		s.arrived.Delete(p.key())
	}
}

// take hands a person's message to the Receiver.
func (s *session) take(ctx context.Context, me identity, p posted) (mediation.Answer, error) {
	m := p.content(me)
	m.Origin, m.ID, m.Edit = me.origin(p.User, "", p.Channel, threadOf(p.TS, p.Thread)), p.TS, p.edit
	m.SentAt, m.ThroughApp = timeOf(p.TS), p.BotID != ""
	if p.edit != "" {
		m.EditedAt = timeOf(p.Edited.TS)
	} else {
		markIfCut(&m)
	}
	if m.Thread != "" && (p.ParentUser == me.user || p.ParentUser == "") {
		if p.parent == nil {
			p.parent = s.parentOf(ctx, place{m.Chat, m.Thread})
		}
		if p.parent != nil && p.parent.User == me.user {
			m.ReplyTo, m.ReplyRef = m.Thread, p.parent.ref()
		} else if p.ParentUser == me.user {
			m.ReplyTo = m.Thread
		}
	}
	ctx, cancel := context.WithTimeout(ctx, s.timing.reply)
	defer cancel()
	return s.in.Message(ctx, m)
}

// markIfCut also puts back the break at which Slack would have cut, so that two lines do not run together.
func markIfCut(m *mediation.Message) {
	length := utf8.RuneCountInString(m.Text)
	m.Unfinished = length >= mayBeCut
	endsInSpace := strings.TrimRightFunc(m.Text, unicode.IsSpace) != m.Text
	if m.Unfinished && length < maxTyped && !endsInSpace {
		m.Text += "\n"
	}
}

// parentOf returns a thread's first message, or nil. The Receiver needs it only
// for a card whose id it never learned, so a failure holds nothing up.
func (s *session) parentOf(ctx context.Context, at place) *posted {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	messages, _, err := s.page(ctx, at, "", "", 1)
	if err != nil || len(messages) == 0 || messages[0].TS != at.thread {
		return nil
	}
	return &messages[0]
}
