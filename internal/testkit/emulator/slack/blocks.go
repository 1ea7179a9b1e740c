package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxMessageBlocks = 50
	maxViewBlocks    = 100
	// Slack does not publish how large a message's blocks may be. Reports put it near 13,000 characters.
	maxBlocksSize = 13_000
)

// node is any block, element or text object. Text and Style are a string in some and an object in others.
type node struct {
	Type        string          `json:"type"`
	BlockID     string          `json:"block_id"`
	ActionID    string          `json:"action_id"`
	Text        json.RawMessage `json:"text"`
	Style       json.RawMessage `json:"style"`
	Elements    []node          `json:"elements"`
	Element     *node           `json:"element"`
	Label       json.RawMessage `json:"label"`
	Placeholder json.RawMessage `json:"placeholder"`
	Value       string          `json:"value"`
	URL         string          `json:"url"`
	UserID      string          `json:"user_id"`
	ChannelID   string          `json:"channel_id"`
	GroupID     string          `json:"usergroup_id"`
	Range       string          `json:"range"`
	Timestamp   int64           `json:"timestamp"`
	Format      string          `json:"format"`
	Fallback    string          `json:"fallback"`
	MaxLength   int             `json:"max_length"`
	inputNode
}

// controlIDs name a button or a field in a payload.
type controlIDs struct{ block, action string }

// layout is what blocks show.
type layout struct {
	lines    []string
	buttons  [][]emulator.Button
	ids      map[emulator.Button]controlIDs
	fields   []field
	live     emulator.Live
	problems []string
	// push is the text of a notification, and named the users who get one.
	push  string
	named []string
}

func (l *layout) require(ok bool, format string, args ...any) {
	if !ok {
		l.problems = append(l.problems, "[ERROR] "+fmt.Sprintf(format, args...))
	}
}

func (l *layout) refusal(code string) object {
	if l.problems == nil {
		return nil
	}
	return object{"ok": false, "error": code, "response_metadata": object{"messages": l.problems}}
}

func (l *layout) readBlocks(blocks []node, most int) {
	l.require(len(blocks) <= most, "no more than %d blocks allowed", most)
	l.ids = map[emulator.Button]controlIDs{}
	seen := map[string]bool{}
	for i, b := range blocks {
		b.BlockID = cmp.Or(b.BlockID, fmt.Sprint("auto", i))
		l.require(width(b.BlockID) <= 255 && !seen[b.BlockID], "block_id %q is too long or not unique", b.BlockID)
		seen[b.BlockID] = true
		switch b.Type {
		case "divider":
		case "header":
			l.lines = append(l.lines, l.textObject(b.Text, 150, false))
		case "section":
			l.lines = append(l.lines, l.textObject(b.Text, 3000, true))
		case "rich_text":
			l.require(len(b.Elements) > 0, "rich_text needs elements")
			for _, part := range b.Elements {
				l.richText(part)
			}
		case "actions":
			l.actions(b)
		case "input":
			l.input(b)
		default:
			l.require(false, "unsupported type: %s", b.Type)
		}
	}
}

func (l *layout) textObject(raw json.RawMessage, most int, mayBeMarkup bool) string {
	var t struct {
		Type, Text      string
		Emoji, Verbatim *bool
	}
	l.require(json.Unmarshal(raw, &t) == nil && t.Text != "" && width(t.Text) <= most, "a text must have 1 to %d characters", most)
	if t.Type == "mrkdwn" && mayBeMarkup {
		l.require(t.Emoji == nil, "emoji is only for plain_text")
		loose := t.Verbatim == nil || !*t.Verbatim
		return parsing{links: loose, names: loose, markup: true}.parse(t.Text, &l.live)
	}
	l.require(t.Type == "plain_text" && t.Verbatim == nil, "a text must be plain_text")
	if t.Emoji == nil || *t.Emoji {
		return withEmoji(t.Text)
	}
	return t.Text
}

