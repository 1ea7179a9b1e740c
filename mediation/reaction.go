package mediation

import (
	"context"
	"time"

	"github.com/gateway/gateway/store"
)

// mayReact reports whether a reaction may still take the place of a new card. Once a card is there, it stays.
func (p *platform) mayReact(l lease, mark Mark) bool {
	return p.reactor != nil && mark != NoMark && l.replyTo != "" && l.sends == 0 && l.failures < maxDoubtfulTries
}

// react puts the view's mark on the message that the delivery answers. It reports
// false if the platform refuses that, so that the card has to go instead.
func (p *platform) react(ctx context.Context, l lease, r *receipt) (done bool, err error) {
	if l.reaction == r.mark && l.failures == 0 && l.earlierDoubt == 0 {
		return true, nil
	}
	r.call = reactCall
	err = p.reactor.React(ctx, r.to.Chat, l.replyTo, r.mark)
	if isRefusal(err) {
		r.call = noCall
		return false, nil
	}
	return true, err
}

// unreact takes off a reaction that a card has replaced. If that is refused, the card has to do.
func (p *platform) unreact(ctx context.Context, l lease, r *receipt) error {
	r.call, r.mark = reactCall, NoMark
	if p.reactor == nil {
		return nil
	}
	err := p.reactor.React(ctx, r.to.Chat, l.replyTo, NoMark)
	if isRefusal(err) {
		return nil
	}
	return err
}

// hasStaleReaction reports whether a reaction is still there although the card has been sent.
func (d *delivery) hasStaleReaction() bool { return d.reaction != NoMark && d.sends > 0 }

// afterReactCall returns when to look at the delivery again.
func (d *delivery) afterReactCall(tx *store.Tx, l lease, r receipt) time.Time {
	if r.failure == nil {
		d.reaction, d.failures, d.lastError = r.mark, 0, ""
		if r.mark != NoMark {
			d.fresh, d.doubted = d.wanted != l.wanted, 0
		}
		return l.place
	}
	d.lastError = r.failure.Error()
	if r.failure.Class == Retry {
		return l.place
	}
	d.failures++
	if r.mark != NoMark {
		d.reaction = r.mark // it may be there
	}
	return tx.Now().Add(sendRetry.Delay(d.failures))
}
