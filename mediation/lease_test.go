package mediation

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/gateway/gateway/store"
)

func (r *rig) delivery(subject string) delivery {
	return get(r, func(tx *store.Tx) (delivery, error) {
		d, _, err := store.One(tx, deliveryColumns, selectDeliveryTo, subject, r.ada.ID)
		return d, err
	})
}

// lease takes ada's delivery as a worker would, and then does nothing with it.
func (r *rig) lease(subject string) lease {
	d := r.delivery(subject)
	return get(r, func(tx *store.Tx) (lease, error) { return acquire(tx, d) })
}

func (r *rig) settle(l lease, report receipt) (bool, error) {
	return store.Change(context.Background(), r.db, func(tx *store.Tx) (bool, error) { return l.settle(tx, report) })
}

func TestADeadWorkerIsReplacedWhenItsLeaseLapses(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.halt()
		id := r.ask("a")
		r.lease(id)
		r.start()
		r.revise(id)
		r.jump(leaseLength - time.Millisecond)
		r.wantCalls("ada")
		r.jump(time.Millisecond)
		// The platform may have answered the send with the dead worker's older message.
		r.wantCalls("ada", "send a2", "edit a2")
	})
}

func TestFreedLeasesAreTakenOverAtOnceAndADeadWorkersEditIsRepaired(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.ask("a")
		r.halt()
		r.revise(id)
		r.lease(id)
		r.write(FreeLeases)
		r.start()
		r.wantCalls("ada", "send a1", "edit a2")
		r.pass(repairDelay)
		r.wantCalls("ada", "edit a2")
		r.wantIdle()
	})
}

func TestAStaleTokenNeitherSettlesNorRenews(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.halt()
		id := r.ask("a")
		stale := r.lease(id)
		r.jump(leaseLength)
		current := r.lease(id)
		before := r.delivery(id)
		r.jump(time.Second)
		if err := r.db.Write(t.Context(), stale.renew); !errors.Is(err, errLeaseLost) {
			t.Errorf("renewing gave %v", err)
		}
		for _, report := range []receipt{
			{call: noCall}, {call: fileCall}, {call: sendCall, messageID: "stray"},
			{call: sendCall, failure: classify(failure(Rejected, "no").err)},
			{call: sendCall, failure: classify(failure(Unreachable, "no").err)},
		} {
			report.room = r.ada.ID
			if held, err := r.settle(stale, report); held || err != nil || r.delivery(id) != before {
				t.Errorf("%+v gave %v, %v and left %+v", report, held, err, r.delivery(id))
			}
		}
		if held, err := r.settle(current, receipt{call: sendCall, room: r.ada.ID, messageID: "m"}); !held || err != nil {
			t.Errorf("the current lease gave %v, %v", held, err)
		}
		r.wantEvents(id, "delivery.sent")
	})
}

func TestAReceiptNeedsTheMessageIDAndTheRoomThatWasLeased(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.halt()
		id := r.ask("a")
		l := r.lease(id)
		for _, report := range []receipt{
			{call: sendCall, room: r.ada.ID}, {call: sendCall, messageID: "m"}, {call: sendCall, room: r.bo.ID, messageID: "m"},
		} {
			if held, err := r.settle(l, report); held || err == nil {
				t.Errorf("%+v gave %v, %v", report, held, err)
			}
		}
		r.wantState(id, Queued, "")
	})
}

func TestALongCallKeepsItsLeaseFromAnotherHub(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", mishap{takes: 4 * leaseLength})
		r.open(ticket{name: "a", files: 1}, r.ada)
		stopFirst := r.stop
		defer stopFirst()
		r.start()
		r.pass(time.Hour)
		r.wantCalls("ada", "file a-1", "send a1")
	})
}

func TestWhatAStalledWorkerDoesAfterItsReplacementIsMadeTrue(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", mishap{takes: 5 * time.Minute})
		id := r.ask("a")
		r.restart()
		r.pass(leaseLength)
		r.revise(id)
		r.wantChat("ada", "a2")
		r.pass(5 * time.Minute)
		r.wantChat("ada", "a2", "a2")

		r.chat.expect("ada", mishap{takes: 5 * time.Minute})
		r.revise(id)
		r.restart()
		r.close(id)
		r.pass(time.Hour)
		r.wantChat("ada", "a4", "a4")
		r.wantIdle()
	})
}

func TestACallThatEndsDuringShutdownIsSettled(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", mishap{takes: shutdownGrace / 2})
		r.ask("a")
		r.stop()
		r.running.Wait()
		r.write(FreeLeases)
		r.start()
		r.wantCalls("ada", "send a1")
	})
}
