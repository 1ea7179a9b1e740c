package client

import (
	"context"
	"net/http"
)

// Whereabouts say whether a person has left their desk.
type Whereabouts struct {
	Away bool `json:"away"`
}

// Presence is a person's whereabouts.
type Presence struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Away bool   `json:"away"`
}

// Presence returns the whereabouts of the token's person or, for an agent, of the person whom it asks.
func (c *Client) Presence(ctx context.Context) (Presence, error) {
	return get[Presence](ctx, c, "/v1/presence")
}

// SetAway changes what Presence returns.
func (c *Client) SetAway(ctx context.Context, away bool) (Presence, error) {
	return send[Presence](ctx, c, http.MethodPut, "/v1/presence", Whereabouts{Away: away}, "")
}
