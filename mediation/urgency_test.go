package mediation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// news queues cards for ada that are named n0, n1 and so on, and returns their ids.
func (r *rig) news(count int) (subjects []string) {
	for i := range count {
		k := ticket{name: fmt.Sprint("n", i, "."), body: fmt.Sprint("news ", i), urgency: Background}
		subjects = append(subjects, r.open(k, r.ada))
	}
	return subjects
}

// paced lets ada's chat take one call a second, and uses up the one that is free now.
func (r *rig) paced() {
	r.chat.pace = Pace{Every: time.Second}
	r.restart()
	r.ask("pace")
	r.chat.takeCalls("ada")
}

func TestATappedCardGoesFirstThenOneThatWaitsThenEditsThenNews(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		withdrawn, tapped := r.ask("w"), r.ask("t")
		r.paced()
		r.news(1)
		r.close(withdrawn)
		r.open(ticket{name: "a", agent: "other"}, r.ada)
		r.press(tap(dm("ada"), "m2", "close", tapped))
		r.write(func(tx *store.Tx) error { return TouchAs(tx, tapped, Background) })
		r.pass(time.Minute)
		r.wantCalls("ada", "edit t2", "send a1", "edit w2", "send n0.1")

		// Once it is drawn, it is no longer the card that was just tapped.
		r.ask("pace")
		r.revise(tapped)
		r.ask("b")
		r.pass(time.Minute)
		r.wantCalls("ada", "send pace1", "send b1", "edit t3")
	})
}

func TestNoUrgencyStarvesBehindTheOthers(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		edited, tapped := r.ask("e"), r.ask("t")
		r.paced()
		r.revise(edited)
		r.news(1)
		// Taps and requests alternate, and between them use every call.
		for i := range 6 * maxAhead {
			if i%2 == 0 {
				r.press(tap(dm("ada"), "m2", "bump", tapped))
			} else {
				r.ask("a")
			}
			r.pass(time.Second)
		}
		calls := r.chat.takeCalls("ada")
		for _, want := range []string{"edit e2", "send n0.1"} {
			if !slices.ContainsFunc(calls, func(c fakeCall) bool { return c.what == want }) {
				t.Errorf("%q is not among %v", want, calls)
			}
		}
	})
}

func TestALongTextYieldsBetweenItsParts(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.chat.pace = Pace{Every: time.Second}
		r.flow(r.chat)
		r.open(ticket{name: "letter", agent: "other", body: "x"}, r.ada)
		r.pass(time.Minute)
		r.wantParts("axbc")
	})
}

func TestChangesWithinAMomentBecomeOneEdit(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.ask("a")
		soon := func(tx *store.Tx) error {
			return errors.Join(tx.Exec(`UPDATE ticket SET revision = revision + 1`), TouchSoon(tx, id, Background))
		}
		for range 4 {
			r.write(soon)
			r.pass(moment / 4)
		}
		r.wantCalls("ada", "send a1", "edit a5")
		r.write(soon)
		r.revise(id)
		r.wantCalls("ada", "edit a7")
		r.wantIdle()
	})
}

func TestABacklogOfNewsBecomesOneMessageThatLosesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.halt()
		subjects := r.news(minDigest + 1)
		r.write(func(tx *store.Tx) error {
			// This one no longer matters, so the room is not told of it.
			return tx.Exec(`UPDATE ticket SET closed = TRUE WHERE id = $1`, subjects[3])
		})
		r.ask("a")
		r.chat.expect("ada", mishap{}, mishap{}, rateLimit(time.Second))
		r.start()
		r.wantState(subjects[0], Retrying, "too many requests")
		r.restart()
		r.pass(time.Minute)
		r.wantChat("ada", "a1", "messages.txt", "📚 20 messages in one")
		r.wantState(subjects[0], Sent, "")
		r.wantIdle()

		whole := string(r.chat.shown("ada")[1].file.Data)
		for i := range subjects {
			if has := strings.Contains(whole, fmt.Sprintf("news %d\n", i)); has != (i != 3) {
				t.Errorf("news %d is in the file: %t", i, has)
			}
		}
		digest := r.last("ada")
		if text := card.PlainText(digest.card.Body); !strings.Contains(text, "news 20") || !strings.Contains(text, "inbox") {
			t.Errorf("the digest reads %q", text)
		}
		r.say(Message{Origin: dm("ada"), Text: "do it again", ReplyTo: digest.id})
		if text := card.PlainText(r.last("ada").card.Body); !strings.Contains(text, "no single task") {
			t.Errorf("a reply was told %q", text)
		}

		for _, id := range subjects {
			if !get(r, func(tx *store.Tx) (bool, error) { return store.Exists(tx, selectSubjectOfCopy, r.ada.ID, digest.id) }) {
				t.Fatal("the digest was forgotten before what it stands for")
			}
			r.write(func(tx *store.Tx) error { return Forget(tx, id) })
		}
		if get(r, func(tx *store.Tx) (bool, error) { return store.Exists(tx, selectSubjectOfCopy, r.ada.ID, digest.id) }) {
			t.Error("the digest outlived what it stands for")
		}
	})
}

func TestAFewPiecesOfNewsAndAnyNumberOfOtherCardsStayApart(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.halt()
		r.news(minDigest - 1)
		for range minDigest {
			r.open(ticket{name: "a", urgency: Normal}, r.ada)
		}
		r.start()
		if got := len(r.chat.shown("ada")); got != 2*minDigest-1 {
			t.Errorf("there are %d messages", got)
		}
	})
}

func TestNewsCountsAsUnsentUntilItsDigestHasGoneOut(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.halt()
		first := r.news(minDigest)[0]
		agent := r.delivery(first).agent
		wantUnsent := func(want int) {
			t.Helper()
			r.write(func(tx *store.Tx) error {
				got, err := Unsent(tx, agent, ids.Kind(first))
				if got != want {
					t.Errorf("%d are unsent, want %d", got, want)
				}
				return err
			})
		}
		r.chat.expect("ada", rateLimit(time.Second))
		r.start()
		wantUnsent(minDigest)
		r.pass(time.Minute)
		r.wantChat("ada", "messages.txt", "📚 20 messages in one")
		wantUnsent(0)
	})
}
