package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// level says where in a message something is found.
type level string

const (
	inSubtype level = "subtype"
	inField   level = "field"
	inBlock   level = "block" // also an element of a block, and a cell of a table
	inFile    level = "file"  // by its mode
)

// rule turns one thing in a message into text, a quote or a file, or names it as left out.
type rule func(r *reading, value json.RawMessage)

// row is a rule for some things that Slack has names for. A row with no names is for all others at its level.
type row struct {
	level level
	names []string
	rule  rule
}

// contents says what becomes of everything that a person can send. Fields are read in this order.
// A subtype without a rule is a notice of Slack's own, although it names a person.
var contents = []row{
	{inSubtype, []string{
		"", "file_share", "me_message", "thread_broadcast", "reply_broadcast", "file_comment", "file_mention",
	}, (*reading).message},
	{inSubtype, []string{"huddle_thread", "sh_room_created"}, leaveOut("a huddle")},
	{inSubtype, []string{
		"bot_message", "bot_add", "bot_remove", "message_changed", "message_deleted", "message_replied", "tombstone",
		"channel_join", "channel_leave", "channel_topic", "channel_purpose", "channel_name", "channel_archive",
		"channel_unarchive", "channel_posting_permissions", "channel_convert_to_private", "channel_convert_to_public",
		"channel_canvas_updated", "group_join", "group_leave", "group_topic", "group_purpose", "group_name",
		"group_archive", "group_unarchive", "pinned_item", "unpinned_item", "reminder_add", "document_mention",
		"ekm_access_denied", "assistant_app_thread", "joiner_notification", "joiner_notification_for_inviter",
	}, nil},
	{inSubtype, nil, leaveOut("a new kind of message")},

	{inField, []string{"blocks"}, (*reading).blocks},
	{inField, []string{"text"}, (*reading).fallback},
	{inField, []string{"attachments"}, each((*reading).attachment)},
	{inField, []string{"files"}, each((*reading).file)},
	{inField, []string{"comment"}, leaveOut("a comment on a file")},
	{inField, []string{"room"}, leaveOut("a huddle")},

	{inBlock, []string{"rich_text", "context"}, decoded((*reading).container)},
	{inBlock, []string{"rich_text_section"}, decoded((*reading).paragraph)},
	{inBlock, []string{"rich_text_quote"}, decoded((*reading).blockQuote)},
	{inBlock, []string{"rich_text_preformatted"}, decoded((*reading).codeBlock)},
	{inBlock, []string{"rich_text_list"}, decoded((*reading).list)},
	{inBlock, []string{"table", "data_table"}, decoded((*reading).table)},
	{inBlock, []string{"section", "header"}, decoded((*reading).section)},
	{inBlock, []string{"text", "tag"}, decoded((*reading).literal)},
	{inBlock, []string{"plain_text", "markdown", "raw_text", "raw_number", "color"}, decoded((*reading).literal)},
	{inBlock, []string{"mrkdwn"}, decoded((*reading).markedUp)},
	{inBlock, []string{"emoji"}, decoded((*reading).emoji)},
	{inBlock, []string{"date"}, decoded((*reading).date)},
	{inBlock, []string{"user", "usergroup", "team", "broadcast", "channel"}, decoded((*reading).mention)},
	{inBlock, []string{
		"link", "message_mention", "attachment_mention", "work_object_mention", "workflow_mention", "citation",
		"canvas", "file", "list_record",
	}, decoded((*reading).link)},
	{inBlock, []string{"divider"}, func(*reading, json.RawMessage) {}},
	{inBlock, []string{"image"}, leaveOut("an embedded picture")},
	{inBlock, []string{"video"}, leaveOut("an embedded video")},
	{inBlock, []string{"call"}, leaveOut("a call")},
	{inBlock, []string{"actions", "context_actions", "input", "button"}, leaveOut("another app's controls")},
	{inBlock, nil, leaveOut("some of its layout")},

	{inFile, []string{"external"}, decoded((*reading).linkedFile)},
	{inFile, []string{"quip", "canvas"}, leaveOut("a canvas")},
	{inFile, []string{"list"}, leaveOut("a list")},
	{inFile, []string{"post", "space", "docs"}, leaveOut("a post")},
	{inFile, []string{"tombstone"}, leaveOut("a deleted file")},
	{inFile, []string{"hidden_by_limit"}, leaveOut(withheldFile)},
	{inFile, nil, decoded((*reading).hostedFile)}, // uploads, snippets, clips and emails
}

