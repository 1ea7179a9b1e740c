package mediation

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/gateway/gateway/store"
)

// delivery is one row of the queue.
type delivery struct {
	id, workspace, subject, room, agent string
	thread, replyTo                     string
	// These two are set by whoever raises wanted, and are not saved with the rest.
	urgency Urgency
	// reposted says that someone in the room asked for the new copy, so it mentions nobody.
	reposted bool

	// wanted is the revision that every copy should show.
	wanted int64
	// fresh says that a new message is owed, and tried that one may have gone out.
	fresh, tried bool
	// sends counts the new messages that are known to have gone out.
	sends int64
	// doubted is the wanted revision at the first attempt to send the next one
	// that may have worked, or 0 if there was none.
	doubted int64
	// pressable says that the card had buttons when it was last rendered.
	pressable bool
	// rejected says that the platform will never take this revision.
	rejected bool
	// unthreaded says that the next message goes to the room itself, since its thread has failed.
	unthreaded bool
	// reaction is the mark that is, or may be, on the message that this answers.
	reaction Mark
	// incomplete says that the card, as it was last shown, lacks some of its text or files.
	incomplete bool
	// filesRefused says that the card goes without the files after the first filesSent.
	filesRefused bool
	filesSent    int
	failures     int
	lastError    string

	// dueAt is when a worker should next look, or zero if nothing is owed. Under
	// a lease it is the lease's end, so a lapsed lease comes due by itself.
	dueAt time.Time
	// repairAt is when an edit that may still be on its way can no longer land.
	// Since it may have overwritten a newer one, every copy is then edited again.
	repairAt time.Time
	// filesAt is when to offer refused files again, for a card that cannot approve without them.
	filesAt    time.Time
	leaseToken string
}

func deliveryColumns(d *delivery) []any {
	return []any{&d.id, &d.workspace, &d.subject, &d.room, &d.agent, &d.thread, &d.replyTo,
		&d.wanted, &d.fresh, &d.tried, &d.sends, &d.doubted, &d.pressable, &d.rejected,
		&d.filesSent, &d.failures, &d.lastError,
		&d.dueAt, &d.repairAt, &d.leaseToken, &d.unthreaded,
		&d.urgency, &d.reaction, &d.filesRefused, &d.filesAt, &d.incomplete, &d.reposted}
}

func (d *delivery) save(tx *store.Tx) error {
	return tx.Exec(updateDelivery, d.id, d.wanted, d.fresh, d.tried, d.pressable, d.rejected,
		d.filesSent, d.failures, d.lastError, d.dueAt, d.repairAt, d.leaseToken, d.sends, d.doubted, d.unthreaded,
		d.reaction, d.filesRefused, d.filesAt, d.incomplete)
}

// staleCopy returns the newest message that is behind, or "" if none is.
func (d *delivery) staleCopy(tx *store.Tx) (string, error) {
	return store.Scalar[string](tx, selectStaleCopy, d.id, d.wanted)
}

// addCopy records that a message shows the given revision, or 0 if nobody knows which.
func (d *delivery) addCopy(tx *store.Tx, messageID string, shown int64) error {
	return tx.Exec(upsertCopy, d.room, messageID, d.workspace, d.id, shown, tx.Now())
}

// adopt takes charge of a copy whose send was never settled.
func (d *delivery) adopt(tx *store.Tx, messageID string, shown int64) error {
	if err := d.addCopy(tx, messageID, shown); err != nil {
		return err
	}
	if d.fresh {
		d.sent()
	}
	return d.reschedule(tx, tx.Now())
}

// sent notes that the new message which was owed is there.
func (d *delivery) sent() { d.fresh, d.unthreaded, d.doubted, d.sends = false, false, 0, d.sends+1 }

// key names the next new message, or one of the files ahead of it, to a platform.
func (d *delivery) key(part string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s", d.id, d.sends, part))
	return hex.EncodeToString(sum[:12])
}

// reschedule saves the delivery, due at the given time if anything is owed. A
// delivery under lease keeps its time, since its settle comes here too.
func (d *delivery) reschedule(tx *store.Tx, at time.Time) error {
	if d.leaseToken != "" {
		return d.save(tx)
	}
	stale, err := d.staleCopy(tx)
	switch {
	case err != nil:
		return err
	case d.rejected:
		d.dueAt = time.Time{}
	case d.fresh || stale != "" || d.hasStaleReaction():
		d.dueAt = at
	default:
		d.dueAt, d.failures, d.lastError = d.repairAt, 0, ""
		if d.dueAt.IsZero() {
			d.dueAt = d.filesAt
		}
	}
	if !d.dueAt.IsZero() {
		tx.Notify(roomTopic(d.room))
	}
	return d.save(tx)
}
