package client

import (
	"encoding/json"
	"time"
)

// WebhookMessage is the body that a webhook is sent when a request or its run ends.
type WebhookMessage struct {
	Type      string      `json:"type" doc:"The event's type, such as request.approved or run.failed."`
	Timestamp time.Time   `json:"timestamp"`
	Data      WebhookData `json:"data"`
}

// WebhookData says what ended, and by whom.
type WebhookData struct {
	EventID   int64           `json:"event_id"`
	RequestID string          `json:"request_id"`
	Actor     Actor           `json:"actor"`
	Via       string          `json:"via,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"`
	Request   *Request        `json:"request,omitempty" doc:"As it stands at this attempt, so a late approval shows if it no longer holds."`
}
