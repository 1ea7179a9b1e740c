package client

import (
	"context"
	"net/http"
	"time"
)

// Grant lets some of an agent's tool calls pass unasked.
type Grant struct {
	ID        string    `json:"id"`
	Agent     string    `json:"agent"`
	Covers    string    `json:"covers" doc:"What it allows, in plain words."`
	TaskID    string    `json:"task_id,omitempty" doc:"The only task that it covers."`
	By        Actor     `json:"by"`
	RequestID string    `json:"request_id" doc:"The request on which it was given."`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero" doc:"Absent once an owner has kept it."`
	EndedAt   time.Time `json:"ended_at,omitzero" doc:"When it was revoked, or its task ended."`
}

func grantPath(id string) string { return "/v1/grants/" + segment(id) }

// ListGrants returns the grants in force: a person's own or, for an owner, all.
func (c *Client) ListGrants(ctx context.Context) (Page[Grant], error) {
	return get[Page[Grant]](ctx, c, "/v1/grants")
}

// RevokeGrant ends a grant. It needs a person's token.
func (c *Client) RevokeGrant(ctx context.Context, id string) (Grant, error) {
	return call[Grant](ctx, c, http.MethodDelete, grantPath(id))
}

// KeepGrant makes a grant last until it is revoked. It needs an owner's token.
func (c *Client) KeepGrant(ctx context.Context, id string) (Grant, error) {
	return call[Grant](ctx, c, http.MethodPost, grantPath(id)+"/keep")
}
