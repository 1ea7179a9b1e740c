package telegram

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

type answer struct {
	status      int // zero if none came
	Description string
	Result      json.RawMessage
	Parameters  struct {
		RetryAfter int `json:"retry_after"`
	}
}

type rig struct {
	*Server
	t     *testing.T
	ann   emulator.User
	start emulator.Event
}

func newRig(t *testing.T) *rig {
	r := &rig{Server: New(t), t: t}
	r.ann = r.NewUser("Ann")
	r.start = r.Say(r.ann, r.ann.DM, "/start")
	return r
}

func (r *rig) post(path, contentType string, body io.Reader) (a answer) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Post(r.URL()+path, contentType, body)
	if err != nil {
		return a
	}
	defer resp.Body.Close()
	a.status = resp.StatusCode
	_ = json.NewDecoder(resp.Body).Decode(&a)
	return a
}

// call sends the members of a JSON object, to Ann's chat unless they name another.
func (r *rig) call(method, members string) answer {
	body := strings.TrimSuffix(`{"chat_id":`+r.ann.ID+","+members, ",") + "}"
	return r.post("/bot"+r.Token()+"/"+method, "application/json", strings.NewReader(body))
}

func (r *rig) background(method, members string) <-chan answer {
	done := make(chan answer, 1)
	go func() { done <- r.call(method, members) }()
	return done
}

func (r *rig) want(a answer, status int, phrase string) {
	r.t.Helper()
	if a.status != status || !strings.Contains(a.Description+string(a.Result), phrase) {
		r.t.Errorf("got %d %q %s, want %d with %q", a.status, a.Description, a.Result, status, phrase)
	}
}

func (r *rig) send(members string) emulator.Message {
	r.t.Helper()
	r.want(r.call("sendMessage", members), 200, "")
	shown := r.Messages(r.ann.ID)
	return shown[len(shown)-1]
}

// poll returns updates' ids, without waiting and clear of the repeated-offset rule.
func (r *rig) poll(members string) (ids []int) {
	r.Age(3 * time.Second)
	var batch []struct {
		ID int `json:"update_id"`
	}
	_ = json.Unmarshal(r.call("getUpdates", members).Result, &batch)
	for _, u := range batch {
		ids = append(ids, u.ID-firstUpdateID)
	}
	return ids
}

func (r *rig) longPoll() <-chan answer {
	done := r.background("getUpdates", fmt.Sprintf(`"timeout":50,"offset":%d`, firstUpdateID+1))
	emulator.Wait(r.t, r, "the poll", r.Polling)
	return done
}

func (r *rig) upload(method string, fields map[string]string, data []byte) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("chat_id", r.ann.ID)
	for name, value := range fields {
		_ = form.WriteField(name, value)
	}
	if data != nil {
		file, _ := form.CreateFormFile("document", "a.bin")
		_, _ = file.Write(data)
	}
	_ = form.Close()
	return r.post("/bot"+r.Token()+"/"+method, form.FormDataContentType(), &body)
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

const oneButton = `"reply_markup":{"inline_keyboard":[[{"text":"Go","callback_data":"go"}]]}`

func TestEveryEncodingIsReadAndTheTokenChecked(t *testing.T) {
	r := newRig(t)
	base := "/bot" + r.Token()
	form := url.Values{"chat_id": {r.ann.ID}, "text": {"form"}}.Encode()
	r.want(r.post(base+"/GETME", "", nil), 200, botUsername)
	r.want(r.post(base+"/sendMessage", "application/x-www-form-urlencoded", strings.NewReader(form)), 200, `"form"`)
	r.want(r.post(base+"/sendMessage?"+form, "", nil), 200, `"form"`)
	r.want(r.upload("sendMessage", map[string]string{"text": "a", "entities": `[{"type":"bold","offset":0,"length":1}]`}, nil), 200, `"bold"`)
	r.want(r.post(base+"/sendMessage", "multipart/form-data; boundary=x", strings.NewReader("--x\r\n")), 400, "")
	r.want(r.post(base+"/noSuchMethod", "", nil), 404, "Not Found")
	r.want(r.post(base+"x/getMe", "", nil), 401, "Unauthorized")
	r.want(r.post("/botnonsense/getMe", "", nil), 404, "Not Found")
}

