package mediation

import (
	"testing"
	"time"
)

func TestARateLimitDelaysItsRoomByTheTimeGivenAndLosesNothing(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.opts.Unpaced = true
		r.restart()
		r.chat.expect("ada", rateLimit(5*time.Minute))
		id := r.ask("a")
		r.pass(time.Second)
		r.revise(id)
		r.ask("b")
		r.chat.receiver().Listening(Account{})
		r.pass(5*time.Minute - time.Second - time.Millisecond)
		r.wantCalls("ada", "send a1")
		r.wantState(id, Retrying, "too many requests")
		r.pass(time.Millisecond)
		r.wantCalls("ada", "send a2", "send b1")
		r.wantState(id, Sent, "")
	})
}

func TestAgentsTakeTurnsAndEachKeepsItsOrder(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.halt()
		for _, name := range []string{"xa", "xb", "xc", "xd", "ya", "yb", "za"} {
			r.open(ticket{name: name, agent: name[:1]}, r.ada)
		}
		r.start()
		r.wantChat("ada", "xa1", "ya1", "za1", "xb1", "yb1", "xc1", "xd1")
	})
}

func TestNewCardsGoFirstButAFloodStarvesNoEdit(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		edited := []string{r.ask("x"), r.ask("y"), r.open(ticket{name: "z", agent: "other"}, r.ada)}
		r.chat.takeCalls("ada")
		r.halt()
		for _, id := range edited {
			r.revise(id)
		}
		for _, name := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "i"} {
			r.ask(name)
		}
		r.start()
		r.wantCalls("ada", "send a1", "send b1", "send c1", "send d1", "edit x2",
			"send e1", "send f1", "send g1", "send h1", "edit z2", "send i1", "edit y2")
	})
}

func TestCallsKeepToThePaceOfTheChatAndOfThePlatform(t *testing.T) {
	pace := Pace{Every: time.Second, Burst: 2}
	for name, c := range map[string]struct {
		setUp          func(*rig)
		atOnce, second int
	}{
		"chat":     {func(r *rig) { r.chat.pace = pace }, 4, 6},
		"platform": {func(r *rig) { r.chat.overall = pace }, 2, 3},
		"unpaced":  {func(r *rig) { r.chat.pace, r.chat.overall, r.opts.Unpaced = pace, pace, true }, 8, 8},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				r.halt()
				c.setUp(r)
				r.start()
				for range 4 {
					r.open(ticket{name: "a"}, r.ada, r.bo)
				}
				for i, want := range []int{c.atOnce, c.second} {
					if got := len(r.chat.shown("ada")) + len(r.chat.shown("bo")); got != want {
						t.Errorf("%d cards after %d s, want %d", got, i, want)
					}
					r.pass(time.Second)
				}
			})
		})
	}
}

func TestCardsThatNoLongerMatterUseUpNoPace(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.halt()
		r.chat.pace = Pace{Every: time.Second}
		for range 20 {
			r.close(r.ask("withdrawn"))
		}
		r.ask("a")
		r.ask("b")
		r.start()
		r.wantChat("ada", "a1")
		r.pass(time.Second)
		r.wantChat("ada", "a1", "b1")
	})
}
