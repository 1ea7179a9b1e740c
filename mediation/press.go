package mediation

import (
	"context"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Press implements Receiver.
func (p *platform) Press(ctx context.Context, press Press) (Answer, error) {
	key := "press " + press.ID
	return p.handle(ctx, key, false, func(tx *store.Tx) (Answer, error) { return p.applyPress(tx, key, press) })
}

func (p *platform) applyPress(tx *store.Tx, key string, press Press) (Answer, error) {
	from, err := p.identify(tx, press.Origin, press.MessageID)
	if err != nil {
		return Answer{}, err
	}
	if from.person.ID == "" {
		return Refuse(errNotFound.Message + " " + joinText).answer(), nil
	}
	action, wellFormed := ParseButton(press.Data)
	if !from.known() || !wellFormed {
		return Answer{}, errNotFound
	}
	// The button must be on that subject's own card.
	shown, err := subjectShownBy(tx, from.room.ID, press.MessageID, action.Subject)
	if err != nil {
		return Answer{}, err
	}
	if shown != action.Subject {
		return Answer{}, errNotFound
	}
	action, err = resolveOption(tx, action, from.person.ID)
	if err != nil {
		return Answer{}, err
	}
	responder, responds := p.hub.subjects[ids.Kind(action.Subject)].(Responder)
	if !responds {
		return Answer{}, errNotFound
	}

	first, err := p.markHandled(tx, key)
	if err != nil {
		return Answer{}, err
	}
	if err := p.finishActOf(tx, press.Origin); err != nil {
		return Answer{}, err
	}
	action, respond := from.action(action), responder.Press
	action.answerAt = Destination{Thread: press.Thread, ReplyTo: press.MessageID}
	if !first {
		action.Verb = ""
	} else if press.Submitted {
		action.Text, action.Filled, respond = press.Text, press.Filled.asPrompted(), p.hub.Reply
	}
	result, err := respond(tx, action)
	if err != nil {
		return Answer{}, err
	}
	if err := tx.Exec(markTapped, action.Subject, from.room.ID); err != nil {
		return Answer{}, err
	}
	answer := result.answer()
	answer.Field = press.Filled.shownID(result.Field)
	switch {
	case result.Prompt == nil || press.Submitted:
	case result.Prompt.fitsDialog(p.info):
		data := ButtonData(result.Prompt.Verb, action.Subject, result.Prompt.Arg)
		if shown != action.Subject {
			data = press.Data // it is submitted from the message that has the option
		}
		answer.Form = result.Prompt.form(data, p.info.FormLimits)
	default:
		if err := ask(tx, action, *result.Prompt); err != nil {
			return Answer{}, err
		}
	}
	return answer, resume(tx, from.room)
}

// subjectShownBy returns the subject whose card a message shows, or "". A
// message that nobody recorded is adopted as a copy of the subject that it
// claims to show, provided that this room may have been sent one.
func subjectShownBy(tx *store.Tx, roomID, messageID, claimed string) (string, error) {
	subject, recorded, err := store.One(tx, store.Value[string], selectSubjectOfCopy, roomID, messageID)
	if err != nil || recorded || messageID == "" || ids.Kind(claimed) == "" {
		return subject, err
	}
	d, found, err := store.One(tx, deliveryColumns, selectDeliveryTo, claimed, roomID)
	if err != nil || !found || !d.tried {
		return "", err
	}
	var shown int64
	if ids.Kind(claimed) == remarkKind {
		shown = d.wanted // a remark never changes, and a prompt cannot be edited
	}
	return claimed, d.adopt(tx, messageID, shown)
}
