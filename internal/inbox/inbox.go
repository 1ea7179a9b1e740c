// Package inbox serves the web inbox.
package inbox

import (
	"log/slog"
	"net/http"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// Options hold what the inbox serves.
type Options struct {
	DB      *store.DB
	Consent *consent.Service
	// Platforms lists every platform that this build can connect, and Statuses those that are on.
	Platforms []mediation.Platform
	Statuses  func() []mediation.Status
	// Listen is the address that the server is bound to, and PublicURL the outside origin, if there is one.
	Listen    string
	PublicURL string
	Logger    *slog.Logger
}

// New returns the inbox's handler.
func New(Options) http.Handler { return http.NotFoundHandler() }

// LoginURL returns the address at which a login link's secret signs its person in.
func LoginURL(base, secret string) string { return base + "/login/" + secret }
