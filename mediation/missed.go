package mediation

import (
	"context"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const missedText = "⚠️ The gateway was away, and could not read all that was written here meanwhile. " +
	"Please send again whatever has no receipt."

// Missed implements Receiver.
func (p *platform) Missed(ctx context.Context, at Cursor) error {
	return p.db.Write(ctx, func(tx *store.Tx) error {
		from, err := p.identify(tx, Origin{Chat: at.Chat, Thread: at.Thread}, "")
		if err != nil || from.room.ID == "" {
			return err
		}
		// Until something is taken there, every reconnect finds the same gap.
		gap := store.Fingerprint(at.Chat, at.Thread, at.After, at.Since.UTC().String())
		first, err := p.markHandled(tx, "missed "+gap)
		if err != nil || !first {
			return err
		}
		return remark{Say: []card.Span{card.Words(missedText)}}.post(tx, from.room, Destination{Thread: at.Thread})
	})
}

// passOver moves a room's cursor past a message that is not for the bot. Otherwise a busy
// channel's talk would count as missed after every restart, however short.
func (p *platform) passOver(ctx context.Context, m Message) {
	if !p.info.OneTimeline {
		return
	}
	m.Thread = ""
	err := p.inRooms(ctx, m.Chat, func(tx *store.Tx, room directory.Room) error {
		return advanceCursor(tx, room, m)
	})
	if err != nil { // it is only read again
		p.log.Warn("cannot note how far a chat has been read", "platform", p.name, "error", err)
	}
}
