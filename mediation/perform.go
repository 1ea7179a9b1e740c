package mediation

import (
	"context"
	"errors"
	"fmt"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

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
	// standIn, if there is one, goes in place of a card that the platform rejects.
	standIn *card.Card
	// incomplete says that the card lacks some of its text or files, and approves that it is one which asks consent.
	incomplete, approves bool
	// mark is the reaction that says as much as the card, if any does.
	mark Mark
	// copies are the messages known to show the card.
	copies []string
	placement
	// inParts says that the card is sent in parts, which filesSent counts.
	inParts bool
}

func (o outgoing) pressable() bool { return len(o.card.Buttons) > 0 }

func (p *platform) prepare(ctx context.Context, l lease, f *splitCache) (out outgoing, err error) {
	var view View
	var notify []card.Mention
	err = p.db.Read(ctx, func(tx *store.Tx) error {
		room, err := directory.RoomByID(tx, l.room)
		if err != nil {
			return err
		}
		if view, err = p.hub.render(tx, l.subject, room); err != nil {
			return err
		}
		if out.placement, err = p.place(tx, l, room, view); err != nil || !l.fresh {
			return err
		}
		if notify, err = l.mentions(tx, view, room); err == nil && l.earlierDoubt != 0 {
			out.copies, err = store.All(tx, store.Value[string], selectCopies, l.id)
		}
		return err
	})
	if err != nil {
		return out, p.internal(l, err)
	}
	out.mark, out.approves = view.Reaction, view.Approves != nil
	out.live, out.inParts = view.Live && (!view.Silent || p.info.Silences), view.InParts
	if view.InParts {
		// Each part is sent as the card was, and counts as one of the files ahead of it.
		parts := f.split(l, view.Card, p.adapter.Fits)
		next := min(l.filesSent, len(parts)-1)
		out.card, out.more, out.standIn = parts[next], next < len(parts)-1, placeholder(next, len(parts))
		return out, nil
	}
	p.fit(l, view, &out)
	p.mention(&out.card, notify)
	out.standIn = standIn(l.subject, view)
	if out.standIn != nil {
		p.mention(out.standIn, notify)
	}
	return out, nil
}

func (p *platform) call(ctx context.Context, l lease, f *splitCache, r *receipt) error {
	if !l.fresh && l.edit == "" && !l.retriesFiles && !l.hasStaleReaction() {
		return nil
	}
	out, err := p.prepare(ctx, l, f)
	if err != nil {
		return err
	}
	r.outgoing, r.thread = out, out.to.Thread
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	switch {
	case l.fresh:
		return p.post(ctx, l, r)
	case l.edit != "":
		r.call = editCall
		return r.orStandIn(func(c card.Card) error { return p.adapter.Edit(callCtx, out.to.Chat, l.edit, c) })
	case l.hasStaleReaction():
		return p.unreact(callCtx, l, r)
	case out.approves && l.filesSent < len(out.files):
		return p.sendFile(ctx, l, r)
	}
	return nil
}

// post takes the next step towards a new message.
func (p *platform) post(ctx context.Context, l lease, r *receipt) (err error) {
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A card that may be there is looked for even if it no longer matters, to close it.
	if finder, finds := p.adapter.(Finder); finds && l.earlierDoubt != 0 {
		r.call = findCall
		if r.messageID, err = finder.Find(callCtx, r.to, r.card.Ref, r.copies); err != nil || r.messageID != "" {
			return err
		}
		r.call = noCall
	}
	if r.live && p.mayReact(l, r.mark) {
		done, err := p.react(callCtx, l, r)
		if done {
			return err
		}
	}
	switch {
	case !r.live:
		return nil
	case r.step.yield:
		r.call = yieldCall
		return nil
	case r.step.title != "":
		r.call = threadCall
		r.thread, err = p.threader.StartThread(callCtx, r.to.Chat, r.step.from, r.step.title)
		return err
	case l.filesSent < len(r.files) && !l.filesRefused:
		return p.sendFile(ctx, l, r)
	}
	r.call = sendCall
	err = p.send(callCtx, r)
	if err == nil && r.messageID == "" {
		err = errors.New("the platform's reply has no message id")
	}
	return err
}
