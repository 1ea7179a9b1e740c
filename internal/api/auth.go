package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/store"
)

const bearer = "bearer"

// tokenRule says whose token a route takes.
type tokenRule int

const (
	noToken tokenRule = iota
	anyToken
	agentToken
	personToken
	ownerToken
)

func (rule tokenRule) describe() string {
	switch rule {
	case agentToken:
		return "Takes an agent's token."
	case personToken:
		return "Takes a person's token."
	case ownerToken:
		return "Takes an owner's token."
	default:
		return "Takes an agent's or a person's token."
	}
}

// call is what a handler's context holds of its HTTP call.
type call struct {
	secret  string
	writer  http.ResponseWriter
	request *http.Request
}

type callKey struct{}

func withCall(ctx context.Context, c call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

func callOf(ctx context.Context) call {
	c, _ := ctx.Value(callKey{}).(call)
	return c
}

func (s *service) authenticate(w http.ResponseWriter, r *http.Request, rule tokenRule) (context.Context, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, bearer) {
		return nil, fault.New(fault.Unauthorized, "send a token in the header `Authorization: Bearer TOKEN`; `gateway token create` makes one")
	}
	ctx := withCall(r.Context(), call{secret: strings.TrimSpace(secret), writer: w, request: r})
	return ctx, s.DB.Read(ctx, func(tx *store.Tx) error {
		switch who, err := caller(ctx, tx); {
		case err != nil:
			return err
		case rule == agentToken && who.Agent == nil:
			return fault.New(fault.Forbidden, "this route takes an agent's token, and this is a person's")
		case rule == personToken && who.Person == nil:
			return fault.New(fault.Forbidden, "this route takes a person's token: an agent never decides, and reads only its own events")
		case rule == ownerToken && (who.Person == nil || who.Person.Role != directory.Owner):
			return fault.New(fault.Forbidden, "this route takes the token of a person who is an owner")
		}
		return nil
	})
}

func caller(ctx context.Context, tx *store.Tx) (directory.Caller, error) {
	return directory.Authenticate(tx, callOf(ctx).secret)
}

// as runs fn for the caller, in a transaction that run opens. A token never
// changes hands, so the kind of caller that the route admitted still holds.
func as[T any](ctx context.Context, run func(context.Context, func(*store.Tx) error) error, fn func(*store.Tx, directory.Caller) (T, error)) (T, error) {
	var result T
	err := run(ctx, func(tx *store.Tx) error {
		who, err := caller(ctx, tx)
		if err == nil {
			result, err = fn(tx, who)
		}
		return err
	})
	return result, err
}
