package mediation

import (
	"errors"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/keyboard"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const onlyInPrivate = "A pairing code works only in a private chat with me."

// pairingCode reads "/start CODE" and "pair CODE". From a paired person, a reply
// that happens to start that way is just a reply.
func pairingCode(m Message, known bool) (string, bool) {
	word, code := firstWord(strings.Trim(m.Text, "`"))
	// Only where nothing else can be meant may a code be typed in groups.
	inGroups := m.Direct && !known && directory.LooksLikeCode(code)
	if len(strings.Fields(code)) != 1 && !inGroups {
		return "", false
	}
	switch strings.TrimSuffix(keyboard.Fold(word), ":") {
	case "/start", "/pair", "!pair":
		return code, true
	case "pair":
		// In a shared chat, "pair programming" is no command.
		return code, (!known || m.ReplyTo == "") && (m.Direct || directory.LooksLikeCode(code))
	}
	return "", false
}

func (p *platform) pair(tx *store.Tx, m Message, code string) (Answer, error) {
	who := directory.Identity{Platform: p.name, User: m.User, UserName: card.RevealLine(m.UserName)}
	if !m.Direct {
		// Nobody else saw the code in a command that was not posted.
		if !m.Unposted {
			if err := directory.Reserve(tx, code, who); err != nil {
				return p.refusePairing(err)
			}
		}
		return p.refuseStranger(onlyInPrivate), nil
	}
	_, wasPaired, err := directory.PersonOf(tx, p.name, m.User)
	if err != nil {
		return Answer{}, err
	}
	room, err := directory.Pair(tx, code, who, m.Chat, p.hub.opts.Team)
	if err != nil {
		return p.refusePairing(err)
	}
	if !wasPaired {
		if err := p.hub.opts.Team.Paired(tx, room, who); err != nil {
			return Answer{}, err
		}
	}
	if err := advanceCursor(tx, room, m); err != nil {
		return Answer{}, err
	}
	return Answer{}, p.welcome(tx, room, m,
		card.Quote("✅ Paired as ", room.Person.Name, ". "+aboutCards)...)
}

// welcome greets a room that has just opened, and shows it what waits for it.
func (p *platform) welcome(tx *store.Tx, room directory.Room, m Message, greeting ...card.Span) error {
	if err := errors.Join(resume(tx, room), say(tx, room, m, greeting...)); err != nil {
		return err
	}
	for _, subject := range p.hub.opts.Subjects {
		if responder, ok := subject.(Responder); ok {
			if err := responder.Offer(tx, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// refusePairing turns a refusal into an answer, so that the miss is committed.
func (p *platform) refusePairing(err error) (Answer, error) {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return p.refuseStranger(refusal.Message), nil
	}
	return Answer{}, err
}
