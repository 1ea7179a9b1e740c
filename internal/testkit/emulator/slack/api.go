package slack

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const appScope = "connections:write"

// object is JSON on its way out.
type object map[string]any

// params holds a call's arguments as text, nested values as JSON.
type params map[string]string

func (p params) is(key string) bool  { return p[key] == "true" || p[key] == "1" }
func (p params) not(key string) bool { return p[key] == "false" || p[key] == "0" }

func refuse(code string) object { return object{"ok": false, "error": code} }

type method struct {
	op    emulator.Op
	scope string
	run   func(*Server, params) object
}

var methods = map[string]method{
	"auth.test":                    {emulator.OpOther, "", (*Server).authTest},
	"apps.connections.open":        {emulator.OpReceive, appScope, (*Server).openConnection},
	"chat.postMessage":             {emulator.OpSend, "chat:write", (*Server).postMessage},
	"chat.update":                  {emulator.OpEdit, "chat:write", (*Server).update},
	"chat.postEphemeral":           {emulator.OpToast, "chat:write", (*Server).postEphemeral},
	"conversations.open":           {emulator.OpOther, "im:write", (*Server).openConversation},
	"conversations.history":        {emulator.OpOther, "", (*Server).history},
	"conversations.replies":        {emulator.OpOther, "", (*Server).replies},
	"files.getUploadURLExternal":   {emulator.OpOther, "files:write", (*Server).startUpload},
	"files.completeUploadExternal": {emulator.OpFile, "files:write", (*Server).completeUpload},
	"reactions.add":                {emulator.OpOther, "reactions:write", (*Server).addReaction},
	"reactions.remove":             {emulator.OpOther, "reactions:write", (*Server).removeReaction},
	"views.publish":                {emulator.OpOther, "", (*Server).publishView},
	"views.open":                   {emulator.OpOther, "", (*Server).openView},
}

// readParams accepts a query, a form or JSON.
func readParams(r *http.Request) (p params, ok bool) {
	p = params{}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return p, false
	}
	form := r.URL.RawQuery
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		form += "&" + string(body)
	} else if len(body) > 0 {
		var fields map[string]json.RawMessage
		if json.Unmarshal(body, &fields) != nil {
			return p, false
		}
		delete(fields, "token") // with JSON, only the header counts
		for key, raw := range fields {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // anything but a string stays JSON
			p[key] = text
		}
	}
	values, err := url.ParseQuery(form)
	for key := range values {
		p[key] = values.Get(key)
	}
	return p, err == nil
}

func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("method")
	m, known := methods[name]
	p, readable := readParams(r)
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if m.scope != appScope {
		token = cmp.Or(token, p["token"])
	}
	delete(p, "token")
	call := &emulator.Call{Op: cmp.Or(m.op, emulator.OpOther), Method: name, Chat: cmp.Or(p["channel"], p["channel_id"]), Params: p}
	s.perform(w, call, func() (int, object) {
		switch {
		case !known:
			return http.StatusOK, refuse("unknown_method")
		case !readable:
			return http.StatusOK, refuse("invalid_form_data")
		}
		if refusal := s.authorize(name, token, m.scope); refusal != nil {
			return http.StatusOK, refusal
		}
		if token == s.botToken {
			w.Header().Set("X-OAuth-Scopes", s.botScopes())
		}
		return http.StatusOK, m.run(s, p)
	})
}

// record notes a call's arrival, and holds it for as long as a fault says.
func (s *Server) record(call *emulator.Call) emulator.Fault {
	fault, cleared := s.faults.Take(call.Op, call.Chat)
	done := s.change()
	call.At, call.Fault = s.now(), fault.Kind
	s.calls = append(s.calls, call)
	done()
	if fault.Kind == emulator.Hang {
		select {
		case <-cleared:
		case <-s.closed.Done():
			panic(http.ErrAbortHandler)
		}
	}
	return fault
}

// perform records a call and answers it, unless a fault has other plans. The server is locked during run.
func (s *Server) perform(w http.ResponseWriter, call *emulator.Call, run func() (int, object)) {
	fault := s.record(call)
	done := s.change()
	status, reply := http.StatusServiceUnavailable, refuse("service_unavailable")
	if fault.Kind == emulator.RateLimit {
		status, reply = rateLimited(w, fault.After)
	} else if fault.Kind != emulator.ServerError {
		status, reply = run()
	}
	body := encode(reply)
	if fault.Kind == emulator.LoseReply {
		done()
		panic(http.ErrAbortHandler)
	}
	call.Status, call.Reply = status, body
	done()
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func encode(o object) []byte {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return data
}

func rateLimited(w http.ResponseWriter, wait time.Duration) (int, object) {
	w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(wait.Seconds())))))
	return http.StatusTooManyRequests, refuse("ratelimited")
}

func (s *Server) authorize(method, token, scope string) object {
	switch {
	case token == "":
		return refuse("not_authed")
	case token != s.botToken && token != s.appToken:
		return refuse("invalid_auth")
	case token == s.botToken && s.revoked:
		return refuse("token_revoked")
	case method != "auth.test" && (token == s.appToken) != (scope == appScope):
		return refuse("not_allowed_token_type")
	}
	return s.need(scope)
}

func (s *Server) need(scope string) object {
	if scope == "" || slices.Contains(s.scopes, scope) {
		return nil
	}
	return object{"ok": false, "error": "missing_scope", "needed": scope, "provided": s.botScopes()}
}

func (s *Server) botScopes() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(s.scopes), func(scope string) bool { return scope == appScope }), ",")
}

func (s *Server) authTest(params) object {
	return object{
		"ok": true, "url": "http://" + s.port.Addr() + "/", "team": "Example", "team_id": teamID,
		"user": botName, "user_id": botUserID, "bot_id": botID, "is_enterprise_install": false,
	}
}
