package mediation

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/store"
)

var passingFailures = map[string]mishap{"not sent": failure(Retry, "down"), "unknown": {err: errors.New("down")}}

func TestAPassingFailureBacksOffForAsLongAsTheSubjectMatters(t *testing.T) {
	for name, m := range passingFailures {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				r.chat.expect("ada", slices.Repeat([]mishap{m}, 1000)...)
				id := r.ask("a")
				r.pass(time.Hour)
				r.wantState(id, Retrying, "down")
				calls := r.chat.takeCalls("ada")
				if len(calls) < 30 {
					t.Fatalf("only %d attempts in an hour", len(calls))
				}
				for i := range len(calls) - 1 {
					top := min(time.Second<<min(i, 10), sendRetry.Max)
					if pause := calls[i+1].at.Sub(calls[i].at); pause < top/2-time.Millisecond || pause > top {
						t.Errorf("pause %d was %v, want %v to %v", i+1, pause, top/2, top)
					}
				}
				r.close(id)
				r.pass(time.Hour)
				r.wantCalls("ada")
				r.wantState(id, Skipped, "")
			})
		})
	}
}

func TestAPlatformThatComesBackEndsTheBackoff(t *testing.T) {
	for name, m := range passingFailures {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(_ *testing.T, r *rig) {
				r.chat.expect("ada", m)
				r.ask("a")
				r.wantChat("ada")
				r.chat.receiver().Listening(Account{})
				r.pass(0)
				r.wantChat("ada", "a1")
			})
		})
	}
}

func TestStatusFollowsTheAdapterAndRepeatsAreNotNews(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		told := make(chan string, 10)
		r.opts.OnStatus = func(s Status) { told <- s.Account.Name + ":" + s.Problem }
		r.restart()
		if s := r.hub.Statuses()[0]; s.Problem == "" || s.Platform.Title != "Fake" {
			t.Errorf("before it connects the status is %+v", s)
		}
		in := r.chat.receiver()
		listen, deafen := func() { in.Listening(Account{Name: "bot"}) }, func() { in.NotListening(errors.New("revoked")) }
		for _, report := range []func(){listen, listen, deafen, deafen} {
			report()
			r.pass(0)
		}
		if len(told) != 2 || <-told != "bot:" || <-told != "bot:revoked" || r.hub.Statuses()[0].Problem != "revoked" {
			t.Errorf("want one notice of each change, ending in revoked; the status is %+v", r.hub.Statuses())
		}
	})
}

func TestABlockedRoomStopsRetryingAndSaysWhyUntilItIsHeardFrom(t *testing.T) {
	for name, hear := range map[string]func(*rig){
		"access":  func(r *rig) { r.access("ada", "") },
		"message": func(r *rig) { r.say(Message{Origin: dm("ada"), Text: "hush", ReplyTo: "m1"}) },
		"press":   func(r *rig) { r.press(tap(dm("ada"), "m1", "close", r.last("ada").card.Ref)) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				r.ask("old")
				r.chat.expect("ada", failure(Unreachable, "bot was blocked"))
				first, second := r.ask("a"), r.ask("b")
				r.restart()
				r.pass(time.Minute - time.Second)
				r.wantCalls("ada", "send old1", "send a1")
				r.wantState(first, Failed, "bot was blocked")
				r.wantState(second, Failed, "bot was blocked")
				if n := get(r, func(tx *store.Tx) (int, error) { return Unsent(tx, "agent", "tkt") }); n != 0 {
					t.Errorf("a blocked room holds %d against its agent's limit", n)
				}
				hear(r)
				r.wantState(first, Sent, "")
				r.wantState(second, Sent, "")
				r.wantEvents(r.ada.ID, "room.unreachable", "room.reachable")
			})
		})
	}
}

func TestLostAccessStopsARoomBeforeAnyCallFails(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.access("unknown chat", "kicked")
		r.access("ada", "kicked")
		r.wantState(r.ask("a"), Failed, "kicked")
		r.wantCalls("ada")
	})
}

func TestACardThatIsRejectedWithItsStandInBlocksNothingAndItsNextRevisionIsTried(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", failure(Rejected, "bad markup"), failure(Rejected, "bad markup"))
		id := r.ask("a")
		r.ask("b")
		r.pass(time.Hour)
		r.wantCalls("ada", "send a1", "send a1", "send b1")
		r.wantState(id, Failed, "bad markup")
		r.revise(id)
		r.wantState(id, Sent, "")
		r.wantEvents(id, "delivery.failed", "delivery.sent")
	})
}

func TestACardThatCannotBeRenderedBlocksNothing(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.open(ticket{name: "a", body: "panic"}, r.ada)
		r.ask("b")
		r.wantChat("ada", "b1")
		r.wantState(id, Retrying, "the gateway could not prepare this card; its log gives the cause")
	})
}

func TestADeletedCardIsSentAgainWithItsFilesOnlyWhileItMatters(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		live, done := r.open(ticket{name: "a", files: 1}, r.ada), r.ask("b")
		r.chat.clear("ada")
		r.revise(live)
		r.close(done)
		r.wantChat("ada", "a-1", "a2")
		r.wantIdle()
	})
}

func TestADeletedCardThatMattersAgainDuringItsEditIsSentAgain(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.ask("a")
		r.chat.clear("ada")
		r.chat.expect("ada", mishap{takes: time.Second})
		r.unpair(r.ada)
		r.say(Message{Origin: dm("ada"), Text: "pair " + r.code("default", "ada", "")})
		r.pass(time.Second)
		r.wantChat("ada", "", "a1")
	})
}

func TestAnEditThatLandsLateIsRepairedEvenAfterARestart(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.ask("a")
		r.chat.expect("ada", lostReply(callTimeout))
		r.revise(id)
		r.close(id)
		r.wantChat("ada", "a3")
		r.restart()
		r.pass(callTimeout)
		r.wantChat("ada", "a2")
		r.pass(repairDelay - callTimeout)
		r.wantChat("ada", "a3")
		r.wantIdle()
	})
}

func TestAReceiptOutlastsTroubleWithTheStoreSoThatNoCardIsSentTwice(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		mend := r.failWrites("INSERT ON card_copy")
		id := r.ask("a")
		r.pass(5 * time.Second)
		mend()
		r.pass(time.Hour)
		r.wantChat("ada", "a1")
		r.wantState(id, Sent, "")
	})
}

func TestNoCallIsMadeUntilItsLeaseIsCommitted(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		mend := r.failWrites("UPDATE ON delivery")
		r.ask("a")
		r.pass(time.Minute)
		r.wantCalls("ada")
		mend()
		r.pass(storeRetry.Max)
		r.wantCalls("ada", "send a1")
	})
}
