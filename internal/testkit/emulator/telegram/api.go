package telegram

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// refusal is an answer other than success.
type refusal struct {
	code        int
	description string
	retryAfter  int
	migrateTo   int64
}

var (
	errUnauthorized = &refusal{code: http.StatusUnauthorized, description: "Unauthorized"}
	errNotFound     = &refusal{code: http.StatusNotFound, description: "Not Found"}
	errBadGateway   = &refusal{code: http.StatusBadGateway}
	// These two never reach a caller: the first drops the connection, and the
	// second runs a waiting poll again, so that it meets a new fault.
	errNoReply   = &refusal{description: "no reply"}
	errStartOver = &refusal{description: "start over"}
)

func badRequest(format string, args ...any) *refusal {
	return &refusal{code: http.StatusBadRequest, description: "Bad Request: " + fmt.Sprintf(format, args...)}
}

func forbidden(why string) *refusal {
	return &refusal{code: http.StatusForbidden, description: "Forbidden: " + why}
}

func conflict(why string) *refusal {
	return &refusal{code: http.StatusConflict, description: "Conflict: " + why}
}

func tooManyRequests(wait time.Duration) *refusal {
	seconds := max(1, int((wait+time.Second-1)/time.Second))
	return &refusal{code: http.StatusTooManyRequests, description: "Too Many Requests: retry after " + strconv.Itoa(seconds), retryAfter: seconds}
}

// A method runs with the server locked, and its result is not changed afterwards.
type method struct {
	op  emulator.Op
	run func(*Server, *request) (any, *refusal)
}

// Method names are not case-sensitive.
var methods = map[string]method{
	"getme":                  {emulator.OpOther, (*Server).getMe},
	"getchat":                {emulator.OpOther, (*Server).getChat},
	"getchatmember":          {emulator.OpOther, (*Server).getChatMember},
	"setmessagereaction":     {emulator.OpOther, (*Server).setMessageReaction},
	"deleteephemeralmessage": {emulator.OpOther, (*Server).deleteEphemeralMessage},
	"getfile":                {emulator.OpOther, (*Server).getFile},
	"setmycommands":          {emulator.OpOther, (*Server).setMyCommands},
	"getwebhookinfo":         {emulator.OpOther, (*Server).getWebhookInfo},
	"setwebhook":             {emulator.OpOther, (*Server).setWebhook},
	"deletewebhook":          {emulator.OpOther, (*Server).deleteWebhook},
	"getupdates":             {emulator.OpReceive, (*Server).getUpdates},
	"sendmessage":            {emulator.OpSend, (*Server).sendMessage},
	"senddocument":           {emulator.OpFile, (*Server).sendDocument},
	"createforumtopic":       {emulator.OpOther, (*Server).createForumTopic},
	"editmessagetext":        {emulator.OpEdit, (*Server).editMessageText},
	"answercallbackquery":    {emulator.OpToast, (*Server).answerCallbackQuery},
}

var callPath = regexp.MustCompile(`^/bot([0-9]+:[^/]+)/([^/]+)$`)

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if m := filePath.FindStringSubmatch(r.URL.Path); m != nil {
		s.serveFile(w, m[1], m[2])
		return
	}
	var token, name string
	if m := callPath.FindStringSubmatch(r.URL.Path); m != nil {
		token, name = m[1], m[2]
	}
	m, known := methods[strings.ToLower(name)]
	req, refused := readRequest(w, r)
	call := &emulator.Call{At: time.Now(), Op: m.op, Method: name, Chat: req.params["chat_id"], Params: req.params}

	done := s.change()
	s.calls = append(s.calls, call)
	var result any
	switch {
	case token != "" && (token != s.token || s.revoked):
		refused = errUnauthorized
	case !known, s.old && slices.Contains(newerMethods, strings.ToLower(name)):
		refused = errNotFound
	case refused == nil:
		for refused = errStartOver; refused == errStartOver; {
			result, refused = s.attempt(m, req, call)
		}
	}
	done()
	if refused == errNoReply {
		panic(http.ErrAbortHandler)
	}

	status, body := encodeReply(w.Header(), result, refused)
	done = s.change()
	call.Status, call.Reply = status, body
	done()
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// attempt runs a method, subject to the injected faults.
func (s *Server) attempt(m method, req *request, call *emulator.Call) (any, *refusal) {
	fault, cleared := s.faults.Take(m.op, call.Chat)
	call.Fault = fault.Kind
	switch fault.Kind {
	case emulator.RateLimit:
		return nil, tooManyRequests(fault.After)
	case emulator.ServerError:
		return nil, errBadGateway
	case emulator.LoseReply:
		_, _ = m.run(s, req)
		return nil, errNoReply
	case emulator.Hang:
		s.unlocked(func() {
			select {
			case <-cleared:
			case <-s.closed.Done():
			}
		})
	}
	return m.run(s, req)
}

// unlocked lets the rest of the server go on while a call waits.
func (s *Server) unlocked(wait func()) {
	s.mu.Unlock()
	defer s.mu.Lock()
	s.changes.Notify()
	wait()
}

func encodeReply(h http.Header, result any, refused *refusal) (status int, body []byte) {
	if refused == errBadGateway {
		// This one comes from the proxy in front of the API.
		h.Set("Content-Type", "text/html")
		return refused.code, []byte("<html><body><h1>502 Bad Gateway</h1></body></html>")
	}
	type parameters struct {
		RetryAfter int   `json:"retry_after,omitempty"`
		MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
	}
	reply := struct {
		OK          bool       `json:"ok"`
		Result      any        `json:"result,omitempty"`
		Code        int        `json:"error_code,omitempty"`
		Description string     `json:"description,omitempty"`
		Parameters  parameters `json:"parameters,omitzero"`
	}{OK: refused == nil}
	h.Set("Content-Type", "application/json")
	if refused == nil {
		reply.Result = result
		return http.StatusOK, encode(reply)
	}
	reply.Code, reply.Description, reply.Parameters = refused.code, refused.description, parameters{refused.retryAfter, refused.migrateTo}
	if refused.retryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(refused.retryAfter))
	}
	return refused.code, encode(reply)
}

func encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func (*Server) getMe(*request) (any, *refusal) { return botUser, nil }

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

func (s *Server) setMyCommands(r *request) (any, *refusal) {
	var commands []Command
	if refused := r.object("commands", "commands", &commands); refused != nil {
		return nil, refused
	}
	if len(commands) > 100 {
		return nil, badRequest("BOT_COMMANDS_TOO_MUCH")
	}
	for _, c := range commands {
		if !commandName.MatchString(c.Command) {
			return nil, badRequest("BOT_COMMAND_INVALID")
		}
		if c.Description == "" || width(c.Description) > 256 {
			return nil, badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
	}
	s.commands = commands
	return true, nil
}
