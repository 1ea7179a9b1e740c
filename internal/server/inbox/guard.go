package inbox

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/fault"
)

const (
	// maxForm holds the longest note, at twelve bytes for each character.
	maxForm = 512 << 10
	// formTimeout is how long a browser may take to send a form.
	formTimeout = 30 * time.Second

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// guard makes the checks that need no session, and reads the form.
func (in *inbox) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	if in.PublicURL != "" {
		// A proxy may rewrite Host, which then no longer matches the browser's Origin.
		if err := origins.AddTrustedOrigin(in.PublicURL); err != nil {
			in.Logger.Warn("the public URL is not an origin", "error", err)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		// Under no-referrer a browser would send our own forms with "Origin: null".
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		switch {
		case !in.knowsHost(r.Host):
			http.Error(w,
				"The inbox does not answer to this host name. "+
					"To use it, set GATEWAY_PUBLIC_URL to this address and restart the gateway.",
				http.StatusMisdirectedRequest)
		case origins.Check(r) != nil:
			in.fail(w, r, fault.New(fault.Forbidden, "That form came from another site. Nothing was changed."))
		default:
			if err := readForm(w, r); err != nil {
				in.fail(w, r, err)
				return
			}
			next.ServeHTTP(w, r)
		}
	})
}

// knowsHost accepts only names that nobody else can point at this server.
func (in *inbox) knowsHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if _, err := netip.ParseAddr(host); err == nil || strings.EqualFold(host, "localhost") {
		return true
	}
	public, err := url.Parse(in.PublicURL)
	return err == nil && host != "" && strings.EqualFold(host, public.Hostname())
}

// readForm runs before any transaction, so that a slow sender holds up no write.
func readForm(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodPost {
		return nil
	}
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(formTimeout)) // fails only on a closed connection
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	err := r.ParseForm()
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if tooLarge {
		return fault.New(fault.TooLarge, "That form is over the limit of 512 KiB. Nothing was changed.")
	} else if err != nil {
		return fault.New(fault.MalformedBody, "That form could not be read. Nothing was changed.")
	}
	_ = conn.SetReadDeadline(time.Time{})
	return nil
}
