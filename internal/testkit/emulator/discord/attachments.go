package discord

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	attachmentRoute = "GET /attachments/{channel_id}/{attachment_id}/{name}"
	signatureLife   = 24 * time.Hour
)

// Upload implements emulator.Platform. Ten files fit in a message, and only the
// first message has the caption. A reply mentions the bot.
func (s *Server) Upload(u emulator.User, at emulator.Place, replyTo *emulator.Message, caption string, files ...emulator.File) (events []emulator.Event) {
	s.t.Helper()
	var parent string
	if replyTo != nil {
		at, parent = replyTo.Place, replyTo.ID
	}
	for some := range slices.Chunk(files, 10) {
		events, caption = append(events, s.say(u, at, caption, parent, replyTo != nil, some...)), ""
	}
	return events
}

func (s *Server) newAttachment(f emulator.File) attachment {
	a := attachment{ID: s.newID(), Filename: f.Name, Size: len(f.Data), data: f.Data}
	if f.IsPhoto() {
		a.ContentType = "image/jpeg"
	}
	return a
}

var notInPath = regexp.MustCompile(`[^\w.-]|^\.`)

// signed gives attachments fresh URLs, as Discord does whenever it shows a message.
func (s *Server) signed(c *channel, attachments list[attachment]) (out list[attachment]) {
	for _, a := range attachments {
		q := url.Values{"is": {strconv.FormatInt(s.now().Unix(), 16)}, "ex": {strconv.FormatInt(s.now().Add(signatureLife).Unix(), 16)}}
		q.Set("hm", s.signature(a.ID, q))
		a.URL = s.URL() + "/attachments/" + c.ID + "/" + a.ID + "/" + notInPath.ReplaceAllString(a.Filename, "_") + "?" + q.Encode()
		a.ProxyURL = a.URL
		out = append(out, a)
	}
	return out
}

func (s *Server) signature(id string, q url.Values) string {
	mac := hmac.New(sha256.New, []byte(s.token))
	fmt.Fprintln(mac, id, q.Get("is"), q.Get("ex"))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// serveAttachment stands for the content network, which is another host. It wants
// no token, and Params has "Authorization" if it was given one.
func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	req := request{Request: r, query: r.URL.Query()}
	if r.Header.Get("Authorization") != "" {
		req.query.Set("Authorization", "given")
	}
	call, fault := s.record(req, attachmentRoute, emulator.OpDownload)
	done := s.change()
	answer := s.download(req)
	switch fault.Kind {
	case emulator.LoseReply:
		done()
		panic(http.ErrAbortHandler)
	case emulator.ServerError:
		answer = badGateway
	case emulator.RateLimit:
		answer = tooFast(fault.After, false)
	case emulator.Hang: // it is over
	}
	call.Status = answer.status
	done()
	write(w, answer)
}

func (s *Server) download(r request) reply {
	id, c := r.PathValue("attachment_id"), s.channels[r.PathValue("channel_id")]
	expires, _ := strconv.ParseInt(r.query.Get("ex"), 16, 64)
	if c != nil && s.now().Unix() < expires && r.query.Get("hm") == s.signature(id, r.query) {
		for _, m := range c.messages {
			all := m.Attachments
			for _, forwarded := range m.Snapshots {
				all = slices.Concat(all, forwarded.Message.Attachments)
			}
			if i := slices.IndexFunc(all, func(a attachment) bool { return a.ID == id }); i >= 0 {
				return reply{http.StatusOK, http.Header{"Content-Type": {"application/octet-stream"}}, all[i].data}
			}
		}
	}
	return reply{http.StatusNotFound, http.Header{"Content-Type": {"text/plain"}}, []byte("This content is no longer available.")}
}
