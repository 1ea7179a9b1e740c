package inbox

import (
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const (
	// keepAlive is below the minute after which proxies commonly drop a quiet response.
	keepAlive  = 45 * time.Second
	eventBatch = 200

	changedEvent = "retry: 1000\ndata: changed\n\n"
	endedEvent   = "data: ended\n\n"
	comment      = ":\n\n"
)

// live tells a page when to read itself again. The events carry no content, so
// there is nothing to resume: a new stream starts with one.
func (in *inbox) live(w http.ResponseWriter, r *http.Request) error {
	var (
		workspace string
		seen      int64
	)
	err := in.read(r, func(v visit) (err error) {
		workspace = v.person.Workspace
		seen, err = store.LastEvent(v.tx, workspace)
		return err
	})
	if err != nil {
		return err
	}
	watch := in.DB.Watch(store.EventsTopic(workspace))
	defer watch.Stop()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	// The first pass reads again, in case the session ended before the watch began.
	for message := changedEvent; ; message = comment {
		err := in.read(r, func(v visit) error {
			news, last, err := v.newsAfter(seen)
			seen = last
			if news {
				message = changedEvent
			}
			return err
		})
		if fault.Is(err, fault.Unauthorized) {
			push(w, endedEvent)
		}
		if err != nil || !push(w, message) || !watch.Wait(r.Context(), in.DB.Now().Add(keepAlive)) {
			return nil // the script connects again
		}
	}
}

// newsAfter reports whether a later event concerns the person, and the newest event's number.
func (v visit) newsAfter(seen int64) (news bool, last int64, err error) {
	events, err := store.EventsAfter(v.tx, v.person.Workspace, seen, eventBatch)
	if err != nil {
		return false, seen, err
	}
	news = len(events) == eventBatch
	for _, e := range events {
		// Everyone in a workspace sees its library, and how each skill stands.
		kind := e.Type.Family()
		news = news || kind == "skill" || kind == "setup" || directory.ParseAudience(e.Audience).Includes(v.person) ||
			v.manages() && slices.Contains([]string{"person", "agent", "token", "room"}, kind)
	}
	last, err = store.LastEvent(v.tx, v.person.Workspace)
	return news, last, err
}

func push(w http.ResponseWriter, message string) bool {
	_, err := io.WriteString(w, message)
	return err == nil && http.NewResponseController(w).Flush() == nil
}
