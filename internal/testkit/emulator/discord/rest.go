package discord

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxRequest = 25 << 20
	maxFile    = 10 << 20
)

type reply struct {
	status int
	header http.Header
	body   []byte
}

func ok[T any](v T) reply { return reply{status: http.StatusOK, body: encode(v)} }

func refuse(status, code int, message string) reply {
	return reply{status: status, body: fmt.Appendf(nil, `{"message":%s,"code":%d}`, encode(message), code)}
}

func invalid(field, problem string) reply {
	const form = `{"message":"Invalid Form Body","code":50035,"errors":{%s:{"_errors":[{"code":50035,"message":%s}]}}}`
	return reply{status: http.StatusBadRequest, body: fmt.Appendf(nil, form, encode(field), encode(problem))}
}

func tooFast(after time.Duration, global bool) reply {
	return reply{
		status: http.StatusTooManyRequests,
		header: http.Header{
			"Retry-After":             {fmt.Sprint(math.Ceil(after.Seconds()))},
			"X-Ratelimit-Remaining":   {"0"},
			"X-Ratelimit-Reset-After": {fmt.Sprintf("%.3f", after.Seconds())},
		},
		body: fmt.Appendf(nil, `{"message":"You are being rate limited.","code":0,"retry_after":%.3f,"global":%t}`, after.Seconds(), global),
	}
}

var (
	badGateway = reply{
		status: http.StatusBadGateway, header: http.Header{"Content-Type": {"text/html"}},
		body: []byte("<html><body>502 Bad Gateway</body></html>"),
	}
	badJSON  = refuse(http.StatusBadRequest, 50109, "The request body contains invalid JSON.")
	tooLarge = refuse(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
)

type request struct {
	*http.Request
	query     url.Values
	body      []byte
	files     []emulator.File
	oversized bool
}

func (s *Server) newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	add := func(route string, op emulator.Op, handle func(request) reply) {
		verb, path, _ := strings.Cut(route, " ")
		for _, version := range []string{"9", "10"} {
			mux.HandleFunc(verb+" /api/v"+version+path, func(w http.ResponseWriter, r *http.Request) { s.serve(w, read(w, r), route, op, handle) })
		}
	}
	add("GET /gateway/bot", emulator.OpOther, s.getGateway)
	add("GET /users/@me", emulator.OpOther, getUser)
	add("GET /applications/@me", emulator.OpOther, s.getApplication)
	add("PUT /applications/{application_id}/commands", emulator.OpOther, s.putCommands)
	add("GET /channels/{channel_id}", emulator.OpOther, s.inChannel(getChannel))
	add("PATCH /channels/{channel_id}", emulator.OpOther, s.inChannel(modifyThread))
	add("GET /channels/{channel_id}/messages", emulator.OpOther, s.inChannel(s.history))
	add("GET /channels/{channel_id}/messages/{message_id}", emulator.OpOther, s.inChannel(s.getMessage))
	add("POST /channels/{channel_id}/messages", emulator.OpSend, s.inChannel(s.createMessage))
	add("POST /channels/{channel_id}/messages/{message_id}/threads", emulator.OpOther, s.inChannel(s.startThread))
	add("PATCH /channels/{channel_id}/messages/{message_id}", emulator.OpEdit, s.inChannel(s.editMessage))
	const ownReaction = "/channels/{channel_id}/messages/{message_id}/reactions/{emoji_name}/@me"
	add("PUT "+ownReaction, emulator.OpOther, s.inChannel(s.react))
	add("DELETE "+ownReaction, emulator.OpOther, s.inChannel(s.react))
	add("GET /guilds/{guild_id}/roles", emulator.OpOther, s.getRoles)
	add("GET /guilds/{guild_id}/members/{user_id}", emulator.OpOther, s.getMember)
	add("POST /interactions/{interaction_id}/{interaction_token}/callback", emulator.OpToast, s.callback)
	mux.HandleFunc(attachmentRoute, s.serveAttachment)
	mux.HandleFunc("GET /socket/", s.serveSocket)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		write(w, refuse(http.StatusNotFound, 0, "404: Not Found"))
	})
	return mux
}

// read takes a body of the declared type, and leaves any other empty.
func read(w http.ResponseWriter, r *http.Request) request {
	req := request{Request: r, query: r.URL.Query(), oversized: r.ContentLength > maxRequest}
	r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/json" {
		req.body, _ = io.ReadAll(r.Body)
	}
	parts, err := r.MultipartReader()
	if err != nil {
		return req
	}
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		data, _ := io.ReadAll(part)
		if part.FormName() == "payload_json" {
			req.body = data
		} else if part.FormName() == fmt.Sprintf("files[%d]", len(req.files)) && part.FileName() != "" {
			req.files = append(req.files, emulator.File{Name: part.FileName(), Data: data})
			req.oversized = req.oversized || len(data) > maxFile
		}
	}
	return req
}

