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

// maxPause bounds what an endpoint can ask for with Retry-After.
const maxPause = time.Hour

func (s *Service) body(tx *store.Tx, e store.Event) ([]byte, error) {
	actor := client.Actor{Type: string(e.Actor.Type), ID: e.Actor.ID, Name: e.Actor.Name}
	data := client.WebhookData{EventID: e.Number, RequestID: e.Subject, Via: e.Actor.Via, Actor: actor}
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
	return json.Marshal(client.WebhookMessage{Type: string(e.Type), Timestamp: e.At, Data: data})
}

// messageID comes from the event's hash, since a restored backup uses numbers again.
func messageID(e store.Event) string { return fmt.Sprintf("msg_%.32s", e.Hash) }

// post makes one attempt. Its error leaves out the address's path and the answer's body, which may hold secrets.
func (d delivery) post(ctx context.Context, through *http.Client, body []byte, at time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.hook.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the address is not a URL")
	}
	id, now := messageID(d.event), strconv.FormatInt(at.Unix(), 10)
	signatures := sign(d.hook.secret, id, now, body)
	if at.Before(d.hook.oldUntil) {
		signatures += " " + sign(d.hook.oldSecret, id, now, body)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "gateway-webhook")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", now)
	req.Header.Set("Webhook-Signature", signatures)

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
	if resp.StatusCode/100 == 2 {
		return nil
	}
	return &statusError{resp.StatusCode, retryTime(resp.Header.Get("Retry-After"), at)}
}

func sign(secret []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// retryTime reads Retry-After, which gives seconds or a date. It is zero if there is neither.
func retryTime(header string, now time.Time) time.Time {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return now.Add(min(time.Duration(seconds)*time.Second, maxPause))
	}
	if date, err := http.ParseTime(header); err == nil {
		return now.Add(min(date.Sub(now), maxPause))
	}
	return time.Time{}
}

// statusError is an endpoint's answer that does not accept the message.
type statusError struct {
	status  int
	retryAt time.Time
}

func (e *statusError) gone() bool { return e.status == http.StatusGone }

func (e *statusError) Error() string {
	switch {
	case e.gone():
		return "status 410, so nothing is sent until the webhook is set again"
	case e.status/100 == 3:
		return fmt.Sprintf("status %d, and redirects are not followed", e.status)
	}
	return fmt.Sprintf("status %d", e.status)
}
