package mediation

import (
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// roomTopic changes when a room may have work. With no id it stands for every room.
func roomTopic(roomID string) store.Topic { return store.Topic{Kind: "room", Key: roomID} }

// moment is how long TouchSoon waits for a further change.
const moment = 700 * time.Millisecond

// Show makes the rooms show a subject's card.
func Show(tx *store.Tx, subject, agentID string, urgency Urgency, rooms ...directory.Room) error {
	for _, room := range rooms {
		if err := show(tx, subject, agentID, urgency, room, Destination{}); err != nil {
			return err
		}
	}
	return nil
}

func show(tx *store.Tx, subject, agentID string, urgency Urgency, room directory.Room, where Destination) error {
	tx.Notify(roomTopic(room.ID))
	added, err := tx.Changed(insertDelivery, ids.New("dlv"), room.Workspace, subject, room.ID, agentID,
		where.Thread, where.ReplyTo, tx.Now(), urgency)
	if err != nil || added {
		return err
	}
	return tx.Exec(touchAgain, subject, tx.Now(), urgency, room.ID)
}

// Touch says that a subject's card has changed. However often it is called
// before a worker gets there, each copy is edited once, as at least Normal.
func Touch(tx *store.Tx, subject string) error {
	return wakeRooms(tx, touchSubject, subject, tx.Now(), Normal)
}

// TouchAs is Touch for a change that gives the card another urgency, higher or lower. A Tapped card stays so.
func TouchAs(tx *store.Tx, subject string, urgency Urgency) error {
	return wakeRooms(tx, touchSubjectAs, subject, tx.Now(), urgency)
}

// TouchSoon is Touch for a change that another is likely to follow. It waits a moment, so that
// one edit shows both. It neither delays nor lowers what the card is owed already.
func TouchSoon(tx *store.Tx, subject string, urgency Urgency) error {
	return wakeRooms(tx, touchSubject, subject, tx.Now().Add(moment), urgency)
}

// Resend is Touch, and also brings a new copy to the end of each chat, as Urgent.
func Resend(tx *store.Tx, subject string) error {
	return wakeRooms(tx, resendSubject, subject, tx.Now(), Urgent)
}

// ResendTo is Resend for some of the rooms that have the card.
func ResendTo(tx *store.Tx, subject string, rooms ...directory.Room) error {
	for _, room := range rooms {
		tx.Notify(roomTopic(room.ID))
		if err := tx.Exec(resendIn, subject, tx.Now(), Urgent, room.ID); err != nil {
			return err
		}
	}
	return nil
}

// Refresh renders again the cards in a room that have buttons, for when what
// the room may see has changed.
func Refresh(tx *store.Tx, roomID string) error {
	return wakeRooms(tx, touchRoom, roomID, tx.Now(), Normal)
}

func wakeRooms(tx *store.Tx, update, key string, due time.Time, urgency Urgency) error {
	rooms, err := store.All(tx, store.Value[string], update, key, due, urgency)
	for _, id := range rooms {
		tx.Notify(roomTopic(id))
	}
	return err
}

// Unsent counts an agent's subjects of one kind that a reachable room still waits for.
func Unsent(tx *store.Tx, agentID, kind string) (int, error) {
	return store.Scalar[int](tx, countUnsent, agentID, kind+"%")
}

// DeliveryState says how far a card has come on its way to one room.
type DeliveryState string

// The states of a delivery.
const (
	Queued   DeliveryState = "queued"
	Sent     DeliveryState = "sent"
	Retrying DeliveryState = "retrying"
	Failed   DeliveryState = "failed"
	// Skipped says that the subject stopped mattering before it was sent, or could not be sent silently.
	Skipped DeliveryState = "skipped"
)

const notWhole = "the chat lacks some of its text or files; the web inbox has all of it"

// Delivery reports on one room's copy of a card.
type Delivery struct {
	Platform string
	Room     string
	State    DeliveryState
	// Error is the cause, while the state is Retrying or Failed. With Sent, it says that the card is not whole.
	Error string
}

// Deliveries reports on each room that a subject was meant for.
func Deliveries(tx *store.Tx, subject string) ([]Delivery, error) {
	type row struct {
		room, lastError, unreachable               string
		owed, fresh, rejected, hasCopy, incomplete bool
	}
	columns := func(r *row) []any {
		return []any{&r.room, &r.owed, &r.fresh, &r.rejected, &r.lastError, &r.hasCopy, &r.unreachable, &r.incomplete}
	}
	rows, err := store.All(tx, columns, selectDeliveriesOf, subject)
	if err != nil {
		return nil, err
	}
	reports := make([]Delivery, len(rows))
	for i, r := range rows {
		var report Delivery
		if report.Platform, report.Room, err = directory.DescribeRoom(tx, r.room); err != nil {
			return nil, err
		}
		switch {
		case r.rejected:
			report.State, report.Error = Failed, r.lastError
		case r.owed && r.unreachable != "":
			report.State, report.Error = Failed, r.unreachable
		case r.owed && r.lastError != "":
			report.State, report.Error = Retrying, r.lastError
		case r.hasCopy && r.incomplete:
			report.State, report.Error = Sent, notWhole
		case r.hasCopy:
			report.State = Sent
		case r.fresh:
			report.State = Queued
		default:
			report.State = Skipped
		}
		reports[i] = report
	}
	return reports, nil
}
