package adapterkit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/gateway/gateway/mediation"
)

const (
	// idleConnections lets that many rooms send at once without a new handshake.
	idleConnections = 256
	// maxBody has room for a full batch of long replies to long cards.
	maxBody = 32 << 20
)

// LinkError is a call that got no answer.
type LinkError struct {
	// Platform is the title of the platform that was called.
	Platform string
	Err      error
	// MayHaveLeft is false only if the platform cannot have seen the request.
	MayHaveLeft bool
}

func (e *LinkError) Error() string { return "no answer from " + e.Platform + ": " + e.Err.Error() }

// Unwrap returns the cause.
func (e *LinkError) Unwrap() error { return e.Err }

// Explain says in plain words why a call to host failed, if its cause is not the platform's own refusal.
// silent is what to say if it timed out.
func Explain(err error, host, silent string) error {
	link, unanswered := errors.AsType[*LinkError](err)
	switch {
	case unanswered && !link.MayHaveLeft:
		return fmt.Errorf("no connection to %s: check the network, any proxy and the API URL (%w)", host, link.Err)
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New(silent)
	case unanswered:
		return fmt.Errorf("no connection to %s, it was cut: check the network and any proxy (%w)", host, link.Err)
	}
	return fmt.Errorf("unexpected answer from %s: check the API URL (%w)", host, err)
}

// ReadBody reads a response and closes it. Its error is a *LinkError.
func ReadBody(platform string, resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, &LinkError{Platform: platform, Err: err, MayHaveLeft: true}
	}
	return body, nil
}

// ClassOf classes a call that got no answer. Any other error is Unknown.
func ClassOf(err error) mediation.Class {
	if link, ok := errors.AsType[*LinkError](err); ok && !link.MayHaveLeft {
		return mediation.Retry
	}
	return mediation.Unknown
}

// IsBusy reports whether an HTTP status says to try again later.
func IsBusy(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// Transport is an http.RoundTripper whose every error is a *LinkError. It bounds
// the size of a response, and leaves its time to the request's context.
type Transport struct {
	platform string
	http     *http.Transport
}

// NewTransport returns a Transport for the platform with this title.
func NewTransport(platform string) *Transport {
	return &Transport{platform, &http.Transport{
		Proxy:               proxyFromEnvironment(),
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
		ForceAttemptHTTP2:   true,
		// Without pings, every call would keep to one dead HTTP/2 connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
	}}
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		// The transport asks for a second connection only if the first took no request.
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	resp, err := t.http.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, &LinkError{Platform: t.platform, Err: err, MayHaveLeft: connected.Load()}
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxBody)
	return resp, nil
}

// CloseIdleConnections is for the end of a run, and for after a link went silent.
func (t *Transport) CloseIdleConnections() { t.http.CloseIdleConnections() }

// NewClient returns a client that follows no redirect, which could hand a
// credential to another host.
func NewClient(rt http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     rt,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