const withheldFile = "a file that Slack withholds"

// ruleFor returns the rule for a name, or else the one for all others at its level.
func ruleFor(table []row, at level, name string) rule {
	for _, row := range table {
		if row.level == at && (row.names == nil || slices.Contains(row.names, name)) {
			return row.rule
		}
	}
	return nil
}

// reading is a message on its way to becoming a mediation.Message.
type reading struct {
	// rules is contents, which its own rules cannot name.
	rules []row
	// bot is whose mentions are taken out, and sender whose clips are voice notes. A quote has neither.
	bot, sender string
	// labels holds the names that the message's text gives to channels and groups, by id.
	labels map[string]string

	text      strings.Builder
	mentioned bool
	quotes    []mediation.Quote
	files     []mediation.IncomingFile
	leftOut   []string
}

// content returns all that a person's message holds.
func (p posted) content(me identity) mediation.Message {
	r := &reading{rules: contents, bot: me.user, sender: p.User}
	r.apply(inSubtype, p.Subtype, p.whole)
	return mediation.Message{
		Text: r.text.String(), Mention: r.mentioned, Quotes: r.quotes, Files: r.files, LeftOut: r.leftOut,
	}
}

func (r *reading) apply(at level, name string, value json.RawMessage) {
	if rule := ruleFor(r.rules, at, name); rule != nil {
		rule(r, value)
	}
}

func leaveOut(what string) rule {
	return func(r *reading, _ json.RawMessage) { r.leave(what) }
}

func (r *reading) leave(what string) {
	if !slices.Contains(r.leftOut, what) {
		r.leftOut = append(r.leftOut, what)
	}
}

// parse names a value that has an unforeseen shape as left out, so that it costs the message nothing else.
func parse[T any](r *reading, raw json.RawMessage) (value T, ok bool) {
	if err := json.Unmarshal(raw, &value); err != nil {
		r.leave("a part that could not be read")
		return value, false
	}
	return value, true
}

func decoded[T any](read func(*reading, T)) rule {
	return func(r *reading, raw json.RawMessage) {
		if value, ok := parse[T](r, raw); ok {
			read(r, value)
		}
	}
}

// each applies a rule to the items of a list.
func each(read rule) rule {
	return decoded(func(r *reading, items []json.RawMessage) {
		for _, item := range items {
			read(r, item)
		}
	})
}

func (r *reading) message(raw json.RawMessage) {
	fields, _ := parse[map[string]json.RawMessage](r, raw)
	r.labels = labelsIn(stringOf(fields["text"]))
	for _, row := range r.rules {
		if row.level != inField {
			continue
		}
		value := fields[row.names[0]]
		if value != nil && string(value) != "null" {
			row.rule(r, value)
		}
	}
}

// fallback reads a message's text, which only repeats its blocks if it has any.
func (r *reading) fallback(raw json.RawMessage) {
	if r.text.Len() == 0 && !r.mentioned {
		r.markup(stringOf(raw))
	}
}

// markup adds text that is in Slack's markup, on a line of its own.
func (r *reading) markup(text string) {
	typed, mentioned := typedText(text, r.bot)
	r.mentioned = r.mentioned || mentioned
	r.line(typed)
}

// line adds text, starting on a new line.
func (r *reading) line(text string) {
	if text != "" && r.text.Len() > 0 && !strings.HasSuffix(r.text.String(), "\n") {
		r.text.WriteByte('\n')
	}
	r.text.WriteString(text)
}

