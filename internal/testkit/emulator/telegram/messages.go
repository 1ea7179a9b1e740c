package telegram

import (
	"cmp"
	"crypto/rand"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxText    = 4096
	maxCaption = 1024
	maxToast   = 200
	// answerWindow is not published.
	answerWindow = 15 * time.Second
)

func (s *Server) sendMessage(r *request) (any, *refusal) {
	text, refused := s.readText(r)
	if refused != nil {
		return nil, refused
	}
	receiver := s.ephemeralReceiver(r)
	if receiver != 0 {
		return s.sendEphemeral(r, receiver, text)
	}
	c, p, refused := s.send(r)
	if refused != nil {
		return nil, refused
	}
	p.setText(text)
	p.view.Push = pushText(text.text)
	for _, e := range text.entities {
		if e.Type == "text_mention" {
			p.view.Notified = append(p.view.Notified, formatID(e.User.ID))
		}
	}
	return c.show(p), nil
}

func (s *Server) sendDocument(r *request) (any, *refusal) {
	file := r.files["document"]
	if file == nil {
		return nil, badRequest("there is no document in the request")
	}
	if len(file.Data) == 0 {
		return nil, badRequest("file must be non-empty")
	}
	caption, refused := s.readFormatted(r, "caption", "caption_entities")
	if refused != nil {
		return nil, refused
	}
	if width(caption.text) > maxCaption {
		return nil, badRequest("message caption is too long")
	}
	c, p, refused := s.send(r)
	if refused != nil {
		return nil, refused
	}
	p.wire.Document = &document{newFileID(), file.Name, len(file.Data)}
	p.wire.Caption, p.wire.CaptionEntities = caption.text, caption.entities
	caption.live.Previews = nil
	p.view.File, p.view.Text, p.view.Live = file, caption.text, caption.live
	p.view.Push = pushText("📎 " + cmp.Or(caption.text, file.Name))
	return c.show(p), nil
}

// pushText is the start of a message. How much of it shows depends on the phone.
func pushText(text string) string {
	const shown = 180
	runes := []rune(text)
	return string(runes[:min(len(runes), shown)])
}

func newFileID() fileID { return fileID{rand.Text(), rand.Text()} }

// send checks what every new message has in common, and posts an empty one.
func (s *Server) send(r *request) (*chat, *post, *refusal) {
	markup, refused := readMarkup(r)
	if refused != nil {
		return nil, nil, refused
	}
	var reply struct {
		ID       int  `json:"message_id"`
		Optional bool `json:"allow_sending_without_reply"`
	}
	if refused := r.object("reply_parameters", "reply parameters", &reply); refused != nil {
		return nil, nil, refused
	}
	c, refused := s.writable(r)
	if refused != nil {
		return nil, nil, refused
	}
	isFile := r.files != nil
	switch {
	case isFile && (!c.allows(emulator.MayAttach) || !c.allows(emulator.MayPost)):
		return nil, nil, badRequest("not enough rights to send documents to the chat")
	case !c.allows(emulator.MayPost):
		return nil, nil, badRequest("not enough rights to send text messages to the chat")
	}
	topic := r.number("message_thread_id")
	if topic != 0 && !c.hasTopic(topic) {
		return nil, nil, badRequest("message thread not found")
	}
	switch parent := c.post(reply.ID); {
	case parent == nil && reply.ID != 0 && !reply.Optional:
		return nil, nil, badRequest("message to be replied not found")
	case parent == nil:
		reply.ID = 0
	case topic == 0 && parent.wire.IsTopicMessage:
		topic = parent.wire.ThreadID
	}
	if c.hasTopic(topic) && c.post(topic).closed {
		return nil, nil, badRequest("TOPIC_CLOSED")
	}
	if refused := s.limits.take(c, s.now()); refused != nil {
		return nil, nil, refused
	}
	p := c.add(botUser, topic, reply.ID, s.now())
	p.setMarkup(markup)
	p.view.Silent = r.flag("disable_notification")
	return c, p, nil
}