func (r request) params() map[string]string {
	params := map[string]string{}
	for name := range r.query {
		params[name] = r.query.Get(name)
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(r.body, &fields)
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text)
		params[name] = text
	}
	if len(r.body) > 0 {
		params["payload_json"] = string(r.body)
	}
	for i, f := range r.files {
		params[fmt.Sprintf("files[%d]", i)] = f.Name
	}
	return params
}

// record notes a call's arrival, and holds it for as long as a fault says.
func (s *Server) record(r request, route string, op emulator.Op) (*emulator.Call, emulator.Fault) {
	params := r.params()
	done := s.change()
	call := &emulator.Call{At: s.now(), Op: op, Method: route, Chat: r.PathValue("channel_id"), Params: params}
	if c := s.channels[call.Chat]; c != nil {
		call.Chat = c.place().Chat
	} else if i := s.interactions[r.PathValue("interaction_id")]; i != nil {
		call.Chat = i.channel.place().Chat
	}
	fault, cleared := s.faults.Take(op, call.Chat)
	call.Fault = fault.Kind
	s.calls = append(s.calls, call)
	done()
	if fault.Kind == emulator.Hang {
		select {
		case <-cleared:
		case <-s.closed.Done():
		}
	}
	return call, fault
}

func (s *Server) serve(w http.ResponseWriter, r request, route string, op emulator.Op, handle func(request) reply) {
	if len(r.files) > 0 {
		op = emulator.OpFile
	}
	call, fault := s.record(r, route, op)
	done := s.change()
	answer, refused := s.admit(r, call, fault)
	if !refused {
		answer = handle(r)
	}
	if fault.Kind == emulator.LoseReply {
		done()
		panic(http.ErrAbortHandler)
	}
	call.Status, call.Reply = answer.status, answer.body
	done()
	write(w, answer)
}

func (s *Server) admit(r request, call *emulator.Call, fault emulator.Fault) (refusal reply, refused bool) {
	switch {
	case fault.Kind == emulator.ServerError:
		return badGateway, true
	case fault.Kind == emulator.RateLimit:
		return tooFast(fault.After, false), true
	case !strings.HasPrefix(r.UserAgent(), "DiscordBot ("):
		return refuse(http.StatusForbidden, 40333, "internal network error"), true
	case r.oversized:
		return tooLarge, true
	case call.Op == emulator.OpToast: // its own token authorises it, and no limit counts it
		return reply{}, false
	case s.revoked || r.Header.Get("Authorization") != "Bot "+s.token:
		return refuse(http.StatusUnauthorized, 0, "401: Unauthorized"), true
	}
	if wait := s.spend("global", 50, time.Second); wait > 0 {
		return tooFast(wait, true), true
	}
	// Discord publishes no route's limit. This is the one that bot authors report.
	if id := r.PathValue("channel_id"); id != "" {
		if wait := s.spend(call.Method+id, 5, 5*time.Second); wait > 0 {
			return tooFast(wait, false), true
		}
	}
	return reply{}, false
}

func write(w http.ResponseWriter, r reply) {
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
}

// EnforceLimits turns on the rate limits: 50 calls a second, 5 in 5 seconds for a
// route in a channel, and one identify in 5 seconds.
func (s *Server) EnforceLimits() {
	defer s.change()()
	s.windows = map[string]*window{}
}

type window struct {
	ends time.Time
	used int
}

// spend counts a call, or says how long it has to wait.
func (s *Server) spend(bucket string, limit int, span time.Duration) time.Duration {
	if s.windows == nil {
		return 0
	}
	now, w := s.now(), s.windows[bucket]
	if w == nil || !now.Before(w.ends) {
		w = &window{ends: now.Add(span)}
		s.windows[bucket] = w
	}
	if w.used++; w.used > limit {
		return w.ends.Sub(now)
	}
	return 0
}

func getUser(request) reply {
	return ok(struct {
		user
		MFA    bool   `json:"mfa_enabled"`
		Locale string `json:"locale"`
	}{user: botUser, Locale: "en-US"})
}

func (s *Server) getApplication(request) reply {
	endpoint := json.RawMessage("null")
	if s.endpoint != "" {
		endpoint = encode(s.endpoint)
	}
	const form = `{"id":%q,"name":"Gateway","icon":null,"description":"","type":null,"verify_key":"","flags":0,"flags_new":"0",
"redirect_uris":[],"interactions_endpoint_url":%s,"role_connections_verification_url":null,"bot":%s,"owner":%s,"team":null,
"approximate_guild_count":1,"approximate_user_install_count":0,"approximate_user_authorization_count":0,
"explicit_content_filter":0,"eligible_oauth2_scopes":["bot"]}`
	owner := user{ID: "1290000000000000004", Username: "developer", Discriminator: "0"}
	return reply{status: http.StatusOK, body: fmt.Appendf(nil, form, appID, endpoint, encode(botUser), encode(owner))}
}

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}
