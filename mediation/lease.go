package mediation

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

const (
	leaseLength = 30 * time.Second
	callTimeout = 15 * time.Second
	// repairDelay leaves a platform a little time to apply a call that we gave up on.
	repairDelay = callTimeout + 5*time.Second
)

var sendRetry = backoff.Curve{First: time.Second, Max: 2 * time.Minute}

var (
	errLeaseLost = errors.New("the lease has changed hands")
	errChatMoved = errors.New("the chat has a new id")
)

// lease is the right to make one call to a platform for a delivery.
type lease struct {
	delivery
	// edit is the message to edit, if the call is an edit.
	edit string
	// place and earlierRepair are the dueAt and repairAt from before the lease.
	place, earlierRepair time.Time
	// earlierDoubt is doubted from before the lease.
	earlierDoubt int64
	// retriesFiles says that the card is as it should be, and its refused files are to be offered again.
	retriesFiles bool
}

// acquire leases a due delivery. The commit says that a call may be under way,
// so a worker that dies needs to record nothing.
func acquire(tx *store.Tx, d delivery) (lease, error) {
	now := tx.Now()
	if store.Due(d.repairAt, now) {
		d.wanted++
		d.repairAt = time.Time{}
	}
	l := lease{place: d.dueAt, earlierRepair: d.repairAt, earlierDoubt: d.doubted}
	if d.fresh {
		d.tried, d.doubted = true, cmp.Or(d.doubted, d.wanted)
	} else {
		var err error
		if l.edit, err = d.staleCopy(tx); err != nil {
			return l, err
		}
		d.repairAt = now.Add(repairDelay)
		l.retriesFiles = l.edit == "" && store.Due(d.filesAt, now)
	}
	d.leaseToken, d.dueAt = rand.Text(), now.Add(leaseLength)
	l.delivery = d
	return l, d.save(tx)
}

func (l lease) renew(tx *store.Tx) error {
	held, err := tx.Changed(renewLease, l.id, l.leaseToken, tx.Now().Add(leaseLength))
	if err == nil && !held {
		err = errLeaseLost
	}
	return err
}

// call is what a worker did with a lease.
type call int

const (
	noCall call = iota
	fileCall
	findCall
	sendCall
	editCall
	threadCall
	reactCall
	// yieldCall is no call: the card that this one is under goes first.
	yieldCall
)

// receipt is a worker's report on its lease.
type receipt struct {
	// outgoing is zero if no card was prepared.
	outgoing
	call      call
	room      string
	messageID string
	failure   *SendError
	// thread is where a new message went, or the one that a threadCall started.
	thread string
	// leftOut is why the message is only a stand-in.
	leftOut string
}

// settle ends a lease. It reports false if the lease had changed hands.
func (l lease) settle(tx *store.Tx, r receipt) (held bool, err error) {
	if r.room != l.room || (r.call == sendCall && r.failure == nil && r.messageID == "") {
		return false, fmt.Errorf("a receipt for %s needs the room that was leased and a message id", l.id)
	}
	d, found, err := store.One(tx, deliveryColumns, selectDelivery, l.id)
	if err != nil || !found {
		return false, err
	}
	room, err := directory.RoomByID(tx, d.room)
	if err != nil {
		return false, err
	}
	if r.to.Chat != "" && r.to.Chat != room.Chat {
		// The call went to the chat's old id, and in the new chat its message's id would name another message.
		r.call, r.failure = noCall, &SendError{Class: Retry, Err: errChatMoved}
	}
	if d.leaseToken != l.leaseToken {
		return false, d.afterStrayCall(tx, l, r)
	}
	d.leaseToken = ""
	if r.call != editCall || r.failure == nil || r.failure.Class != Unknown {
		d.repairAt = l.earlierRepair
	}
	mayHaveSent := r.call == sendCall && (r.failure == nil || r.failure.Class == Unknown)
	if !mayHaveSent && d.sends == l.sends {
		d.doubted = l.earlierDoubt
	}
	next := l.place
	switch {
	case r.call == threadCall:
		err = d.afterThreadCall(tx, r)
	case r.call == reactCall:
		next = d.afterReactCall(tx, l, r)
	case r.failure == nil:
		err = d.afterSuccess(tx, room, l, r)
	case r.call == fileCall:
		next = d.afterFileFailure(tx, l, r)
	default:
		next, err = d.afterFailure(tx, room, l, r)
	}
	if err != nil {
		return false, err
	}
	return true, d.reschedule(tx, next)
}

