package discord

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/mediation"
)

const (
	voiceMessageFlag discordgo.MessageFlags = 1 << 13

	unreadable = ", which Discord does not let the bot read"
)

// contentField is a field of a message that can hold something which a person sent.
type contentField struct {
	name string
	read func(*reading, json.RawMessage) error
}

// contentFields says what becomes of each such field, in the order in which they are read.
// It serves a person's own message, and also the one that they forward or reply to.
func contentFields() []contentField {
	return []contentField{
		{"referenced_message", decodedBy((*reading).repliedTo)},
		{"message_snapshots", decodedBy((*reading).forwarded)},
		{"content", decodedBy((*reading).content)},
		{"poll", decodedBy((*reading).poll)},
		{"embeds", decodedBy((*reading).embeds)},
		{"components", decodedBy((*reading).components)},
		{"attachments", decodedBy((*reading).attachments)},
		{"sticker_items", leftOutAs("a sticker")},
		{"stickers", leftOutAs("a sticker")},
		{"activity", leftOutAs("an invitation to an activity")},
		{"shared_client_theme", leftOutAs("a theme")},
		{"call", leftOutAs("a call")},
		{"purchase_notification", leftOutAs("a purchase")},
		{"role_subscription_data", leftOutAs("a subscription")},
	}
}

func decodedBy[T any](read func(*reading, T)) func(*reading, json.RawMessage) error {
	return func(r *reading, raw json.RawMessage) error {
		var value T
		if err := json.Unmarshal(raw, &value); err != nil {
			return err
		}
		read(r, value)
		return nil
	}
}

func leftOutAs(name string) func(*reading, json.RawMessage) error {
	return func(r *reading, _ json.RawMessage) error {
		r.leaveOut(name)
		return nil
	}
}

// has reports whether a field is there and not empty.
func (m message) has(field string) bool {
	return !slices.Contains([]string{"", "null", `""`, "[]"}, string(m.fields[field]))
}

// reading turns one message into words and files.
type reading struct {
	names names
	from  message
	// quoted says that the message is one that the sender forwarded or replied to.
	quoted bool
	lines  []string
	// out takes all but the words.
	out *mediation.Message
}

// text reads every field, and returns the words.
func (r *reading) text() string {
	for _, field := range contentFields() {
		if r.from.has(field.name) && field.read(r, r.from.fields[field.name]) != nil {
			r.leaveOut("a part that the gateway cannot read")
		}
	}
	return strings.Join(r.lines, "\n")
}

func (r *reading) say(lines ...string) {
	for _, line := range lines {
		if words := strings.TrimSpace(r.names.spellOut(line, r.from.Mentions)); words != "" {
			r.lines = append(r.lines, words)
		}
	}
}

func (r *reading) leaveOut(name string) {
	if !slices.Contains(r.out.LeftOut, name) {
		r.out.LeftOut = append(r.out.LeftOut, name)
	}
}

// quote reads another message. what names it, in case Discord gave none of its content.
func (r *reading) quote(m message, q mediation.Quote, what string) {
	inner := reading{names: r.names, from: m, quoted: true, out: r.out}
	files := len(r.out.Files)
	q.Text = inner.text()
	if q.Text != "" || len(r.out.Files) > files {
		r.out.Quotes = append(r.out.Quotes, q)
	} else if m.looksCensored() {
		r.leaveOut(what + unreadable)
	}
}

func (r *reading) repliedTo(m message) {
	// A reply to the bot is told by ReplyTo, and its card needs no quoting.
	if !r.quoted && m.Author.ID != r.names.self {
		r.quote(m, mediation.Quote{From: displayName(m.Author)}, "the message that it replies to")
	}
}

func (r *reading) forwarded(snapshots []snapshot) {
	for _, s := range snapshots {
		// A snapshot has no ids, and its files are found through the forward.
		s.Message.ID, s.Message.ChannelID = r.from.ID, r.from.ChannelID
		r.quote(s.Message, mediation.Quote{Forwarded: true}, "a forwarded message")
	}
}

func (r *reading) content(text string) {
	if r.quoted {
		r.say(text)
		return
	}
	self := r.names.self
	text = strings.NewReplacer("<@"+self+">", "", "<@!"+self+">", "").Replace(text)
	for _, id := range r.from.MentionRoles {
		if r.names.isOwnRole(id) {
			text = strings.ReplaceAll(text, "<@&"+id+">", "")
		}
	}
	own, quoted := cutQuote(strings.TrimSpace(text))
	if quoted != "" {
		r.out.Quotes = append(r.out.Quotes, mediation.Quote{Text: r.names.spellOut(quoted, r.from.Mentions)})
	}
	r.say(own)
}

type poll struct {
	Question pollText `json:"question"`
	Answers  []struct {
		Media pollText `json:"poll_media"`
	} `json:"answers"`
}

type pollText struct {
	Text  string `json:"text"`
	Emoji struct {
		Name string `json:"name"`
	} `json:"emoji"`
}

func (t pollText) String() string { return strings.TrimSpace(t.Emoji.Name + " " + t.Text) }

func (r *reading) poll(p poll) {
	r.say("Poll: " + p.Question.String())
	for _, answer := range p.Answers {
		r.say("- " + answer.Media.String())
	}
}

type embed struct {
	discordgo.MessageEmbed
	Components []component `json:"components"`
}

// embeds reads those of a bot's or webhook's message. A person cannot write one: theirs
// are previews, or a GIF, of a link that is in the text, and the words are a website's.
func (r *reading) embeds(embeds []embed) {
	for _, e := range embeds {
		isPreview := r.from.Content != "" && (!r.quoted || e.Type != discordgo.EmbedTypeRich)
		switch {
		case isPreview:
		case r.quoted:
			r.embed(e)
		default:
			r.leaveOut("an embed")
		}
	}
}

func (r *reading) embed(e embed) {
	if e.Author != nil {
		r.say(e.Author.Name)
	}
	r.say(e.Title, e.URL, e.Description)
	for _, f := range e.Fields {
		if f != nil {
			r.say(f.Name + ": " + f.Value)
		}
	}
	if e.Footer != nil {
		r.say(e.Footer.Text)
	}
	if e.Image != nil || e.Video != nil {
		r.leaveOut("an embedded picture or video")
	}
	r.components(e.Components)
}

// component is a piece of an app's layout, of any type.
type component struct {
	Content    string      `json:"content"`
	Label      string      `json:"label"`
	URL        string      `json:"url"`
	Components []component `json:"components"`
	Accessory  *component  `json:"accessory"`
	Items      []struct{}  `json:"items"`
	File       *struct{}   `json:"file"`
}

func (r *reading) components(components []component) {
	for _, c := range components {
		r.say(c.Content)
		if c.URL != "" {
			r.say(c.Label + ": " + c.URL)
		}
		if len(c.Items) > 0 || c.File != nil {
			r.leaveOut("an embedded picture or file")
		}
		r.components(c.Components)
		if c.Accessory != nil {
			r.components([]component{*c.Accessory})
		}
	}
}

// attachments gives each the Ref CHANNEL/MESSAGE/ATTACHMENT. A long paste is among them, as message.txt.
func (r *reading) attachments(attachments []attachment) {
	for _, a := range attachments {
		r.out.Files = append(r.out.Files, mediation.IncomingFile{
			Name: a.Name, Size: a.Size, Ref: r.from.ChannelID + "/" + r.from.ID + "/" + a.ID,
			Voice: !r.quoted && r.from.Flags&voiceMessageFlag != 0,
		})
		if a.Description != "" {
			r.say(a.Name + ": " + a.Description)
		}
	}
}
