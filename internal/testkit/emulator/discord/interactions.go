package discord

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	interactionCreate = "INTERACTION_CREATE"
	callbackDeadline  = 3 * time.Second

	commandGiven   = 2
	buttonPressed  = 3
	modalSubmitted = 5
)

type wireInteraction struct {
	ID          string          `json:"id"`
	AppID       string          `json:"application_id"`
	Type        int             `json:"type"`
	Token       string          `json:"token"`
	Version     int             `json:"version"`
	GuildID     string          `json:"guild_id,omitempty"`
	ChannelID   string          `json:"channel_id"`
	Channel     wireChannel     `json:"channel"`
	Permissions Permissions     `json:"app_permissions,string"`
	Member      *member         `json:"member,omitempty"`
	User        *user           `json:"user,omitempty"`
	Message     *wireMessage    `json:"message,omitempty"`
	Data        interactionData `json:"data"`
}

type interactionData struct {
	ID            string      `json:"id,omitempty"`
	Name          string      `json:"name,omitempty"`
	Type          int         `json:"type,omitempty"`
	Options       []option    `json:"options,omitempty"`
	CustomID      string      `json:"custom_id,omitempty"`
	ComponentType int         `json:"component_type,omitempty"`
	Components    []component `json:"components,omitempty"`
}

type interaction struct {
	wireInteraction
	channel  *channel
	at       time.Time
	answered bool
	toast    emulator.Toast
	form     *emulator.Form
	modal    modal
}

// SetDeadline changes how long the bot has to answer an interaction, for a test
// that must not depend on the speed of its machine.
func (s *Server) SetDeadline(d time.Duration) {
	defer s.change()()
	s.deadline = d
}

func (s *Server) interact(kind int, u emulator.User, c *channel, on *wireMessage, data interactionData) emulator.Event {
	i := &interaction{channel: c, at: s.now(), wireInteraction: wireInteraction{
		ID: s.newID(), AppID: appID, Type: kind, Token: "aW50ZXJhY3Rpb246" + rand.Text() + rand.Text(), Version: 1,
		GuildID: c.GuildID, ChannelID: c.ID, Channel: c.wireChannel, Message: on, Data: data, Permissions: s.permissions(c),
	}}
	if who := s.users[u.ID]; c.GuildID == "" {
		i.User = &who
	} else {
		i.Member = &member{User: who}
	}
	s.interactions[i.ID] = i
	d := &delivery{id: i.ID, name: interactionCreate, channel: c, data: encode(i.wireInteraction)}
	s.deliver(d)
	return s.track(d)
}

// Press implements emulator.Platform.
func (s *Server) Press(u emulator.User, m emulator.Message, label string) emulator.Event {
	s.t.Helper()
	b, found := m.Button(label)
	if !found || b.Data == "" {
		s.t.Fatalf("no button %q sends a press from %+v", label, m)
	}
	return s.PressData(u, m, b.Data)
}

// PressData implements emulator.Platform.
func (s *Server) PressData(u emulator.User, m emulator.Message, data string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	c := s.channelAt(m.Place)
	on := wireMessage{ID: m.ID, ChannelID: c.ID, Author: botUser, wireContent: wireContent{Timestamp: s.now()}}
	if stored := c.find(m.ID); stored != nil {
		on = s.view(stored, false)
	}
	return s.interact(buttonPressed, u, c, &on, interactionData{CustomID: data, ComponentType: button})
}

// Toast implements emulator.Platform. Every private answer stays until it is dismissed.
func (s *Server) Toast(press emulator.Event) (emulator.Toast, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.interactions[press.ID]; i != nil {
		return i.toast, i.answered
	}
	return emulator.Toast{}, false
}

// InteractionToken returns the credential that came with a press or a command.
func (s *Server) InteractionToken(e emulator.Event) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interactions[e.ID].Token
}

// Form implements emulator.FormPlatform.
func (s *Server) Form(press emulator.Event) (emulator.Form, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.interactions[press.ID]; i != nil && i.form != nil {
		return *i.form, true
	}
	return emulator.Form{}, false
}

func (s *Server) callback(r request) reply {
	i := s.interactions[r.PathValue("interaction_id")]
	unknown := refuse(http.StatusNotFound, 10062, "Unknown interaction")
	if i == nil || i.Token != r.PathValue("interaction_token") {
		return unknown
	}
	var body struct {
		Type int             `json:"type"`
		Data json.RawMessage `json:"data"`
	}
	var refusal *reply
	switch {
	case i.answered:
		s.ack(i.ID)
		return refuse(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case s.now().Sub(i.at) > s.deadline:
		return unknown
	case json.Unmarshal(r.body, &body) != nil:
		return badJSON
	case body.Type == 4, body.Type == 7 && i.Message != nil:
		refusal = s.answerWithMessage(i, body.Data, body.Type == 7)
	case body.Type == 5, body.Type == 6 && i.Message != nil:
	case body.Type == 9 && i.Type != modalSubmitted:
		refusal = i.openModal(body.Data)
	default:
		return invalid("type", "This interaction cannot be answered with that type.")
	}
	if refusal != nil {
		return *refusal
	}
	i.answered = true
	s.ack(i.ID)
	return reply{status: http.StatusNoContent}
}

func (s *Server) ack(id string) {
	for _, d := range s.deliveries {
		d.acked = d.acked || d.id == id
	}
}

func (s *Server) answerWithMessage(i *interaction, data json.RawMessage, update bool) *reply {
	var d draft
	if json.Unmarshal(data, &d) != nil {
		return &badJSON
	}
	if update {
		if m := i.channel.find(i.Message.ID); m != nil {
			return s.edit(i.channel, m, d)
		}
		return new(refuse(http.StatusNotFound, 10008, "Unknown Message"))
	}
	m, refusal := s.apply(d, s.newMessage(i.channel, botUser))
	switch {
	case refusal != nil:
		return refusal
	case m.Flags&ephemeral != 0:
		i.toast = emulator.Toast{Text: m.shown.Text, Alert: true}
	default:
		s.post(i.channel, &m)
	}
	return nil
}
