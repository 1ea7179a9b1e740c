package discord

import (
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	dcemu "github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/mediation"
)

func TestOnlyAChangeOfTextIsAnEditAndHistoryShowsTheSame(t *testing.T) {
	r := newRig(t)
	stop := r.listen()
	sent := r.dc.Say(r.ann, r.ann.DM, "production")
	r.dc.Pin(sent)
	r.dc.EditText(r.ann, sent, "staging")
	r.dc.Pin(sent)
	untouched := r.dc.Say(r.ann, r.ann.DM, "untouched")
	r.texts("untouched")
	stop()
	r.dc.Age(time.Second)
	r.dc.EditText(r.ann, sent, "test")
	r.dc.EditText(r.ann, r.dc.Say(r.ann, r.ann.DM, "draft"), "final")
	r.in.cursors = []mediation.Cursor{{Chat: r.ann.DM.Chat, After: untouched.ID}}
	r.listen()
	r.texts("final")
	r.dc.Pin(sent)
	r.dc.Say(r.ann, r.ann.DM, "end")
	if got := r.texts("end"); !slices.Equal(got, []string{"production", "staging", "staging", "untouched", "test", "final", "test", "end"}) {
		t.Fatalf("heard %q", got)
	}
	m := r.in.heard.messages
	if m[1].ID != m[0].ID || m[0].Edit != "" || m[1].Edit == "" || m[2].Edit != m[1].Edit ||
		m[4].Edit == m[1].Edit || !m[4].EditedAt.After(m[1].EditedAt) || m[5].Edit != "" || m[6].Edit != m[4].Edit {
		t.Errorf("heard %+v", m)
	}
}

func TestAnEditThatDropsTheMentionIsStillHandedOver(t *testing.T) {
	r := newRig(t)
	r.listen()
	sent := r.dc.Mention(r.ann, emulator.Place{Chat: r.dc.NewGroup("Team")}, "production")
	r.dc.Rewrite(r.ann, sent, "staging")
	h := r.until("the edit", func(h heard) bool { return len(h.messages) == 2 })
	if m := h.messages[1]; m.ID != sent.ID || m.Edit == "" || !m.Withheld || m.Mention {
		t.Errorf("heard %+v", m)
	}
}

func TestStaleMessagesAreReportedOnceAndChatterIsNot(t *testing.T) {
	r := newRig(t)
	// Ids never fall, so the clock goes back before a server has made any.
	r.dc, r.bot = connect(t, nil)
	r.dc.Age(-2 * lookBack)
	r.ann = r.dc.NewUser("Ann")
	room := emulator.Place{Chat: r.dc.NewGroup("Team")}
	for _, at := range []emulator.Place{r.ann.DM, room} {
		r.in.cursors = append(r.in.cursors, mediation.Cursor{Chat: at.Chat, After: r.dc.Mention(r.ann, at, "taken").ID})
		for range historyPage + 1 {
			r.dc.Say(r.ann, at, "stale")
		}
	}
	r.dc.Age(2 * lookBack)
	r.dc.Say(r.ann, r.ann.DM, "fresh")
	r.dc.Mention(r.ann, room, "fresh too")
	r.listen()
	r.texts("fresh")
	got := r.texts("fresh too")
	h := r.until("all", func(heard) bool { return true })
	missed := slices.DeleteFunc(slices.Clone(h.others), func(s string) bool { return s[0] != 'm' })
	if len(got) != 2 || !slices.Equal(missed, []string{"missed " + r.ann.DM.Chat}) {
		t.Errorf("heard %q and %q", got, h.others)
	}
}

func TestAChannelWhoseHistoryIsWithheldIsReported(t *testing.T) {
	r := newRig(t)
	closed, quiet := emulator.Place{Chat: r.dc.NewGroup("Closed")}, emulator.Place{Chat: r.dc.NewGroup("Quiet")}
	r.in.cursors = []mediation.Cursor{
		{Chat: closed.Chat, After: r.dc.Mention(r.ann, closed, "taken").ID},
		{Chat: quiet.Chat, Since: time.Now()},
	}
	r.dc.Deny(closed.Chat, dcemu.ReadMessageHistory)
	r.dc.Mention(r.ann, closed, "lost")
	r.listen()
	r.dc.Mention(r.ann, closed, "live")
	r.dc.Mention(r.ann, quiet, "live too")
	r.texts("live")
	r.texts("live too")
	h := r.until("all", func(heard) bool { return true })
	missed := slices.DeleteFunc(slices.Clone(h.others), func(s string) bool { return s[0] != 'm' })
	if !slices.Equal(missed, []string{"missed " + closed.Chat}) {
		t.Errorf("heard %q", h.others)
	}
}
