package mediation

import (
	"context"
	"strings"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	helpText = "Requests for your approval arrive here as cards. Only a card's buttons decide; typed text never does. " +
		"To deny with a reason, tap Add a note, or reply to a card that you have denied."
	strangerText = "This bot is private. To use it, ask its operator to run \"gateway pair\", and send me the code that it prints: pair CODE"
)

// Message implements Receiver.
func (r *router) Message(ctx context.Context, m Message) (Answer, error) {
	key := "message " + m.Chat + " " + m.ID
	return r.handle(ctx, key, func(tx *store.Tx) (Answer, error) {
		from, known, err := r.identify(tx, m.Origin)
		if err != nil {
			return Answer{}, err
		}
		code, pairing := pairingCode(m, known)
		if !known && !pairing {
			if m.Direct {
				return r.refuseStranger(strangerText), nil
			}
			return Answer{}, nil
		}
		if first, err := r.firstSight(tx, key); err != nil || !first {
			return Answer{}, err
		}
		if pairing {
			return r.pair(tx, m, code)
		}
		if err := resume(tx, from.room); err != nil {
			return Answer{}, err
		}
		result, err := r.applyText(tx, from, m)
		if err != nil {
			return Answer{}, err
		}
		return Answer{}, say(tx, from.room, m, result.Say...)
	})
}

func (r *router) refuseStranger(text string) Answer {
	if !r.strangers.Allow() {
		return Answer{}
	}
	return Answer{Toast: text, Refused: true}
}

// applyText gives a reply to the subject that it answers. Any other text gets help.
func (r *router) applyText(tx *store.Tx, from sender, m Message) (Result, error) {
	help := Result{Say: []card.Span{card.Words(helpText)}}
	if m.ReplyTo == "" || isHelp(m.Text) {
		return help, nil
	}
	subject, err := subjectShownBy(tx, from.room.ID, m.ReplyTo, m.ReplyRef)
	if err != nil {
		return Result{}, err
	}
	action := Action{Subject: subject, Text: m.Text, Person: from.person, Via: r.name}
	if ids.Kind(subject) == remarkKind {
		remark, err := loadRemark(tx, subject)
		if err != nil {
			return Result{}, err
		}
		if p := remark.Prompt; p != nil && p.Person == from.person.ID {
			action.Subject, action.Verb = p.Subject, p.Verb
		}
	}
	responder, responds := r.hub.subjects[ids.Kind(action.Subject)].(Responder)
	if !responds {
		return help, nil
	}
	return responder.Reply(tx, action)
}

// isHelp spots the commands that a chat app offers while a prompt is open, which are not its answer.
func isHelp(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "/help", "!help", "/start":
		return true
	}
	return false
}