func (d *delivery) afterSuccess(tx *store.Tx, room directory.Room, l lease, r receipt) error {
	d.failures, d.lastError = 0, ""
	if r.leftOut != "" {
		if err := d.record(tx, room, store.DeliveryFailed, r.leftOut); err != nil {
			return err
		}
	}
	switch r.call {
	case noCall:
		if l.retriesFiles {
			d.filesAt = time.Time{}
		}
		// A change since the render may have made the subject live again.
		if l.fresh && d.wanted == l.wanted {
			d.fresh, d.doubted = false, 0
		}
	case yieldCall:
		return tx.Exec(bringForward, r.step.owner, d.room, l.place.Add(-time.Millisecond), l.urgency)
	case fileCall:
		d.afterFileSent()
	case sendCall, findCall:
		if err := resume(tx, room); err != nil {
			return err
		}
		if r.more {
			d.sent()
			d.fresh, d.filesSent = true, l.filesSent+1
			// It is recorded so that a reply to it finds its subject, and is never edited.
			return d.addSent(tx, r, math.MaxInt64)
		}
		if d.sends == l.sends {
			d.sent()
		}
		d.afterShowing(tx, r)
		// A platform that found or deduplicated the message kept it as it was first sent.
		if err := d.addSent(tx, r, l.doubted); err != nil {
			return err
		}
		return d.record(tx, room, store.DeliverySent, "")
	case editCall:
		d.afterShowing(tx, r)
		return d.addCopy(tx, l.edit, l.wanted)
	}
	return nil
}

// addSent is addCopy for the new message in a receipt.
func (d *delivery) addSent(tx *store.Tx, r receipt, shown int64) error {
	if err := d.addCopy(tx, r.messageID, shown); err != nil || r.thread == "" {
		return err
	}
	return tx.Exec(setCopyThread, d.room, r.messageID, r.thread)
}

// afterFailure returns when to try again. Where the whole room has to wait, the
// delivery keeps its place and the worker does the waiting.
func (d *delivery) afterFailure(tx *store.Tx, room directory.Room, l lease, r receipt) (time.Time, error) {
	d.failures++
	d.lastError = r.failure.Error()
	class := r.failure.Class
	if d.doubted == 0 && (class == Retry || class == Unreachable) {
		d.unthreaded = false // if the room fails too, the thread was not to blame
	}
	if d.doubted == 0 && l.fresh && (class == Unreachable || class == Retry && r.failure.After == 0) {
		d.filesRefused = false // and neither were the files
	}
	switch {
	case class == Retry:
		return l.place, nil
	case class == Rejected && r.call == findCall:
		// The search will never work, and a second copy is better than no card.
		d.doubted = 0
		return l.place, nil
	case d.blamesThread(r):
		return l.place, d.leaveThread(tx, r)
	case class == Gone && r.call == editCall:
		// A change since the render may have made the subject live again.
		return l.place, d.dropCopy(tx, l.edit, r.live || d.wanted != l.wanted)
	case class == Unreachable:
		return l.place, d.afterUnreachable(tx, room)
	case class == Rejected:
		// A newer revision is another message, and gets its own chance.
		d.rejected = d.wanted == l.wanted
		return l.place, d.record(tx, room, store.DeliveryFailed, d.lastError)
	default:
		return tx.Now().Add(sendRetry.Delay(d.failures)), nil
	}
}

func (d *delivery) afterUnreachable(tx *store.Tx, room directory.Room) error {
	if ids.Kind(d.subject) == remarkKind && d.thread != "" && d.thread != room.Thread {
		// Perhaps only that thread is locked or gone, and the remark would stop the room at every retry.
		d.rejected = true
		return nil
	}
	known, err := WhyUnreachable(tx, room.ID)
	if err == nil {
		err = suspend(tx, room, d.lastError)
	}
	if err != nil || known != "" {
		return err
	}
	return d.record(tx, room, store.DeliveryFailed, d.lastError)
}

// dropCopy forgets a deleted message, and replaces the last one of a live card.
func (d *delivery) dropCopy(tx *store.Tx, messageID string, live bool) error {
	d.failures, d.lastError = 0, ""
	// A thread that hung from the message starts afresh from the next copy.
	err := errors.Join(tx.Exec(deleteCopy, d.room, messageID), tx.Exec(forgetThread, d.room, messageID))
	if err != nil {
		return err
	}
	copies, err := store.Scalar[int](tx, countCopies, d.id)
	if live && copies == 0 {
		// Whoever cleared the chat took the card's files with it.
		d.fresh, d.filesSent, d.filesRefused = true, 0, false
	}
	return err
}

// afterStrayCall cleans up after a worker that lost its lease. The lease fenced
// the database but not the platform, so its call may have taken effect.
func (d *delivery) afterStrayCall(tx *store.Tx, l lease, r receipt) error {
	switch {
	case r.call == sendCall && r.failure == nil && !r.more:
		d.pressable = d.pressable || r.pressable()
		if err := d.addSent(tx, r, l.doubted); err != nil {
			return err
		}
	case r.call == editCall:
		d.wanted++
	case r.call == reactCall && r.mark != NoMark:
		d.reaction, d.fresh = r.mark, d.fresh || d.sends == 0
	default:
		return nil
	}
	return d.reschedule(tx, tx.Now())
}

// record logs the progress of an agent's card, and nothing about the gateway's own remarks.
func (d *delivery) record(tx *store.Tx, room directory.Room, eventType store.EventType, cause string) error {
	if d.agent == "" {
		return nil
	}
	return recordIn(tx, room, eventType, d.subject, d.agent, cause)
}
