package mediation

import (
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// overheard reports whether a message may as well be meant for colleagues: it is under a card or in
// a thread of a shared chat. A mention does not tell there, since some apps add one to every reply.
func (m Message) overheard() bool {
	return !m.Direct && !m.Unposted && (m.ReplyTo != "" || !m.Mention)
}

// tell gives a person the result of their message. Nobody is corrected in front of their colleagues.
func (p *platform) tell(tx *store.Tx, from sender, m Message, result Result) (Answer, error) {
	if len(result.Say) == 0 {
		return Answer{}, nil
	}
	if !m.overheard() || !result.Refused && !result.Hint {
		return Answer{}, say(tx, from.room, m, result.Say...)
	}
	answer := result.answer()
	answer.Private = true
	if p.info.Whispers {
		return answer, nil
	}
	return answer, p.tellAtHome(tx, from, m, result)
}

// hintPeriod is how often a person may get the same hint about one card, so that their talk there is not echoed.
const hintPeriod = 10 * time.Minute

// tellAtHome answers in the sender's private chat.
func (p *platform) tellAtHome(tx *store.Tx, from sender, m Message, result Result) error {
	period := tx.Now().Truncate(hintPeriod).String()
	hint := store.Fingerprint(period, m.User, m.Chat, m.Thread, m.ReplyTo, result.answer().Toast)
	first, err := p.markHandled(tx, "hint "+hint)
	if err != nil || !first {
		return err
	}
	rooms, err := directory.RoomsOf(tx, from.person.ID)
	for _, room := range rooms {
		if room.Platform == p.name && !room.Closed {
			spans := append(card.Quote("About your message in ", from.room.Name(), ": "), result.Say...)
			return say(tx, room, Message{}, spans...)
		}
	}
	return err
}

// withUnused adds to the result of a message of which only the text was used.
func (r Result) withUnused(m Message) Result {
	var unused []string
	if len(m.Quotes) > 0 {
		unused = append(unused, "what you quoted or forwarded")
	}
	for _, file := range m.Files {
		unused = append(unused, card.SafeName(file.Name))
	}
	unused = append(unused, m.LeftOut...)
	if len(unused) > 0 && !r.Refused && r.Kept == "" {
		r = r.then(card.Words("⚠️ Not passed on: "), card.Literal(card.Brief(strings.Join(unused, ", "), 300)))
	}
	return r
}

// then adds to what a result says.
func (r Result) then(spans ...card.Span) Result {
	if len(r.Say) > 0 && len(spans) > 0 {
		r.Say = append(r.Say, card.Words(" "))
	}
	r.Say = append(r.Say, spans...)
	return r
}
