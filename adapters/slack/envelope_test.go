package slack

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestTextArrivesAsItWasTyped(t *testing.T) {
	t.Parallel()
	for wire, want := range map[string]string{
		"a &lt;b&gt; &amp;amp;":                         "a <b> &amp;",
		"<@UBOT> !bind ops":                             "!bind ops",
		"&lt;@UBOT&gt;":                                 "<@UBOT>",
		"<https://example.com/?a=1&amp;b=2>":            "https://example.com/?a=1&b=2",
		"<http://example.com|example.com>":              "example.com",
		"<mailto:ann@example.com|ann@example.com>":      "ann@example.com",
		"<https://example.com|the log>":                 "the log (https://example.com)",
		"<@U2> <#C1|ops> <!here> <!subteam^S1|@admins>": "@U2 #ops @here @admins",
		"a < b": "a < b",
	} {
		if got, mention := typedText(wire, "UBOT"); got != want || mention != strings.Contains(wire, "<@UBOT>") {
			t.Errorf("%q became %q, %v", wire, got, mention)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("events_api", `{"event":{"type":"message","channel":"D1","user":"U1","ts":"1.0","text":"<@UBOT> <a|b> &amp;"}}`)
	f.Add("events_api", `{"event":{"type":"message","channel":7}}`)
	f.Add("interactive", `{"type":"block_actions","user":{"id":"U1"},"container":{"channel_id":"D1","message_ts":"1.0"},"actions":[{"value":"a","action_ts":"2.0"}]}`)
	f.Add("interactive", `{"type":"view_submission","user":{"id":"U1"},"view":{"id":"V1","private_metadata":"{\"chat\":\"D1\",\"message\":\"1.0\"}"}}`)
	for _, c := range sendings {
		f.Add("events_api", `{"event":{"type":"message","channel":"D1","user":"U1","ts":"1.0",`+c.fields+`}}`)
	}
	f.Add("interactive", `null`)
	f.Add("slash_commands", `{"text":"pair <"}`)
	me := identity{team: "T1", user: "UBOT"}
	f.Fuzz(func(t *testing.T, kind, payload string) {
		_, _ = decode([]byte(payload))
		frame, err := json.Marshal(envelope{Type: kind, ID: "E1", Payload: json.RawMessage(payload)})
		if err != nil {
			return
		}
		e, err := decode(frame)
		switch {
		case e.ID != "E1" && json.Valid(frame):
			t.Errorf("%s cannot be acknowledged: %v", frame, err)
		case err != nil && (e.event != nil || e.interaction != nil || e.command != nil):
			t.Errorf("%s was half read", frame)
		case e.event != nil:
			p, ok := e.event.written(me)
			if ok && p.content(me).Mention && !strings.Contains(payload, "UBOT") && !strings.Contains(payload, `\u`) {
				t.Errorf("%s mentions the bot", payload)
			}
		case e.interaction != nil:
			if p, ok := e.interaction.press(me); ok && (p.User == "T1/" || p.Chat == "" || p.MessageID == "" || p.ID == "") {
				t.Errorf("%s became %+v", frame, p)
			}
		}
	})
}
