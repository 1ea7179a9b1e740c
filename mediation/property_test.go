package mediation

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestEveryCopyEndsAtTheLatestRevision(t *testing.T) {
	mishaps := rapid.SampledFrom([]mishap{
		{}, {takes: time.Second}, {takes: 3 * leaseLength}, rateLimit(10 * time.Second),
		failure(Retry, "down"), failure(Unknown, "5xx"), failure(Unreachable, "blocked"),
		lostReply(0), lostReply(callTimeout),
	})
	pauses := rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, callTimeout, leaseLength, 2 * time.Minute})
	chats := []string{"ada", "bo"}
	fresh := func() string { return newDatabase(t) }
	rapid.Check(t, func(t *rapid.T) {
		database := fresh()
		rapid.SyncTest(t, func(t *rapid.T) {
			r := newRig(t, database)
			var subjects []string
			open := func(t *rapid.T) {
				k := ticket{name: "t", agent: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "agent"), files: rapid.IntRange(0, 1).Draw(t, "files")}
				subjects = append(subjects, r.open(k, r.ada, r.bo))
			}
			subject := func(t *rapid.T) string { return subjects[rapid.IntRange(0, len(subjects)-1).Draw(t, "subject")] }
			chat := func(t *rapid.T) string { return rapid.SampledFrom(chats).Draw(t, "chat") }
			open(t)
			t.Repeat(map[string]func(*rapid.T){
				"open":    open,
				"revise":  func(t *rapid.T) { r.revise(subject(t)) },
				"close":   func(t *rapid.T) { r.close(subject(t)) },
				"resend":  func(t *rapid.T) { r.resend(subject(t)) },
				"fail":    func(t *rapid.T) { r.chat.expect(chat(t), rapid.SliceOfN(mishaps, 1, 3).Draw(t, "mishaps")...) },
				"pass":    func(t *rapid.T) { r.pass(pauses.Draw(t, "pause")) },
				"unblock": func(t *rapid.T) { r.access(chat(t), "") },
				"press": func(t *rapid.T) {
					in := chat(t)
					if cards := r.copies(in, subject(t)); len(cards) > 0 {
						r.press(tap(dm(in), cards[0].id, "bump", cards[0].card.Ref))
					}
				},
				"restart": func(t *rapid.T) {
					r.halt()
					if rapid.Bool().Draw(t, "free leases") {
						r.write(FreeLeases)
					}
					r.start()
				},
			})

			r.chat.heal()
			r.pass(5 * time.Minute)
			for _, in := range chats {
				r.access(in, "")
			}
			r.pass(5 * time.Minute)
			r.wantIdle()
			for _, id := range subjects {
				for _, in := range chats {
					r.wantTrueCopies(in, r.ticket(id))
				}
			}
		})
	})
}

func (r *rig) copies(chat, subject string) []fakeMessage {
	return slices.DeleteFunc(r.chat.shown(chat), func(m fakeMessage) bool { return m.card.Ref != subject })
}

// wantTrueCopies excuses only a copy whose id the gateway was never told.
func (r *rig) wantTrueCopies(chat string, k ticket) {
	known := 0
	for _, m := range r.copies(chat, k.id) {
		if m.untold {
			continue
		}
		known++
		if m.card.Heading != k.heading() {
			r.t.Fatalf("%s's %s shows %s, want %s", chat, m.id, m.card.Heading, k.heading())
		}
	}
	if known == 0 && !k.closed {
		r.t.Fatalf("%s has no working copy of an open card", chat)
	}
}
