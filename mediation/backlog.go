package mediation

import (
	"time"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Backlog is what one platform is owed.
type Backlog struct {
	// Cards counts new cards and edits, and Unreachable the suspended rooms that have some waiting.
	Cards, Unreachable int
}

// Backlogs returns the backlog of each platform that has one.
func Backlogs(tx *store.Tx) (map[string]Backlog, error) {
	rooms, err := roomsWithWork(tx)
	if err != nil {
		return nil, err
	}
	all := map[string]Backlog{}
	for _, room := range rooms {
		owed, err := store.Scalar[int](tx, countOwed, room.ID)
		if err != nil {
			return nil, err
		}
		cause, err := WhyUnreachable(tx, room.ID)
		if err != nil {
			return nil, err
		}
		b := all[room.Platform]
		b.Cards += owed
		if cause != "" {
			b.Unreachable++
		}
		all[room.Platform] = b
	}
	return all, nil
}

// Meter is told how calls to platforms went. Its methods must not block.
type Meter interface {
	// Sent is told how long a new card waited until its platform had it.
	Sent(platform string, delay time.Duration)
	Failed(platform string)
}

func (w *worker) measure(l lease, r receipt) {
	meter := w.hub.opts.Meter
	switch {
	case meter == nil:
	case r.failure != nil:
		meter.Failed(w.name)
	case r.call == sendCall && l.failures > 0 && l.sends == 0:
		// Its retries have moved its place in the queue.
		meter.Sent(w.name, time.Since(ids.Time(l.id)))
	case r.call == sendCall:
		meter.Sent(w.name, w.db.Now().Sub(l.place))
	}
}
