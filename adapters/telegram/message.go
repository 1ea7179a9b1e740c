package telegram

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// shortestPart is the least that the apps put in a message when they split a long text. The desktop
// app cuts at the best break anywhere past half of the limit, and Telegram then trims both ends.
const shortestPart = 2000

// trimMargin allows for what the parts have lost: the white space at a cut, and the bot's mention.
const trimMargin = 64

// readMessage returns nil for what is not a person's message to this bot or to its chat.
func readMessage(m *message, me *models.User) *mediation.Message {
	if m.ID == 0 || m.From == nil {
		return nil
	}
	author, isBorrowed := borrowedFrom(m)
	botName := me.Username
	if isBorrowed {
		botName = ""
	}
	c := readContent(m, botName)
	out := &mediation.Message{Origin: origin(m.From, &m.Message), ID: formatID(m.ID), Batch: batch(m)}
	out.SentAt = time.Unix(int64(m.Date), 0)
	// In a group, it is more likely to be a new kind of notice.
	if c.isEmpty() && !c.isNotice && out.Direct {
		c.leaveOut("a kind of message that the gateway cannot read")
	}
	if c.isEmpty() {
		return nil
	}
	if isBorrowed {
		addQuote(out, mediation.Quote{Forwarded: true, From: author, Text: c.text()}, c)
	} else {
		text, forUs := unaddress(c.text(), me.Username)
		if !forUs {
			return nil
		}
		out.Text, out.Files, out.LeftOut = text, c.files, c.leftOut
		out.Mention = c.mentionsBot || text != c.text()
		out.Unfinished = m.EditDate == 0 && adapterkit.Width(m.Text) >= shortestPart
		if out.Unfinished {
			out.Text += trimmedBreak(m.Text)
		}
	}
	readReply(out, m, me)
	return out
}

// trimmedBreak is the likeliest white space at which a text was cut, without which its parts would run together.
func trimmedBreak(part string) string {
	switch {
	case adapterkit.Width(part) >= maxText:
		return ""
	case strings.Contains(part, "\n"):
		return "\n"
	}
	return " "
}

// borrowedFrom names the author of a message that its sender only passed on or picked from another bot's offers.
func borrowedFrom(m *message) (author string, isBorrowed bool) {
	switch {
	case m.ForwardOrigin != nil:
		return originName(m.ForwardOrigin), true
	case m.ViaBot != nil:
		return "@" + m.ViaBot.Username, true
	}
	return "", false
}

func originName(o *models.MessageOrigin) string {
	switch {
	case o.MessageOriginUser != nil:
		return userName(&o.MessageOriginUser.SenderUser)
	case o.MessageOriginHiddenUser != nil:
		return o.MessageOriginHiddenUser.SenderUserName
	case o.MessageOriginChat != nil:
		return o.MessageOriginChat.SenderChat.Title
	case o.MessageOriginChannel != nil:
		return o.MessageOriginChannel.Chat.Title
	}
	return ""
}

func authorName(m *message) string {
	author, isBorrowed := borrowedFrom(m)
	switch {
	case isBorrowed:
		return author
	case m.SenderChat != nil:
		return m.SenderChat.Title
	}
	return userName(m.From)
}

// batch goes by the time for forwarded messages, since nothing else shows that they were sent together.
func batch(m *message) string {
	if m.ForwardOrigin != nil {
		return "forward-" + formatID(m.From.ID) + "-" + strconv.Itoa(m.Date)
	}
	return m.MediaGroupID
}

// addQuote adds somebody else's words, and what came with them.
func addQuote(out *mediation.Message, q mediation.Quote, with *content) {
	out.Quotes = append(out.Quotes, q)
	out.LeftOut = append(out.LeftOut, with.leftOut...)
	for _, f := range with.files {
		f.Voice = false // the sender did not speak it now
		out.Files = append(out.Files, f)
	}
}

// readReply adds what a message answers. A card is quoted only as far as the sender picked words from it.
func readReply(out *mediation.Message, m *message, me *models.User) {
	var author string
	answered := &content{}
	parent, elsewhere := m.inner("reply_to_message"), m.inner("external_reply")
	switch {
	case elsewhere != nil:
		author, answered = originName(&m.ExternalReply.Origin), readContent(elsewhere, "")
	case parent == nil, parent.ForumTopicCreated != nil, m.IsTopicMessage && parent.ID == m.MessageThreadID:
		// In a topic, a message that is no reply points at the topic's opening message.
	case parent.From != nil && parent.From.ID == me.ID:
		author, out.ReplyTo = userName(parent.From), formatID(parent.ID)
		out.ReplyRef = readRef(parent.Text+parent.Caption, slices.Concat(parent.Entities, parent.CaptionEntities))
	default:
		author, answered = authorName(parent), readContent(parent, "")
		answered.narrowTo(pickedItem(m, parent))
	}
	if m.Quote != nil {
		answered.narrowTo(markUp(m.Quote.Text, m.Quote.Entities, ""))
	}
	if !answered.isEmpty() {
		addQuote(out, mediation.Quote{From: author, Text: answered.text()}, answered)
	}
}

// narrowTo keeps only a part of the text, if there is one.
func (c *content) narrowTo(part string) {
	if part != "" {
		c.lines = []string{part}
	}
}

// pickedItem returns the one task of a checklist, or option of a poll, that m answers.
func pickedItem(m, parent *message) string {
	if parent.Checklist != nil {
		for _, task := range parent.Checklist.Tasks {
			if task.ID == m.ReplyToChecklistTaskID {
				return task.Text
			}
		}
	}
	if parent.Poll != nil && m.ReplyToPollOptionID != "" {
		for _, option := range parent.Poll.Options {
			if option.PersistentID == m.ReplyToPollOptionID {
				return option.Text
			}
		}
	}
	return ""
}

var addressedCommand = regexp.MustCompile(`^(/\w+)@(\w+)`)

// unaddress turns "/help@bot" into "/help", and reports false for another bot's command.
func unaddress(text, username string) (string, bool) {
	m := addressedCommand.FindStringSubmatch(text)
	if m == nil {
		return text, true
	}
	return m[1] + text[len(m[0]):], strings.EqualFold(m[2], username)
}
