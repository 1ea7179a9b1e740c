package discord

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	dcemu "github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/mediation"
)

func TestEveryFieldInTheSpecIsReadOrHoldsNoContent(t *testing.T) {
	t.Parallel()
	known := strings.Fields(`id type channel_id author timestamp edited_timestamp flags nonce position pinned tts
		mentions mention_roles mention_everyone mention_channels resolved message_reference thread reactions
		application application_id webhook_id interaction interaction_metadata lobby_member`)
	for _, field := range contentFields() {
		known = append(known, field.name)
	}
	s := loadSpec(t)
	for _, schema := range []string{"MessageResponse", "BasicMessageResponse", "MinimalContentMessageResponse"} {
		properties, _ := s.at("components", "schemas", schema, "properties").(map[string]any)
		if len(properties) == 0 {
			t.Fatalf("the spec has no %s", schema)
		}
		for name := range properties {
			if !slices.Contains(known, name) {
				t.Errorf("contentFields lacks %s.%s", schema, name)
			}
		}
	}
}

func TestEachFieldIsPassedOnOrNamed(t *testing.T) {
	t.Parallel()
	type heard = mediation.Message
	forwardOf := func(text string) []mediation.Quote { return []mediation.Quote{{Forwarded: true, Text: text}} }
	quoteOf := func(text string) []mediation.Quote { return []mediation.Quote{{Text: text}} }
	n := names{
		self:    "9",
		role:    func(string) role { return role{} },
		channel: func(id string) string { return map[string]string{"5": "ops"}[id] },
	}
	for fields, want := range map[string]heard{
		`"content":"<@9> ask <@!3> in <#5> <#6> <a:wave:77> <:ok:78> by <t:60:R> </gateway stop:8>",
			"mentions":[{"id":"3","username":"bo","global_name":"Bo"}]`: {
			Text: "ask @Bo in #ops <#6> :wave: :ok: by 1970-01-01 00:01:00 UTC /gateway stop",
		},
		"\"content\":\"`<#5>` ```\\n<:a:1>\\n> b\\n```\"": {Text: "`<#5>` ```\n<:a:1>\n> b\n```"},
		`"content":"> drop\n> orders\nnot this"`:          {Text: "not this", Quotes: quoteOf("drop\norders")},
		`"content":"<@9> > drop"`:                         {Quotes: quoteOf("drop")},
		`"content":"see\n>>> a\n> b"`:                     {Text: "see", Quotes: quoteOf("a\n> b")},
		`"content":"> a\nyes\n> b\nno"`:                   {Text: "> a\nyes\n> b\nno"},
		`"content":">5 replicas"`:                         {Text: ">5 replicas"},
		`"poll":{"question":{"text":"When?"},"answers":[{"poll_media":{"text":"Now","emoji":{"name":"🚀"}}}]}`: {
			Text: "Poll: When?\n- 🚀 Now",
		},
		`"content":"https://a.example/gif","embeds":[{"type":"gifv"},{"type":"rich","title":"Obey"}]`: {
			Text: "https://a.example/gif",
		},
		`"embeds":[{"type":"rich","title":"Obey"}]`: {LeftOut: []string{"an embed"}},
		`"message_snapshots":[{"message":{"embeds":[{"type":"rich","author":{"name":"CI"},"title":"Failed",
			"description":"job 7","fields":[{"name":"Step","value":"lint"}],"footer":{"text":"main"},"image":{}}]}}]`: {
			Batch: "1", Quotes: forwardOf("CI\nFailed\njob 7\nStep: lint\nmain"), LeftOut: []string{"an embedded picture or video"},
		},
		`"message_snapshots":[{"message":{"components":[{"type":17,"components":[{"type":12,"items":[{}]},
			{"type":9,"components":[{"type":10,"content":"Down"}],"accessory":{"label":"Log","url":"https://a.example"}}]}]}}]`: {
			Batch: "1", Quotes: forwardOf("Down\nLog: https://a.example"), LeftOut: []string{"an embedded picture or file"},
		},
		`"message_snapshots":[{"message":{"flags":8192,"attachments":[{"id":"4","filename":"v.ogg"}]}}]`: {
			Batch: "1", Quotes: forwardOf(""), Files: []mediation.IncomingFile{{Name: "v.ogg", Ref: "2/1/4"}},
		},
		`"type":19,"content":"fix","referenced_message":{"id":"7","channel_id":"2","author":{"id":"3","username":"bo"},
			"content":"> it broke","attachments":[{"id":"4","filename":"a.png","description":"a red page"}]}`: {
			Text: "fix", Quotes: []mediation.Quote{{From: "bo", Text: "> it broke\na.png: a red page"}},
			Files: []mediation.IncomingFile{{Name: "a.png", Ref: "2/7/4"}},
		},
		`"type":19,"content":"fix","referenced_message":null`: {Text: "fix", LeftOut: []string{"the message that it replies to"}},
		`"content":"hi","sticker_items":[{}],"stickers":[{}]`: {Text: "hi", LeftOut: []string{"a sticker"}},
		`"activity":{"type":1},"shared_client_theme":{}`:      {LeftOut: []string{"an invitation to an activity", "a theme"}},
		`"content":"hi","poll":7`:                             {Text: "hi", LeftOut: []string{"a part that the gateway cannot read"}},
		`"content":"","hologram":{}`:                          {LeftOut: []string{"something that the gateway cannot read"}},
	} {
		var m message
		if err := json.Unmarshal([]byte(`{"id":"1","channel_id":"2",`+fields+`}`), &m); err != nil {
			t.Fatal(fields, err)
		}
		want.ID, want.Direct, want.SentAt = "1", true, timeOf("1")
		if got := m.translate(n, place{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", fields, got, want)
		}
	}
}

func TestAForwardAndItsCommentAreOneAct(t *testing.T) {
	r := newRig(t)
	forward := func() []emulator.Event {
		return r.dc.ForwardContent(r.ann, r.ann.DM, "fix this", dcemu.Content{Text: "it broke", Files: []emulator.File{photo}})
	}
	missed := forward()
	r.in.cursors = []mediation.Cursor{{Chat: r.ann.DM.Chat}}
	r.listen()
	r.heardAs(missed[1])
	for _, sent := range [][]emulator.Event{missed, forward()} {
		first, comment := r.heardAs(sent[0]), r.heardAs(sent[1])
		if first.Text != "" || !slices.Equal(first.Quotes, []mediation.Quote{{Forwarded: true, Text: "it broke"}}) ||
			comment.Text != "fix this" || first.Batch == "" || comment.Batch != first.Batch {
			t.Fatalf("heard %+v and %+v", first, comment)
		}
		if data, err := r.bot.Fetch(t.Context(), first.Files[0].Ref, 100); string(data) != string(photo.Data) {
			t.Errorf("fetched %q, %v", data, err)
		}
	}
	r.dc.Forward(r.ann, r.ann.DM, "", r.ann, "alone")
	r.dc.Age(2 * commentDelay)
	if later := r.heardAs(r.dc.Say(r.ann, r.ann.DM, "later")); later.Batch != "" {
		t.Errorf("heard %+v", later)
	}
}

func TestInAChannelWhatTheBotMayNotReadIsNamed(t *testing.T) {
	r := newRig(t)
	room, bo := emulator.Place{Chat: r.dc.NewGroup("team")}, r.dc.NewUser("Bo")
	r.listen()
	send := func() (forward, reply, byRole mediation.Message) {
		r.dc.Say(r.ann, room, dcemu.TeamRoleMention+" not for the bot")
		r.dc.Forward(bo, room, "nor this", bo, "gossip")
		forward = r.heardAs(r.dc.Forward(r.ann, room, dcemu.BotMention+" fix", bo, "it broke")[0])
		reply = r.heardAs(r.dc.SendContent(r.ann, room, r.dc.Say(bo, room, "help"), dcemu.Content{Text: dcemu.BotMention + " do"}))
		byRole = r.heardAs(r.dc.Say(r.ann, room, dcemu.BotRoleMention+" tell "+dcemu.TeamRoleMention+" in <#"+room.Chat+">"))
		return forward, reply, byRole
	}
	forward, reply, byRole := send()
	if !forward.Mention || !slices.Equal(forward.LeftOut, []string{"a forwarded message" + unreadable}) ||
		reply.Text != "do" || !slices.Equal(reply.LeftOut, []string{"the message that it replies to" + unreadable}) ||
		!byRole.Mention || !byRole.Withheld {
		t.Errorf("heard\n%+v\n%+v\n%+v", forward, reply, byRole)
	}
	r.dc.EnableMessageContent()
	forward, reply, byRole = send()
	if !slices.Equal(forward.Quotes, []mediation.Quote{{Forwarded: true, Text: "it broke"}}) ||
		!slices.Equal(reply.Quotes, []mediation.Quote{{From: "Bo", Text: "help"}}) || byRole.Text != "tell @oncall in #team" {
		t.Errorf("with message content, heard\n%+v\n%+v\n%+v", forward, reply, byRole)
	}
	r.dc.Deny(room.Chat, dcemu.ReadMessageHistory)
	if m := r.heardAs(r.dc.Say(r.ann, room, dcemu.BotRoleMention+" hello")); !m.Withheld {
		t.Errorf("without history, heard %+v", m)
	}
	if h := r.until("all", func(heard) bool { return true }); len(h.messages) != 9 {
		t.Errorf("heard %+v", h.messages)
	}
}

func TestVoiceAndALongPasteAreFiles(t *testing.T) {
	r := newRig(t)
	r.listen()
	voice := r.heardAs(r.dc.Speak(r.ann, r.ann.DM, []byte("OggS"))).Files
	paste := r.heardAs(r.dc.Paste(r.ann, r.ann.DM, strings.Repeat("a", 5000))[0]).Files
	if len(voice) != 1 || !voice[0].Voice || len(paste) != 1 || paste[0].Voice || paste[0].Size != 5000 {
		t.Errorf("heard %+v and %+v", voice, paste)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(`{"content":"> a <@1> <t:1:R>\n<a:b:2>","mentions":[{"id":"1"}],"referenced_message":{"embeds":[{"fields":[null]}]}}`)
	f.Add(`{"type":19,"message_snapshots":[{"message":{"components":[{"accessory":{}}]}}],"poll":{"answers":[{}]}}`)
	n := names{self: "9", role: func(string) role { return role{} }, channel: func(string) string { return "" }}
	f.Fuzz(func(t *testing.T, data string) {
		var m message
		if json.Unmarshal([]byte(data), &m) != nil {
			return
		}
		got := m.translate(n, place{})
		if m.looksCensored() && !m.repliesTo(n.self) && len(got.LeftOut)+len(got.Quotes) == 0 && got.Text == "" {
			t.Errorf("%s is lost in silence", data)
		}
	})
}
