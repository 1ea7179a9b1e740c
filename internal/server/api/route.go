package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// route describes an operation.
type route struct {
	method, path, id, summary string
	token                     tokenRule
	body                      bodyRule
	status                    int
	// response describes a reply that is not JSON.
	response *huma.Response
	// sendsFile says that the reply holds a whole file in memory.
	sendsFile bool
	// checksToken says that there is no body, and that the handler begins by finding its caller.
	checksToken bool
}

func post(path, id, summary string, token tokenRule, body bodyRule) route {
	return route{method: http.MethodPost, path: path, id: id, summary: summary, token: token, body: body}
}

// create is a POST that answers 201.
func create(path, id, summary string, token tokenRule, body bodyRule) route {
	r := post(path, id, summary, token, body)
	r.status = http.StatusCreated
	return r
}

func put(path, id, summary string, token tokenRule, body bodyRule) route {
	return route{method: http.MethodPut, path: path, id: id, summary: summary, token: token, body: body}
}

func get(path, id, summary string, token tokenRule) route {
	return route{method: http.MethodGet, path: path, id: id, summary: summary, token: token}
}

func remove(path, id, summary string, token tokenRule) route {
	return route{method: http.MethodDelete, path: path, id: id, summary: summary, token: token}
}

// addTx serves a route with one transaction for its caller. For a GET, that only reads.
func addTx[I, O any](s *service, r route, handle func(*store.Tx, directory.Caller, *I) (O, error)) {
	run := s.DB.Write
	if r.method == http.MethodGet {
		run = s.DB.Read
	}
	add(s, r, func(ctx context.Context, in *I) (O, error) {
		return as(ctx, run, func(tx *store.Tx, who directory.Caller) (O, error) { return handle(tx, who, in) })
	})
}

// add serves a route with a handler that returns the body of its reply.
func add[I, O any](s *service, r route, handle func(context.Context, *I) (O, error)) {
	register(s, r, func(ctx context.Context, in *I) (*reply[O], error) {
		body, err := handle(ctx, in)
		return &reply[O]{body}, err
	})
}

// register serves a route with a handler that returns one of huma's outputs, for a stream or a status of its own.
func register[I, O any](s *service, r route, handle func(context.Context, *I) (*O, error)) {
	op := huma.Operation{
		Method: r.method, Path: r.path, OperationID: r.id, Summary: r.summary, DefaultStatus: r.status,
		Responses: map[string]*huma.Response{},
		// The middleware has read the body by the time that huma asks for it.
		MaxBodyBytes: -1, BodyReadTimeout: -1,
	}
	if r.body == fileBody { // huma cannot infer this from the handler's input
		op.RequestBody = &huma.RequestBody{Description: "The file's bytes, up to 20 MiB.", Content: binaryContent()}
	}
	if r.response != nil {
		op.Responses["200"] = r.response
	}
	if r.token != noToken {
		op.Security = []map[string][]string{{bearer: {}}}
		op.Description = tokenDescriptions[r.token]
		op.Middlewares = huma.Middlewares{s.admit(r)}
	}
	huma.Register(s.huma, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problem(ctx, err)
		}
		return out, nil
	})
	documentProblems(s.huma.OpenAPI(), op, r)
}

// reply is a body with the route's usual status.
type reply[T any] struct{ Body T }

// creation is the reply to a create: 201, or 200 if its idempotency key was known.
type creation[T any] struct {
	Status int
	Body   T
}

func createdIf[T any](created bool, body T) *creation[T] {
	status := http.StatusOK
	if created {
		status = http.StatusCreated
	}
	return &creation[T]{status, body}
}

// createAs runs a create for the caller, and replies with the wire form of what it made or found.
func createAs[From, To any](
	ctx context.Context, db *store.DB, wire func(*store.Tx, From) (To, error),
	create func(*store.Tx, directory.Caller) (made From, created bool, err error),
) (*creation[To], error) {
	return as(ctx, db.Write, func(tx *store.Tx, who directory.Caller) (*creation[To], error) {
		made, created, err := create(tx, who)
		out, err := withWire(tx, wire)(made, err)
		return createdIf(created, out), err
	})
}
