package slack

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxResponses     = 5
	responseLifetime = 30 * time.Minute
)

// Toast implements emulator.Platform. An error under a dialog's field counts as one.
func (s *Server) Toast(press emulator.Event) (emulator.Toast, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := s.event(press); {
	case e == nil || e.acked.IsZero():
		return emulator.Toast{}, false
	case e.toast != nil:
		return *e.toast, true
	default:
		return emulator.Toast{}, e.kind != "interactive" || e.opened != nil || s.now().Sub(e.acked) >= answerGrace
	}
}

// commandAnswer reads the payload of a command's acknowledgement.
func commandAnswer(payload json.RawMessage) *emulator.Toast {
	var answer struct {
		Text   string
		Blocks json.RawMessage
		Type   string `json:"response_type"`
	}
	if json.Unmarshal(payload, &answer) != nil || answer.Type == "in_channel" {
		return nil
	}
	shown, refusal := compose(params{"text": answer.Text, "blocks": string(answer.Blocks)}, "")
	if refusal != nil {
		return nil
	}
	return shown.toast()
}

// serveResponse is a response_url. For a press, a response replaces the message unless it says otherwise.
func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	p, readable := readParams(r)
	s.perform(w, &emulator.Call{Op: emulator.OpToast, Method: "response_url", Params: p}, func() (int, object) {
		e := s.latest(func(e *event) bool { return e.response == r.PathValue("secret") })
		switch {
		case !readable:
			return http.StatusBadRequest, refuse("invalid_payload")
		case e == nil || s.now().Sub(e.began) > responseLifetime:
			return http.StatusNotFound, refuse("expired_url")
		case e.responses >= maxResponses:
			return http.StatusNotFound, refuse("used_url")
		}
		shown, refusal := compose(p, "")
		if refusal != nil {
			return http.StatusBadRequest, refusal
		}
		e.responses++
		container, onMessage := e.payload["container"].(object)
		switch {
		case onMessage && !p.not("replace_original"):
			ts, _ := container["message_ts"].(string)
			return http.StatusOK, s.update(params{"channel": e.chat, "ts": ts}.over(p))
		case p["response_type"] == "in_channel":
			return http.StatusOK, s.postMessage(params{"channel": e.chat}.over(p))
		}
		e.toast = shown.toast()
		return http.StatusOK, object{"ok": true}
	})
}

// postEphemeral counts as the answer to what its reader last did in the chat.
func (s *Server) postEphemeral(p params) object {
	c, refusal := s.writable(p["channel"])
	if refusal != nil {
		return refusal
	}
	if p["user"] == "" || c.kind == "im" && c.user != p["user"] {
		return refuse("user_not_in_channel")
	}
	shown, refusal := compose(p, "none")
	if refusal != nil {
		return refusal
	}
	if e := s.latest(func(e *event) bool { return e.user == p["user"] && e.chat == c.id }); e != nil {
		e.toast = cmp.Or(e.toast, shown.toast())
	}
	return object{"ok": true, "message_ts": s.nextTS()}
}
