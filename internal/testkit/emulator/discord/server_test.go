package discord

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// want makes a call as the bot, and checks that the answer holds a text.
func want(t *testing.T, s *Server, route, body, text string) {
	t.Helper()
	verb, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(t.Context(), verb, s.URL()+"/api/v10"+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Authorization": {"Bot " + s.Token()}, "User-Agent": {"DiscordBot (test, 1)"}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	if got := resp.Status + " " + string(answer); !strings.Contains(got, text) {
		t.Errorf("%s %.80s was answered %.300s, want %s", route, body, got, text)
	}
}

func TestMessagesOutsideTheLimitsAreRefused(t *testing.T) {
	s := New(t)
	post := "POST /channels/" + s.NewGroup("Team") + "/messages"
	const b = `{"type":2,"style":1,"label":"a","custom_id":"a"}`
	row := func(buttons string) string { return `{"components":[{"type":1,"components":[` + buttons + `]}]}` }
	for body, text := range map[string]string{
		`{"content":"` + strings.Repeat("😀", 1000) + `"}`:  "200 OK",
		`{"content":"` + strings.Repeat("😀", 1000) + `a"}`: "50035",
		`{"content":" "}`: "50006",
		`{"content":"a","nonce":"` + strings.Repeat("a", 26) + `"}`: "50035",
		`{"content":"a","message_reference":{"message_id":"1"}}`:    "Unknown message",
		row(b):           "200 OK",
		row(b + "," + b): "duplicated",
		row(`{"type":2,"style":5,"label":"a","url":"http://localhost/"}`): "well formed",
	} {
		want(t, s, post, body, text)
	}
}

func TestNonceAndRateLimitLapse(t *testing.T) {
	s := New(t)
	s.EnforceLimits()
	chat := s.NewGroup("Team")
	const body = `{"content":"a","nonce":"n","enforce_nonce":true}`
	for posted := 1; posted <= 2; posted++ {
		for range 5 {
			want(t, s, "POST /channels/"+chat+"/messages", body, "200 OK")
		}
		want(t, s, "POST /channels/"+chat+"/messages", body, "retry_after")
		if got := len(s.Messages(chat)); got != posted {
			t.Errorf("%d messages, want %d", got, posted)
		}
		s.Age(nonceLife)
	}
}

func TestInteractionTakesOneCallbackInTime(t *testing.T) {
	s := New(t)
	ann := s.NewUser("ann")
	press := func() string {
		e := s.PressData(ann, emulator.Message{Place: ann.DM, ID: "1"}, "a")
		return "POST /interactions/" + e.ID + "/" + s.InteractionToken(e) + "/callback"
	}
	first, late := press(), press()
	want(t, s, first, `{"type":9,"data":{"custom_id":"a","title":"a","components":[]}}`, "50035")
	want(t, s, first, `{"type":6}`, "204")
	want(t, s, first, `{"type":6}`, "40060")
	s.Age(callbackDeadline)
	want(t, s, late, `{"type":6}`, "10062")
}

func TestMarkupIsShownAsAClientShowsIt(t *testing.T) {
	for content, c := range map[string]struct {
		text string
		live bool
	}{
		"**a** \\*b\\* ||c||":          {"a *b* █", false},
		"-# a\n> b\n1. c":              {"a\nb\nc", false},
		"` @here ` ``a`b``":            {"@here a`b", false},
		"```go\n\na\n```@here```":      {"a@here```", true},
		"[a](https://example.com)":     {"a", true},
		"https\\://example.com :fire:": {"https://example.com ▣", false},
		"discord.gg/a":                 {"discord.gg/a", true},
	} {
		if text, live := display(content, &allowedMentions{Parse: []string{}}, 0, time.UTC); text != c.text || live.None() == c.live {
			t.Errorf("%q shows as %q with %+v", content, text, live)
		}
	}
	if _, live := display("`@everyone`", &allowedMentions{}, 0, time.UTC); live.None() {
		t.Error("a null list of allowed mentions stopped a ping")
	}
}

func identifyFrame(token string, intents int) string {
	return fmt.Sprintf(`{"op":2,"d":{"token":%q,"intents":%d,"properties":{}}}`, token, intents)
}

func dial(t *testing.T, s *Server, frames ...string) *websocket.Conn {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), s.URL()+"/socket/?v=10&encoding=json", nil) //nolint:bodyclose // the library closes it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	for _, f := range frames {
		_ = conn.Write(t.Context(), websocket.MessageText, []byte(f))
	}
	return conn
}

func TestSocketClosesWithDiscordsCodes(t *testing.T) {
	s := New(t)
	wantClose := func(code websocket.StatusCode, frames ...string) {
		t.Helper()
		var err error
		for conn := dial(t, s, frames...); err == nil; {
			_, _, err = conn.Read(t.Context())
		}
		if websocket.CloseStatus(err) != code {
			t.Errorf("%q ended in %v, want %d", frames, err, code)
		}
	}
	good := identifyFrame(s.Token(), intentGuilds)
	wantClose(closeDecode, "{")
	wantClose(closeNoSession, `{"op":3}`)
	wantClose(closeAuthentication, identifyFrame("wrong", 0))
	wantClose(closePrivileged, identifyFrame(s.Token(), intentContent))
	wantClose(closeTwice, good, good)
	s.SpendIdentifies(identifiesPerDay - 1)
	wantClose(closeAuthentication, good)
	s.Age(24 * time.Hour)
	want(t, s, "GET /gateway/bot", "", "401")
}

func TestServerTextIsHiddenUnlessItMentionsTheBot(t *testing.T) {
	s := New(t)
	ann, group := s.NewUser("ann"), emulator.Place{Chat: s.NewGroup("Team")}
	conn := dial(t, s, identifyFrame(s.Token(), intentGuildMessages))
	emulator.Wait(t, s, "the session", func() bool { return s.Stats().Identifies == 1 })
	s.Say(ann, ann.DM, "not subscribed to")
	s.Say(ann, group, "hidden")
	s.Mention(ann, group, "hello")
	for texts := []string{"", BotMention + " hello"}; len(texts) > 0; {
		var f struct {
			Name string      `json:"t"`
			Data wireMessage `json:"d"`
		}
		_, data, err := conn.Read(t.Context())
		if err != nil || json.Unmarshal(data, &f) != nil {
			t.Fatalf("read %s: %v", data, err)
		}
		if f.Name == "MESSAGE_CREATE" {
			if f.Data.Content != texts[0] {
				t.Errorf("the bot read %q, want %q", f.Data.Content, texts[0])
			}
			texts = texts[1:]
		}
	}
}
