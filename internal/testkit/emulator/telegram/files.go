package telegram

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxDownload = 20 << 20
	linkLife    = time.Hour
)

var filePath = regexp.MustCompile(`^/file/bot([0-9]+:[^/]+)/(.+)$`)

type storedFile struct {
	fileID
	chat, folder string
	data         []byte
}

// link is what getFile has given out.
type link struct {
	file    *storedFile
	expires time.Time
}

// Upload implements emulator.Platform. Each file is a message, and only the first
// has the caption. A photo loses its name, and comes with a thumbnail.
func (s *Server) Upload(u emulator.User, at emulator.Place, replyTo *emulator.Message, caption string, files ...emulator.File) (events []emulator.Event) {
	s.t.Helper()
	var parent, album string
	if replyTo != nil {
		at, parent = replyTo.Place, replyTo.ID
	}
	// Photos and documents cannot share an album.
	if len(files) > 1 && !slices.ContainsFunc(files, func(f emulator.File) bool { return f.IsPhoto() != files[0].IsPhoto() }) {
		album = rand.Text()
	}
	for _, f := range files {
		events = append(events, s.write(u, at, parent, func(m *message) {
			m.MediaGroup = album
			m.Caption, m.CaptionEntities = typed(caption)
			if !f.IsPhoto() {
				m.Document = &document{s.keep(at.Chat, "documents", f.Data), f.Name, len(f.Data)}
				return
			}
			thumbnail := []byte("thumbnail")
			m.Photo = []photoSize{
				{s.keep(at.Chat, "photos", thumbnail), 90, 60, len(thumbnail)},
				{s.keep(at.Chat, "photos", f.Data), 1280, 853, len(f.Data)},
			}
		}))
		caption = ""
	}
	return events
}

func (s *Server) keep(chat, folder string, data []byte) fileID {
	f := &storedFile{newFileID(), chat, folder, data}
	s.files[f.ID] = f
	return f.fileID
}

func (s *Server) getFile(r *request) (any, *refusal) {
	f := s.files[r.params["file_id"]]
	switch {
	case r.params["file_id"] == "":
		return nil, badRequest("file_id not specified")
	case f == nil:
		return nil, badRequest("invalid file_id")
	case len(f.data) > maxDownload:
		return nil, badRequest("file is too big")
	}
	path := fmt.Sprintf("%s/file_%d", f.folder, len(s.links))
	s.links[path] = link{f, s.now().Add(linkLife)}
	return fileInfo{f.fileID, len(f.data), path}, nil
}

func (s *Server) serveFile(w http.ResponseWriter, token, path string) {
	call := &emulator.Call{At: time.Now(), Op: emulator.OpDownload, Method: "file"}
	done := s.change()
	l, found := s.links[path]
	if found {
		call.Chat = l.file.chat
	}
	s.calls = append(s.calls, call)
	_, refused := s.attempt(method{call.Op, func(*Server, *request) (any, *refusal) {
		if !found || token != s.token || s.revoked || s.now().After(l.expires) {
			return nil, errNotFound
		}
		return nil, nil
	}}, nil, call)
	if refused == errNoReply {
		done()
		panic(http.ErrAbortHandler)
	}
	var body []byte
	if refused == nil {
		call.Status, body = http.StatusOK, l.file.data
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	} else {
		call.Status, body = encodeReply(w.Header(), nil, refused)
	}
	status := call.Status
	done()
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
