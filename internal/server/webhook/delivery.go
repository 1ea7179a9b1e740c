package webhook

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/store"
)

// lease outlasts an attempt, so it needs no renewing.
const lease = 2 * timeout

var retry = backoff.Curve{First: time.Second, Max: 5 * time.Minute}

// delivery is a webhook's next message.
type delivery struct {
	hook  hook
	event store.Event
	// failures counts the attempts at this event.
	failures int
	// due says that it can be sent now. If not, notBefore is when to look again, or zero if nothing is owed.
	due        bool
	notBefore  time.Time
	leaseToken string
}

// nextDelivery puts a new event ahead of those that have failed, so that they cannot hold it up.
func nextDelivery(tx *store.Tx, of hook) (d delivery, err error) {
	var found bool
	d.hook, found, err = store.One(tx, hookColumns, selectHook, of.agentID, of.secret)
	if !found || d.hook.gone {
		return d, err
	}
	if d.hook.idleUntil.After(tx.Now()) {
		d.notBefore = d.hook.idleUntil
		return d, nil
	}
	if d.event, d.due, err = store.NextEnding(tx, of.agentID, d.hook.delivered); d.due || err != nil {
		return d, err
	}
	failed, found, err := store.One(tx, retryColumns, selectNextRetry, of.agentID)
	d.failures, d.notBefore = failed.failures, failed.notBefore
	if !found || d.notBefore.After(tx.Now()) {
		return d, err
	}
	d.event, d.due, err = store.NextEnding(tx, of.agentID, failed.event.Number-1)
	return d, err
}

func retryColumns(d *delivery) []any { return []any{&d.event.Number, &d.failures, &d.notBefore} }

// leaseNext returns a delivery with no token if there is nothing to send.
func leaseNext(tx *store.Tx, of hook) (delivery, error) {
	d, err := nextDelivery(tx, of)
	if !d.due {
		return d, err
	}
	if d.event.Number > d.hook.delivered {
		behindAnother, err := store.Exists(tx, selectRetryOf, d.event.Subject)
		if err != nil {
			return d, err
		}
		if behindAnother {
			return d, d.keep(tx, tx.Now())
		}
	}
	d.leaseToken = rand.Text()
	return d, tx.Exec(takeLease, of.agentID, d.leaseToken, tx.Now().Add(lease))
}

// keep takes the event out of the cursor's way, to be sent from the given time.
func (d delivery) keep(tx *store.Tx, due time.Time) error {
	if err := tx.Exec(upsertRetry, d.hook.agentID, d.event.Number, d.event.Subject, d.failures, due); err != nil {
		return err
	}
	return tx.Exec(moveCursor, d.hook.agentID, d.event.Number)
}

// release ends the lease, and reports false if it was lost.
func (d delivery) release(tx *store.Tx, pauseUntil time.Time) (bool, error) {
	tx.Notify(hooksTopic)
	h := d.hook
	return tx.Changed(settleLease, h.agentID, d.leaseToken, pauseUntil, h.failures, h.lastError, h.gone)
}

func (d delivery) accepted(tx *store.Tx) error {
	d.hook.failures, d.hook.lastError = 0, ""
	if held, err := d.release(tx, time.Time{}); !held {
		return err
	}
	if err := tx.Exec(deleteRetry, d.hook.agentID, d.event.Number); err != nil {
		return err
	}
	return tx.Exec(moveCursor, d.hook.agentID, d.event.Number)
}

func (d delivery) failed(tx *store.Tx, cause error) error {
	d.failures++
	d.hook.failures++
	d.hook.lastError = fmt.Sprintf("%.300s", strings.ToValidUTF8(cause.Error(), "?"))
	var pauseUntil time.Time
	if refusal, ok := errors.AsType[*statusError](cause); ok {
		d.hook.gone, pauseUntil = refusal.gone(), refusal.retryAt
	}
	if held, err := d.release(tx, pauseUntil); !held {
		return err
	}
	return d.keep(tx, tx.Now().Add(retry.Delay(d.failures)))
}
