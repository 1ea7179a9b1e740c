package slack

import (
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

type sharedFile struct {
	emulator.File
	chat string
}

// Upload implements emulator.Platform. The files make one message.
func (s *Server) Upload(u emulator.User, at emulator.Place, replyTo *emulator.Message, caption string, files ...emulator.File) []emulator.Event {
	s.t.Helper()
	defer s.change()()
	if replyTo != nil {
		at = emulator.Place{Chat: replyTo.Chat, Thread: replyTo.ID}
	}
	m := written(u, at, caption)
	m.subtype = "file_share"
	for _, f := range files {
		m.shared = append(m.shared, s.host(u, at.Chat, f))
	}
	return []emulator.Event{s.addTyped(at.Chat, m)}
}

// host keeps a person's file, and returns it as a message shows it.
func (s *Server) host(u emulator.User, chat string, f emulator.File) object {
	id := s.nextID("F")
	s.shared[teamID+"-"+id] = &sharedFile{f, chat}
	folder, name := "http://"+s.port.Addr()+"/files-pri/"+teamID+"-"+id, url.PathEscape(slug(f.Name))
	return object{
		"id": id, "name": f.Name, "title": f.Name, "mimetype": mediaType(f), "size": len(f.Data), "user": u.ID,
		"mode": "hosted", "is_external": false, "file_access": "visible",
		"url_private": folder + "/" + name, "url_private_download": folder + "/download/" + name,
	}
}

// slug is a file's name as its address has it.
func slug(name string) string {
	return "_" + strings.NewReplacer("/", "_", " ", "_").Replace(strings.ToLower(name))
}

func mediaType(f emulator.File) string {
	switch {
	case f.IsPhoto():
		return "image/jpeg"
	case strings.HasSuffix(f.Name, ".html"):
		return "text/html"
	}
	return "application/octet-stream"
}

// DeleteFiles deletes every file that people have shared.
func (s *Server) DeleteFiles() {
	defer s.change()()
	clear(s.shared)
}

// serveDownload does not refuse a token that may not read the file. Like Slack,
// it sends the caller to a sign-in page, whose status is 200.
func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	call := &emulator.Call{Op: emulator.OpDownload, Method: "url_private_download"}
	s.mu.Lock()
	f := s.shared[r.PathValue("file")]
	s.mu.Unlock()
	if f != nil {
		call.Chat = f.chat
	}
	fault := s.record(call)

	done := s.change()
	status := http.StatusOK
	switch token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); {
	case fault.Kind == emulator.LoseReply:
		done()
		panic(http.ErrAbortHandler)
	case fault.Kind == emulator.RateLimit:
		status, _ = rateLimited(w, fault.After)
	case fault.Kind == emulator.ServerError:
		status = http.StatusServiceUnavailable
	case s.authorize(call.Method, token, "files:read") != nil:
		status = http.StatusFound
		w.Header().Set("Location", "/?redir="+url.QueryEscape(r.URL.Path))
	case f == nil:
		status = http.StatusNotFound
	}
	call.Status = status
	done()
	if status != http.StatusOK {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", mediaType(f.File))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	_, _ = w.Write(f.Data)
}

func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, "<!DOCTYPE html><title>Slack</title><h1>Sign in to Example</h1>")
}
