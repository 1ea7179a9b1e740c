package mediation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const uploadTimeout = 5 * time.Minute

// perform renders a leased delivery as it is now and makes its one call.
func (p *platform) perform(ctx context.Context, l lease, room directory.Room) (r receipt) {
	r.room = room.ID
	defer func() {
		// One card that cannot be rendered must not stop the server at every start.
		if cause := recover(); cause != nil {
			r.failure = &SendError{Err: fmt.Errorf("internal error: %v", cause)}
		}
	}()
	if err := p.call(ctx, l, room, &r); err != nil {
		r.failure = classify(err)
	}
	return r
}

func (p *platform) call(ctx context.Context, l lease, room directory.Room, r *receipt) error {
	if !l.fresh && l.edit == "" {
		return nil
	}
	view, err := store.Fetch(ctx, p.hub.db, func(tx *store.Tx) (View, error) { return p.hub.render(tx, l.subject, room.ID) })
	if err != nil || (l.fresh && !view.Live) {
		return err
	}
	fitted, whole := card.Fit(view.Card, p.adapter.Fits)
	r.live, r.pressable = view.Live, len(fitted.Buttons) > 0

	files := view.Attachments
	if whole != nil {
		files = append(files, Attachment{Name: l.subject + ".txt", Load: func(*store.Tx) ([]byte, error) { return whole, nil }})
	}
	to := Destination{Chat: room.Chat, Thread: l.thread, ReplyTo: l.replyTo}
	if l.fresh && l.filesSent < len(files) {
		r.call = fileCall
		return p.sendFile(ctx, to, files[l.filesSent], fitted.Ref)
	}

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if !l.fresh {
		r.call = editCall
		return p.adapter.Edit(ctx, room.Chat, l.edit, fitted)
	}
	r.call = sendCall
	if r.messageID, err = p.adapter.Send(ctx, to, fitted); err == nil && r.messageID == "" {
		err = errors.New("the platform's reply has no message id")
	}
	return err
}

func (p *platform) sendFile(ctx context.Context, to Destination, a Attachment, ref string) error {
	data, err := store.Fetch(ctx, p.hub.db, a.Load)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	return p.adapter.SendFile(ctx, to, File{Name: a.Name, Ref: ref, Data: data})
}
