package mediation

import (
	"testing"
	"time"
)

func TestMissedMessagesAreReportedOnceForEachGap(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		missed := func(at Cursor) {
			r.check(r.chat.receiver().Missed(t.Context(), at))
			r.pass(time.Minute)
		}
		gap := Cursor{Chat: "ada", Thread: "topic", After: "7"}
		missed(gap)
		r.wantSaid("ada", "could not read all")
		if to := r.last("ada").to; to.Thread != gap.Thread {
			t.Errorf("it went to %+v", to)
		}
		r.restart()
		missed(gap)
		r.wantCalls("ada", "send ")

		gap.After = "9"
		missed(gap)
		r.wantCalls("ada", "send ")
		missed(Cursor{Chat: "no room"})
		r.wantCalls("no room")
	})
}

func TestTalkAmongColleaguesIsNotReadAgainAfterARestart(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.project("group")
		talk := Message{Origin: Origin{User: "eve", Chat: "group", Thread: "t"}, ID: "1", Text: "lunch?"}
		r.say(talk)
		r.wantCursors("group", "@")

		r.chat.oneTimeline = true
		r.restart()
		r.say(talk)
		r.wantCursors("group", "@1")
		r.wantCalls("group")
	})
}
