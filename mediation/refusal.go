package mediation

import (
	"context"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// maxDoubtfulTries is how often a file or a reaction may fail for no clear reason before the card goes without it.
const maxDoubtfulTries = 3

// isRefusal reports whether a call had no effect, and would have none if it were repeated now.
func isRefusal(err error) bool {
	if err == nil {
		return false
	}
	class := classify(err).Class
	return class != Retry && class != Unknown
}

func isRejection(err error) bool { return err != nil && classify(err).Class == Rejected }

// nextTry returns when to try again what a chat has refused since the given time.
// The pause doubles from a minute to ten, since only a person can mend the cause.
func nextTry(since, now time.Time) time.Time {
	return now.Add(min(max(now.Sub(since), time.Minute), 10*time.Minute))
}

// ShownInFull reports whether a room's card shows all of its subject, with its files.
// If it does not, nothing may be approved from there. The inbox, which is the zero Room, shows everything.
func ShownInFull(tx *store.Tx, subject string, room directory.Room) (bool, error) {
	if room.ID == "" {
		return true, nil
	}
	incomplete, err := store.Scalar[bool](tx, selectIncomplete, subject, room.ID)
	return !incomplete, err
}

// fit makes the view's card fit the platform, and picks the files that go ahead of it.
// A card that has to go without some of them says so, and cannot approve.
func (p *platform) fit(l lease, view View, out *outgoing) {
	var fullText []byte
	out.card, fullText = card.Fit(view.Card, p.adapter.Fits)
	var warnings []card.Block
	for _, file := range view.Attachments {
		if p.info.MaxFile == 0 || file.Size <= p.info.MaxFile {
			out.files = append(out.files, file)
			continue
		}
		warnings = append(warnings, card.Line(card.Quote("⚠️ ", file.Name, " is too large for this chat.")...))
	}
	if fullText != nil {
		load := func(*store.Tx) ([]byte, error) { return fullText, nil }
		out.files = append(out.files, Attachment{Name: l.subject + ".txt", Load: load})
	}
	// A new card waits for its files, unless they were refused. An edit does not.
	lacksFiles := l.filesSent < len(out.files) && (l.filesRefused || !l.fresh)
	if lacksFiles {
		warnings = append(warnings, card.Sentence("⚠️ The files that go with this card could not be sent here."))
	}
	if len(warnings) == 0 {
		return
	}
	// They go first, since a Status that is too long loses its end.
	view.Card.Status = slices.Concat([]card.Block{toInbox(view)}, warnings, view.Card.Status)
	view.Card.Buttons = keepButtons(view.Card.Buttons, func(b card.Button) bool { return !view.approvesBy(b) })
	out.card, _ = card.Fit(view.Card, p.adapter.Fits)
	if lacksFiles && fullText != nil {
		out.card = card.WithoutFile(out.card)
	}
	out.incomplete = true
}

func (v View) approvesBy(b card.Button) bool {
	action, _ := ParseButton(b.Data)
	return v.Approves != nil && v.Approves(action.Verb)
}

func toInbox(view View) card.Block {
	if view.Approves != nil {
		return card.Sentence("Not all of it can be shown here, so decide in the web inbox.")
	}
	return card.Sentence("All of it is in the web inbox.")
}

func keepButtons(rows [][]card.Button, keep func(card.Button) bool) (kept [][]card.Button) {
	for _, row := range rows {
		row = slices.DeleteFunc(slices.Clone(row), func(b card.Button) bool { return !keep(b) })
		if len(row) > 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

// standIn returns the card to show if the platform rejects the view's. It has no text
// from outside, and only the buttons that deny or stop.
func standIn(subject string, view View) *card.Card {
	if ids.Kind(subject) == remarkKind {
		return nil // the inbox does not have it
	}
	return &card.Card{
		Heading: view.Card.Heading,
		Body:    []card.Block{card.Sentence("⚠️ This chat refused the card's text."), toInbox(view)},
		Ref:     view.Card.Ref,
		Buttons: keepButtons(view.Card.Buttons, func(b card.Button) bool { return b.Tone == card.Negative }),
	}
}

// orStandIn shows the receipt's card or, if that is rejected, its stand-in.
func (r *receipt) orStandIn(show func(card.Card) error) error {
	err := show(r.card)
	if r.standIn == nil || !isRejection(err) {
		return err
	}
	r.card, r.incomplete, r.leftOut = *r.standIn, true, err.Error()
	return show(r.card)
}

// orWithoutReply posts something as a reply or, if that is rejected, by itself.
func orWithoutReply(to Destination, post func(Destination) error) error {
	err := post(to)
	if to.ReplyTo == "" || !isRejection(err) {
		return err
	}
	to.ReplyTo = ""
	return post(to)
}

// send posts the receipt's card, or as much of it as the chat takes.
func (p *platform) send(ctx context.Context, r *receipt) error {
	return r.orStandIn(func(c card.Card) error {
		return orWithoutReply(r.to, func(to Destination) (err error) {
			r.messageID, err = p.adapter.Send(ctx, to, c)
			return err
		})
	})
}

// afterFileFailure returns when to go on. Only a rate limit makes the room wait for a file.
func (d *delivery) afterFileFailure(tx *store.Tx, l lease, r receipt) time.Time {
	d.lastError = r.failure.Error()
	if r.failure.After > 0 || r.failure.MovedTo != "" {
		return l.place
	}
	if l.retriesFiles {
		d.filesAt = nextTry(ids.Time(d.id), tx.Now())
		return l.place
	}
	d.failures++
	if !isRefusal(r.failure) && d.failures < maxDoubtfulTries {
		return tx.Now().Add(sendRetry.Delay(d.failures))
	}
	d.filesRefused, d.failures = true, 0
	return l.place
}

// afterFileSent counts a file. If the card has had to go without it, the rest follows, and then a whole card.
func (d *delivery) afterFileSent() {
	d.filesSent++
	if d.filesRefused {
		d.filesRefused, d.filesAt, d.fresh = false, time.Time{}, true
		d.wanted++
	}
}

// afterShowing notes what a card that was just sent or edited offers, and what it lacks.
func (d *delivery) afterShowing(tx *store.Tx, r receipt) {
	d.pressable, d.incomplete, d.filesAt = r.pressable(), r.incomplete, time.Time{}
	if !r.approves || d.filesSent >= len(r.files) {
		return
	}
	switch {
	case d.filesRefused:
		d.filesAt = nextTry(ids.Time(d.id), tx.Now())
	case !d.fresh:
		// The card is there without files that nothing else will bring.
		d.filesRefused, d.filesAt = true, tx.Now()
	}
}
