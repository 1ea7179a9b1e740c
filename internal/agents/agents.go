// Package agents holds what the bridges to coding agents share. Like them, it
// reaches the gateway through client alone.
package agents

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/backoff"
)

// BridgedVariable is set for an agent that `gateway run` drives. Its hooks then
// stand aside, so that one call raises one card, and its MCP server takes the value
// for the name of its conversation.
const BridgedVariable = "GATEWAY_BRIDGED"

const callTimeout = 30 * time.Second

var retry = backoff.Curve{First: 100 * time.Millisecond, Max: 2 * time.Second}

// Link is a bridge's way to its gateway.
type Link struct {
	*client.Client
	// Folder is where the bridges of this agent keep their state. It may not exist yet.
	Folder string
}

// Retry makes a call that is safe to repeat until it works or is refused, or ctx ends.
func Retry[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		value, err := call(callCtx)
		cancel()
		if err == nil || Refusal(err) != "" || !backoff.Sleep(ctx, retry.Delay(attempt)) {
			return value, err
		}
	}
}

// Refusal returns the code with which the gateway refused a call, or "" if it did not.
func Refusal(err error) string {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusRequestTimeout {
		return ""
	}
	return refusal.Code
}