func TestBadCallsAreRefused(t *testing.T) {
	r := newRig(t)
	entity := func(kind string, offset, length int) string {
		return fmt.Sprintf(`"text":"a🚀","entities":[{"type":%q,"offset":%d,"length":%d}]`, kind, offset, length)
	}
	button := func(members string) string {
		return `"text":"a","reply_markup":{"inline_keyboard":[[{"text":"B"` + members + `}]]}`
	}
	for _, c := range [][2]string{
		{`"text":""`, "message text is empty"},
		{`"text":" \n\u200b"`, "must be non-empty"},
		{`"text":"a` + strings.Repeat("🚀", 2048) + `"`, "message is too long"},
		{`"text":"*a*","parse_mode":"MarkdownV2"`, "parse_mode"},
		{entity("code", 0, 2), "ends in a middle"},
		{entity("code", 2, 1), "begins in a middle"},
		{entity("code", 0, 4), "ends after the end"},
		{entity("code", -1, 1), "incorrect offset"},
		{entity("blink", 0, 1), "Unsupported type"},
		{button(``), "Text buttons are unallowed"},
		{button(`,"callback_data":"` + strings.Repeat("é", 33) + `"`), "BUTTON_DATA_INVALID"},
		{button(`,"url":"http://localhost:8787/a.b"`), "Wrong HTTP URL"},
		{button(`,"url":"https://example.com/` + strings.Repeat("a", 10_000) + `"`), "reply markup is too long"},
		{`"text":"a","chat_id":9`, "chat not found"},
		{`"text":"a","message_thread_id":1`, "message thread not found"},
		{`"text":"a","reply_parameters":{"message_id":99}`, "to be replied not found"},
	} {
		r.want(r.call("sendMessage", c[0]), 400, c[1])
	}
	r.want(r.upload("sendDocument", nil, []byte{}), 400, "file must be non-empty")
	r.want(r.upload("sendDocument", map[string]string{"caption": strings.Repeat("a", 1025)}, []byte("a")), 400, "caption is too long")
	r.want(r.upload("sendMessage", map[string]string{"text": "\xff"}, nil), 400, "UTF-8")
	if a := r.upload("sendDocument", nil, make([]byte, maxBody+1)); a.status != 0 { // the answer may be lost in a reset
		r.want(a, 413, "Too Large")
	}
	equal(t, len(r.Messages(r.ann.ID)), 0)

	r.want(r.call("setMyCommands", `"commands":[{"command":"Help","description":"d"}]`), 400, "BOT_COMMAND_INVALID")
	r.want(r.call("setMyCommands", `"commands":[{"command":"help","description":"d"}]`), 200, "true")
	equal(t, r.Commands(), []Command{{"help", "d"}})
}

func TestTextIsTidiedAndComesToLifeOutsideCode(t *testing.T) {
	r := newRig(t)
	m := r.send(`"text":" \r\n🚀\tab \n","entities":[{"type":"code","offset":6,"length":4}]`)
	equal(t, m.Text, "🚀 ab")
	equal(t, r.Entities(m), []Entity{{Type: "code", Offset: 3, Length: 2}})

	const text = `"text":"🚀 @name /stop example.com a/b",`
	live := emulator.Live{Mentions: []string{"@name"}, Commands: []string{"/stop"}, Links: []string{"example.com"}}
	equal(t, r.send(text+`"link_preview_options":{"is_disabled":true}`).Live, live)
	live.Previews = live.Links
	equal(t, r.send(text+`"entities":[{"type":"bold","offset":0,"length":30}]`).Live, live)
	equal(t, r.send(text+`"entities":[{"type":"pre","offset":0,"length":30}]`).Live.None(), true)

	var entities []Entity
	for i := range maxEntities + 1 {
		entities = append(entities, Entity{Type: "code", Offset: 6 * i, Length: 5})
	}
	m = r.send(fmt.Sprintf(`"text":%q,"entities":%s`, strings.Repeat("@name ", len(entities)), encode(entities)))
	equal(t, m.Live.Mentions, []string{"@name"})
}

func TestEditing(t *testing.T) {
	r := newRig(t)
	m := r.send(`"text":"a",` + oneButton)
	edit := func(id, members string) answer { return r.call("editMessageText", `"message_id":`+id+","+members) }
	r.want(edit(m.ID, `"text":"a ",`+oneButton), 400, "message is not modified")
	r.want(edit(m.ID, `"text":"a"`), 200, "")
	now, _ := r.Message(m.Chat, m.ID)
	if now.Buttons != nil || now.Edits != 1 || len(m.Buttons) != 1 {
		t.Errorf("the message is %+v and its snapshot %+v", now, m)
	}
	r.want(edit(m.ID, `"text":"b","reply_markup":{"force_reply":true}`), 400, "inline keyboard expected")
	r.want(edit(r.send(`"text":"?","reply_markup":{"force_reply":true}`).ID, `"text":"b"`), 400, "can't be edited")
	r.want(edit(r.start.ID, `"text":"b"`), 400, "can't be edited")
	r.Delete(m)
	r.want(edit(m.ID, `"text":"b"`), 400, "message to edit not found")
}

