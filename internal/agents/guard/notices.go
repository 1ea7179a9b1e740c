package guard

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	resourceUpdated = "notifications/resources/updated"
	logged          = "notifications/message"
)

// listener is a client's way to hear of changes: its session, or one of its subscriptions/listen requests.
type listener struct {
	caller
	// subscription is the id of that request.
	subscription json.RawMessage

	mu      sync.Mutex
	changes sdk.NotificationSubscriptions
}

func (l *listener) wants(method, uri string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.ctx.Err() != nil:
		return false
	case method == resourceUpdated && l.subscription != nil:
		return slices.Contains(l.changes.ResourceSubscriptions, uri)
	case method == resourceUpdated:
		// An update may name a part of the resource that was subscribed to.
		holds := func(resource string) bool { return strings.HasPrefix(uri, resource) }
		return slices.ContainsFunc(l.changes.ResourceSubscriptions, holds)
	case l.subscription == nil:
		return true
	case method == toolsChanged:
		return l.changes.ToolsListChanged
	case method == "notifications/prompts/list_changed":
		return l.changes.PromptsListChanged
	default:
		return method == "notifications/resources/list_changed" && l.changes.ResourcesListChanged
	}
}

func (l *listener) setSubscribed(uri string, subscribed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := slices.DeleteFunc(l.changes.ResourceSubscriptions, func(s string) bool { return s == uri })
	if subscribed {
		all = append(all, uri)
	}
	l.changes.ResourceSubscriptions = all
}

// addListener keeps the listener until its context ends.
func (u *upstream) addListener(l *listener) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.listeners = append(u.listeners, l)
	select {
	case <-u.greeted:
	default:
		close(u.greeted)
	}
	context.AfterFunc(l.ctx, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.listeners = slices.DeleteFunc(u.listeners, func(other *listener) bool { return other == l })
	})
}

func (u *upstream) listenersNow() []*listener {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.listeners)
}

func (u *upstream) exchangesNow() []*exchange {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.exchanges)
}

// notified passes one of the server's notifications on to the clients that it concerns.
func (u *upstream) notified(method string, params object) {
	switch method {
	case acknowledged:
		select {
		case u.listening <- struct{}{}:
		default:
		}
		return
	case progressed:
		u.passProgress(params)
		return
	case logged:
		if u.passLog(params) {
			return
		}
	case toolsChanged:
		u.mu.Lock()
		u.tools = nil
		u.mu.Unlock()
	}
	for _, l := range u.listenersNow() {
		if l.wants(method, params.text("uri")) {
			params.setMeta(sdk.MetaKeySubscriptionID, l.subscription)
			_, _ = u.tell(l.caller, method, params) // a client that has gone needs no news
		}
	}
}

func (u *upstream) passProgress(params object) {
	id := params.text("progressToken")
	for _, x := range u.exchangesNow() {
		for _, c := range x.callersNow() {
			if x.id == id && c.progressToken != nil {
				params["progressToken"] = c.progressToken
				_, _ = u.tell(*c, progressed, params)
			}
		}
	}
}

// passLog sends a log message along with the newest request, and reports whether there is one.
func (u *upstream) passLog(params object) bool {
	for _, x := range slices.Backward(u.exchangesNow()) {
		callers := x.callersNow()
		if len(callers) == 0 {
			continue
		}
		c := callers[0]
		if c.stateless {
			//nolint:staticcheck // deprecated, and still in use; it sends only the levels that the request wants
			_ = c.session.Log(c.ctx, new(read[sdk.LoggingMessageParams](encode(params))))
		} else {
			_, _ = u.tell(*c, logged, params)
		}
		return true
	}
	return false
}

// tell sends a client a notification or a request, and returns the answer to a request.
func (u *upstream) tell(to caller, method string, params object) (json.RawMessage, error) {
	request := &sdk.ServerRequest[*rawParams]{Session: to.session, Params: &rawParams{members: maps.Clone(params)}}
	result, err := u.send(to.ctx, method, request)
	if err != nil {
		return nil, err
	}
	return encode(result), nil
}

// asked puts the request of a server with sessions to a client. Such a request does
// not say which call it is about, so it goes with the newest, and with the next if that ends first.
func (u *upstream) asked(ctx context.Context, request inputRequest) (json.RawMessage, error) {
	for _, x := range slices.Backward(u.exchangesNow()) {
		responses, err := x.ask(ctx, map[string]inputRequest{"input": request})
		if errors.Is(err, errOver) {
			continue
		}
		if err == nil && responses["input"] == nil {
			err = errors.New("the client gave no answer")
		}
		return responses["input"], err
	}
	if !u.client.stateless() {
		select {
		case <-u.greeted:
		case <-ctx.Done():
		}
		listeners := u.listenersNow()
		if len(listeners) > 0 {
			newest := caller{ctx: ctx, session: listeners[len(listeners)-1].session}
			return u.tell(newest, request.Method, objectOf(request.Params))
		}
	}
	return nil, errors.New("the client can be asked only while it waits for a call")
}
