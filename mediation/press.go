package mediation

import (
	"context"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Press implements Receiver.
func (r *router) Press(ctx context.Context, p Press) (Answer, error) {
	key := "press " + p.ID
	return r.handle(ctx, key, func(tx *store.Tx) (Answer, error) { return r.applyPress(tx, key, p) })
}

func (r *router) applyPress(tx *store.Tx, key string, p Press) (Answer, error) {
	from, known, err := r.identify(tx, p.Origin)
	if err != nil {
		return Answer{}, err
	}
	action, wellFormed := ParseButton(p.Data)
	responder, responds := r.hub.subjects[ids.Kind(action.Subject)].(Responder)
	if !known || !wellFormed || !responds {
		return Answer{}, errNotFound
	}
	// The button must be on that subject's own card.
	shown, err := subjectShownBy(tx, from.room.ID, p.MessageID, action.Subject)
	if err != nil {
		return Answer{}, err
	}
	if shown != action.Subject {
		return Answer{}, errNotFound
	}

	first, err := r.firstSight(tx, key)
	if err != nil {
		return Answer{}, err
	}
	if !first {
		action.Verb = ""
	}
	action.Person, action.Via = from.person, r.name
	result, err := responder.Press(tx, action)
	if err == nil && result.Prompt != nil {
		err = ask(tx, from.room, p, action, *result.Prompt)
	}
	if err != nil {
		return Answer{}, err
	}
	return result.answer(), resume(tx, from.room)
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
