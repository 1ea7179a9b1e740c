package mediation

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const uploadTimeout = 5 * time.Minute

// errInternal stands in for a cause that is for the log, since agents read a delivery's error.
var errInternal = errors.New("the gateway could not prepare this card; its log gives the cause")

// perform renders a leased delivery as it is now, and posts or edits at most one message.
func (p *platform) perform(ctx context.Context, l lease, f *splitCache) (r receipt) {
	r.room = l.room
	defer func() {
		// One card that cannot be rendered must not stop the server at every start.
		if cause := recover(); cause != nil {
			r.failure = &SendError{Err: p.internal(l, fmt.Errorf("panic: %v", cause))}
		}
	}()
	if err := p.call(ctx, l, f, &r); err != nil {
		r.failure = classify(err)
	}
	return r
}

func (p *platform) internal(l lease, cause error) error {
	p.log.Error("cannot prepare a card", "subject", l.subject, "error", cause)
	return errInternal
}

// outgoing is a card that fits its platform, and what goes with it.
type outgoing struct {
	card  card.Card
	files []Attachment
	live  bool
	// more says that the card is one part of a long text, and not the last.
	more bool
	// placeholder, if there is one, goes in place of a part that the platform rejects.
	placeholder *card.Card
	// copies are the messages known to show the card.
	copies []string
	placement
	// inParts says that the card is sent in parts, which filesSent counts.
	inParts bool
}

func (o outgoing) pressable() bool { return len(o.card.Buttons) > 0 }

func (p *platform) prepare(ctx context.Context, l lease, f *splitCache) (out outgoing, err error) {
	var view View
	err = p.db.Read(ctx, func(tx *store.Tx) error {
		room, err := directory.RoomByID(tx, l.room)
		if err != nil {
			return err
		}
		if view, err = p.hub.render(tx, l.subject, room); err != nil {
			return err
		}
		if out.placement, err = p.place(tx, l, room, view); err == nil && l.earlierDoubt != 0 {
			out.copies, err = store.All(tx, store.Value[string], selectCopies, l.id)
		}
		return err
	})
	if err != nil {
		return out, p.internal(l, err)
	}
	for _, file := range view.Attachments {
		if limit := p.info.MaxFile; limit == 0 || file.Size <= limit {
			out.files = append(out.files, file)
			continue
		}
		tooLarge := card.Quote("⚠️ ", file.Name, " is too large for this chat. It is in the web inbox.")
		view.Card.Status = append(view.Card.Status, card.Line(tooLarge...))
	}
	out.live, out.inParts = view.Live && (!view.Silent || p.info.Silences), view.InParts
	if view.InParts {
		// Each part is sent as the card was, and counts as one of the files ahead of it.
		parts := f.split(l, view.Card, p.adapter.Fits)
		next := min(l.filesSent, len(parts)-1)
		out.card, out.more, out.placeholder = parts[next], next < len(parts)-1, placeholder(next, len(parts))
		return out, nil
	}
	var fullText []byte
	out.card, fullText = card.Fit(view.Card, p.adapter.Fits)
	if fullText != nil {
		load := func(*store.Tx) ([]byte, error) { return fullText, nil }
		out.files = append(out.files, Attachment{Name: l.subject + ".txt", Load: load})
	}
	return out, nil
}

func (p *platform) call(ctx context.Context, l lease, f *splitCache, r *receipt) error {
	if !l.fresh && l.edit == "" {
		return nil
	}
	out, err := p.prepare(ctx, l, f)
	if err != nil {
		return err
	}
	r.outgoing, r.thread = out, out.to.Thread
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if !l.fresh {
		r.call = editCall
		return p.adapter.Edit(callCtx, out.to.Chat, l.edit, out.card)
	}
	// A card that may be there is looked for even if it no longer matters, to close it.
	if finder, finds := p.adapter.(Finder); finds && l.earlierDoubt != 0 {
		r.call = findCall
		if r.messageID, err = finder.Find(callCtx, out.to, out.card.Ref, out.copies); err != nil || r.messageID != "" {
			return err
		}
		r.call = noCall
	}
	switch {
	case !out.live:
		return nil
	case out.step.yield:
		r.call = yieldCall
		return nil
	case out.step.title != "":
		r.call = threadCall
		r.thread, err = p.threader.StartThread(callCtx, out.to.Chat, out.step.from, out.step.title)
		return err
	case l.filesSent < len(out.files):
		r.call = fileCall
		return p.sendFile(ctx, l, out)
	}
	r.call = sendCall
	r.messageID, err = p.adapter.Send(callCtx, out.to, out.card)
	if err != nil && out.placeholder != nil && classify(err).Class == Rejected {
		r.leftOut = err.Error()
		r.messageID, err = p.adapter.Send(callCtx, out.to, *out.placeholder)
	}
	if err == nil && r.messageID == "" {
		err = errors.New("the platform's reply has no message id")
	}
	return err
}

func (p *platform) sendFile(ctx context.Context, l lease, out outgoing) error {
	file := out.files[l.filesSent]
	data, err := store.Fetch(ctx, p.db, file.Load)
	if err != nil {
		return p.internal(l, err)
	}
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	out.to.Key = l.key("file " + strconv.Itoa(l.filesSent))
	return p.adapter.SendFile(ctx, out.to, File{Name: file.Name, Ref: out.card.Ref, Data: data})
}
