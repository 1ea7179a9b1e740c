package discord

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/gateway/gateway/internal/backoff"
)

var errBacklog = errors.New("too many events are waiting")

// lostAccess has the cause to report for each event that takes a chat from the bot.
var lostAccess = map[string]string{
	"CHANNEL_DELETE": "the channel was deleted",
	"GUILD_DELETE":   "the bot was removed from the server",
}

// take queues an event, and never blocks the socket.
func (l *listener) take(ctx context.Context, s *session, f frame) error {
	queue := func(lane string, work func(context.Context) error) error {
		release := s.hold(f.Seq)
		queued := l.lanes.Add(ctx, lane, func(ctx context.Context) error {
			err := l.worthRetrying(ctx, work(ctx))
			if err == nil {
				release()
			}
			return err
		})
		if !queued {
			release()
			return errBacklog
		}
		return nil
	}
	cause := lostAccess[f.Name]
	switch f.Name {
	case "INTERACTION_CREATE":
		return decoded(f, func(i interaction) error { return l.interact(ctx, i) })
	case "MESSAGE_CREATE", "MESSAGE_UPDATE":
		return decoded(f, func(m message) error {
			at, _ := l.places.get(m.ChannelID)
			at.guild = m.GuildID
			m.isEdit = f.Name == "MESSAGE_UPDATE"
			wanted := m.mayBeFor(s.self, at)
			if m.isEdit {
				wanted = m.isByAPerson() && m.isFreshEdit()
			} else {
				l.forwards.link(&m)
			}
			if !wanted {
				return nil
			}
			return queue(m.ChannelID, func(attempt context.Context) error {
				return l.takeMessage(ctx, attempt, s.self, m)
			})
		})
	case "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
		return decoded(f, func(d deletion) error {
			return queue(d.ChannelID, func(ctx context.Context) error { return l.deleted(ctx, d) })
		})
	case "THREAD_DELETE":
		return decoded(f, func(c channel) error {
			return queue(c.ID, func(ctx context.Context) error { return l.in.ThreadDeleted(ctx, c.ParentID, c.ID) })
		})
	case "CHANNEL_CREATE", "THREAD_CREATE":
		return decoded(f, func(c channel) error {
			l.places.put(c.place(c.GuildID))
			return nil
		})
	case "CHANNEL_UPDATE", "THREAD_UPDATE", "CHANNEL_DELETE":
		// An update may be the permission that was missing, or a thread unlocked. If not, the next send finds out.
		return decoded(f, func(c channel) error {
			at := c.place(c.GuildID)
			l.places.put(at)
			return queue(c.GuildID, func(ctx context.Context) error { return l.in.Access(ctx, at.chat, cause) })
		})
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE", "GUILD_ROLE_DELETE", "GUILD_MEMBER_UPDATE":
		// Without the privileged intent, the only member whose updates come is the bot.
		return decoded(f, func(e roleChange) error {
			l.roles.forget(e.GuildID)
			return queue(e.GuildID, func(ctx context.Context) error { return l.guildAccess(ctx, e.GuildID, "") })
		})
	case "GUILD_CREATE", "GUILD_DELETE":
		return decoded(f, func(g guild) error {
			if g.Unavailable { // an outage, not a removal
				return nil
			}
			l.roles.forget(g.ID)
			for _, c := range slices.Concat(g.Channels, g.Threads) {
				l.places.put(c.place(g.ID))
			}
			return queue(g.ID, func(ctx context.Context) error { return l.guildAccess(ctx, g.ID, cause) })
		})
	}
	return nil
}

func decoded[T any](f frame, use func(T) error) error {
	var event T
	if err := json.Unmarshal(f.Data, &event); err != nil {
		return err
	}
	return use(event)
}

// worthRetrying drops an error that says a channel cannot be read, which would
// block its lane for good, and waits out the pause that a 429 asks for.
func (l *listener) worthRetrying(ctx context.Context, err error) error {
	if isPermanent(err) || errors.Is(err, errNotAnID) {
		l.log.Warn("cannot read a Discord channel", "error", l.scrub(err))
		return nil
	}
	if refusal, refused := errors.AsType[*apiError](err); refused {
		backoff.Sleep(ctx, refusal.after())
	}
	return err
}

type deletion struct {
	ID        string   `json:"id"`
	IDs       []string `json:"ids"`
	ChannelID string   `json:"channel_id"`
	GuildID   string   `json:"guild_id"`
}

func (l *listener) deleted(ctx context.Context, d deletion) error {
	at, err := l.placeOf(ctx, d.ChannelID, d.GuildID)
	for _, id := range append(d.IDs, d.ID) {
		if err == nil && id != "" {
			err = l.in.Deleted(ctx, at.chat, at.messageID(id))
		}
	}
	return err
}

type roleChange struct {
	GuildID string `json:"guild_id"`
}

type guild struct {
	ID          string    `json:"id"`
	Unavailable bool      `json:"unavailable"`
	Channels    []channel `json:"channels"`
	Threads     []channel `json:"threads"`
}

// guildAccess reports on the few of a server's channels that the gateway uses.
func (l *listener) guildAccess(ctx context.Context, guildID, cause string) error {
	cursors, err := l.in.Cursors(ctx)
	told := map[string]bool{}
	for _, c := range cursors {
		p, _ := l.places.get(c.Chat)
		if err == nil && p.guild == guildID && guildID != "" && !told[c.Chat] {
			told[c.Chat] = true
			err = l.in.Access(ctx, c.Chat, cause)
		}
	}
	return err
}
