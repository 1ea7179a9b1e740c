package mediation

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// nod is a ticket whose first two revisions have a mark each.
type nod struct{ ticket }

func (n nod) Render(tx *store.Tx, id string, _ directory.Room) (View, error) {
	k, err := loadTicket(tx, id)
	v := View{Live: true, Reaction: map[int]Mark{1: MarkQueued, 2: MarkRead}[k.revision]}
	v.Card.Heading = k.heading()
	return v, err
}

type reactingChat struct{ *fakeChat }

func (c reactingChat) React(_ context.Context, chat, messageID string, mark Mark) error {
	return c.call(chat, fmt.Sprint("react ", mark, " to ", messageID), func() error { return nil })
}

// nodTo answers ada's message "said" with a nod.
func (r *rig) nodTo(adapter Adapter, mishaps ...mishap) string {
	r.opts.Adapters, r.opts.Subjects = []Adapter{adapter}, []Subject{nod{}}
	r.restart()
	r.chat.expect("ada", mishaps...)
	id := r.open(ticket{name: "a"})
	r.write(func(tx *store.Tx) error {
		return Action{Room: r.ada, answerAt: Destination{ReplyTo: "said"}}.Answer(tx, id)
	})
	return id
}

func TestAReactionStandsForACardUntilThereIsMoreToSay(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.nodTo(reactingChat{r.chat})
		r.write(func(tx *store.Tx) error { return Touch(tx, id) })
		r.restart()
		r.revise(id)
		r.wantCalls("ada", "react 1 to said", "react 2 to said")
		r.wantIdle()
		r.chat.expect("ada", mishap{}, lostReply(0))
		r.revise(id)
		r.pass(time.Minute)
		r.revise(id)
		r.wantCalls("ada", "send a3", "react 0 to said", "react 0 to said", "edit a4")
		r.wantIdle()
	})
}

func TestAChangeDuringAReactionIsNotLost(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.revise(r.nodTo(reactingChat{r.chat}, mishap{takes: time.Second}))
		r.pass(time.Second)
		r.wantCalls("ada", "react 1 to said", "react 2 to said")
	})
}

func TestWhereAReactionCannotBeHadTheCardGoes(t *testing.T) {
	const queued, removed = "react 1 to said", "react 0 to said"
	for name, c := range map[string]struct {
		mishaps []mishap
		want    []string
	}{
		"refused":      {[]mishap{failure(Rejected, "no")}, []string{queued, "send a1"}},
		"forbidden":    {[]mishap{failure(Unreachable, "no")}, []string{queued, "send a1"}},
		"never answer": {[]mishap{lostReply(0), lostReply(0), lostReply(0)}, []string{queued, queued, queued, "send a1", removed}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(_ *testing.T, r *rig) {
				id := r.nodTo(reactingChat{r.chat}, c.mishaps...)
				r.pass(time.Minute)
				r.revise(id)
				r.wantCalls("ada", append(c.want, "edit a2")...)
				r.wantIdle()
			})
		})
	}
	t.Run("no reactor", func(t *testing.T) {
		inBubble(t, func(_ *testing.T, r *rig) {
			r.nodTo(r.chat)
			r.wantCalls("ada", "send a1")
		})
	})
	t.Run("second mark refused", func(t *testing.T) {
		inBubble(t, func(_ *testing.T, r *rig) {
			r.revise(r.nodTo(reactingChat{r.chat}, mishap{}, failure(Rejected, "no"), mishap{}, failure(Rejected, "no")))
			r.wantCalls("ada", queued, "react 2 to said", "send a2", removed)
			r.wantIdle()
		})
	})
}
