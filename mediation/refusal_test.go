package mediation

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// ballot is a ticket whose Close approves, beside a button that does not.
type ballot struct{ ticket }

func (b ballot) Render(tx *store.Tx, id string, room directory.Room) (View, error) {
	v, err := b.ticket.Render(tx, id, room)
	if v.Live {
		v.Approves = func(verb Verb) bool { return verb == "close" }
		deny := card.Button{Label: "Deny", Data: ButtonData("deny", id, ""), Tone: card.Negative}
		v.Card.Buttons[0] = append(v.Card.Buttons[0], deny)
	}
	return v, err
}

func withBallots(t *testing.T, test func(*testing.T, *rig)) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.opts.Subjects = []Subject{ballot{}}
		r.restart()
		test(t, r)
	})
}

// wantInFull checks whether ada's newest card can approve, and that it sends her to the inbox if not.
func (r *rig) wantInFull(id string, want bool) (text string) {
	r.t.Helper()
	c := r.last("ada").card
	text = card.PlainText(slices.Concat(c.Body, c.Status))
	buttons := slices.Concat(c.Buttons...)
	inFull := get(r, func(tx *store.Tx) (bool, error) { return ShownInFull(tx, id, r.ada) })
	if inFull != want || (len(buttons) == 2) != want || buttons[len(buttons)-1].Label != "Deny" ||
		strings.Contains(text, "decide in the web inbox") == want {
		r.t.Fatalf("shown in full: %t, want %t, with %v on %q", inFull, want, buttons, text)
	}
	return text
}

func TestAFileThatDoesNotGoCostsOnlyTheApprovingButton(t *testing.T) {
	for name, mishaps := range map[string][]mishap{
		"rejected":    {failure(Rejected, "no documents")},
		"unreachable": {failure(Unreachable, "no documents")},
		"no route":    slices.Repeat([]mishap{failure(Retry, "dial")}, maxDoubtfulTries),
		"timeouts":    slices.Repeat([]mishap{{err: errors.New("timeout")}}, maxDoubtfulTries),
	} {
		t.Run(name, func(t *testing.T) {
			withBallots(t, func(t *testing.T, r *rig) {
				r.chat.expect("ada", mishaps...)
				id := r.open(ticket{name: "a", files: 2, body: strings.Repeat("word ", longestFakeCard)}, r.ada)
				r.pass(10 * time.Second)
				r.wantChat("ada", "a1")
				r.wantState(id, Sent, notWhole)
				if text := r.wantInFull(id, false); strings.Contains(text, "file sent before") {
					t.Errorf("the card points to a file that is not there: %q", text)
				}
				r.revise(id)
				r.wantInFull(id, false)
				r.close(id)
				r.wantIdle()
				r.wantEvents(r.ada.ID)
			})
		})
	}
}

func TestAFailingFileHoldsUpNoOtherCard(t *testing.T) {
	withBallots(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", failure(Retry, "dial"))
		r.open(ticket{name: "a", files: 1}, r.ada)
		r.ask("b")
		r.wantChat("ada", "b1")
		r.pass(time.Second)
		r.wantChat("ada", "b1", "a-1", "a1")
	})
}

func TestRefusedFilesAreOfferedAgainUntilTheCardIsWhole(t *testing.T) {
	withBallots(t, func(_ *testing.T, r *rig) {
		refused := failure(Rejected, "no documents")
		r.chat.expect("ada", refused, mishap{}, refused)
		id := r.open(ticket{name: "a", files: 2}, r.ada)
		r.pass(time.Minute)
		r.wantCalls("ada", "file a-1", "send a1", "file a-1")
		r.wantInFull(id, false)
		r.restart()
		r.pass(2 * time.Minute)
		r.wantCalls("ada", "file a-1", "file a-2", "send a1", "edit a1")
		r.wantInFull(id, true)
		r.wantIdle()
	})
}

func TestFilesAreNotBlamedForAChatThatTakesNothing(t *testing.T) {
	withBallots(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", failure(Unreachable, "blocked"), failure(Unreachable, "blocked"))
		id := r.open(ticket{name: "a", files: 1}, r.ada)
		r.access("ada", "")
		r.wantChat("ada", "a-1", "a1")
		r.wantInFull(id, true)
	})
}

func TestARejectedCardOrEditIsReplacedByOneThatCannotApprove(t *testing.T) {
	withBallots(t, func(t *testing.T, r *rig) {
		r.chat.expect("ada", failure(Rejected, "moderated"))
		id := r.open(ticket{name: "a", body: "rude"}, r.ada)
		if text := r.wantInFull(id, false); strings.Contains(text, "rude") {
			t.Errorf("the stand-in reads %q", text)
		}
		r.wantEvents(id, "delivery.failed", "delivery.sent")
		r.revise(id)
		r.wantInFull(id, true)
		r.chat.expect("ada", failure(Rejected, "moderated"))
		r.close(id)
		if c := r.last("ada").card; c.Heading != "a3" || len(c.Buttons) > 0 {
			t.Errorf("a closed card was left as %+v", c)
		}
		r.wantIdle()
	})
}

func TestARefusedReplyGoesByItself(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.chat.expect("ada", failure(Rejected, "may not reply"))
		r.say(Message{Origin: dm("ada"), Text: "/help"})
		if m := r.last("ada"); m.to.ReplyTo != "" || !strings.Contains(card.PlainText(m.card.Body), "Say what this bot does") {
			t.Errorf("the answer is %+v", m)
		}
	})
}

func TestASuspendedRoomIsTriedNowAndThenAndResumesByItself(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.chat.expect("ada", slices.Repeat([]mishap{failure(Unreachable, "no access")}, 100)...)
		first := r.ask("a")
		r.pass(time.Hour)
		r.ask("b")
		// At once, and after 1, 2, 4, 8, 16, 26, 36, 46 and 56 minutes.
		if got := len(r.chat.takeCalls("ada")); got != 10 {
			t.Errorf("the room was tried %d times in an hour", got)
		}
		r.chat.heal()
		r.pass(10 * time.Minute)
		r.wantChat("ada", "a1", "b1")
		r.wantEvents(r.ada.ID, "room.unreachable", "room.reachable")
		r.wantEvents(first, "delivery.failed", "delivery.sent")
	})
}

// Asking for the card again lets its files be tried again, which must not pass for their having gone.
func TestACardThatWentWithoutItsFilesNeverGainsTheApprovingButton(t *testing.T) {
	withBallots(t, func(_ *testing.T, r *rig) {
		refused := failure(Rejected, "no documents")
		r.chat.expect("ada", refused, mishap{takes: time.Second})
		id := r.open(ticket{name: "a", files: 1}, r.ada)
		r.resend(id)
		r.pass(time.Second)
		r.wantChat("ada", "a1")
		r.wantInFull(id, false)
		r.pass(time.Minute)
		r.wantChat("ada", "a1", "a-1", "a1")
		r.wantInFull(id, true)
	})
}

// An upgrade may lay a card out anew, so that it needs a file which its first version did not.
func TestAnEditThatNeedsAFileBringsIt(t *testing.T) {
	withBallots(t, func(_ *testing.T, r *rig) {
		id := r.ask("a")
		r.exec(`UPDATE ticket SET body = '` + strings.Repeat("word ", longestFakeCard) + `'`)
		r.chat.expect("ada", mishap{}, mishap{takes: time.Second})
		r.revise(id)
		r.wantInFull(id, false)
		r.pass(time.Second)
		r.wantChat("ada", "a2", id+".txt", "a2")
		r.wantInFull(id, true)
	})
}
