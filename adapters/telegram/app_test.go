package telegram

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

func TestOnlyAPersonsChangesAreEdits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	text := r.tg.Say(r.ann, r.ann.DM, "production")
	picture := r.tg.Upload(r.ann, r.ann.DM, nil, "production", photo)[0]
	emulator.WaitAcked(t, r.tg, picture)
	for _, sent := range []emulator.Event{text, picture} {
		edits := []string{""}
		for _, now := range []string{"staging", "nowhere"} {
			if h, heard := r.hear(func() emulator.Event { return r.tg.Touch(sent) }); heard {
				t.Errorf("a reaction arrived as %+v", h.message)
			}
			h, _ := r.hear(func() emulator.Event { return r.tg.EditText(r.ann, sent, now) })
			if m := h.message; m.ID != sent.ID || m.Text != now || slices.Contains(edits, m.Edit) {
				t.Errorf("after %q, the edit arrived as %+v", edits, m)
			}
			edits = append(edits, h.message.Edit)
		}
	}
	const head = `{"message_id":70,"date":1,"edit_date":2,"chat":{"id":5,"type":"private"},"from":{"id":5},`
	for _, rest := range []string{
		`"location":{"latitude":1,"longitude":2,"live_period":60}}`,
		`"checklist":{"title":"T","others_can_add_tasks":true,"tasks":[{"id":1,"text":"a colleague's"}]}}`,
		`"text":"changed by that bot","via_bot":{"id":8,"username":"other"}}`,
	} {
		if h, heard := r.hear(func() emulator.Event { return r.tg.Push("edited_message", head+rest) }); heard {
			t.Errorf("%s arrived as %+v", rest, h.message)
		}
	}
}

func TestEveryPartOfAPasteButTheLastIsUnfinished(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"at the limit": strings.Repeat("🚀", 2100),
		"at a line":    "a\n" + strings.Repeat("a", 2060) + "\n" + strings.Repeat("b ", 2100) + "end",
	} {
		r := newRig(t)
		r.run()
		parts := r.tg.Paste(r.ann, r.ann.DM, text)
		emulator.WaitAcked(t, r.tg, parts[len(parts)-1])
		taken, _, _ := r.in.snapshot()
		var joined strings.Builder
		for i, h := range taken {
			joined.WriteString(h.message.Text)
			if len(parts) < 2 || h.message.Unfinished != (i < len(parts)-1) {
				t.Errorf("%s: part %d of %d has Unfinished = %v", name, i+1, len(parts), h.message.Unfinished)
			}
		}
		if joined.String() != text {
			t.Errorf("%s: the parts do not make up the text", name)
		}
	}
}

func TestQuotingACardKeepsTheReply(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	m := r.send(r.dm, approval())
	h, _ := r.hear(func() emulator.Event { return r.tg.Quote(r.ann, m, "make deploy", "not this one") })
	want := []mediation.Quote{{From: "Gateway", Text: "make deploy"}}
	if got := h.message; got.Text != "not this one" || got.ReplyRef != "req_7k2" || !slices.Equal(got.Quotes, want) {
		t.Errorf("got %+v", got)
	}
	if h, _ = r.hear(func() emulator.Event { return r.tg.Reply(r.ann, m, "why?") }); h.message.Quotes != nil {
		t.Errorf("a plain reply arrived as %+v", h.message)
	}
}

func TestAnonymousAdminIsToldWhyNothingHappens(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	group := r.tg.NewGroup("Team")
	payload := `{"message_id":1,"date":1,"chat":{"id":` + group + `,"type":"supergroup"},"text":"/bind ops",
		"from":{"id":1087968824,"is_bot":true},"sender_chat":{"id":` + group + `,"type":"supergroup"}}`
	if h, heard := r.hear(func() emulator.Event { return r.tg.Push("message", payload) }); heard {
		t.Errorf("it arrived as %+v", h.message)
	}
	emulator.WaitMessage(t, r.tg, group, func(m emulator.Message) bool { return m.Text == anonymousText })
}

