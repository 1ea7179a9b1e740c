package mediation

import (
	"context"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// lacksTimeout leaves time to answer a command within the 3 seconds that platforms allow.
const lacksTimeout = 1500 * time.Millisecond

// afterBind tells whoever has just bound a room which permissions the bot lacks there. The bot may be
// unable to post in it, so a command that has no private answer is answered in their own chat too.
func (p *platform) afterBind(ctx context.Context, m Message, answer Answer) (Answer, error) {
	if m.Lacks == nil || answer.Refused {
		return answer, nil
	}
	from, err := store.Fetch(ctx, p.db, func(tx *store.Tx) (sender, error) { return p.identify(tx, m.Origin, "") })
	if err != nil || !from.known() {
		return answer, err
	}
	lacksCtx, cancel := context.WithTimeout(ctx, lacksTimeout)
	defer cancel()
	missing := m.Lacks(lacksCtx)
	if len(missing) == 0 {
		return answer, nil
	}
	warning := Result{Refused: true}
	warning.Say = card.Quote("⚠️ The room ", from.room.Project, " is bound, but there the bot lacks: "+
		strings.Join(missing, ", ")+". Until it is given that, cards may be late or incomplete.")
	if m.Unposted {
		return warning.answer(), nil
	}
	return warning.answer(), p.db.Write(ctx, func(tx *store.Tx) error {
		rooms, err := directory.RoomsOf(tx, from.person.ID)
		for _, room := range rooms {
			if room.Platform == p.name && !room.Closed {
				return say(tx, room, Message{}, warning.Say...)
			}
		}
		return err
	})
}
