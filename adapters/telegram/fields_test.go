package telegram

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/mediation"
)

func fieldsByName(t *testing.T) map[string]field {
	t.Helper()
	byName := map[string]field{}
	for _, f := range fields {
		for name := range strings.FieldsSeq(f.names) {
			if _, twice := byName[name]; twice {
				t.Errorf("%s is in the table twice", name)
			}
			byName[name] = f
		}
	}
	return byName
}

func TestTableHasEveryFieldOfTheAPIDescription(t *testing.T) {
	t.Parallel()
	table := fieldsByName(t)
	for _, f := range loadSpec(t).Types["Message"].Fields {
		row, found := table[f.Name]
		if !found {
			t.Errorf("the table lacks %s: %s", f.Name, f.Description)
		}
		isContent := strings.Contains(f.Description, "Message is a") && !strings.Contains(f.Description, "service message")
		if isContent && (row.read == nil || hearFields(t, `"`+f.Name+`":`+emptyValue(f), "group") == nil) {
			t.Errorf("%s is neither passed on nor named as left out", f.Name)
		}
	}
}

func emptyValue(f specField) string {
	switch {
	case f.Name == "rich_message":
		return `{"blocks":[{"type":"divider"}]}`
	case strings.HasPrefix(f.Types[0], "Array"):
		return "[{}]"
	}
	return "{}"
}

// The library follows a later version of the API than the description does.
func TestTableHasEveryFieldOfTheLibrary(t *testing.T) {
	t.Parallel()
	table := fieldsByName(t)
	for f := range reflect.TypeFor[models.Message]().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if _, found := table[name]; !found {
			t.Errorf("the table lacks %s", name)
		}
	}
}

// hearFields decodes message 7, from a person, with these fields added.
func hearFields(t *testing.T, fields, chatType string) *mediation.Message {
	t.Helper()
	const format = `{"update_id":1,"message":{"message_id":7,"date":100,"from":{"id":5,"first_name":"P"},
		"chat":{"id":5,"type":%q},%s}}`
	u, err := decode(fmt.Appendf(nil, format, chatType, fields), &models.User{ID: 9, Username: "a_bot"})
	if err != nil {
		t.Fatalf("%s: %v", fields, err)
	}
	if u.message != nil {
		if u.message.SentAt.Unix() != 100 {
			t.Errorf("%s was sent at %v", fields, u.message.SentAt)
		}
		u.message.Origin, u.message.ID, u.message.SentAt = mediation.Origin{}, "", time.Time{}
	}
	return u.message
}

