package mediation

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

func TestACardReachesEveryRoomAndFollowsItsSubjectWithNoTimer(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.open(ticket{name: "a"}, r.ada, r.bo)
		r.wantState(id, Sent, "")
		r.close(id)
		for _, chat := range []string{"ada", "bo"} {
			r.wantCalls(chat, "send a1", "edit a2")
			r.wantChat(chat, "a2")
		}
		r.wantIdle()
		r.wantEvents(id, "delivery.sent", "delivery.sent")
	})
}

func TestChangesDuringACallBecomeOneEdit(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", mishap{takes: time.Second}, mishap{takes: time.Second})
		id := r.ask("a")
		for range 2 {
			for range 5 {
				r.revise(id)
			}
			r.pass(time.Second)
		}
		r.wantCalls("ada", "send a1", "edit a6", "edit a11")
	})
}

func TestWorkWaitsForAHubThatHasItsPlatform(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.opts.Adapters = nil
		r.restart()
		waits, withdrawn := r.open(ticket{name: "a"}, r.ada, r.bo), r.ask("b")
		r.close(withdrawn)
		r.wantState(waits, Queued, "")
		unsent := func(tx *store.Tx) (int, error) { return Unsent(tx, "agent", "tkt") }
		if n := get(r, unsent); n != 2 {
			t.Errorf("%d are unsent, want 2", n)
		}

		r.opts.Adapters = []Adapter{r.chat}
		r.restart()
		r.wantCalls("ada", "send a1")
		r.wantState(withdrawn, Skipped, "")
		if n := get(r, unsent); n != 0 {
			t.Errorf("%d are still unsent", n)
		}
	})
}

func TestResendBringsANewCopyAndBothStayTrue(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.ask("a")
		r.write(func(tx *store.Tx) error { return Show(tx, id, "agent", Urgent, r.ada) })
		r.wantChat("ada", "a1")
		r.resend(id)
		r.close(id)
		r.wantChat("ada", "a2", "a2")
	})
}

func TestFilesGoOnceAndDirectlyBeforeTheirCard(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.chat.expect("ada", mishap{takes: time.Second}, rateLimit(time.Second))
		long := strings.Repeat("word ", longestFakeCard)
		id := r.open(ticket{name: "a", agent: "y", files: 2, body: long}, r.ada)
		r.open(ticket{name: "b", agent: "x"}, r.ada)
		r.pass(time.Minute)
		r.revise(id)
		r.wantChat("ada", "a-1", "a-2", id+".txt", "a2", "b1")
		shown := r.chat.shown("ada")
		if whole := shown[2].file; whole.Ref != id || !strings.Contains(string(whole.Data), strings.TrimSpace(long)) {
			t.Errorf("the file for %q has %d bytes and lacks the whole body", whole.Ref, len(whole.Data))
		}
		if c := shown[3].card; !r.chat.Fits(c) || !strings.Contains(card.PlainText(c.Body), "omitted") {
			t.Errorf("the card must fit and say what it omits: %+v", c)
		}
	})
}

func TestARoomThatIsSlowOrLimitedDelaysNoOther(t *testing.T) {
	for name, m := range map[string]mishap{
		"slow": {takes: 10 * time.Second}, "limited": rateLimit(time.Hour), "blocked": failure(Unreachable, "blocked"),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(_ *testing.T, r *rig) {
				r.chat.expect("ada", m)
				r.revise(r.open(ticket{name: "a"}, r.ada, r.bo))
				r.open(ticket{name: "b"}, r.ada, r.bo)
				r.wantChat("ada")
				r.wantChat("bo", "a2", "b1")
			})
		})
	}
}

func TestUnpairingTakesTheButtonsOffOpenCardsAndPairingAgainRestoresThem(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.close(r.ask("done"))
		r.chat.takeCalls("ada")
		r.chat.expect("ada", mishap{}, mishap{takes: time.Second})
		r.ask("sent")
		r.ask("sending")
		r.unpair(r.ada)
		r.pass(time.Second)
		r.wantCalls("ada", "send sent1", "send sending1", "edit sending1", "edit sent1")
		wantButtons := func(want int) {
			t.Helper()
			for _, m := range r.chat.shown("ada")[1:3] {
				if len(m.card.Buttons) != want {
					t.Errorf("%s has the buttons %v", m.card.Heading, m.card.Buttons)
				}
			}
		}
		wantButtons(0)
		r.say(Message{Origin: dm("ada"), Text: "pair " + r.code("default", "ada", "")})
		wantButtons(1)
		r.wantChat("ada", "done2", "sent1", "sending1", "")
	})
}
