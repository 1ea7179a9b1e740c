package mediation

import (
	"context"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

const (
	aboutCards = "Requests for your approval arrive here as cards. " +
		"Only a card's buttons decide; typed text never does. " +
		"To send text with your decision, tap Add a note first."
	strangerText = `This bot is private. To use it, ask its operator to run "gateway pair", ` +
		"and send me the code that it prints in a private chat: pair CODE"
	withheldText = "The bot is not allowed to read that message, so it was not passed on. " +
		"Mention the bot, or reply to one of its cards."
	noRoomText = "This chat is not a room of yours. An owner can make it one with the command bind, followed by a name."
)

// Message implements Receiver.
func (p *platform) Message(ctx context.Context, m Message) (Answer, error) {
	if m.Edit != "" {
		return Answer{}, nil // an edit is never a new command, pairing code or answer
	}
	command, argument := p.parseCommand(m)
	_, pairing := pairingCode(m, false)
	if !m.Direct && !m.Mention && m.ReplyTo == "" && command == nil && !pairing {
		if own, err := p.inOwnThread(ctx, m.Origin); err != nil || !own {
			return Answer{}, err // people are talking to each other
		}
	}
	key := "message " + m.Chat + " " + m.ID
	return p.handle(ctx, key, !m.Unposted, func(tx *store.Tx) (Answer, error) {
		from, err := p.identify(tx, m.Origin, m.ReplyTo)
		if err != nil {
			return Answer{}, err
		}
		code, pairing := pairingCode(m, from.known())
		// A stranger's message in a room is recorded too, so that reading it again
		// after they have paired cannot give it their authority.
		if pairing || from.room.ID != "" || from.person.ID != "" {
			if first, err := p.markHandled(tx, key); err != nil || !first {
				return Answer{}, err
			}
		}
		if err := advanceCursor(tx, from.room, m); err != nil {
			return Answer{}, err
		}
		switch {
		case pairing:
			return p.pair(tx, m, code)
		case from.known() || from.person.ID != "" && command != nil && command.anywhere:
			return p.answer(tx, from, m, command, argument)
		case !m.Direct && command == nil:
			return Answer{}, nil
		case from.person.ID != "" && !m.Direct:
			return p.refuseStranger(noRoomText), nil
		default:
			return p.refuseStranger(strangerText), nil
		}
	})
}

func (p *platform) refuseStranger(text string) Answer {
	if !p.strangers.Allow() {
		return Answer{}
	}
	return Answer{Toast: text, Refused: true}
}

// answer applies a paired person's message, and tells them the result.
func (p *platform) answer(tx *store.Tx, from sender, m Message, c *command, argument string) (_ Answer, err error) {
	if from.known() {
		if err := resume(tx, from.room); err != nil {
			return Answer{}, err
		}
	}
	var result Result
	switch {
	case m.Withheld:
		result = Refuse(withheldText)
	case c != nil:
		result, err = c.run(tx, from, m, argument)
	default:
		result, err = p.applyText(tx, from, m)
	}
	if err != nil {
		return Answer{}, err
	}
	if m.Unposted || !from.known() {
		return result.answer(), nil
	}
	return Answer{}, say(tx, from.room, m, result.Say...)
}

// applyText gives a reply to the subject that it answers, other text to the subject
// whose thread it is in, and the rest to the Listener.
func (p *platform) applyText(tx *store.Tx, from sender, m Message) (Result, error) {
	a, err := p.addressed(tx, from, m)
	if err != nil {
		return Result{}, err
	}
	if ids.Kind(a.Subject) == remarkKind {
		remark, err := loadRemark(tx, a.Subject)
		prompt := remark.Prompt
		switch {
		case err != nil:
			return Result{}, err
		case prompt == nil:
			a.Subject = ""
		case prompt.Person != from.person.ID:
			return Result{}, errNotFound
		default:
			a.Subject, a.Verb, a.Arg = prompt.Subject, prompt.Verb, prompt.Arg
		}
	}
	if a.Subject == "" {
		a.Subject, err = threadOwner(tx, from.room.ID, m.Thread)
	}
	switch {
	case err != nil:
		return Result{}, err
	case a.Subject != "":
		return p.hub.Reply(tx, a)
	case p.hub.opts.Listener == nil:
		return p.help(), nil
	default:
		return p.hub.opts.Listener.HandleText(tx, a, "")
	}
}

// addressed returns a message as an action on the subject whose card it answers, if any.
func (p *platform) addressed(tx *store.Tx, from sender, m Message) (a Action, err error) {
	a = from.action(Action{Text: m.Text, Files: m.Files, answerAt: m.answerAt()})
	if m.ReplyTo == "" {
		return a, nil
	}
	if a.Subject, err = subjectShownBy(tx, from.room.ID, m.ReplyTo, m.ReplyRef); err == nil {
		a.CardOutdated, err = store.Scalar[bool](tx, selectCopyIsBehind, from.room.ID, m.ReplyTo)
	}
	return a, err
}
