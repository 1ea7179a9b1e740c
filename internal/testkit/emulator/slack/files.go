package slack

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const maxFile = 1 << 30

type upload struct {
	id, name string
	length   int
	data     []byte
}

func (s *Server) startUpload(p params) object {
	length, _ := strconv.Atoi(p["length"])
	switch {
	case length <= 0 || p["filename"] == "":
		return refuse("missing_argument")
	case length > maxFile:
		return refuse("file_upload_size_restricted")
	}
	u := &upload{id: s.nextID("F"), name: p["filename"], length: length}
	s.uploads[u.id] = u
	return object{"ok": true, "file_id": u.id, "upload_url": "http://" + s.port.Addr() + "/upload/" + u.id}
}

// serveUpload takes a file's bytes, raw or as a form, and answers in plain text.
func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var body io.Reader = r.Body
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		parts, err := r.MultipartReader()
		if err == nil {
			body, err = parts.NextPart()
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	data, err := io.ReadAll(body)
	defer s.change()()
	u := s.uploads[r.PathValue("file")]
	if err != nil || u == nil || len(data) != u.length {
		http.Error(w, "upload failed", http.StatusBadRequest)
		return
	}
	u.data = data
	fmt.Fprint(w, "OK - ", len(data))
}

func (s *Server) completeUpload(p params) object {
	var files []struct{ ID, Title string }
	if json.Unmarshal([]byte(p["files"]), &files) != nil || len(files) != 1 {
		return refuse("invalid_arguments")
	}
	u := s.uploads[files[0].ID]
	if u == nil || u.data == nil {
		return refuse("file_not_found")
	}
	c, refusal := s.writable(p["channel_id"])
	if refusal == nil && c.forbidden[emulator.MayAttach] {
		return refuse("file_uploads_except_images_disabled")
	}
	shown := &layout{}
	if refusal == nil && p["initial_comment"]+p["blocks"] != "" {
		shown, refusal = compose(params{"text": p["initial_comment"], "blocks": p["blocks"]}, "")
	}
	if refusal != nil {
		return refusal
	}
	delete(s.uploads, u.id)
	s.add(c, &message{thread: p["thread_ts"], user: botUserID, text: p["initial_comment"], shown: shown, file: u})
	return object{"ok": true, "files": []object{{"id": u.id, "title": files[0].Title}}}
}
