package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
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

var tokenDescriptions = map[tokenRule]string{
	anyToken:    "Takes an agent's or a person's token.",
	agentToken:  "Takes an agent's token.",
	personToken: "Takes a person's token.",
	ownerToken:  "Takes an owner's token.",
}

// call is what a handler's context holds of its HTTP call.
type call struct {
	// secret is the caller's token, and rule says whose it has to be.
	secret string
	rule   tokenRule
	// storageLimit is zero for a call that may store whatever it needs to.
	storageLimit int64
}

type callKey struct{}

func callOf(ctx context.Context) call {
	c, _ := ctx.Value(callKey{}).(call)
	return c
}

// authenticate checks the token that a call carries, unless the route does that first thing anyway.
func (s *service) authenticate(r *http.Request, to route) (context.Context, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, bearer) {
		return nil, fault.New(fault.Unauthorized,
			"send a token in the header `Authorization: Bearer TOKEN`; `gateway token create` makes one")
	}
	ctx := context.WithValue(r.Context(), callKey{}, call{strings.TrimSpace(secret), to.token, s.storageLimit(to)})
	if to.checksToken {
		return ctx, nil
	}
	return ctx, s.DB.Read(ctx, func(tx *store.Tx) error {
		_, err := caller(ctx, tx)
		return err
	})
}

func caller(ctx context.Context, tx *store.Tx) (directory.Caller, error) {
	c := callOf(ctx)
	who, err := directory.Authenticate(tx, c.secret)
	switch {
	case err != nil:
	case c.rule == agentToken && who.Agent == nil:
		err = fault.New(fault.Forbidden, "this route takes an agent's token, and this is a person's")
	case c.rule == personToken && who.Person == nil:
		err = fault.New(fault.Forbidden,
			"this route takes a person's token: an agent never decides, and reads only its own events")
	case c.rule == ownerToken && (who.Person == nil || who.Person.Role != directory.Owner):
		err = fault.New(fault.Forbidden, "this route takes the token of a person who is an owner")
	}
	return who, err
}

// txRunner is the database's Read or Write.
type txRunner func(context.Context, func(*store.Tx) error) error

// as runs fn for the caller, in a transaction that run opens. The caller is of the kind that the route takes.
func as[T any](ctx context.Context, run txRunner, fn func(*store.Tx, directory.Caller) (T, error)) (T, error) {
	var result T
	err := run(ctx, func(tx *store.Tx) error {
		who, err := caller(ctx, tx)
		if err != nil {
			return err
		}
		return charge(ctx, tx, who, func() error {
			result, err = fn(tx, who)
			return err
		})
	})
	return result, err
}