func (l *layout) richText(part node) {
	known := slices.Contains([]string{"rich_text_section", "rich_text_preformatted", "rich_text_quote"}, part.Type)
	l.require(known && len(part.Elements) > 0, "%s is unsupported or empty", part.Type)
	var line strings.Builder
	for _, e := range part.Elements {
		var text string
		var style struct{ Code bool }
		_ = json.Unmarshal(e.Text, &text)
		l.require(e.Style == nil || json.Unmarshal(e.Style, &style) == nil, "style must be an object")
		switch e.Type {
		case "text":
			l.require(text != "", "a text element must not be empty")
			// Whether a client links an address here is not published, so only code counts as safe.
			if !style.Code && part.Type != "rich_text_preformatted" {
				l.live.Links = append(l.live.Links, address.FindAllString(text, -1)...)
			}
		case "link":
			text, l.live.Links = cmp.Or(text, e.URL), append(l.live.Links, e.URL)
		case "date":
			l.require(e.Timestamp > 0 && e.Format != "", "a date needs a timestamp and a format")
			text = cmp.Or(e.Fallback, e.Format)
		case "user", "channel", "usergroup", "broadcast":
			text = "@" + cmp.Or(e.UserID, e.ChannelID, e.GroupID, e.Range)
			l.live.Mentions = append(l.live.Mentions, text)
		default:
			l.require(false, "unsupported element: %s", e.Type)
		}
		line.WriteString(text)
	}
	l.lines = append(l.lines, line.String())
}

func (l *layout) actions(b node) {
	l.require(len(b.Elements) > 0 && len(b.Elements) <= 25, "actions must have 1 to 25 elements")
	var row []emulator.Button
	seen := map[string]bool{}
	for i, e := range b.Elements {
		e.ActionID = cmp.Or(e.ActionID, fmt.Sprint("auto", i))
		l.require(e.Type == "button", "unsupported element: %s", e.Type)
		l.require(width(e.ActionID) <= 255 && !seen[e.ActionID], "action_id %q is too long or not unique", e.ActionID)
		l.require(width(e.Value) <= 2000, "value must be less than 2001 characters")
		l.require(slices.Contains([]string{"", `"primary"`, `"danger"`}, string(e.Style)), "style must be primary or danger")
		u, err := url.Parse(e.URL)
		l.require(e.URL == "" || err == nil && u.Scheme != "" && width(e.URL) <= 3000, "invalid url")
		seen[e.ActionID] = true
		button := emulator.Button{Label: l.textObject(e.Text, 75, false), Data: e.Value, URL: e.URL}
		row, l.ids[button] = append(row, button), controlIDs{b.BlockID, e.ActionID}
	}
	l.buttons = append(l.buttons, row)
}

// compose lays out a message's text and blocks. With blocks the text is only the
// notification, where it can still ping and unfurl.
func compose(p params, defaultParse string) (*layout, object) {
	l := &layout{}
	var blocks []node
	if p["blocks"] != "" && json.Unmarshal([]byte(p["blocks"]), &blocks) != nil {
		return nil, refuse("invalid_blocks_format")
	}
	if len(blocks) == 0 && p["text"] == "" {
		return nil, refuse("no_text")
	}
	l.readBlocks(blocks, maxMessageBlocks)
	if refusal := l.refusal("invalid_blocks"); refusal != nil {
		return nil, refusal
	}
	if width(p["blocks"]) > maxBlocksSize {
		return nil, refuse("msg_blocks_too_long")
	}
	mode := cmp.Or(p["parse"], defaultParse)
	how := parsing{links: mode != "none", names: mode == "full" || mode == "client" || p.is("link_names"), markup: !p.not("mrkdwn")}
	l.push = how.parse(p["text"], &l.live)
	if len(blocks) == 0 {
		l.lines = []string{l.push}
	}
	for _, mention := range l.live.Mentions {
		user, byName := strings.CutPrefix(mention, "@")
		if byName && !slices.Contains(l.named, user) {
			l.named = append(l.named, user)
		}
	}
	if !p.not("unfurl_links") || !p.not("unfurl_media") {
		l.live.Previews = l.live.Links
	}
	return l, nil
}

func (l *layout) text() string { return strings.Join(l.lines, "\n") }

// toast is a private answer. On Slack every one stays.
func (l *layout) toast() *emulator.Toast { return &emulator.Toast{Text: l.text(), Alert: true} }
