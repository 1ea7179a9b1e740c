package discord

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	dcemu "github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func TestCommandsAndMessagesNameWhatTheBotLacks(t *testing.T) {
	r := newRig(t)
	r.listen()
	room := emulator.Place{Chat: r.dc.NewGroup("Team")}
	want := func(at emulator.Place, names ...string) {
		t.Helper()
		for _, e := range []emulator.Event{r.dc.Command(r.ann, at, "help"), r.dc.Mention(r.ann, at, "help")} {
			if got := r.heardAs(e).Lacks(t.Context()); !slices.Equal(got, names) {
				t.Errorf("it lacks %q, want %q", got, names)
			}
		}
	}
	r.dc.Forbid(room.Chat, emulator.MayReact) // as for a bot that was invited before it reacted
	want(room)
	r.dc.Forbid(room.Chat, emulator.MayPost)
	want(room, "Send Messages")
	r.dc.DenyByRole(dcemu.AttachFiles | dcemu.ReadMessageHistory)
	want(r.dc.NewThread(room.Chat), "Send Messages in Threads", "Attach Files", "Read Message History")
	r.dc.Deny(room.Chat, dcemu.ViewChannel)
	if got := r.heardAs(r.dc.Command(r.ann, room, "help")).Lacks(t.Context()); !slices.Contains(got, "View Channel") {
		t.Errorf("in a private channel it lacks %q", got)
	}
}

func TestEachWayOfGivingAccessIsReported(t *testing.T) {
	r := newRig(t)
	room := r.dc.NewGroup("Team")
	r.in.cursors = []mediation.Cursor{{Chat: room}}
	changes := []func(){r.dc.Deny(room, dcemu.ViewChannel), r.dc.DenyByRole(dcemu.SendMessages), r.dc.AnnounceNewRoles}
	r.listen()
	for i, change := range changes {
		r.until("the report before", func(h heard) bool { return len(h.others) == i+1 })
		change()
		if h := r.until("the report", func(h heard) bool { return len(h.others) == i+2 }); h.others[i+1] != "access "+room+": " {
			t.Errorf("it reported %q", h.others)
		}
	}
}

func TestARefusedFileOrReplyCostsNoCard(t *testing.T) {
	r := newRig(t)
	room, file := emulator.Place{Chat: r.dc.NewGroup("Team")}, mediation.File{Name: "a", Data: []byte("a")}
	reply := mediation.Destination{Chat: room.Chat, ReplyTo: r.dc.Say(r.ann, room, "hello").ID}
	r.dc.Deny(room.Chat, dcemu.ReadMessageHistory)
	r.check(r.bot.SendFile(t.Context(), reply, file))
	r.dc.Forbid(room.Chat, emulator.MayAttach)
	wantFailure(t, r.bot.SendFile(t.Context(), reply, file), mediation.Rejected, 0)
	_, err := r.bot.Send(t.Context(), reply, sample("req_1"))
	r.check(err)
	if shown := r.dc.Messages(room.Chat); len(shown) != 2 || shown[1].ReplyTo != "" {
		t.Errorf("the chat shows %+v", shown)
	}
	r.dc.Forbid(room.Chat, emulator.MayPost)
	_, err = r.bot.Send(t.Context(), reply, sample("req_1"))
	wantFailure(t, err, mediation.Unreachable, 0)
}

func TestRefusalsAreClassedByWhatWasRefused(t *testing.T) {
	t.Parallel()
	const retry, rejected, unreachable, gone = mediation.Retry, mediation.Rejected, mediation.Unreachable, mediation.Gone
	// The columns are posting, attaching, reacting and editingInThread.
	for want, codes := range map[[4]mediation.Class][]int{
		{retry, retry, retry, retry}: {
			20016, 20022, 20028, 20029, 30046, 40001, 40003, 40004, 40006, 40062, 40333, 50014, 110001, 130000, 160006, 160007,
		},
		{rejected, rejected, rejected, rejected}: {
			10014, 20009, 20031, 30010, 30015, 30033, 40005, 50003, 50006, 50021, 50035, 50045, 50046, 50068, 50109, 50110,
			50123, 90001, 160002, 160004, 200000, 200001, 240000, 400001,
		},
		{unreachable, unreachable, rejected, unreachable}: {10004, 40002, 40058, 50001, 50007, 50008, 50009, 50024, 50095, 50278, 60003},
		{unreachable, rejected, rejected, unreachable}:    {50013},
		{unreachable, unreachable, rejected, gone}:        {10003, 160005},
		{gone, gone, rejected, gone}:                      {10008, 50005, 50083},
		{}:                                                {0, 99999},
	} {
		for _, code := range codes {
			for p, class := range want {
				if got := classFor(purpose(p), &apiError{status: 400, Code: code}); got != class {
					t.Errorf("code %d for purpose %d is class %d, want %d", code, p, got, class)
				}
			}
		}
	}
}

