package mediation

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
)

func (r *rig) wantSaid(chat, text string) {
	r.t.Helper()
	if got := card.PlainText(r.last(chat).card.Body); !strings.Contains(got, text) {
		r.t.Fatalf("the gateway said %q, want %q", got, text)
	}
}

func TestPairingConfirmsOnceAndBringsWhatWasWaiting(t *testing.T) {
	for _, command := range []string{"/start", "pair", "Pair", "/pair", "!pair"} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.open(ticket{name: "a"})
			r.close(r.open(ticket{name: "done"}))
			r.open(ticket{name: "b"})
			m := Message{Origin: dm("cy"), ID: "1", Text: command + " " + r.code("default", "Cy", directory.Owner)}
			for range 2 {
				r.wantAnswer(r.say(m), "", false)
			}
			r.wantChat("cy", "", "a1", "b1")
			if said := card.PlainText(r.chat.shown("cy")[0].card.Body); !strings.Contains(said, "Paired as Cy") {
				t.Errorf("%s: the gateway said %q", command, said)
			}
		})
	}
}

func TestACodeWorksOnlyInAPrivateChat(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		text := "pair " + r.code("default", "Cy", "")
		r.wantAnswer(r.say(Message{Origin: Origin{User: "cy", Chat: "group"}, Text: text}), "only in a private chat", true)
		r.wantAnswer(r.say(Message{Origin: dm("reader"), Text: text}), "wrong", true)
		r.wantCalls("group")
		r.say(Message{Origin: dm("cy"), Text: text})
		r.wantSaid("cy", "Paired as Cy")
	})
}

func TestWrongCodesCountOnceEachTowardsTheLimit(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		for i := range 5 {
			guess := Message{Origin: dm("cy"), ID: fmt.Sprint(i), Text: "pair WRONG"}
			r.wantAnswer(r.say(guess), "wrong, used or", true)
			r.wantAnswer(r.say(guess), "", false)
		}
		r.wantAnswer(r.say(Message{Origin: dm("cy"), Text: "pair " + r.code("default", "Cy", "")}), "Too many", true)
	})
}

func TestStrangersAreToldHowToPairButCannotMakeTheBotChatter(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.wantAnswer(r.say(Message{Origin: Origin{User: "cy", Chat: "group"}, Text: "hello"}), "", false)
		hello := Message{Origin: dm("cy"), Text: "hello"}
		answered := 0
		for range 100 {
			if r.say(hello).Toast != "" {
				answered++
			}
		}
		if answered != 20 {
			t.Errorf("%d of 100 were answered", answered)
		}
		r.pass(time.Second)
		r.wantAnswer(r.say(hello), "This bot is private", true)
		r.wantCalls("cy")
	})
}

func TestTextThatAnswersNoCardGetsHelpAndReachesNoSubject(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.ask("a")
		for i, m := range []Message{
			{Text: "yes"}, {Text: ""}, {Text: " /HELP ", ReplyTo: "m1"}, {Text: "yes", ReplyTo: "m2"},
			{Text: "yes", ReplyTo: "unknown"}, {Text: "yes", ReplyTo: "unknown", ReplyRef: r.open(ticket{name: "b"})},
		} {
			m.Origin, m.ID = dm("ada"), fmt.Sprint(i)
			r.say(m)
			r.wantSaid("ada", aboutCards)
			if to := r.last("ada").to; to.ReplyTo != m.ID {
				t.Errorf("%+v was not answered", m)
			}
		}
	})
}

func TestAReplyReachesItsSubjectOnceAndIsAnsweredInItsThread(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		other := r.ask("other")
		r.ask("a")
		reply := Message{Origin: dm("ada"), ID: "7", Text: "pair review", ReplyTo: "m2", ReplyRef: other}
		reply.Thread = "topic"
		r.say(reply)
		r.say(reply)
		r.wantChat("ada", "other1", "a1", "")
		r.wantSaid("ada", `a heard "pair review" as ""`)
		if to := r.last("ada").to; to != (Destination{Chat: "ada", Thread: "topic", ReplyTo: "7", Key: to.Key}) {
			t.Errorf("the answer went to %+v", to)
		}
	})
}

func TestAReplyThatNeedsNoAnswerGetsNoEmptyMessage(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.ask("a")
		r.say(Message{Origin: dm("ada"), Text: "hush", ReplyTo: "m1"})
		r.wantCalls("ada", "send a1")
	})
}

func TestTextForAPromptComesBackWithItsVerb(t *testing.T) {
	for name, m := range map[string]mishap{"recorded": {}, "adopted": lostReply(0)} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				press := tap(dm("ada"), "m1", "note", r.ask("a"))
				press.Thread = "topic"
				r.chat.expect("ada", m)
				r.press(press)
				r.press(press)
				prompt := r.last("ada")
				if prompt.card.Input == nil || prompt.to != (Destination{Chat: "ada", Thread: "topic", ReplyTo: "m1", Key: prompt.to.Key}) {
					t.Fatalf("the prompt is %+v", prompt)
				}
				r.restart()
				r.say(Message{Origin: dm("ada"), Text: "too risky", ReplyTo: prompt.id, ReplyRef: prompt.card.Ref})
				r.pass(time.Hour)
				r.wantSaid("ada", `a heard "too risky" as "noted"`)
				r.wantCalls("ada", "send a1", "send prompt", "send ")

				r.wantAnswer(r.say(Message{Origin: Origin{User: "bo", Chat: "ada"}, Text: "not my prompt", ReplyTo: prompt.id}), "not yours", true)
			})
		})
	}
}
