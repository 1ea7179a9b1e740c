package telegram

import "github.com/gateway/gateway/internal/testkit/emulator"

// ephemeralReceiver returns the one user whom a message is for, or zero. An old server ignores the parameter.
func (s *Server) ephemeralReceiver(r *request) int64 {
	var ephemeral struct {
		Receiver int64 `json:"receiver_user_id"`
	}
	if s.old || r.object("ephemeral_message_parameters", "", &ephemeral) != nil {
		return 0
	}
	return ephemeral.Receiver
}

// sendEphemeral shows a text to one member of a group, which only an admin may do unasked.
// It is the Toast of the message that it answers. The words of the refusal are not published.
func (s *Server) sendEphemeral(r *request, receiver int64, text formatted) (any, *refusal) {
	var reply struct {
		ID int `json:"message_id"`
	}
	if refused := r.object("reply_parameters", "reply parameters", &reply); refused != nil {
		return nil, refused
	}
	c, refused := s.writable(r)
	if refused != nil {
		return nil, refused
	}
	if !c.isAdmin() {
		return nil, badRequest("BOT_NOT_ADMIN")
	}
	answered := c.post(reply.ID)
	if answered != nil && answered.wire.From.ID == receiver {
		answered.toast = &emulator.Toast{Text: text.text}
	}
	return message{From: &botUser, Chat: c.info, Date: s.now().Unix(), Text: text.text, EphemeralID: len(s.calls)}, nil
}

// deleteEphemeralMessage keeps no ephemeral message to delete.
func (s *Server) deleteEphemeralMessage(r *request) (any, *refusal) {
	if _, refused := s.writable(r); refused != nil {
		return nil, refused
	}
	return nil, badRequest("message to delete not found")
}

// What a server from before Bot API 7.0 lacks.
var (
	newerMethods = []string{"setmessagereaction", "deleteephemeralmessage"}
	newerKinds   = []string{"expandable_blockquote", "date_time"}
)

// Outdate makes this an old self-hosted server, with no reactions, folds, dates or ephemeral messages.
func (s *Server) Outdate() {
	defer s.change()()
	s.old = true
}