func TestAMarkReplacesTheOneBefore(t *testing.T) {
	r := newRig(t)
	thread := r.dc.NewThread(r.dc.NewGroup("Team"))
	sent := r.dc.Say(r.ann, thread, "hello")
	react := func(mark mediation.Mark) error {
		return r.bot.React(t.Context(), thread.Chat, thread.Thread+"/"+sent.ID, mark)
	}
	for _, mark := range []mediation.Mark{mediation.MarkQueued, mediation.MarkRead, mediation.MarkQueued, mediation.NoMark} {
		r.check(react(mark))
		if got := strings.Join(r.dc.Reactions(sent), ""); got != markEmoji[mark] {
			t.Errorf("mark %d shows as %q", mark, got)
		}
	}
	r.dc.Inject(emulator.Fault{Op: emulator.OpOther, Kind: emulator.RateLimit, Times: 1, After: time.Millisecond})
	r.check(react(mediation.NoMark))
	r.dc.Forbid(thread.Chat, emulator.MayReact)
	wantFailure(t, react(mediation.MarkRead), mediation.Rejected, 0)
}

func TestACardNotifiesExactlyThoseItNames(t *testing.T) {
	r := newRig(t)
	bo, c := r.dc.NewUser("Bo"), sample("req_1")
	c.Notify = []card.Mention{{User: r.ann.ID, Name: "@everyone"}, {User: "&" + bo.ID}}
	c.Body = append(c.Body, card.Fact("Text", fmt.Sprintf("<@%s> @everyone", bo.ID)))
	c.Status = []card.Block{card.Line(card.Dated("Expires ", time.Unix(90000, 0), time.FixedZone("X", 3600), ".")...)}
	_, m := r.send(r.dc.NewThread(r.dc.NewGroup("Team")), c)
	if !slices.Equal(m.Notified, []string{r.ann.ID}) || len(m.Live.Mentions) != 1 || readRef(render(c)) != "req_1" {
		t.Errorf("the card is %+v", m)
	}
	// The emulator's reader is in UTC.
	if !strings.HasPrefix(m.Push, "Approval needed · Deploy?") || !strings.HasSuffix(m.Text, "Expires 2 January 1970 01:00.\n@Ann Ref req_1") {
		t.Errorf("the card reads %q", m.Text)
	}
}

func TestAPrivateAnswerIsNeverPostedInAChannel(t *testing.T) {
	r := newRig(t)
	r.in.answer = mediation.Answer{Toast: "Only for you", Private: true}
	room := emulator.Place{Chat: r.dc.NewGroup("Team")}
	l := r.bot.newListener(r.in)
	hasContent := map[string]json.RawMessage{"content": []byte(`"hello"`)}
	for _, m := range []message{{ChannelID: room.Chat, GuildID: "1"}, {ChannelID: r.ann.DM.Chat}} {
		m.ID, m.Author.ID, m.Type = m.ChannelID, r.ann.ID, 19
		m.fields, m.Referenced = hasContent, &message{fields: hasContent}
		m.Referenced.Author.ID = "9"
		r.check(l.takeMessage(t.Context(), t.Context(), "9", m))
	}
	l.wait()
	if len(r.in.heard.messages) != 2 || len(r.dc.Messages(room.Chat)) != 0 || len(r.dc.Messages(r.ann.DM.Chat)) != 1 {
		t.Errorf("the channel shows %+v", r.dc.Messages(room.Chat))
	}
}
