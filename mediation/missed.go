package mediation

import (
	"context"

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
