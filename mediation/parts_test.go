package mediation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// letter is a ticket whose body flows.
type letter struct{ ticket }

func (l letter) Render(tx *store.Tx, id string, room directory.Room) (View, error) {
	v, err := l.ticket.Render(tx, id, room)
	return View{Card: card.Card{Body: v.Card.Body}, Live: v.Live, InParts: true}, err
}

// chatWithKeys finds a message by the key that it was sent with.
type chatWithKeys struct{ *fakeChat }

func (k chatWithKeys) Find(_ context.Context, to Destination, _ string, _ []string) (string, error) {
	for _, m := range k.shown(to.Chat) {
		if m.to.Key == to.Key {
			return m.id, nil
		}
	}
	return "", nil
}

// flow sends ada a letter of three parts, which start with a, b and c.
func (r *rig) flow(adapter Adapter, mishaps ...mishap) string {
	r.opts.Adapters, r.opts.Subjects = []Adapter{adapter}, []Subject{letter{}}
	r.restart()
	r.chat.expect("ada", mishaps...)
	var body strings.Builder
	for _, c := range []string{"a", "b", "c"} {
		body.WriteString(strings.Repeat(c, longestFakeCard-1) + "\n")
	}
	return r.open(ticket{name: "letter", body: body.String()}, r.ada)
}

func (r *rig) wantParts(want string) {
	r.t.Helper()
	var got strings.Builder
	for _, m := range r.chat.shown("ada") {
		got.WriteRune([]rune(card.PlainText(m.card.Body))[0])
	}
	if got.String() != want {
		r.t.Fatalf("ada sees the parts %q, want %q", got.String(), want)
	}
}

func TestTroubleAtAnyPartNeitherLosesNorRepeatsOne(t *testing.T) {
	for name, m := range map[string]mishap{
		"refused for now": failure(Retry, "down"), "rate limit": rateLimit(time.Minute),
		"never arrived": {err: errors.New("timeout")}, "reply lost": lostReply(0), "slow": {takes: time.Second},
	} {
		for part := range 3 {
			for _, restart := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s at %d, restart %t", name, part, restart), func(t *testing.T) {
					inBubble(t, func(_ *testing.T, r *rig) {
						id := r.flow(chatWithKeys{r.chat}, append(make([]mishap, part), m)...)
						r.wantEvents(id)
						if restart {
							r.restart()
						}
						r.pass(time.Hour)
						r.wantParts("abc")
						r.wantEvents(id, "delivery.sent")
						r.wantIdle()
					})
				})
			}
		}
	}
}

func TestAPartThatCannotBeFoundIsRepeatedUnderItsKeyRatherThanLost(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.flow(r.chat, mishap{}, lostReply(0))
		r.pass(time.Hour)
		r.wantParts("abbc")
		var keys []string
		for _, m := range r.chat.shown("ada") {
			keys = append(keys, m.to.Key)
		}
		if len(slices.Compact(slices.Clone(keys))) != 3 || keys[1] != keys[2] {
			t.Errorf("the keys are %q", keys)
		}
	})
}

func TestAReplyToAnyPartReachesItsSubject(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.flow(r.chat)
		r.wantParts("abc")
		for _, m := range r.chat.shown("ada") {
			r.say(Message{Origin: dm("ada"), Text: m.id, ReplyTo: m.id})
			if got, want := card.PlainText(r.last("ada").card.Body), fmt.Sprintf("letter heard %q", m.id); !strings.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestARejectedPartIsNamedAndTheRestFollows(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		id := r.flow(r.chat, mishap{}, failure(Rejected, "refused"))
		r.pass(time.Hour)
		r.wantParts("a⚠c")
		if got := card.PlainText(r.chat.shown("ada")[1].card.Body); !strings.Contains(got, "refused part 2 of 3") {
			t.Errorf("the gap reads %q", got)
		}
		r.wantEvents(id, "delivery.failed", "delivery.sent")
		r.wantIdle()
	})
}

// measuringChat counts the cards that it is asked to measure once a part has gone out.
type measuringChat struct {
	*fakeChat
	late *atomic.Int64
}

func (m measuringChat) Fits(c card.Card) bool {
	if len(m.shown("ada")) > 0 {
		m.late.Add(1)
	}
	return m.fakeChat.Fits(c)
}

func TestALongTextIsSplitOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var late atomic.Int64
		r.flow(measuringChat{r.chat, &late})
		r.wantParts("abc")
		if n := late.Load(); n > 0 {
			t.Errorf("%d cards were measured after the first part", n)
		}
	})
}

func TestAChatThatRejectsTheStandInTooFailsTheDelivery(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.flow(r.chat, mishap{}, failure(Rejected, "refused"), failure(Rejected, "refused"))
		r.pass(time.Hour)
		r.wantParts("a")
		r.wantState(id, Failed, "refused")
	})
}
