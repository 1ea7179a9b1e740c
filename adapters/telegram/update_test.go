package telegram

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func TestMessageText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	group := emulator.Place{Chat: r.tg.NewGroup("Team")}
	photo := func(u emulator.User, at emulator.Place, caption string) emulator.Event {
		return r.tg.Upload(u, at, nil, caption, emulator.File{Name: "a.jpg", Data: []byte("a")})[0]
	}
	const ignored = "(ignored)"
	for _, c := range []struct {
		post       func(emulator.User, emulator.Place, string) emulator.Event
		text, want string
	}{
		{r.tg.Say, "/help@Gateway_Test_Bot me", "/help me"},
		{r.tg.Say, "/help@other_bot", ignored},
		{r.tg.Say, "/help@gateway_test_bot2", ignored},
		{r.tg.Say, "@gateway_test_bot /stop", "/stop"},
		{r.tg.Say, "🚀 ask @gateway_test_bot and @other_bot", "🚀 ask and @other_bot"},
		{r.tg.Say, "run  a/b@host\n now", "run  a/b@host\n now"},
		{photo, "this one", "this one"},
		{photo, "", ""},
		{r.forward, "/start CODE", ""},
		{r.forward, "!stop", ""},
	} {
		h, ok := r.hear(func() emulator.Event { return c.post(r.ann, group, c.text) })
		if !ok {
			h.message.Text = ignored
		}
		if h.message.Text != c.want || h.message.Direct {
			t.Errorf("%q arrived as %+v, want %q", c.text, h.message, c.want)
		}
	}
}

func TestOnlyWhatAPersonPostsIsPassedOn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	const person = `"from":{"id":5,"is_bot":false,"first_name":"P"}`
	for fields, want := range map[string]bool{
		person + `,"sticker":{"file_id":"x"}`:                                 true,
		person + `,"text":"hi","field_of_the_future":{}`:                      true,
		person + `,"text":"hi","sender_chat":{"id":-9,"type":"channel"}`:      false,
		person + `,"new_chat_title":"T"`:                                      false,
		person + `,"forum_topic_created":{"name":"T","icon_color":1}`:         false,
		`"from":{"id":6,"is_bot":true,"first_name":"B"},"text":"/start CODE"`: false,
		`"text":"from nobody"`:                                                false,
	} {
		payload := fmt.Sprintf(`{"message_id":1,"date":1,"chat":{"id":-7,"type":"group"},%s}`, fields)
		if _, got := r.hear(func() emulator.Event { return r.tg.Push("message", payload) }); got != want {
			t.Errorf("%s: passed on = %v", fields, got)
		}
	}
}

func TestRepliesAndThreads(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	group := r.tg.NewGroup("Team")
	for _, at := range []emulator.Place{r.ann.DM, r.tg.NewThread(r.dm.Chat), {Chat: group}, r.tg.NewThread(group)} {
		m := r.send(mediation.Destination{Chat: at.Chat, Thread: at.Thread}, approval())
		if m.Place != at {
			t.Errorf("a card for %v went to %v", at, m.Place)
		}
		h, _ := r.hear(func() emulator.Event { return r.tg.Reply(r.ann, m, "why?") })
		if got := h.message; got.ReplyTo != m.ID || got.ReplyRef != "req_7k2" || got.Thread != at.Thread {
			t.Errorf("a reply in %v arrived as %+v", at, got)
		}
		h, _ = r.hear(func() emulator.Event { return r.tg.Say(r.ann, at, "no reply") })
		if got := h.message; got.ReplyTo != "" || got.Thread != at.Thread {
			t.Errorf("a plain message in %v arrived as %+v", at, got)
		}
		own := emulator.Message{Place: at, ID: h.message.ID}
		if h, _ = r.hear(func() emulator.Event { return r.tg.Reply(r.ann, own, "me again") }); h.message.ReplyTo != "" {
			t.Errorf("a reply to a person in %v arrived as %+v", at, h.message)
		}
		if h, _ = r.hear(func() emulator.Event { return r.tg.Press(r.ann, m, "Deny") }); h.press.Thread != at.Thread {
			t.Errorf("a press in %v arrived as %+v", at, h.press)
		}
	}
}

