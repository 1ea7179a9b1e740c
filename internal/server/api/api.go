// Package api serves version 1 of the HTTP API, and its OpenAPI document.
//
// No GET changes a request. A token is checked before the body is read, and again
// in each transaction that acts for it, so revoking one also ends its waits.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

// huma has these settings only as variables of its package.
func init() {
	huma.NewError = newProblem
	huma.ValidateStrictCasing = true
}

// Options hold what the API serves.
type Options struct {
	DB       *store.DB
	Consent  *consent.Service
	Steering *steering.Service
	Runs     *runs.Service
	Skills   *skills.Service
	Setup    *setup.Service
	Statuses func() []mediation.Status
	Version  string
	Logger   *slog.Logger
	// StorageLimit is the most bytes that one agent may have stored.
	StorageLimit int64
	// StallTimeout is how long a client may send nothing of a body.
	StallTimeout time.Duration
	// MemoryTimeout is how long a large body waits for memory. It has a default.
	MemoryTimeout time.Duration
}

type service struct {
	Options
	huma huma.API
	// Files have a budget of their own, so that they never keep a request out.
	documents, transfers *memoryBudget
}

// Paths lists the patterns that New's handler answers.
func Paths() []string { return []string{"/v1/", "/healthz", "/readyz", "/openapi.json"} }

// New returns the API's handler.
func New(opts Options) http.Handler {
	config := huma.DefaultConfig("gateway", opts.Version)
	config.Info.Description = "Ask a person for consent, and act on the answer. " +
		"Clients must accept new fields, states and event types."
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{bearer: {Type: "http", Scheme: "bearer"}}
	config.RejectUnknownQueryParameters = true
	// The documentation page would load scripts from elsewhere, and the hooks would add a field to every body.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil

	describeUnions(config.Components.Schemas)

	mux := http.NewServeMux()
	timeout := cmp.Or(opts.MemoryTimeout, memoryTimeout)
	s := &service{
		Options: opts, huma: humago.New(mux, config),
		documents: newMemoryBudget("large JSON bodies", 16*maxJSON, timeout),
		transfers: newMemoryBudget("uploads and downloads", 2*maxFile, timeout),
	}
	s.addRoutes()
	documentWebhook(s.huma.OpenAPI())
	allowNewFields(s.huma.OpenAPI())
	tidyPaths(s.huma.OpenAPI())
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { refuseRoute(mux, w, r) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

// admit checks the token, reserves memory for the call, and then reads the body.
func (s *service) admit(r route) func(huma.Context, func(huma.Context)) {
	return func(hc huma.Context, next func(huma.Context)) {
		req, w := humago.Unwrap(hc)
		refuse := func(err error) { s.problem(req.Context(), err).write(w) }
		ctx, err := s.authenticate(req, r)
		if err != nil {
			refuse(err)
			return
		}
		release, err := s.reserve(ctx, r, req)
		if err != nil {
			refuseUnread(w, req, s.problem(ctx, err))
			return
		}
		defer release()
		if ctx, err = r.body.read(ctx, w, req, s.StallTimeout); err != nil {
			refuse(err)
			return
		}
		if !r.sendsFile && req.ContentLength <= smallBody {
			release() // its length was unknown, and a wait may follow
		}
		next(huma.WithContext(hc, ctx))
	}
}

// reserve acquires memory for all that the call may come to hold.
func (s *service) reserve(ctx context.Context, r route, req *http.Request) (release func(), err error) {
	if r.sendsFile {
		return s.transfers.acquire(ctx, maxFile)
	}
	limit, _ := r.body.limits()
	size := req.ContentLength
	switch {
	case r.body == noBody:
		size = 0
	case size > limit:
		return nil, tooLarge(limit)
	case size < 0:
		size = limit
	}
	if limit > maxJSON {
		return s.transfers.acquire(ctx, size)
	}
	return s.documents.acquire(ctx, size)
}

func refuseRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		other := r.Clone(r.Context())
		other.Method = method
		if _, pattern := mux.Handler(other); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		problemOf(fault.New(fault.NotFound, "there is no such route; /openapi.json lists them")).write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	problemOf(fault.New(fault.MethodNotAllowed, "this route takes %s", strings.Join(allowed, " or "))).write(w)
}
