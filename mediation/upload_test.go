package mediation

import (
	"context"
	"testing"
	"time"
)

// slowUploads is a chat in which a file takes some time, unless its call is ended first.
type slowUploads struct {
	*fakeChat
	takes time.Duration
}

func (s slowUploads) SendFile(ctx context.Context, to Destination, file File) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(s.takes):
		return s.fakeChat.SendFile(ctx, to, file)
	}
}

func (r *rig) slowUploads(takes time.Duration) {
	r.opts.Adapters = []Adapter{slowUploads{r.chat, takes}}
	r.restart()
}

func TestAHungUploadGivesWayAndSoonCostsOnlyTheApprovingButton(t *testing.T) {
	withBallots(t, func(_ *testing.T, r *rig) {
		r.slowUploads(time.Hour)
		id := r.open(ticket{name: "a", files: 1}, r.ada)
		r.ask("b")
		r.pass(callTimeout)
		r.wantChat("ada", "b1")
		r.pass(130 * time.Second)
		r.wantChat("ada", "b1", "a1")
		r.wantInFull(id, false)

		// The file is offered again, and gives way to a change of its own card.
		r.pass(150 * time.Second)
		r.close(id)
		r.pass(callTimeout)
		r.wantChat("ada", "b1", "a2")
	})
}

func TestSlowUploadsGiveWayNeitherToNewsNorToEachOtherForEver(t *testing.T) {
	withBallots(t, func(_ *testing.T, r *rig) {
		r.slowUploads(3 * callTimeout)
		r.open(ticket{name: "a", files: 1}, r.ada)
		r.news(1)
		r.pass(3 * callTimeout)
		r.wantChat("ada", "a-1", "a1", "n0.1")

		r.chat.clear("ada")
		r.open(ticket{name: "b", files: 1}, r.ada)
		r.open(ticket{name: "c", files: 1}, r.ada)
		r.pass(time.Hour)
		for _, m := range r.chat.shown("ada") {
			if len(m.card.Status) > 0 {
				r.t.Fatalf("a card went without its file: %+v", m.card)
			}
		}
		if got := len(r.chat.shown("ada")); got != 4 {
			r.t.Fatalf("there are %d messages, want two cards and their files", got)
		}
	})
}
