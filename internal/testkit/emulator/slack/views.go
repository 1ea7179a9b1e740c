package slack

import (
	"encoding/json"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

type view struct {
	Type            string          `json:"type"`
	Title           json.RawMessage `json:"title"`
	Submit          json.RawMessage `json:"submit"`
	Close           json.RawMessage `json:"close"`
	Blocks          []node          `json:"blocks"`
	CallbackID      string          `json:"callback_id"`
	PrivateMetadata string          `json:"private_metadata"`

	id, title, chat string
	shown           layout
}

func (s *Server) openView(p params) object {
	v := &view{id: s.nextID("V")}
	l := &v.shown
	l.require(json.Unmarshal([]byte(p["view"]), v) == nil && v.Type == "modal", "view must be a modal")
	v.title = l.textObject(v.Title, 24, false)
	l.readBlocks(v.Blocks, maxViewBlocks)
	l.require(len(l.fields) == 0 || v.Submit != nil, "submit is required with an input block")
	l.require(width(v.PrivateMetadata) <= 3000 && width(v.CallbackID) <= 255, "private_metadata or callback_id is too long")
	for _, label := range []json.RawMessage{v.Submit, v.Close} {
		if label != nil {
			l.textObject(label, 24, false)
		}
	}
	if refusal := l.refusal("invalid_arguments"); refusal != nil {
		return refusal
	}
	e := s.latest(func(e *event) bool { return e.trigger != "" && e.trigger == p["trigger_id"] })
	switch {
	case e == nil:
		return refuse("invalid_trigger_id")
	case e.opened != nil:
		return refuse("exchanged_trigger_id")
	case s.now().Sub(e.began) > s.deadline:
		return refuse("expired_trigger_id")
	}
	e.opened, v.chat = v, e.chat
	return object{"ok": true, "view": v.wire()}
}

func (v *view) wire() object {
	return object{
		"id": v.id, "team_id": teamID, "app_id": appID, "type": v.Type, "title": v.Title,
		"callback_id": v.CallbackID, "private_metadata": v.PrivateMetadata,
	}
}

// answer returns the error that an acknowledgement puts under a field, if any.
func (v *view) answer(payload json.RawMessage) *emulator.Toast {
	var answer struct {
		Action string `json:"response_action"`
		Errors map[string]string
	}
	if json.Unmarshal(payload, &answer) != nil || answer.Action != "errors" {
		return nil
	}
	for _, f := range v.shown.fields {
		if answer.Errors[f.block] != "" {
			return &emulator.Toast{Text: answer.Errors[f.block], Alert: true, Under: f.Label}
		}
	}
	return nil
}

// Form implements emulator.FormPlatform.
func (s *Server) Form(press emulator.Event) (emulator.Form, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.event(press)
	if e == nil || e.opened == nil {
		return emulator.Form{}, false
	}
	v := e.opened
	form := emulator.Form{ID: v.id, Title: v.title, Text: v.shown.text(), Live: v.shown.live}
	for _, f := range v.shown.fields {
		form.Inputs = append(form.Inputs, f.Input)
	}
	return form, true
}

// Submit implements emulator.FormPlatform.
func (s *Server) Submit(u emulator.User, f emulator.Form, text string) emulator.Event {
	s.t.Helper()
	return s.submit(u, f, []string{text})
}

// Fill implements emulator.FormPlatform.
func (s *Server) Fill(u emulator.User, f emulator.Form, changes map[string]string) emulator.Event {
	s.t.Helper()
	return s.submit(u, f, f.Filled(s.t, changes))
}

func (s *Server) submit(u emulator.User, f emulator.Form, values []string) emulator.Event {
	s.t.Helper()
	defer s.change()()
	e := s.latest(func(e *event) bool { return e.opened != nil && e.opened.id == f.ID })
	if e == nil || len(e.opened.shown.fields) != len(values) {
		s.t.Fatalf("there is no dialog %q with %d fields", f.ID, len(values))
		return emulator.Event{}
	}
	v, states := e.opened.wire(), object{}
	for i, field := range e.opened.shown.fields {
		state, ok := field.state(values[i])
		if !ok {
			s.t.Fatalf("%q takes no text of %d characters", field.Label, width(values[i]))
		}
		states[field.block] = object{field.action: state}
	}
	v["state"] = object{"values": states}
	h := s.interaction(u, e.chat, "view_submission", object{"view": v, "response_urls": []string{}})
	h.id, h.submitted = f.ID, e.opened
	return s.deliver(h)
}
