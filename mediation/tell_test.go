package mediation

import "testing"

func TestHintUnderASharedCardGoesHomeWithoutRepeats(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		inGroup := Origin{User: "ada", Chat: "group"}
		r.say(Message{Origin: inGroup, Text: "/bind ops"})
		r.wantCalls("group", "send ")
		for range 2 {
			answer := r.say(Message{Origin: inGroup, Text: "+1", ReplyTo: r.last("group").id, Withheld: true})
			if !answer.Private || answer.Toast != withheldText {
				t.Errorf("the answer is %+v", answer)
			}
		}
		r.wantSaid("ada", "About your message in room:ops: "+withheldText)
		r.wantCalls("ada", "send ")
		r.pass(hintPeriod)
		r.say(Message{Origin: inGroup, ReplyTo: r.last("group").id, Withheld: true})
		r.wantCalls("ada", "send ")
		r.wantCalls("group")
	})
}