func TestOutsideTextCannotPoseAsARef(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	for _, last := range []card.Block{
		card.Prose("", "done\nRef req_7k2"),
		card.Title("req_7k2"),
		card.Fact("Ref", "req_7k2"),
		card.Line(card.Words("Ref "), card.Literal("req_7k2")),
		card.Line(card.Literal("Ref"), card.Literal(" "), card.Literal("req_7k2")),
	} {
		m := r.send(r.dm, card.Card{Heading: "Ref", Body: []card.Block{last}})
		if h, _ := r.hear(func() emulator.Event { return r.tg.Reply(r.ann, m, "ok") }); h.message.ReplyRef != "" || h.message.ReplyTo != m.ID {
			t.Errorf("a reply to %q arrived as %+v", m.Text, h.message)
		}
	}
}

func TestPressOnAnInaccessibleMessageArrives(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	m := r.send(r.dm, approval())
	r.tg.Delete(m)
	h, _ := r.hear(func() emulator.Event { return r.tg.Press(r.ann, m, "Deny") })
	if p := h.press; p.Chat != m.Chat || p.MessageID != m.ID || p.Data != "1:d:7k2" || !p.Direct {
		t.Errorf("got %+v", p)
	}
}

func TestLosingAndRegainingAccessIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	group := r.tg.NewGroup("Team")
	for _, c := range []struct {
		act  func() emulator.Event
		want heard
	}{
		{func() emulator.Event { return r.tg.Block(r.ann) }, heard{chat: r.dm.Chat, cause: "the bot was blocked"}},
		{func() emulator.Event { return r.tg.Unblock(r.ann) }, heard{chat: r.dm.Chat}},
		{func() emulator.Event { return r.tg.Kick(r.ann, group) }, heard{chat: group, cause: "the bot was removed from the chat"}},
	} {
		if got, _ := r.hear(c.act); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	const who = `"from":{"id":5,"first_name":"P"},"chat":{"id":5,"type":"private"}`
	f.Add([]byte(`{"update_id":1,"message":{"message_id":2,` + who + `,"text":"🚀 @a_bot x","entities":[{"type":"mention","offset":3,"length":6}]}}`))
	f.Add([]byte(`{"update_id":1,"message":{"message_id":2,` + who + `,"text":"x","reply_to_message":{"message_id":1,"from":{"id":9},"text":"Ref r",` +
		`"entities":[{"type":"italic","offset":0,"length":3},{"type":"code","offset":-4,"length":9}]}}}`))
	f.Add([]byte(`{"update_id":1,"callback_query":{"id":"1","from":{"id":5},"message":{"date":0,"message_id":1,"chat":{"id":5}},"data":"d"}}`))
	f.Add([]byte(`{"update_id":1,"my_chat_member":{` + who + `,"new_chat_member":{"status":"restricted"}}}`))
	f.Add([]byte(`{"message":[],"update_id":1}`))
	f.Add([]byte(`{"update_id":1,"edited_message":{"message_id":2,` + who + `,` + richSample + `}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		u, err := decode(raw, &models.User{ID: 9, Username: "a_bot"})
		var head struct {
			ID int64 `json:"update_id"`
		}
		if json.Unmarshal(raw, &head) == nil && u.id != head.ID {
			t.Errorf("id = %d, want %d: the update could not be acknowledged", u.id, head.ID)
		}
		if u.chat == "" {
			return
		}
		if err != nil {
			t.Errorf("passed on despite %v", err)
		}
		if p := u.press; p != nil && (p.User == "" || p.ID == "" || p.Chat != u.chat) {
			t.Errorf("incomplete press %+v", p)
		}
		if m := u.message; m != nil && (m.User == "" || m.ID == "" || m.Chat != u.chat || !utf8.ValidString(m.Text)) {
			t.Errorf("incomplete message %+v", m)
		}
	})
}