func TestReactions(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	group := r.tg.NewGroup("Team")
	sent := r.tg.Say(r.ann, emulator.Place{Chat: group}, "hi")
	for mark, want := range map[mediation.Mark]string{mediation.MarkQueued: "👀", mediation.MarkRead: "👌", mediation.NoMark: ""} {
		err := r.bot.React(t.Context(), group, sent.ID, mark)
		if got := strings.Join(r.tg.Reactions(sent), ""); err != nil || got != want {
			t.Errorf("mark %d shows %q, %v", mark, got, err)
		}
	}
	_ = wantClass(t, r.bot.React(t.Context(), group, "99", mediation.MarkRead), mediation.Rejected)
	allow := r.tg.Forbid(group, emulator.MayReact)
	_ = wantClass(t, r.bot.React(t.Context(), group, sent.ID, mediation.MarkRead), mediation.Rejected)
	allow()
	r.tg.Outdate()
	_ = wantClass(t, r.bot.React(t.Context(), group, sent.ID, mediation.MarkRead), mediation.Rejected)
}

func TestMissingPermissionsAreNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	group := r.tg.NewGroup("Team")
	h, _ := r.hear(func() emulator.Event { return r.tg.Say(r.ann, emulator.Place{Chat: group}, "/bind ops") })
	wantLacks := func(want ...string) {
		t.Helper()
		if got := h.message.Lacks(t.Context()); !slices.Equal(got, want) {
			t.Errorf("lacks %q, want %q", got, want)
		}
	}
	to, file := mediation.Destination{Chat: group}, mediation.File{Name: "a.txt", Data: []byte("a")}
	for _, forbid := range []func(string, emulator.Permission) func(){r.tg.Forbid, r.tg.ForbidMembers} {
		allow := forbid(group, emulator.MayAttach)
		wantLacks("Send Files")
		_ = wantClass(t, r.bot.SendFile(t.Context(), to, file), mediation.Rejected)
		r.send(to, approval())
		allow()
		allow = forbid(group, emulator.MayPost)
		wantLacks("Send Messages", "Send Files")
		_, err := r.bot.Send(t.Context(), to, approval())
		_ = wantClass(t, err, mediation.Unreachable)
		allow()
		wantLacks()
	}
	r.tg.ForbidMembers(group, emulator.MayPost)
	r.tg.AllowTopics(group) // an admin is exempt
	wantLacks()

	r.hear(func() emulator.Event { return r.tg.Say(r.ann, emulator.Place{Chat: group}, "done") })
	taken, _, _ := r.in.snapshot()
	var causes []string
	for _, h := range taken[1 : len(taken)-1] {
		causes = append(causes, h.cause)
	}
	if !slices.Equal(causes, []string{"", "", "the bot is not allowed to write in the chat", ""}) {
		t.Errorf("access changed with %q", causes)
	}
}

func TestAnswerInAGroupIsPrivateWhereItCanBe(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ admin, old, private, wantToast, wantPost bool }{
		"admin":                  {admin: true, wantToast: true},
		"admin, private":         {admin: true, private: true, wantToast: true},
		"member":                 {wantPost: true},
		"member, private":        {private: true},
		"an old server":          {admin: true, old: true, wantPost: true},
		"an old server, private": {admin: true, old: true, private: true},
	} {
		r := newRig(t)
		group := r.tg.NewGroup("Team")
		if c.admin {
			r.tg.AllowTopics(group)
		}
		if c.old {
			r.tg.Outdate()
		}
		sent := r.tg.Say(r.ann, emulator.Place{Chat: group}, "+1")
		m := &mediation.Message{Origin: mediation.Origin{User: r.ann.ID, Chat: group}, ID: sent.ID}
		_ = r.bot.showAnswer(context.Background(), update{message: m}, mediation.Answer{Toast: "No", Private: c.private})
		_, toasted := r.tg.Toast(sent)
		if posted := len(r.tg.Messages(group)) > 0; toasted != c.wantToast || posted != c.wantPost {
			t.Errorf("%s: shown to the sender alone = %v, to all = %v", name, toasted, posted)
		}
	}
}