func (s *Server) writable(r *request) (*chat, *refusal) {
	switch c := s.chats[r.params["chat_id"]]; {
	case r.params["chat_id"] == "":
		return nil, badRequest("chat_id is empty")
	case c == nil:
		return nil, badRequest("chat not found")
	case c.movedTo != 0:
		refused := badRequest("group chat was upgraded to a supergroup chat")
		refused.migrateTo = c.movedTo
		return nil, refused
	case c.blocked && c.info.Type == "private":
		return nil, forbidden("bot was blocked by the user")
	case c.blocked:
		return nil, forbidden("bot was kicked from the supergroup chat")
	case !c.started:
		return nil, forbidden("bot can't initiate conversation with a user")
	default:
		return c, nil
	}
}

func (s *Server) editMessageText(r *request) (any, *refusal) {
	text, refused := s.readText(r)
	if refused != nil {
		return nil, refused
	}
	markup, refused := readMarkup(r)
	if refused != nil {
		return nil, refused
	}
	c, refused := s.writable(r)
	if refused != nil {
		return nil, refused
	}
	p := c.post(r.number("message_id"))
	switch {
	case p == nil:
		return nil, badRequest("message to edit not found")
	case !p.byBot() || p.view.AsksForText:
		return nil, badRequest("message can't be edited")
	case p.wire.Text == "":
		return nil, badRequest("there is no text in the message to edit")
	case markup.ForceReply:
		return nil, badRequest("inline keyboard expected")
	}
	if refused := s.limits.take(c, s.now()); refused != nil {
		return nil, refused
	}
	if text.text == p.wire.Text && slices.Equal(text.entities, p.wire.Entities) &&
		slices.Equal(text.live.Previews, p.view.Live.Previews) && reflect.DeepEqual(markup.keyboard(), p.wire.Keyboard) {
		return nil, badRequest("message is not modified: specified new message content and reply markup " +
			"are exactly the same as a current content and reply markup of the message")
	}
	p.setText(text)
	p.setMarkup(markup)
	p.wire.EditDate = s.now().Unix()
	p.view.Edits++
	return c.show(p), nil
}

func (p *post) setText(f formatted) {
	p.wire.Text, p.wire.Entities = f.text, f.entities
	p.view.Text, p.view.Live = f.text, f.live
}

func (s *Server) readText(r *request) (formatted, *refusal) {
	var preview struct {
		Disabled bool   `json:"is_disabled"`
		URL      string `json:"url"`
	}
	if refused := r.object("link_preview_options", "link preview options", &preview); refused != nil {
		return formatted{}, refused
	}
	if r.params["text"] == "" {
		return formatted{}, badRequest("message text is empty")
	}
	f, refused := s.readFormatted(r, "text", "entities")
	switch {
	case refused != nil:
		return f, refused
	case strings.TrimFunc(f.text, invisible) == "":
		return f, badRequest("text must be non-empty")
	case width(f.text) > maxText:
		return f, badRequest("message is too long")
	case preview.Disabled:
		f.live.Previews = nil
	case preview.URL != "":
		f.live.Previews = []string{preview.URL}
	}
	return f, nil
}

func (s *Server) readFormatted(r *request, textParam, entitiesParam string) (formatted, *refusal) {
	if mode := r.params["parse_mode"]; mode != "" && !strings.EqualFold(mode, "none") {
		return formatted{}, badRequest("unsupported parse_mode: this emulator takes only entities")
	}
	if len(r.params[textParam]) > 1<<15 {
		return formatted{}, badRequest("text is too long")
	}
	var entities []Entity
	if refused := r.object(entitiesParam, "entities", &entities); refused != nil {
		return formatted{}, refused
	}
	for i, e := range entities {
		mentioned, known := s.users[formatID(e.User.ID)]
		switch {
		case s.old && slices.Contains(newerKinds, e.Type):
			return formatted{}, errEntityKind
		case e.Type == "text_mention" && !known:
			return formatted{}, badRequest("user not found")
		}
		entities[i].User = mentioned
	}
	return format(r.params[textParam], entities)
}

func (s *Server) answerCallbackQuery(r *request) (any, *refusal) {
	p := s.presses[r.params["callback_query_id"]]
	if p == nil || p.toast != nil || s.now().Sub(p.at) > answerWindow {
		return nil, badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if width(r.params["text"]) > maxToast {
		return nil, badRequest("MESSAGE_TOO_LONG")
	}
	p.toast = &emulator.Toast{Text: r.params["text"], Alert: r.flag("show_alert")}
	return true, nil
}
