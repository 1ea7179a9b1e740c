package mediation

import (
	"errors"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const onlyInPrivate = "A pairing code works only in a private chat with me."

// pairingCode reads "/start CODE" and "pair CODE". From a paired person, a reply
// that happens to start that way is just a reply.
func pairingCode(m Message, known bool) (string, bool) {
	words := strings.Fields(m.Text)
	if len(words) != 2 {
		return "", false
	}
	switch strings.ToLower(words[0]) {
	case "/start", "/pair", "!pair":
		return words[1], true
	case "pair":
		// In a shared chat, "pair programming" is no command.
		return words[1], (!known || m.ReplyTo == "") && (m.Direct || directory.LooksLikeCode(words[1]))
	}
	return "", false
}

func (r *router) pair(tx *store.Tx, m Message, code string) (Answer, error) {
	who := directory.Identity{Platform: r.name, User: m.User, UserName: card.RevealLine(m.UserName)}
	if !m.Direct && m.Unposted {
		return r.refuseStranger(onlyInPrivate), nil // nobody else saw the code
	}
	if !m.Direct {
		if err := directory.Reserve(tx, code, who); err != nil {
			return r.refusePairing(err)
		}
		return r.refuseStranger(onlyInPrivate), nil
	}
	_, wasPaired, err := directory.PersonOf(tx, r.name, m.User)
	if err != nil {
		return Answer{}, err
	}
	room, err := directory.Pair(tx, code, who, m.Chat, r.hub.opts.Team)
	if err != nil {
		return r.refusePairing(err)
	}
	if !wasPaired {
		if err := r.hub.opts.Team.Paired(tx, room, who); err != nil {
			return Answer{}, err
		}
	}
	if err := advanceCursor(tx, room, m); err != nil {
		return Answer{}, err
	}
	return Answer{}, r.welcome(tx, room, m,
		card.Words("✅ Paired as "), card.Literal(room.Person.Name), card.Words(". "+aboutCards))
}

// welcome greets a room that has just opened, and shows it what waits for it.
func (r *router) welcome(tx *store.Tx, room directory.Room, m Message, greeting ...card.Span) error {
	if err := errors.Join(resume(tx, room), say(tx, room, m, greeting...)); err != nil {
		return err
	}
	for _, subject := range r.hub.opts.Subjects {
		if responder, ok := subject.(Responder); ok {
			if err := responder.Offer(tx, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// refusePairing turns a refusal into an answer, so that the miss is committed.
func (r *router) refusePairing(err error) (Answer, error) {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return r.refuseStranger(refusal.Message), nil
	}
	return Answer{}, err
}
