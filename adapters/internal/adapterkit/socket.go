package adapterkit

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/coder/websocket"
)

// DialSocket opens a WebSocket, which outlives ctx. Its error leaves out the address, which may hold a secret.
func DialSocket(ctx context.Context, address string, header http.Header) (*websocket.Conn, error) {
	// The transport of an adapter's API bounds each response, which a socket cannot live with.
	client := NewClient(&http.Transport{Proxy: proxyFromEnvironment(), IdleConnTimeout: time.Second})
	options := &websocket.DialOptions{HTTPClient: client, HTTPHeader: header}
	conn, _, err := websocket.Dial(ctx, address, options) //nolint:bodyclose // the library closes it
	return conn, WithoutURL(err)
}

// WithoutURL takes from an http.Client's error the address, which may hold a secret.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
