package mediation

import (
	"cmp"
	"context"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// maxThreadFailures is how many failed sends, its own or those of the card that it is
// under, a card waits out before it gives up its thread and goes to the room itself.
const maxThreadFailures = 4

// placement is where a new message goes.
type placement struct {
	to Destination
	// aside says that it goes to a thread which is not the room itself.
	aside bool
	step  threadStep
}

// threadStep is what has to happen, if anything, before a message has its place.
type threadStep struct {
	// owner is the subject whose thread it is.
	owner string
	// yield says that the owner's card goes first.
	yield bool
	// title, if set, is that of a thread to start.
	title string
	// from is the message to start it from, if any, and since is when that was sent.
	from  string
	since time.Time
}

// place decides where a delivery's next message goes. An answer stays with what it answers.
func (p *platform) place(tx *store.Tx, l lease, room directory.Room, view View) (at placement, err error) {
	at.to = Destination{Chat: room.Chat, Thread: room.Thread, Key: l.key("card"), Silent: view.Silent}
	switch {
	case !l.fresh && !l.retriesFiles:
	case l.thread != "" || l.replyTo != "":
		if !l.unthreaded {
			at.to.Thread, at.to.ReplyTo = cmp.Or(l.thread, room.Thread), l.replyTo
		}
	case view.Under != "":
		err = p.placeUnder(tx, l, room, view, &at)
	case view.Thread != "" && p.info.EmptyThreads && p.mayThread(l, room):
		err = placeInside(tx, l, view, &at)
	}
	at.aside = at.to.Thread != room.Thread
	at.to.Silent = at.to.Silent || room.Project == "" && room.Person.QuietAt(tx.Now())
	return at, err
}

func (p *platform) mayThread(l lease, room directory.Room) bool {
	return p.threader != nil && room.Thread == "" && !l.unthreaded
}

func threadTitle(view View) string { return card.RevealLine(mask.Text(view.Thread)) }

// placeInside puts a card in its own thread. Starting one cannot be silenced, so a
// silent card leaves that to the first card under it.
func placeInside(tx *store.Tx, l lease, view View, at *placement) error {
	thread, settled, err := store.One(tx, store.Value[string], selectThreadOf, l.room, l.subject)
	if err != nil {
		return err
	}
	if !settled && !view.Silent {
		at.step = threadStep{owner: l.subject, title: threadTitle(view)}
	}
	copies, err := store.Scalar[int](tx, countCopies, l.id)
	// If the room already has the card, its copy in the thread notifies nobody.
	at.to.Thread, at.to.Silent = thread, view.Silent || thread != "" && copies > 0
	return err
}

// placeUnder puts a card in the thread of the one that it is under, or else makes it a reply to that.
func (p *platform) placeUnder(tx *store.Tx, l lease, room directory.Room, view View, at *placement) error {
	owner, found, err := store.One(tx, deliveryColumns, selectDeliveryTo, view.Under, room.ID)
	if err != nil || !found {
		return err
	}
	at.step.owner = view.Under
	at.step.yield = owner.fresh && !owner.dueAt.IsZero() && owner.leaseToken == "" && owner.failures < maxThreadFailures
	columns := func(s *threadStep) []any { return []any{&s.from, &s.since} }
	newest, _, err := store.One(tx, columns, selectNewestCopy, owner.id, room.Thread)
	at.to.ReplyTo = newest.from
	if err != nil || !p.mayThread(l, room) {
		return err
	}
	thread, settled, err := store.One(tx, store.Value[string], selectThreadOf, room.ID, view.Under)
	if thread != "" {
		at.to.Thread, at.to.ReplyTo, at.to.Prominent = thread, "", len(view.Card.Buttons) > 0
	}
	if err != nil || settled || at.step.yield || newest.from == "" {
		return err
	}
	if !p.info.EmptyThreads {
		at.step.from, at.step.since = newest.from, newest.since
	}
	top, err := p.hub.render(tx, view.Under, room)
	at.step.title = threadTitle(top)
	return err
}

// afterThreadCall records a new thread, or that there can be none. After a
// failure this card goes without, and the next one tries again.
func (d *delivery) afterThreadCall(tx *store.Tx, r receipt) error {
	if r.failure != nil {
		d.unthreaded = true
		return nil
	}
	added, err := tx.Changed(insertThread, d.room, r.step.owner, d.workspace, r.thread)
	if err != nil || !added || r.thread == "" {
		return err
	}
	since := r.step.since
	if since.IsZero() {
		since = tx.Now()
	}
	err = tx.Exec(insertCursor, d.room, r.thread, d.workspace, since)
	if err != nil || r.step.from != "" || r.step.owner == d.subject {
		return err
	}
	// The thread is empty, and its owner's card heads it.
	return tx.Exec(resendIn, r.step.owner, tx.Now(), Urgent, d.room)
}

// blamesThread reports whether a failed call is worth making in the room itself.
// A remark is not: it makes no sense away from what it answers.
func (d *delivery) blamesThread(r receipt) bool {
	givenUp := d.failures >= maxThreadFailures && d.thread == ""
	return r.aside && ids.Kind(d.subject) != remarkKind && (r.failure.Class != Unknown || givenUp)
}

// leaveThread sends the next message to the room itself. The one after it tries
// the thread again, which may have been unlocked by then.
func (d *delivery) leaveThread(tx *store.Tx, r receipt) error {
	d.unthreaded, d.failures, d.lastError = true, 0, ""
	if !r.inParts {
		d.filesSent, d.filesRefused = 0, false
	}
	if r.failure.Class != Unreachable {
		return nil
	}
	// If the thread is gone, so are the open cards in it. An edit finds out.
	return tx.Exec(touchThread, d.room, tx.Now(), Urgent, r.thread)
}

// threadOwner returns the subject whose own thread this is, or "".
func threadOwner(tx *store.Tx, roomID, thread string) (string, error) {
	if thread == "" {
		return "", nil
	}
	return store.Scalar[string](tx, selectThreadOwner, roomID, thread)
}

// inOwnThread reports whether something was said in a subject's own thread.
func (p *platform) inOwnThread(ctx context.Context, at Origin) (bool, error) {
	if at.Thread == "" {
		return false, nil
	}
	return store.Fetch(ctx, p.db, func(tx *store.Tx) (bool, error) {
		from, err := p.identify(tx, at, "")
		if err != nil {
			return false, err
		}
		owner, err := threadOwner(tx, from.room.ID, at.Thread)
		return owner != "", err
	})
}