func TestBotCannotWriteFirstOrWhileBlocked(t *testing.T) {
	r := newRig(t)
	r.want(r.call("sendMessage", `"text":"a","chat_id":`+r.NewUser("Bob").ID), 403, "can't initiate")
	r.Block(r.ann)
	r.want(r.call("sendMessage", `"text":"a"`), 403, "blocked by the user")
	r.want(r.call("getUpdates", ""), 200, `"status":"kicked"`)
	r.Unblock(r.ann)
	r.send(`"text":"a"`)
}

func TestUpdatesComeBackUntilAnOffsetPassesThem(t *testing.T) {
	r := newRig(t)
	r.Say(r.ann, r.ann.DM, "second")
	equal(t, r.poll(`"limit":1`), []int{0})
	equal(t, r.poll(""), []int{0, 1})
	if a := r.call("getUpdates", ""); strings.Contains(string(a.Result), "second") && time.Since(r.Calls()[1].At) < 500*time.Millisecond {
		t.Error("a poll that repeated its offset at once got more than one update")
	}
	equal(t, r.poll(fmt.Sprintf(`"offset":%d`, firstUpdateID+1000)), []int{0, 1})
	equal(t, r.Acked(r.start), false)
	equal(t, r.poll(fmt.Sprintf(`"offset":%d`, firstUpdateID+1)), []int{1})
	equal(t, r.Acked(r.start), true)
	again := r.Redeliver(r.start)
	equal(t, r.poll(`"offset":-1`), []int{2})
	equal(t, []any{again.ID, r.Acked(again)}, []any{r.start.ID, false})
}

func TestSubscriptionSticksAndPrivacyHidesChatter(t *testing.T) {
	r := newRig(t)
	m := r.send(`"text":"a",` + oneButton)
	r.poll(`"allowed_updates":["message"]`)
	r.poll("")
	r.Press(r.ann, m, "Go")
	equal(t, r.poll(`"allowed_updates":[]`), []int{0})
	r.Press(r.ann, m, "Go")
	r.SetPrivacy(true)
	group := emulator.Place{Chat: r.NewGroup("Team")}
	r.Say(r.ann, group, "chatter")
	r.Say(r.ann, group, "/help")
	equal(t, r.poll(""), []int{0, 1, 2})
	r.Age(pressLife)
	equal(t, r.poll(""), []int{0, 2})
}

func TestWaitingPollEnds(t *testing.T) {
	for name, c := range map[string]struct {
		act    func(*rig)
		status int
		phrase string
	}{
		"with news":       {func(r *rig) { r.Say(r.ann, r.ann.DM, "news") }, 200, "news"},
		"for a newer one": {func(r *rig) { r.background("getUpdates", `"timeout":50`) }, 409, "other getUpdates"},
		"for a rival":     {func(r *rig) { r.SecondPoller(time.Hour) }, 409, "other getUpdates"},
		"for a webhook":   {func(r *rig) { r.call("setWebhook", `"url":"https://example.com"`) }, 409, "setWebhook"},
		"when revoked":    {func(r *rig) { r.RevokeToken() }, 401, "Unauthorized"},
		"when down":       {func(r *rig) { r.Down() }, 0, ""},
		"with a fault":    {func(r *rig) { r.Inject(emulator.Fault{Op: emulator.OpReceive, Kind: emulator.ServerError}) }, 502, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			poll := r.longPoll()
			c.act(r)
			r.want(<-poll, c.status, c.phrase)
		})
	}
}

func TestWebhookBarsPollsUntilDeleted(t *testing.T) {
	r := newRig(t)
	r.SetWebhook("https://example.com/hook")
	r.want(r.call("getUpdates", ""), 409, "webhook is active")
	r.want(r.call("getWebhookInfo", ""), 200, "example.com/hook")
	r.want(r.call("deleteWebhook", ""), 200, "true")
	equal(t, r.poll(""), []int{0})
}

