package mediation

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
)

func (r *rig) wantAnswer(got Answer, toast string, refused bool) {
	r.t.Helper()
	if !strings.Contains(got.Toast, toast) || (toast == "") != (got.Toast == "") || got.Refused != refused {
		r.t.Fatalf("the answer is %+v, want %q with refused = %v", got, toast, refused)
	}
}

func TestAPressSettlesItsOwnSubjectOnEveryCopy(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		id := r.open(ticket{name: "a"}, r.ada, r.bo)
		press := tap(dm("bo"), r.last("bo").id, "close", id)
		press.Data += ":now"
		r.open(ticket{name: "b"}, r.ada, r.bo)
		r.restart()
		r.wantAnswer(r.press(press), "close:now by bo via fake", false)
		r.wantChat("ada", "a2", "b1")
		r.wantChat("bo", "a2", "b1")
	})
}

func TestAPressDeliveredAgainOnlyAsksForTheState(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		press := tap(dm("ada"), "m1", "bump", r.ask("a"))
		r.press(press)
		r.restart()
		r.wantAnswer(r.press(press), "still a2", false)
		r.wantChat("ada", "a2")
	})
}

func TestEveryPressThatMayNotCountGetsTheSameAnswerAndChangesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		member := r.room("default", "member", directory.Member)
		r.room("other", "outsider", directory.Owner)
		left := r.room("default", "left", directory.Owner)
		id, other := r.ask("a"), r.ask("b")
		onceShown := r.open(ticket{name: "c"}, left)
		forBo := r.open(ticket{name: "d", audience: directory.Only(r.bo.Person)}, r.bo)
		r.unpair(left)
		r.access("member", "blocked")
		neverSent := r.open(ticket{name: "e", audience: member.Audience()}, member)
		in := func(user, chat string) Origin { return Origin{User: user, Chat: chat} }

		for name, press := range map[string]Press{
			"a stranger":                 tap(in("stranger", "ada"), "m1", "close", id),
			"a stranger's made-up id":    tap(in("stranger", "ada"), "m9", "close", ids.New("tkt")),
			"outside the audience":       tap(in("member", "ada"), "m1", "close", id),
			"another workspace":          tap(in("outsider", "ada"), "m1", "close", id),
			"an unknown chat":            tap(in("ada", "group"), "m1", "close", id),
			"a room that never got it":   tap(dm("bo"), "m1", "close", id),
			"someone else's card":        tap(dm("ada"), "m4", "close", forBo),
			"a card not yet sent":        tap(dm("member"), "m9", "close", neverSent),
			"unpaired since":             tap(dm("left"), "m3", "close", onceShown),
			"another card's button":      tap(dm("ada"), "m1", "close", other),
			"no message":                 tap(dm("ada"), "", "close", id),
			"a made-up id":               tap(dm("ada"), "m9", "close", ids.New("tkt")),
			"a kind that has no buttons": tap(dm("ada"), "m1", "close", ids.New(remarkKind)),
			"garbage":                    {Origin: dm("ada"), ID: "1", MessageID: "m1", Data: "yes"},
		} {
			want := Answer{Toast: errNotFound.Message, Refused: true}
			if press.User == "stranger" || press.User == "left" {
				want.Toast += " " + joinText
			}
			if got := r.press(press); got != want {
				t.Errorf("%s: got %+v", name, got)
			}
		}
		for _, subject := range []string{id, other, onceShown, forBo, neverSent} {
			if k := r.ticket(subject); k.revision != 1 {
				t.Errorf("%s was changed", k.name)
			}
		}
	})
}

func TestASendWhoseReplyWasLostIsRepeatedAndEitherCopyWorks(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.chat.expect("ada", lostReply(0))
		id := r.ask("a")
		r.pass(sendRetry.First)
		r.wantChat("ada", "a1", "a1")
		r.wantAnswer(r.press(tap(dm("ada"), "m1", "close", id)), "close by ada", false)
		r.wantChat("ada", "a2", "a2")
	})
}

func TestAPressOrReplyAdoptsAnUnrecordedCopyInPlaceOfASecondSend(t *testing.T) {
	for name, touch := range map[string]func(r *rig, id string){
		"press": func(r *rig, id string) { r.press(tap(dm("ada"), "m1", "bump", id)) },
		"reply": func(r *rig, id string) {
			r.say(Message{Origin: dm("ada"), Text: "hush", ReplyTo: "m1", ReplyRef: id})
			r.revise(id)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(_ *testing.T, r *rig) {
				r.chat.expect("ada", lostReply(0))
				id := r.ask("a")
				touch(r, id)
				r.pass(time.Hour)
				r.wantChat("ada", "a2")
				r.wantState(id, Sent, "")
			})
		})
	}
}

func TestAPressThatTheStoreFailsIsAnErrorAndWorksWhenDeliveredAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		press := tap(dm("ada"), "m1", "close", r.ask("a"))
		mend := r.failWrites("INSERT ON inbound")
		for range 2 * attemptsBeforeParking {
			if answer, err := r.tryPress(press); err == nil || answer != (Answer{}) {
				t.Fatalf("got %+v, %v", answer, err)
			}
		}
		r.wantChat("ada", "a1")
		mend()
		r.wantAnswer(r.press(press), "close by ada", false)
		r.wantChat("ada", "a2")
	})
}

func TestAnEventThatKeepsFailingIsParkedAndNeverApplied(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		id := r.ask("a")
		press := tap(dm("ada"), "m1", "break", id)
		for range attemptsBeforeParking - 1 {
			if answer, err := r.tryPress(press); err == nil || answer != (Answer{}) {
				t.Fatalf("got %+v, %v", answer, err)
			}
		}
		r.wantAnswer(r.press(press), "nothing was changed", true)
		r.wantAnswer(r.press(press), "still a1", false)
		r.wantAnswer(r.press(tap(dm("ada"), "m1", "close", id)), "close by ada", false)
	})
}

func TestASubjectsRefusalIsTheAnswerAndUndoesThePress(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.wantAnswer(r.press(tap(dm("ada"), "m1", "refuse", r.ask("a"))), "Not now.", true)
		r.wantCalls("ada", "send a1")
	})
}
