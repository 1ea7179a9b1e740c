package audit

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// mediaType keeps a proof, which the same key signs, from passing for a seal.
const mediaType = "gateway-audit+jws"

// row is an event in an export.
type row struct {
	ID        int64           `json:"id"`
	At        time.Time       `json:"at"`
	Type      store.EventType `json:"type"`
	Subject   string          `json:"subject"`
	Actor     actor           `json:"actor"`
	Via       string          `json:"via,omitempty"`
	Data      json.RawMessage `json:"data"`
	Workspace string          `json:"workspace"`
	Agent     string          `json:"agent,omitempty"`
	Audience  string          `json:"audience,omitempty"`
	// Previous is only on the first row, and only if that is not the first of the log.
	Previous string `json:"previous,omitempty"`
	Hash     string `json:"hash"`
}

type actor struct {
	Type store.ActorType `json:"type"`
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name,omitempty"`
}

// closing is an export's last line.
type closing struct {
	Signature string `json:"signature"`
}

// Seal is what an export's closing line signs.
type Seal struct {
	Span
	SignedAt time.Time `json:"signed_at,omitzero"`
}

func validUTF8[T ~string](s T) T { return T(strings.ToValidUTF8(string(s), "\uFFFD")) }

func rowOf(e store.Event) row {
	data := []byte(validUTF8(string(e.Data)))
	if !json.Valid(data) { // only in a damaged row, which is evidence too
		data, _ = json.Marshal(string(data))
	}
	return row{
		ID: e.Number, At: e.At, Type: validUTF8(e.Type),
		Subject: validUTF8(e.Subject), Via: validUTF8(e.Actor.Via), Data: data,
		Actor:     actor{Type: validUTF8(e.Actor.Type), ID: validUTF8(e.Actor.ID), Name: validUTF8(e.Actor.Name)},
		Workspace: e.Workspace, Agent: validUTF8(e.Agent), Audience: validUTF8(e.Audience), Hash: e.Hash,
	}
}

func (r row) event() store.Event {
	return store.Event{
		Workspace: r.Workspace, Number: r.ID, Type: r.Type, Subject: r.Subject, Agent: r.Agent, Audience: r.Audience,
		Actor: store.Actor{Type: r.Actor.Type, ID: r.Actor.ID, Name: r.Actor.Name, Via: r.Via},
		At:    r.At, Data: r.Data, Hash: r.Hash,
	}
}

// Since is where an export starts. The zero value is the oldest row that is kept.
type Since struct {
	// After is the id of the last row to leave out.
	After int64
	Time  time.Time
}

func (s Since) span(tx *store.Tx, workspace string) (Span, error) {
	span, err := wholeLog(tx, workspace)
	if err != nil {
		return span, err
	}
	switch {
	case !s.Time.IsZero():
		first, found, err := store.FirstEventSince(tx, workspace, s.Time)
		if err != nil || !found {
			span.After = span.Last
			return span, err
		}
		s.After = first - 1
	case s.After > span.Last.Number:
		return span, fault.New(fault.NotFound, "the log has no row %d: it ends at row %d", s.After, span.Last.Number)
	case s.After > 0 && s.After < span.After.Number:
		return span, fault.New(fault.EventsGone,
			"the rows up to %d were pruned, so those after %d cannot all be exported", span.After.Number, s.After)
	}
	if s.After <= span.After.Number {
		return span, nil
	}
	// If that row is gone, this is an earlier one, and the walk names the gap.
	before, err := store.EventsBefore(tx, workspace, s.After+1, 1)
	if len(before) > 0 {
		span.After = before[0].Link()
	}
	return span, err
}

// Export writes a workspace's log as JSON Lines, up to its newest row at the
// time of the call. A broken log is written too, but with no closing line, and
// gives a *BrokenError: the gateway signs only what it has checked.
func Export(ctx context.Context, db *store.DB, workspace string, since Since, w io.Writer) (Span, error) {
	span, err := store.Fetch(ctx, db, func(tx *store.Tx) (Span, error) { return since.span(tx, workspace) })
	if err != nil {
		return span, err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	previous := span.After.Hash
	err = walk(ctx, db, span, func(e store.Event) error {
		r := rowOf(e)
		r.Previous, previous = previous, ""
		return lines.Encode(r)
	})
	var signature string
	if err == nil {
		signature, err = store.Fetch(ctx, db, func(tx *store.Tx) (string, error) {
			payload, err := json.Marshal(Seal{Span: span, SignedAt: tx.Now()})
			if err != nil {
				return "", err
			}
			return runs.Sign(tx, mediaType, payload)
		})
	}
	if err == nil {
		err = lines.Encode(closing{Signature: signature})
	}
	return span, cmp.Or(out.Flush(), err)
}