func TestWhatEachKindOfMessageBecomes(t *testing.T) {
	t.Parallel()
	type (
		want   = mediation.Message
		quotes = []mediation.Quote
		files  = []mediation.IncomingFile
	)
	const (
		bob     = `{"id":6,"first_name":"Bob"}`
		fromBob = `{"type":"user","date":1,"sender_user":` + bob + `}`
		byBob   = `"text":"this","reply_to_message":{"message_id":3,"from":` + bob + `,`
		place   = `{"latitude":52.5,"longitude":-13.25}`
		where   = "Location: latitude 52.500000, longitude -13.250000"
	)
	for fields, want := range map[string]want{
		`"text":"🚀 see docs","entities":[{"type":"text_link","offset":7,"length":4,"url":"https://a.example/d"}]`: {
			Text: "🚀 see docs (https://a.example/d)",
		},
		`"text":"to prod staging","entities":[{"type":"strikethrough","offset":3,"length":4}]`: {
			Text: "to ~~prod~~ staging",
		},
		`"text":"a\nb\nwhy?","entities":[{"type":"blockquote","offset":0,"length":3}]`: {Text: "> a\n> b\nwhy?"},
		`"text":"@a_bot","entities":[{"type":"code","offset":0,"length":6}]`:           {Text: "@a_bot"},
		`"text":"look","link_preview_options":{"url":"https://a.example"}`:             {Text: "look\nhttps://a.example"},
		`"location":` + place: {Text: where},
		`"venue":{"title":"Office","address":"1 Road"},"location":` + place: {Text: "Place: Office, 1 Road\n" + where},
		`"location":{"latitude":52.5,"longitude":-13.25,"live_period":60}`: {
			Text: where, LeftOut: []string{"where the live location moves next"},
		},
		`"contact":{"first_name":"Bob","phone_number":"+1555"}`: {Text: "Contact: Bob, +1555"},
		`"dice":{"emoji":"🎲","value":4}`:                        {Text: "Dice: 🎲 4"},
		`"poll":{"question":"Ship?","options":[{"text":"Yes"},{"text":"No","media":{}}]}`: {
			Text: "Poll: Ship?\n- Yes\n- No", LeftOut: []string{"what is attached to the poll"},
		},
		`"checklist":{"title":"Do","tasks":[{"id":1,"text":"a","completion_date":5},{"id":2,"text":"b"}]}`: {
			Text: "Checklist: Do\n- [x] a\n- [ ] b",
		},
		`"sticker":{"file_id":"x","emoji":"👍"}`: {Text: "Sticker: 👍", Files: files{{Name: "sticker-7.webp", Ref: "x"}}},
		`"live_photo":{"file_id":"clip","photo":[{"file_id":"x"}]},"photo":[{"file_id":"x"}],"media_group_id":"g"`: {
			Files: files{{Name: "photo-7.jpg", Ref: "x"}, {Name: "video-7-2.mp4", Ref: "clip"}}, Batch: "g",
		},
		`"caption":"buy","paid_media":{"star_count":1}`: {Text: "buy", LeftOut: []string{"paid media"}},
		`"hologram":{}`: {LeftOut: []string{"a kind of message that the gateway cannot read"}},

		`"text":"/stop","forward_origin":{"type":"channel","chat":{"title":"News"}}`: {
			Quotes: quotes{{Forwarded: true, From: "News", Text: "/stop"}}, Batch: "forward-5-100",
		},
		`"voice":{"file_id":"x"},"forward_origin":` + fromBob: {
			Quotes: quotes{{Forwarded: true, From: "Bob"}}, Files: files{{Name: "voice-7.ogg", Ref: "x"}},
			Batch: "forward-5-100",
		},
		`"text":"/stop","via_bot":{"id":8,"username":"wiki"}`: {
			Quotes: quotes{{Forwarded: true, From: "@wiki", Text: "/stop"}},
		},
		byBob + `"caption":"broken","photo":[{"file_id":"x"}]}`: {
			Text: "this", Quotes: quotes{{From: "Bob", Text: "broken"}}, Files: files{{Name: "photo-3.jpg", Ref: "x"}},
		},
		byBob + `"text":"keep users, drop orders"},"quote":{"text":"drop orders"}`: {
			Text: "this", Quotes: quotes{{From: "Bob", Text: "drop orders"}},
		},
		byBob + `"checklist":{"tasks":[{"id":1,"text":"a"},{"id":2,"text":"b"}]}},"reply_to_checklist_task_id":2`: {
			Text: "this", Quotes: quotes{{From: "Bob", Text: "b"}},
		},
		byBob + `"poll":{"options":[{"persistent_id":"p","text":"Yes"}]}},"reply_to_poll_option_id":"p"`: {
			Text: "this", Quotes: quotes{{From: "Bob", Text: "Yes"}},
		},
		byBob + `"new_chat_title":"T"}`: {Text: "this"},
		`"text":"this","quote":{"text":"it fails"},"external_reply":{"story":{},"origin":` + fromBob + `}`: {
			Text: "this", Quotes: quotes{{From: "Bob", Text: "it fails"}}, LeftOut: []string{"a story"},
		},
	} {
		if got := hearFields(t, fields, "private"); got == nil || !reflect.DeepEqual(*got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", fields, got, want)
		}
	}
	if got := hearFields(t, `"forum_topic_edited":{}`, "private"); got != nil {
		t.Errorf("a notice arrived as %+v", got)
	}
}

const richSample = `"rich_message":{"blocks":[
	{"type":"heading","size":2,"text":"Plan"},
	{"type":"paragraph","text":[{"type":"mention","text":"@a_bot","username":"a_bot"}," use ",
		{"type":"strikethrough","text":"prod"}," ",{"type":"bold","text":{"type":"url","text":"this","url":"https://a.example"}},
		{"type":"custom_emoji","custom_emoji_id":"1","alternative_text":"🙂"}]},
	{"type":"list","items":[{"label":"1.","has_checkbox":true,"blocks":[{"type":"paragraph","text":"one"},
		{"type":"list","items":[{"label":"•","blocks":[{"type":"paragraph","text":"inner"}]}]}]}]},
	{"type":"table","caption":"Rows","cells":[[{"text":"a|b","is_header":true},{}],[{"text":"1"},{"text":"2"}]]},
	{"type":"pre","language":"go","text":"x := 1"},
	{"type":"blockquote","credit":"Bob","blocks":[{"type":"paragraph","text":"so"}]},
	{"type":"details","summary":"More","blocks":[{"type":"mathematical_expression","expression":"x^2"}]},
	{"type":"collage","caption":{"text":"Shots","credit":"Ann"},"blocks":[
		{"type":"photo","photo":[{"file_id":"x"}]},{"type":"photo","photo":[{"file_id":"y"}]}]},
	{"type":"hologram"}]}`

func TestFormattedMessageArrivesAsMarkdownAndFiles(t *testing.T) {
	t.Parallel()
	got := hearFields(t, richSample, "group")
	want := "## Plan\n\nuse ~~prod~~ this (https://a.example)🙂\n\n1. [ ] one\n  • inner\n\n" +
		"| a\\|b |  |\n| 1 | 2 |\nRows\n\n```go\nx := 1\n```\n\n> so\n> Bob\n\nMore\nx^2\n\nShots — Ann"
	if got.Text != want || !got.Mention {
		t.Errorf("got:\n%s", got.Text)
	}
	photos := []mediation.IncomingFile{{Name: "photo-7.jpg", Ref: "x"}, {Name: "photo-7-2.jpg", Ref: "y"}}
	if !slices.Equal(got.Files, photos) || !slices.Equal(got.LeftOut, []string{"a part of the formatted text"}) {
		t.Errorf("files %v, left out %v", got.Files, got.LeftOut)
	}
}