func TestPressIsAnsweredOnceAndInTime(t *testing.T) {
	r := newRig(t)
	m := r.send(`"text":"a",` + oneButton)
	press, late := r.Press(r.ann, m, "Go"), r.Press(r.ann, m, "Go")
	answer := func(e emulator.Event, text string) answer {
		return r.call("answerCallbackQuery", fmt.Sprintf(`"callback_query_id":%q,"text":%q,"show_alert":true`, e.ID, text))
	}
	r.want(answer(press, strings.Repeat("a", 201)), 400, "MESSAGE_TOO_LONG")
	r.want(answer(press, "ok"), 200, "true")
	r.want(answer(press, "again"), 400, "query is too old")
	equal(t, emulator.WaitToast(t, r, press), emulator.Toast{Text: "ok", Alert: true})
	r.Age(answerWindow + time.Second)
	r.want(answer(late, "ok"), 400, "query is too old")
	_, answered := r.Toast(late)
	equal(t, answered, false)
}

func TestRepliesCarryTheirParentAndTopic(t *testing.T) {
	r := newRig(t)
	topic := r.NewThread(r.ann.ID)
	m := r.send(`"text":"@name","message_thread_id":` + topic.Thread + "," + oneButton)
	r.Reply(r.ann, m, "a reply")
	r.Say(r.ann, topic, "no reply")
	var batch []struct{ Message message }
	if err := json.Unmarshal(r.call("getUpdates", "").Result, &batch); err != nil || len(batch) != 3 {
		t.Fatal(batch, err)
	}
	reply, plain := batch[1].Message, batch[2].Message
	if p := reply.ReplyTo; !reply.IsTopicMessage || p.Text != "@name" || len(p.Entities) != 1 || p.Keyboard == nil || p.ReplyTo != nil {
		t.Errorf("the reply is %+v, to %+v", reply, p)
	}
	if formatID(plain.ThreadID) != topic.Thread || plain.ReplyTo.TopicCreated == nil {
		t.Errorf("the plain message is %+v", plain)
	}
}

func TestFaults(t *testing.T) {
	r := newRig(t)
	inject := func(kind emulator.FaultKind) func() {
		return r.Inject(emulator.Fault{Op: emulator.OpSend, Kind: kind, Times: 1, After: 1500 * time.Millisecond})
	}
	inject(emulator.RateLimit)
	equal(t, r.call("sendMessage", `"text":"limited"`).Parameters.RetryAfter, 2)
	inject(emulator.ServerError)
	r.want(r.call("sendMessage", `"text":"failed"`), 502, "")
	inject(emulator.LoseReply)
	r.want(r.call("sendMessage", `"text":"lost"`), 0, "")
	release := inject(emulator.Hang)
	held := r.background("sendMessage", `"text":"held"`)
	emulator.Wait(t, r, "the held call", func() bool { return len(r.Calls()) == 4 })
	r.send(`"text":"overtakes"`)
	release()
	r.want(<-held, 200, "")
	r.Down()
	r.want(r.call("sendMessage", `"text":"down"`), 0, "")
	r.Up()
	r.send(`"text":"up"`)
	var texts []string
	for _, m := range r.Messages(r.ann.ID) {
		texts = append(texts, m.Text)
	}
	equal(t, texts, []string{"lost", "overtakes", "held", "up"})
}

func TestGroupIsLimitedToTwentyAMinute(t *testing.T) {
	r := newRig(t)
	r.EnforceRateLimits()
	members := `"text":"a","chat_id":` + r.NewGroup("Team")
	for range 20 {
		r.want(r.call("sendMessage", members), 200, "")
		r.Age(time.Second)
	}
	limited := r.call("sendMessage", members)
	r.want(limited, 429, "retry after")
	r.send(`"text":"another chat"`)
	r.Age(time.Duration(limited.Parameters.RetryAfter) * time.Second)
	r.want(r.call("sendMessage", members), 200, "")
}

func FuzzFormat(f *testing.F) {
	f.Add(" \r🚀 @name\tx.com \n", 2, 8)
	f.Fuzz(func(t *testing.T, text string, offset, length int) {
		got, refused := format(text, []Entity{{Type: "code", Offset: offset, Length: length}})
		if refused != nil {
			return
		}
		for _, e := range got.entities {
			if e.Offset < 0 || e.Length <= 0 || e.end() > width(got.text) {
				t.Errorf("%+v is outside %q", e, got.text)
			}
		}
	})
}
