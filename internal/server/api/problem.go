package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/store"
)

const (
	problemType = "application/problem+json"
	// maxFields and maxFieldName keep a refusal small, whatever was sent.
	maxFields    = 20
	maxFieldName = 200
)

// problem is a refusal on its way out.
type problem client.Error

func (p *problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (*problem) ContentType(string) string { return problemType }

func (p *problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	body, _ := json.Marshal(p) // it holds only text and numbers
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(p.Status)
	_, _ = w.Write(append(body, '\n')) // the caller has gone
}

// problemOf masks, because a refusal may quote what it refuses.
func problemOf(refusal *fault.Error) *problem {
	status := refusal.Code.Status()
	p := &problem{
		Status: status, Title: http.StatusText(status), Code: string(refusal.Code),
		State: client.State(refusal.State), ExistingID: refusal.Existing,
	}
	if len(refusal.Fields) == 0 {
		p.Detail = mask.Text(refusal.Message)
		return p
	}
	var parts []string
	for _, f := range refusal.Fields[:min(len(refusal.Fields), maxFields)] {
		name := []rune(mask.Text(f.Name))
		field := client.FieldError{Name: string(name[:min(len(name), maxFieldName)]), Reason: mask.Text(f.Reason)}
		p.Fields, parts = append(p.Fields, field), append(parts, field.Name+": "+field.Reason)
	}
	p.Detail = strings.Join(parts, "; ")
	return p
}

// problem tells the caller of a refusal, and of any other error only that it happened.
func (s *service) problem(ctx context.Context, err error) *problem {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return problemOf(refusal)
	}
	if ctx.Err() != nil {
		return unavailable("the gateway is stopping; try again")
	}
	s.Logger.Error("cannot answer an API call", "error", err)
	if errors.Is(err, store.ErrUnreachable) {
		return unavailable("the gateway cannot reach its database, so a change may or may not have been made; " +
			"try again, with the same idempotency key")
	}
	if store.Full(err) {
		return unavailable("the gateway's disk is full or takes no writes, so nothing was changed; " +
			"try again once it has room")
	}
	return unavailable("the gateway could not do this, and changed nothing; its log gives the cause")
}

func unavailable(why string) *problem { return problemOf(fault.New(fault.Unavailable, "%s", why)) }

// newProblem words huma's own refusals. It leaves out the values that they quote.
func newProblem(status int, message string, causes ...error) huma.StatusError {
	var fields fault.Fields
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			fields = append(fields, fieldOf(detail))
		}
	}
	slices.SortStableFunc(fields, func(a, b fault.Field) int { return cmp.Compare(a.Name, b.Name) })
	switch {
	case len(fields) > 0:
		return problemOf(&fault.Error{Code: fault.InvalidParams, Fields: fields})
	case status == http.StatusBadRequest:
		return problemOf(fault.New(fault.MalformedBody, "%s", message))
	default:
		return unavailable(message)
	}
}

func fieldOf(detail *huma.ErrorDetail) fault.Field {
	_, name, _ := strings.Cut(detail.Location, ".")
	reason := detail.Message
	if missing, ok := strings.CutPrefix(reason, "expected required property "); ok {
		name = strings.TrimPrefix(name+"."+strings.TrimSuffix(missing, " to be present"), ".")
		reason = "is required"
	} else if reason == "unexpected property" {
		reason = "is not a known field"
	} else if strings.Contains(name, ".choices[") {
		reason = "must be a string, or an object with a value and perhaps a label and a description"
	}
	return fault.Field{Name: cmp.Or(name, "body"), Reason: reason}
}
