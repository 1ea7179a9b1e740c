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
	joinText = "Your account is not paired. Ask an owner to invite you, " +
		"and send me their code in a private chat: pair CODE"
	withheldText = "The bot is not allowed to read that message, so it was not passed on. " +
		"Mention the bot, not its role, or reply to one of its cards with the mention left on."
	throughAppText = "That came through another app, so nothing was changed. " +
		"To pair, invite, bind or unbind, please type the command yourself."
	noRoomText = "This chat is not a room of yours. An owner can make it one with the command bind, followed by a name."
)

// Message implements Receiver.
func (p *platform) Message(ctx context.Context, m Message) (Answer, error) {
	if m.SentAt.IsZero() {
		m.SentAt = p.db.Now()
	}
	if m.Edit != "" {
		return p.edit(ctx, m)
	}
	meant, err := p.meantForBot(ctx, m)
	if err != nil {
		return Answer{}, err
	}
	if !meant { // people are talking to each other
		p.passOver(ctx, m)
		return Answer{}, nil
	}
	command, _ := p.parseCommand(m)
	key := m.key()
	answer, err := p.handle(ctx, key, !m.Unposted, func(tx *store.Tx) (Answer, error) {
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
		case m.ThroughApp && (pairing || command != nil && command.changesAccess()):
			return p.refuseStranger(throughAppText), nil
		case pairing:
			return p.pair(tx, m, code)
		case from.known() || from.person.ID != "" && command != nil && command.anywhere:
			return p.answer(tx, from, m)
		case !m.Direct && command == nil && m.Mention && from.room.ID != "" && from.person.ID == "":
			answer := p.refuseStranger("That was not passed on. " + joinText)
			answer.Private = true
			return answer, nil
		case !m.Direct && command == nil:
			return Answer{}, nil
		case from.person.ID != "" && !m.Direct:
			return p.refuseStranger(noRoomText), nil
		default:
			return p.refuseStranger(strangerText), nil
		}
	})
	if err == nil && command != nil && command.Name == "bind" && !m.ThroughApp {
		return p.afterBind(ctx, m, answer)
	}
	return answer, err
}

func (m Message) key() string { return "message " + m.Chat + " " + m.ID }

// meantForBot reports whether a message is addressed to the bot, or belongs to one that was.
func (p *platform) meantForBot(ctx context.Context, m Message) (bool, error) {
	command, _ := p.parseCommand(m)
	_, pairing := pairingCode(m, false)
	if m.Direct || m.Mention || m.ReplyTo != "" || command != nil || pairing {
		return true, nil
	}
	own, err := p.inOwnThread(ctx, m.Origin)
	if err != nil || own {
		return own, err
	}
	return store.Fetch(ctx, p.db, func(tx *store.Tx) (belongs bool, err error) {
		if m.Edit != "" {
			_, belongs, err = store.One(tx, saidColumns, selectSaid, p.name, m.Chat, m.ID)
			return belongs, err
		}
		_, belongs, err = p.commentOn(tx, m)
		if err == nil && !belongs {
			_, belongs, err = p.partBefore(tx, m)
		}
		return belongs, err
	})
}

func (p *platform) refuseStranger(text string) Answer {
	if !p.strangers.Allow() {
		return Answer{}
	}
	return Answer{Toast: text, Refused: true}
}

// answer applies a paired person's message, and tells them the result.
func (p *platform) answer(tx *store.Tx, from sender, m Message) (Answer, error) {
	if from.known() {
		if err := resume(tx, from.room); err != nil {
			return Answer{}, err
		}
		if !m.Unposted {
			return p.gather(tx, from, m)
		}
		if err := p.finishActOf(tx, m.Origin); err != nil {
			return Answer{}, err
		}
	}
	command, argument := p.parseCommand(m)
	result, err := command.run(tx, from, m, argument)
	return result.answer(), err
}

// applyAct applies the message that an act's parts make, and remembers what came of it.
func (p *platform) applyAct(tx *store.Tx, from sender, parts act, m Message) (Answer, error) {
	command, argument := p.parseCommand(m)
	if command != nil {
		result, err := command.run(tx, from, m, argument)
		if err != nil {
			return Answer{}, err
		}
		if err := parts.settle(tx, commanded, result.Kept); err != nil {
			return Answer{}, err
		}
		return Answer{}, say(tx, from.room, m, result.withUnused(m).Say...)
	}

	result, subject, err := p.applyText(tx, from, m)
	if err != nil {
		return Answer{}, err
	}
	for i := range parts {
		parts[i].body.Saved = result.Saved
	}
	switch {
	case result.Kept != "":
		err = parts.settle(tx, kept, result.Kept)
	case result.Refused && !result.Saved || subject == "":
		err = parts.settle(tx, dropped, subject)
	default:
		err = parts.settle(tx, answered, subject)
	}
	if err != nil {
		return Answer{}, err
	}
	return p.tell(tx, from, m, result.withUnused(m))
}

// applyText is routeText, but what is refused under a card in a shared chat is no error: that would be told to all.
func (p *platform) applyText(tx *store.Tx, from sender, m Message) (result Result, subject string, err error) {
	if m.Withheld {
		return Refuse(withheldText), "", nil
	}
	if !m.overheard() {
		return p.routeText(tx, from, m)
	}
	err = tx.Attempt(func() (err error) {
		result, subject, err = p.routeText(tx, from, m)
		return err
	})
	refusal, refused := refusalOf(err)
	if refused {
		return refusal, "", nil
	}
	return result, subject, err
}

// routeText gives a reply to the subject that it answers, other text to the subject
// whose thread it is in, and the rest to the Listener.
func (p *platform) routeText(tx *store.Tx, from sender, m Message) (result Result, subject string, err error) {
	a, err := p.addressed(tx, from, m)
	if err != nil {
		return Result{}, "", err
	}
	if ids.Kind(a.Subject) == remarkKind {
		remark, err := loadRemark(tx, a.Subject)
		prompt := remark.Prompt
		switch {
		case err != nil:
			return Result{}, "", err
		case prompt == nil:
			a.Subject = ""
		case prompt.Person != from.person.ID:
			return Result{}, "", errNotFound
		default:
			a.Subject, a.Verb, a.Arg = prompt.Subject, prompt.Verb, prompt.Arg
		}
	}
	if a.Subject == "" {
		a.Subject, err = threadOwner(tx, from.room.ID, m.Thread)
	}
	switch {
	case err != nil:
	case a.Subject != "":
		result, err = p.hub.Reply(tx, a)
	case p.hub.opts.Listener == nil:
		result = p.help()
	default:
		result, err = p.hub.opts.Listener.HandleText(tx, a, "")
	}
	return result, a.Subject, err
}

func (m Message) action() Action {
	return Action{
		Text: m.Text, Files: m.Files, Quotes: m.Quotes, LeftOut: m.LeftOut,
		Posted: !m.Unposted, Overheard: m.overheard(), answerAt: m.answerAt(),
	}
}

// addressed returns a message as an action on the subject whose card it answers, if any.
func (p *platform) addressed(tx *store.Tx, from sender, m Message) (a Action, err error) {
	a = from.action(m.action())
	if m.ReplyTo == "" {
		return a, nil
	}
	if a.Subject, err = subjectShownBy(tx, from.room.ID, m.ReplyTo, m.ReplyRef); err == nil {
		a.CardOutdated, err = store.Scalar[bool](tx, selectCopyIsBehind, from.room.ID, m.ReplyTo)
	}
	return a, err
}
