// Package client calls a gateway's HTTP API, and holds the API's wire types.
//
// An error never means consent. [RefusalCode] tells a refusal by the gateway; after
// any other error the call may or may not have taken effect, and a create is safe
// to repeat under the same idempotency key.
//
// The wire types explain their fields in doc tags, which also make /openapi.json.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// maxRefusal bounds what is read of an error page.
const maxRefusal = 1 << 20

// A redirect would turn a POST into a GET, whose success would then mislead.
var defaultHTTP = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Client calls one gateway with one token. It is safe for concurrent use.
type Client struct {
	// URL is the gateway's address, such as "http://127.0.0.1:8787".
	URL   string
	Token string
	// HTTP may be nil. Its Timeout, if set, must be over a minute for Wait.
	HTTP *http.Client
}

// Create makes a request. With a key, a repeat returns the same request as it is now.
func (c *Client) Create(ctx context.Context, r NewRequest, idempotencyKey string) (Request, error) {
	return post[Request](ctx, c, "/v1/requests", r, idempotencyKey)
}

// Get returns a request as it is now.
func (c *Client) Get(ctx context.Context, id string) (Request, error) {
	return get[Request](ctx, c, requestPath(id))
}

// List returns a page of requests, newest first. State and cursor may be empty.
func (c *Client) List(ctx context.Context, state State, cursor string) (Page[Request], error) {
	query := url.Values{"state": {string(state)}, "cursor": {cursor}}
	return get[Page[Request]](ctx, c, "/v1/requests?"+query.Encode())
}

// Decide takes one of a person's actions on a request or its run. It needs a person's token.
func (c *Client) Decide(ctx context.Context, id string, d NewDecision) (Request, error) {
	return post[Request](ctx, c, requestPath(id)+"/decision", d, "")
}

// Cancel withdraws one of the agent's pending requests, or voids an approval that it has yet to claim.
func (c *Client) Cancel(ctx context.Context, id string) (Request, error) {
	return call[Request](ctx, c, http.MethodPost, requestPath(id)+"/cancel")
}

// ForgetKey frees the idempotency key of a request that is done with, so that its next use makes a new one.
func (c *Client) ForgetKey(ctx context.Context, id string) (Request, error) {
	return call[Request](ctx, c, http.MethodDelete, requestPath(id)+"/key")
}

// Notify sends a message that needs no answer.
func (c *Client) Notify(ctx context.Context, n NewNotification, idempotencyKey string) (Notification, error) {
	return post[Notification](ctx, c, "/v1/notifications", n, idempotencyKey)
}

// Upload stores a file for a request to attach. It is safe to repeat.
func (c *Client) Upload(ctx context.Context, name string, data []byte) (Attachment, error) {
	header := http.Header{"Content-Type": {"application/octet-stream"}}
	return decode[Attachment](c.do(ctx, http.MethodPost, "/v1/attachments?name="+url.QueryEscape(name), header, data))
}

// Download returns an attachment's bytes.
func (c *Client) Download(ctx context.Context, id string) ([]byte, error) {
	body, err := c.do(ctx, http.MethodGet, "/v1/attachments/"+segment(id), nil, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Audit returns a page of the audit log, oldest first. It needs a person's token.
func (c *Client) Audit(ctx context.Context, cursor string) (Page[Event], error) {
	return get[Page[Event]](ctx, c, "/v1/audit?cursor="+url.QueryEscape(cursor))
}

// segment keeps an empty id from leading to another route.
func segment(id string) string { return url.PathEscape(cmp.Or(id, "-")) }

func requestPath(id string) string { return "/v1/requests/" + segment(id) }

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path)
}

// call is for a route that takes no body.
func call[T any](ctx context.Context, c *Client, method, path string) (T, error) {
	return decode[T](c.do(ctx, method, path, nil, nil))
}

func post[Out, In any](ctx context.Context, c *Client, path string, in In, idempotencyKey string) (Out, error) {
	return send[Out](ctx, c, http.MethodPost, path, in, idempotencyKey)
}

func send[Out, In any](ctx context.Context, c *Client, method, path string, in In, key string) (out Out, err error) {
	body, err := encode(in)
	if err != nil {
		return out, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if key != "" {
		header.Set("Idempotency-Key", key)
	}
	return decode[Out](c.do(ctx, method, path, header, body))
}

func (c *Client) do(ctx context.Context, method, path string, header http.Header, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		req.Header = header
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	resp, err := cmp.Or(c.HTTP, defaultHTTP).Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 == 2 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	refusal := &Error{}
	if json.NewDecoder(io.LimitReader(resp.Body, maxRefusal)).Decode(refusal) != nil || refusal.Code == "" {
		refusal = &Error{Detail: fmt.Sprintf("%s answered %s, and not as a gateway does", req.URL.Host, resp.Status)}
	}
	refusal.Status = resp.StatusCode
	return nil, refusal
}

// knownMembers are JSON members of which every answer of a gateway has at least one.
var knownMembers = []string{"id", "items", "status", "jws", "keys", "digest", "rules", "steps"}

func decode[T any](body io.ReadCloser, err error) (out T, _ error) {
	if err != nil {
		return out, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return out, fmt.Errorf("read the gateway's answer: %w", err)
	}
	// Another server's 200, such as a sign-in page, must not pass for success.
	var members map[string]json.RawMessage
	present := func(name string) bool { return members[name] != nil }
	isGateway := json.Unmarshal(data, &members) == nil && slices.ContainsFunc(knownMembers, present)
	if !isGateway || json.Unmarshal(data, &out) != nil {
		var zero T
		return zero, &Error{
			Status: http.StatusOK, Detail: "the server did not answer as a gateway does; check its address",
		}
	}
	return out, nil
}
