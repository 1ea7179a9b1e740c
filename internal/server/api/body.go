package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/textenc"
)

const (
	maxJSON  = 1 << 20
	maxSkill = 16 << 20
	maxFile  = 20 << 20
	maxDepth = 64

	jsonTimeout   = 30 * time.Second
	fileTimeout   = 10 * time.Minute
	memoryTimeout = 10 * time.Second
)

// bodyRule says what a route takes as its body.
type bodyRule int

const (
	noBody bodyRule = iota
	jsonBody
	// optionalBody is JSON, or nothing for an empty object.
	optionalBody
	// skillBody is JSON that is large enough for a skill.
	skillBody
	fileBody
)

type fileKey struct{}

func binaryContent() map[string]*huma.MediaType {
	return contentOf("application/octet-stream", &huma.Schema{Type: "string", Format: "binary"})
}

// limits returns how large a body may be, and how long all of it may take.
func (rule bodyRule) limits() (size int64, timeout time.Duration) {
	switch rule {
	case fileBody:
		return maxFile, fileTimeout
	case skillBody:
		return maxSkill, fileTimeout
	default:
		return maxJSON, jsonTimeout
	}
}

func tooLarge(limit int64) error {
	return fault.New(fault.TooLarge, "the body is larger than the limit of %d MiB", limit>>20)
}

// refuseUnread refuses at once, and then lets a body of a sane size arrive. Many clients
// read nothing until they have sent it all, and would see only a broken connection.
func refuseUnread(w http.ResponseWriter, r *http.Request, p *problem) {
	control := http.NewResponseController(w)
	drains := r.ContentLength > 0 && r.ContentLength <= 2*maxFile && control.EnableFullDuplex() == nil
	w.Header().Set("Connection", "close")
	p.write(w)
	if drains && control.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body) // the server's deadline for unread bodies ends this
	}
}

// read takes in the whole body. It leaves JSON in the request, a file in the context, and the length in ContentLength.
func (rule bodyRule) read(
	ctx context.Context, w http.ResponseWriter, r *http.Request, stall time.Duration,
) (context.Context, error) {
	if rule == noBody {
		return ctx, nil
	}
	data, err := rule.readAll(w, r, stall)
	if err != nil {
		return ctx, err
	}
	r.ContentLength = int64(len(data))
	if rule == fileBody {
		return context.WithValue(ctx, fileKey{}, data), nil
	}
	data = textenc.Decode(data)
	if rule == optionalBody && len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	// `curl -d` calls JSON a form, and with bearer tokens no browser can be tricked by that.
	r.Header.Set("Content-Type", "application/json")
	r.Body = io.NopCloser(bytes.NewReader(data))
	if err = checkJSON(data); err == nil {
		trimWholeNumbers(data)
	}
	return ctx, err
}

// trimWholeNumbers rewrites a field's 2.0 as 2, in place. JSON Schema calls both an
// integer, and encoding/json does not. Metadata must come back as it was sent.
func trimWholeNumbers(data []byte) {
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return
	}
	for decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken()
		echoed := name.String() == "metadata"
		value, err := decoder.ReadValue()
		if err != nil || echoed || value.Kind() != '0' {
			continue
		}
		if point := bytes.IndexByte(value, '.'); point > 0 && len(bytes.Trim(value[point+1:], "0")) == 0 {
			end, fraction := int(decoder.InputOffset()), len(value)-point
			copy(data[end-fraction:end], bytes.Repeat([]byte(" "), fraction))
		}
	}
}

func (rule bodyRule) readAll(w http.ResponseWriter, r *http.Request, stall time.Duration) ([]byte, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, fault.New(fault.MalformedBody, "send the body uncompressed, with no Content-Encoding")
	}
	limit, timeout := rule.limits()
	control := http.NewResponseController(w)
	body := http.MaxBytesReader(w, r.Body, limit)
	data, err := io.ReadAll(timeoutReader{body, control, stall, time.Now().Add(timeout)})
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return nil, tooLarge(limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fault.New(fault.Timeout, "the body did not arrive within %s, or stalled for %s", timeout, stall)
	case err != nil:
		return nil, fault.New(fault.MalformedBody, "the body was cut short")
	}
	_ = control.SetReadDeadline(time.Time{})
	return data, nil
}

// timeoutReader fails once it stalls, or at its end time.
type timeoutReader struct {
	body    io.Reader
	control *http.ResponseController
	stall   time.Duration
	end     time.Time
}

func (b timeoutReader) Read(p []byte) (int, error) {
	left := min(b.stall, time.Until(b.end))
	_ = b.control.SetReadDeadline(time.Now().Add(left)) // the read reports a closed connection
	return b.body.Read(p)
}

// checkJSON refuses what encoding/json would quietly repair or choose between.
func checkJSON(data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return fault.New(fault.MalformedBody, "the body is empty; send a JSON object")
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	for {
		_, err := decoder.ReadToken()
		switch {
		case err != nil:
			return explainJSON(data, err)
		case decoder.StackDepth() > maxDepth:
			top, _, _ := strings.Cut(fieldAt(decoder.StackPointer()), ".")
			return fault.Invalid(top, "is nested deeper than the limit of %d", maxDepth)
		case decoder.StackDepth() > 0:
		case len(bytes.Trim(data[decoder.InputOffset():], " \t\r\n")) > 0:
			return fault.New(fault.MalformedBody, "the body goes on after its JSON value ends, on line %d",
				lineAt(data, decoder.InputOffset()))
		default:
			return nil
		}
	}
}

func explainJSON(data []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok || errors.Is(err, io.ErrUnexpectedEOF):
		return fault.New(fault.MalformedBody, "the body is not JSON: it ends too early")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fault.Invalid(fieldAt(syntax.JSONPointer), "is given twice")
	case json.Valid(data):
		return fault.Invalid(fieldAt(syntax.JSONPointer), "is not valid Unicode; send the body as UTF-8")
	default:
		return fault.New(fault.MalformedBody, "the body is not JSON in UTF-8: line %d: %v",
			lineAt(data, syntax.ByteOffset), syntax.Err)
	}
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}

func fieldAt(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "body"
	}
	return strings.Join(slices.Collect(pointer.Tokens()), ".")
}
