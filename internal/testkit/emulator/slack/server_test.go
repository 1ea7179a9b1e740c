package slack

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

type reply struct{ Error, TS, URL string }

func call(t *testing.T, s *Server, token, method string, pairs ...string) (r reply) {
	t.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	req, _ := http.NewRequest(http.MethodPost, s.URL()+"/"+method, strings.NewReader(form.Encode()))
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&r); err != nil {
		t.Fatal(err)
	}
	return r
}

type frame struct {
	Type    string
	ID      string `json:"envelope_id"`
	Retry   int    `json:"retry_attempt"`
	Payload struct {
		Trigger string `json:"trigger_id"`
		Event   struct{ Text string }
	}
}

// connect returns a greeted socket, and the function that reads its next frame.
func connect(t *testing.T, s *Server) (*websocket.Conn, func() frame) {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), call(t, s, s.AppToken(), "apps.connections.open").URL, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		t.Fatal(err)
	}
	next := func() (f frame) {
		t.Helper()
		if err := wsjson.Read(t.Context(), conn, &f); err != nil {
			t.Fatal(err)
		}
		return f
	}
	if f := next(); f.Type != "hello" {
		t.Fatalf("the socket began with %+v", f)
	}
	return conn, next
}

func TestRefusesWhatSlackRefuses(t *testing.T) {
	s := New(t)
	ann := s.NewUser("ann")
	ts := call(t, s, s.Token(), "chat.postMessage", "channel", ann.DM.Chat, "text", "hi").TS
	const button = `{"type":"button","action_id":"a","text":{"type":"plain_text","text":"%s"}}`
	actions := func(buttons string) string { return `[{"type":"actions","elements":[` + buttons + `]}]` }
	rich := func(text string) string {
		return `[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"` + text + `"}]}]}]`
	}
	for i, c := range [][4]string{
		{"chat.postMessage", "blocks", actions(fmt.Sprintf(button, strings.Repeat("x", 75))), ""},
		{"chat.postMessage", "blocks", actions(fmt.Sprintf(button, strings.Repeat("x", 76))), "invalid_blocks"},
		{"chat.postMessage", "blocks", actions(fmt.Sprintf(button+","+button, "a", "b")), "invalid_blocks"},
		{"chat.postMessage", "blocks", "[" + strings.Repeat(`{"type":"divider"},`, 50) + `{"type":"divider"}]`, "invalid_blocks"},
		{"chat.postMessage", "blocks", rich(""), "invalid_blocks"},
		{"chat.postMessage", "blocks", rich(strings.Repeat("x", 13_000)), "msg_blocks_too_long"},
		{"chat.postMessage", "text", "", "no_text"},
		{"chat.postMessage", "metadata", `{"event_type":"a.b","event_payload":{}}`, "invalid_metadata_schema"},
		{"chat.update", "text", strings.Repeat("x", 4001), "msg_too_long"},
		{"chat.update", "channel", ann.ID, "channel_not_found"},
		{"chat.postEphemeral", "user", "U404", "user_not_in_channel"},
		{"apps.connections.open", "token", s.AppToken(), "not_allowed_token_type"},
	} {
		if got := call(t, s, s.Token(), c[0], "channel", ann.DM.Chat, "ts", ts, "text", "hi", c[1], c[2]).Error; got != c[3] {
			t.Errorf("case %d: %s said %q, want %q", i, c[0], got, c[3])
		}
	}
	s.Grant("chat:write")
	if got := call(t, s, s.Token(), "conversations.history", "channel", ann.DM.Chat).Error; got != "missing_scope" {
		t.Errorf("history without its scope said %q", got)
	}
}

func TestTextComesToLifeUnlessItIsDisarmed(t *testing.T) {
	s := New(t)
	chat := s.NewGroup("ops")
	for _, c := range [][3]string{
		{"<!channel> <https://a.example|b>", "none", "{[!channel] [] [https://a.example] [https://a.example]}"},
		{"@here example.com", "", "{[] [] [example.com] [example.com]}"},
		{"@here", "full", "{[@here] [] [] []}"},
		{"&lt;!channel&gt; @here example.com", "none", "{[] [] [] []}"},
	} {
		m, _ := s.Message(chat, call(t, s, s.Token(), "chat.postMessage", "channel", chat, "text", c[0], "parse", c[1]).TS)
		if got := fmt.Sprint(m.Live); got != c[2] {
			t.Errorf("%q gave %s", c[0], got)
		}
	}
}

func TestMessagesAreRetriedForAWhileAndPressesNever(t *testing.T) {
	s := New(t)
	ann := s.NewUser("ann")
	s.Say(ann, ann.DM, "too old")
	s.Age(7 * time.Minute)
	s.PressData(ann, emulator.Message{Place: ann.DM, ID: "1.0"}, "lost")
	said := s.Say(ann, ann.DM, "a < b")
	conn, next := connect(t, s)
	first := next()
	if first.Payload.Event.Text != "a &lt; b" || first.Retry != 1 {
		t.Fatalf("the socket got %+v", first)
	}
	s.Age(4 * time.Second)
	_ = wsjson.Write(t.Context(), conn, object{"envelope_id": first.ID})
	_ = conn.Close(websocket.StatusNormalClosure, "")
	conn, next = connect(t, s)
	second := next()
	if s.Acked(said) || second.Retry != 2 || second.ID == first.ID {
		t.Fatalf("after a late acknowledgement came %+v", second)
	}
	_ = wsjson.Write(t.Context(), conn, object{"envelope_id": second.ID})
	emulator.WaitAcked(t, s, said)
}

func TestTriggerWorksOnceForThreeSeconds(t *testing.T) {
	s := New(t)
	ann := s.NewUser("ann")
	_, next := connect(t, s)
	trigger := func() string {
		s.PressData(ann, emulator.Message{Place: ann.DM, ID: "1.0"}, "note")
		return next().Payload.Trigger
	}
	open := func(trigger, want string) {
		t.Helper()
		if got := call(t, s, s.Token(), "views.open", "trigger_id", trigger, "view", `{"type":"modal","title":{"type":"plain_text","text":"Deny"}}`).Error; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	first, second := trigger(), trigger()
	open(first, "")
	open(first, "exchanged_trigger_id")
	s.Age(4 * time.Second)
	open(second, "expired_trigger_id")
}