// attachment is a forwarded message, a pasted table, the preview of a link, or another app's layout.
type attachment struct {
	Shared   bool   `json:"is_share"`
	Linked   bool   `json:"is_msg_unfurl"`
	FromApp  bool   `json:"is_app_unfurl"`
	FromURL  string `json:"from_url"`
	Original string `json:"original_url"`

	Author    string `json:"author_name"`
	Subname   string `json:"author_subname"`
	AuthorID  string `json:"author_id"`
	Pretext   string `json:"pretext"`
	Title     string `json:"title"`
	TitleLink string `json:"title_link"`
	Footer    string `json:"footer"`
	Fallback  string `json:"fallback"`
	Image     string `json:"image_url"`
	Fields    []struct {
		Title string          `json:"title"`
		Value json.RawMessage `json:"value"`
	} `json:"fields"`
	Actions []json.RawMessage `json:"actions"`
	// Messages has the blocks of a forwarded message.
	Messages []struct {
		Message struct {
			Blocks json.RawMessage `json:"blocks"`
		} `json:"message"`
	} `json:"message_blocks"`
}

func (r *reading) attachment(raw json.RawMessage) {
	a, ok := parse[attachment](r, raw)
	isForward := a.Shared || a.Linked
	isPreview := a.FromApp || a.FromURL != "" || a.Original != ""
	if !ok || isPreview && !isForward {
		return // a preview is Slack's doing, and the text has the link
	}
	inner := &reading{rules: r.rules}
	for _, m := range a.Messages {
		if m.Message.Blocks != nil {
			inner.blocks(m.Message.Blocks)
		}
	}
	inner.message(raw) // an attachment has a message's text, blocks, attachments and files
	text := a.around(inner)

	if isForward {
		from := cmp.Or(a.Author, a.Subname, a.AuthorID)
		r.quotes = append(r.quotes, mediation.Quote{Forwarded: true, From: from, Text: text})
	} else {
		r.line(text)
	}
	r.quotes, r.files = append(r.quotes, inner.quotes...), append(r.files, inner.files...)
	for _, what := range inner.leftOut {
		r.leave(what)
	}
}

// around returns an attachment's text with what only attachments have, such as a title.
func (a attachment) around(inner *reading) string {
	all := &reading{}
	all.markup(a.Pretext)
	all.markup(labelled(a.Title, a.TitleLink))
	all.line(inner.text.String())
	for _, field := range a.Fields {
		all.markup(field.Title + ": " + stringOf(field.Value))
	}
	if !a.Shared && !a.Linked { // whose footer is Slack's
		all.markup(a.Footer)
	}
	if a.Image != "" {
		inner.apply(inBlock, "image", nil)
	}
	if len(a.Actions) > 0 {
		inner.apply(inBlock, "actions", nil)
	}
	if adapterkit.Blank(all.text.String()) && len(inner.files)+len(inner.leftOut)+len(inner.quotes) == 0 {
		all.markup(a.Fallback)
	}
	return all.text.String()
}

// sharedFile is a file in a message.
type sharedFile struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Title   string `json:"title"`
	Size    int64  `json:"size"`
	Mode    string `json:"mode"`
	Subtype string `json:"subtype"`
	User    string `json:"user"`
	// Address is where an external file is. Slack offers no Download of one that it withholds.
	Address  string `json:"url_private"`
	Download string `json:"url_private_download"`
}

func (r *reading) file(raw json.RawMessage) {
	if f, ok := parse[sharedFile](r, raw); ok {
		r.apply(inFile, f.Mode, raw)
	}
}

// hostedFile makes the private URL the Ref: it does not expire, and is no use without a token.
func (r *reading) hostedFile(f sharedFile) {
	if f.Download == "" {
		r.leave(withheldFile)
		return
	}
	r.files = append(r.files, mediation.IncomingFile{
		Name: cmp.Or(f.Name, "file-"+f.ID), Size: f.Size, Ref: f.Download,
		Voice: f.Subtype == "slack_audio" && r.sender != "" && f.User == r.sender,
	})
}

// linkedFile passes on where a file is kept, such as in Google Drive. Slack makes one of a pasted link, too.
func (r *reading) linkedFile(f sharedFile) {
	switch {
	case f.Address == "":
		r.leave(withheldFile)
	case !strings.Contains(r.text.String(), f.Address):
		r.line(labelled(cmp.Or(f.Title, f.Name), f.Address))
	}
}
