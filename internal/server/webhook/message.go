package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

type payload struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      ending    `json:"data"`
}

type ending struct {
	EventID   int64           `json:"event_id"`
	RequestID string          `json:"request_id"`
	Actor     client.Actor    `json:"actor"`
	Via       string          `json:"via,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"`
	// Request is as it stands at this attempt, so a late approval shows if it no longer holds.
	Request *client.Request `json:"request,omitempty"`
}

func (s *Service) body(tx *store.Tx, e store.Event) ([]byte, error) {
	actor := client.Actor{Type: string(e.Actor.Type), ID: e.Actor.ID, Name: e.Actor.Name}
	data := ending{EventID: e.Number, RequestID: e.Subject, Via: e.Actor.Via, Actor: actor}
	switch r, err := consent.Load(tx, e.Subject); {
	case fault.Is(err, fault.NotFound): // a pruned request's event is still sent
	case err != nil:
		return nil, err
	default:
		wire, err := s.wire(tx, r)
		if err != nil {
			return nil, err
		}
		data.Metadata, data.Request = wire.Metadata, &wire
		// The log keeps "run.passed" for the outcomes that an upgrade has made "ended".
		if e.Type == store.RunPassed && wire.Run != nil && wire.Run.State == client.RunEnded {
			e.Type = store.RunEnded
		}
	}
	return json.Marshal(payload{Type: string(e.Type), Timestamp: e.At, Data: data})
}

// messageID comes from the event's hash, since a restored backup uses numbers again.
func messageID(e store.Event) string { return fmt.Sprintf("msg_%.32s", e.Hash) }

// post makes one attempt. Its error leaves out the address's path and the answer's body, which may hold secrets.
func (d delivery) post(ctx context.Context, through *http.Client, at time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.hook.url, bytes.NewReader(d.body))
	if err != nil {
		return errors.New("the address is not a URL")
	}
	id, now := messageID(d.event), strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, d.hook.secret)
	mac.Write([]byte(id + "." + now + "."))
	mac.Write(d.body)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "gateway-webhook")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", now)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))

	resp, err := through.Do(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", timeout)
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // lets the connection be used again
	switch resp.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("status %d, and redirects are not followed", resp.StatusCode)
	}
	return fmt.Errorf("status %d", resp.StatusCode)
}
