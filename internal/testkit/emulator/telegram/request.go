package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// maxBody bounds a whole request, so the largest file is a little smaller.
const maxBody = 50 << 20

// request is a call's parameters. Telegram reads each as text, whatever the
// encoding of the body, and so a nested value may be JSON or a string of JSON.
type request struct {
	ctx    context.Context
	params map[string]string
	files  map[string]*emulator.File
}

func readRequest(w http.ResponseWriter, r *http.Request) (*request, *refusal) {
	req := &request{ctx: r.Context(), params: map[string]string{}}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	err := r.ParseForm()
	for name := range r.Form {
		req.params[name] = r.Form.Get(name)
	}
	switch kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind {
	case "application/json":
		err = req.readJSON(r.Body)
	case "multipart/form-data":
		err = req.readMultipart(r)
	}
	if err == nil {
		// Only at the end of the body does net/http start to notice a caller leaving.
		_, err = io.Copy(io.Discard, r.Body)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return req, &refusal{code: http.StatusRequestEntityTooLarge, description: "Request Entity Too Large"}
	}
	if err != nil {
		return req, badRequest("can't parse the request")
	}
	return req, nil
}

func (r *request) readJSON(body io.Reader) error {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		r.params[name] = text
	}
	return nil
}

func (r *request) readMultipart(from *http.Request) error {
	parts, err := from.MultipartReader()
	if err != nil {
		return err
	}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the body was cut short
			return nil
		}
		if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return err
		}
		if part.FileName() == "" {
			r.params[part.FormName()] = string(data)
			continue
		}
		if r.files == nil {
			r.files = map[string]*emulator.File{}
		}
		r.files[part.FormName()] = &emulator.File{Name: part.FileName(), Data: data}
		r.params[part.FormName()] = part.FileName()
	}
}

// number reads a parameter that is zero when it is absent or not a number.
func (r *request) number(name string) int {
	n, _ := strconv.Atoi(r.params[name])
	return n
}

func (r *request) flag(name string) bool {
	value := strings.ToLower(strings.TrimSpace(r.params[name]))
	return value == "true" || value == "yes" || value == "1"
}

// object decodes a nested parameter, if it is there.
func (r *request) object(name, what string, into any) *refusal {
	if raw := r.params[name]; raw != "" && json.Unmarshal([]byte(raw), into) != nil {
		return badRequest("can't parse %s JSON object", what)
	}
	return nil
}
