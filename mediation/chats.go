package mediation

import (
	"context"
	"errors"
	"slices"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// maxCursors bounds how many of a room's threads are read after a reconnect.
const maxCursors = 50

// inRooms changes every open room in a chat, in one transaction.
func (p *platform) inRooms(ctx context.Context, chat string, change func(*store.Tx, directory.Room) error) error {
	return p.db.Write(ctx, func(tx *store.Tx) error {
		rooms, err := directory.RoomsAt(tx, p.name, chat)
		for _, room := range rooms {
			err = errors.Join(err, change(tx, room))
		}
		return err
	})
}

// Access implements Receiver.
func (p *platform) Access(ctx context.Context, chat, cause string) error {
	return p.inRooms(ctx, chat, func(tx *store.Tx, room directory.Room) error {
		if cause == "" {
			return resume(tx, room)
		}
		return suspend(tx, room, cause)
	})
}

// Deleted implements Receiver.
func (p *platform) Deleted(ctx context.Context, chat, messageID string) error {
	return p.inRooms(ctx, chat, func(tx *store.Tx, room directory.Room) error {
		if err := p.takeBack(tx, chat, messageID); err != nil {
			return err
		}
		return deleted(tx, room, messageID)
	})
}

func deleted(tx *store.Tx, room directory.Room, messageID string) error {
	d, found, err := store.One(tx, deliveryColumns, selectDeliveryOfCopy, room.ID, messageID)
	if err != nil || !found {
		return err
	}
	if err := d.dropCopy(tx, messageID, d.pressable); err != nil {
		return err
	}
	return d.reschedule(tx, tx.Now())
}

// ThreadDeleted implements Receiver.
func (p *platform) ThreadDeleted(ctx context.Context, chat, thread string) error {
	return p.inRooms(ctx, chat, func(tx *store.Tx, room directory.Room) error {
		copies, err := store.All(tx, store.Value[string], selectThreadCopies, room.ID, thread)
		for _, messageID := range copies {
			err = errors.Join(err, deleted(tx, room, messageID))
		}
		return errors.Join(err, tx.Exec(endThread, room.ID, thread), tx.Exec(deleteCursor, room.ID, thread))
	})
}

// Moved implements Receiver.
func (p *platform) Moved(ctx context.Context, from, to string) error {
	if from == to {
		return nil
	}
	return p.inRooms(ctx, from, func(tx *store.Tx, room directory.Room) error {
		return errors.Join(
			directory.Move(tx, room, to),
			tx.Exec(deleteCopiesIn, room.ID),
			tx.Exec(deleteCursorsIn, room.ID),
			tx.Exec(deleteThreadsIn, room.ID),
			tx.Exec(restartSendsIn, room.ID),
			wakeRooms(tx, resendRoom, room.ID, tx.Now(), Urgent),
			resume(tx, room),
		)
	})
}

// Cursors implements Receiver.
func (p *platform) Cursors(ctx context.Context) ([]Cursor, error) {
	return store.Fetch(ctx, p.db, func(tx *store.Tx) (all []Cursor, err error) {
		rooms, err := directory.RoomsOn(tx, p.name)
		if err != nil {
			return nil, err
		}
		for _, room := range rooms {
			columns := func(c *Cursor) []any {
				c.Chat = room.Chat
				return []any{&c.Thread, &c.After, &c.Since}
			}
			// What was said while the room was closed was not said to the gateway.
			cursors, err := store.All(tx, columns, selectCursors, room.ID, room.OpenedAt, room.Thread, maxCursors)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(cursors, func(c Cursor) bool { return c.Thread == room.Thread }) {
				all = append(all, Cursor{Chat: room.Chat, Thread: room.Thread, Since: room.OpenedAt})
			}
			all = append(all, cursors...)
		}
		return all, nil
	})
}

func advanceCursor(tx *store.Tx, room directory.Room, m Message) error {
	if room.ID == "" || m.Unposted {
		return nil
	}
	return tx.Exec(upsertCursor, room.ID, m.Thread, room.Workspace, m.ID, tx.Now())
}
