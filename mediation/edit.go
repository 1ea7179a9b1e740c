package mediation

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/gateway/gateway/store"
)

const (
	editNotTakenText = "Your edit was not passed on. Please send it as a new message."
	editAnswerText   = "Your edit changed nothing, because the earlier text has been taken. " +
		"Use the card, or send a new message."
	editSavedText   = "The card keeps your earlier text. Your edit goes only to its task."
	editCommandText = "An edit runs no command, so nothing was changed. Please send it as a new message."
)

// edit takes a change to one of a person's messages. It never pairs, commands or answers.
func (p *platform) edit(ctx context.Context, m Message) (Answer, error) {
	meant, err := p.meantForBot(ctx, m)
	if err != nil || !meant {
		return Answer{}, err
	}
	key := "edit " + m.Chat + " " + m.ID + " " + m.Edit
	return p.handle(ctx, key, true, func(tx *store.Tx) (Answer, error) {
		from, err := p.identify(tx, m.Origin, m.ReplyTo)
		if err != nil {
			return Answer{}, err
		}
		if !from.known() {
			if m.Direct { // perhaps a pairing code, put right
				return p.refuseStranger(editNotTakenText), nil
			}
			return Answer{}, nil
		}
		first, err := p.markHandled(tx, key)
		if err != nil || !first {
			return Answer{}, err
		}
		result, err := p.applyEdit(tx, from, m)
		if err != nil {
			return Answer{}, err
		}
		return p.tell(tx, from, m, result)
	})
}

func (p *platform) applyEdit(tx *store.Tx, from sender, m Message) (Result, error) {
	s, found, err := store.One(tx, saidColumns, selectSaid, p.name, m.Chat, m.ID)
	if err != nil {
		return Result{}, err
	}
	if !found {
		return Refuse(editNotTakenText), p.dropEdited(tx, from, m)
	}
	now := contentOf(m)
	if s.sender != m.User || m.EditedAt.Before(s.editedAt) {
		return Result{}, nil
	}
	s.editedAt = m.EditedAt
	if m.Withheld {
		return Refuse(withheldText), s.save(tx)
	}
	if now.digest() == s.digest {
		return Result{}, s.save(tx)
	}
	s.digest = now.digest()
	command, _ := p.parseCommand(m)
	switch {
	case s.outcome == commanded || command != nil:
		return Refuse(editCommandText), s.save(tx)
	case s.outcome == answered:
		return Refuse(editAnswerText), s.save(tx)
	case s.outcome == dropped:
		return Refuse(editNotTakenText), s.save(tx)
	}
	newFiles := !slices.Equal(s.body.fileKeys(), now.fileKeys())
	if s.body.Unfinished { // the gap before the next part stays
		end := len(strings.TrimRightFunc(s.body.Text, unicode.IsSpace))
		now.Text = strings.TrimRightFunc(now.Text, unicode.IsSpace) + s.body.Text[end:]
	}
	s.body.content = now
	var result Result
	if s.body.Saved {
		result = Refuse(editSavedText)
	}
	return result, p.change(tx, from, s, newFiles)
}

// dropEdited records a message of which only an edit is known. Should the message itself
// still come, with the words that its sender has taken back, it counts as handled.
func (p *platform) dropEdited(tx *store.Tx, from sender, m Message) error {
	s, err := p.newSaid(tx, from, m)
	if err != nil {
		return err
	}
	s.editedAt, s.position = m.EditedAt, 0
	s.body.Batch, s.body.Unfinished = "", false
	if _, err := p.markHandled(tx, m.key()); err != nil {
		return err
	}
	return s.save(tx)
}

// change saves a part that is new or different, and passes on its act as that now stands.
func (p *platform) change(tx *store.Tx, from sender, part said, newFiles bool) error {
	if err := part.save(tx); err != nil || part.outcome == gathering {
		return err
	}
	parts, err := part.loadAct(tx)
	if err != nil {
		return err
	}
	return p.revise(tx, from, parts, newFiles)
}

func (p *platform) revise(tx *store.Tx, from sender, parts act, newFiles bool) error {
	m := parts.message()
	command, _ := p.parseCommand(m)
	if command != nil { // a later part has become the first
		return p.hub.opts.Listener.Withdraw(tx, parts[0].subject)
	}
	return p.hub.opts.Listener.Revise(tx, from.action(m.action()), parts[0].subject, newFiles)
}

// stillWaits reports whether a message is with the Listener, and unread.
func (p *platform) stillWaits(tx *store.Tx, s said) (bool, error) {
	if s.outcome != kept {
		return false, nil
	}
	return p.hub.opts.Listener.Waits(tx, s.subject)
}

// takeBack withdraws a person's message that has been deleted, unless it has been read.
func (p *platform) takeBack(tx *store.Tx, chat, messageID string) error {
	s, found, err := store.One(tx, saidColumns, selectSaid, p.name, chat, messageID)
	if err != nil || !found {
		return err
	}
	waits, err := p.stillWaits(tx, s)
	if err != nil || !waits && s.outcome != gathering {
		return err
	}
	gone := s
	gone.act, gone.outcome, gone.subject = "", dropped, ""
	gone.body.Batch, gone.body.Unfinished = "", false
	if err := gone.save(tx); err != nil || !waits {
		return err
	}
	rest, err := s.loadAct(tx)
	if err != nil {
		return err
	}
	from, err := p.identify(tx, act{s}.message().Origin, s.body.ReplyTo)
	if err != nil {
		return err
	}
	if len(rest) == 0 || !from.known() {
		return p.hub.opts.Listener.Withdraw(tx, s.subject)
	}
	return p.revise(tx, from, rest, len(s.body.Files) > 0)
}
