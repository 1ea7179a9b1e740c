package inbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

var (
	errSignedOut = fault.New(fault.Unauthorized, "You are signed out.")
	errSpentLink = fault.New(fault.Unauthorized, "This link was already used or has expired.")
)

// visit is a signed-in person's call, inside its transaction.
type visit struct {
	*Options
	tx      *store.Tx
	http    *http.Request
	person  directory.Person
	zone    *time.Location
	session string
}

func (v visit) caller() directory.Caller { return directory.Caller{Person: &v.person} }

func (v visit) formToken() string { return sign(v.session, "form") }

// sign keys on the session's secret, so that it needs no key of the server's.
func sign(session, text string) string {
	mac := hmac.New(sha256.New, []byte(session))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// read runs fn for the person who is signed in.
func (in *inbox) read(r *http.Request, fn func(visit) error) error {
	return in.DB.Read(r.Context(), in.signedIn(r, fn))
}

// write is read for a form that changes something.
func (in *inbox) write(r *http.Request, fn func(visit) error) error {
	session := in.cookie(r, "session")
	if session == "" {
		return errSignedOut
	}
	if !hmac.Equal([]byte(r.PostForm.Get("token")), []byte(sign(session, "form"))) {
		return fault.New(fault.Forbidden,
			"That form is out of date. Nothing was changed. Reload the page and try again.")
	}
	return in.DB.Write(r.Context(), in.signedIn(r, fn))
}

func (in *inbox) signedIn(r *http.Request, fn func(visit) error) func(*store.Tx) error {
	session := in.cookie(r, "session")
	return func(tx *store.Tx) error {
		person, found, err := directory.Session(tx, session)
		if err != nil {
			return err
		}
		if !found {
			return errSignedOut
		}
		return fn(visit{
			Options: &in.Options, tx: tx, http: r, person: person, zone: person.Location(), session: session,
		})
	}
}

// cookieName differs between gateways on one host, because cookies ignore ports.
// Behind a port mapping or a proxy, any one of the three parts may be the same.
func (in *inbox) cookieName(r *http.Request, purpose string) string {
	port := func(host string) string { return (&url.URL{Host: host}).Port() }
	own := port(in.Listen)
	if in.DB.Shared() {
		own = "" // replicas share their sessions, whatever port each has
	}
	sum := sha256.Sum256([]byte(own + " " + port(r.Host) + " " + in.PublicURL))
	return "gateway_" + purpose + "_" + hex.EncodeToString(sum[:4])
}

func (in *inbox) cookie(r *http.Request, purpose string) string {
	c, err := r.Cookie(in.cookieName(r, purpose))
	if err != nil {
		return ""
	}
	return c.Value
}

// setCookie with an empty value removes the cookie.
func (in *inbox) setCookie(w http.ResponseWriter, r *http.Request, purpose, value string, lifetime time.Duration) {
	// The server's own plain address must keep working beside a public https one.
	behindHTTPS := strings.HasPrefix(in.PublicURL, "https:") && !strings.HasPrefix(r.Header.Get("Origin"), "http:")
	if value == "" {
		lifetime = -time.Second
	}
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure is set wherever the browser uses https
		Name: in.cookieName(r, purpose), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: r.TLS != nil || behindHTTPS, SameSite: http.SameSiteLaxMode,
	})
}

// offerLogin only shows the button, so that a link preview spends nothing.
func (in *inbox) offerLogin(w http.ResponseWriter, r *http.Request) error {
	var (
		person directory.Person
		found  bool
	)
	err := in.DB.Read(r.Context(), func(tx *store.Tx) (err error) {
		person, found, err = directory.PeekLogin(tx, r.PathValue("secret"))
		return err
	})
	switch {
	case err != nil:
		return err
	case found:
		return render(w, http.StatusOK, page{Title: "Sign in", Login: person.Name})
	case in.read(r, func(visit) error { return nil }) == nil:
		// People come back to the link that the terminal printed.
		return redirect(w, r, "/")
	default:
		return errSpentLink
	}
}

func (in *inbox) login(w http.ResponseWriter, r *http.Request) error {
	session, err := store.Change(r.Context(), in.DB, func(tx *store.Tx) (string, error) {
		person, session, err := admin.SignIn(tx, r.PathValue("secret"))
		if err != nil {
			return "", err
		}
		if err := admin.SignOut(tx, in.cookie(r, "session")); err != nil {
			return "", err
		}
		return session, adoptZone(tx, person, r.PostForm.Get("zone"))
	})
	if fault.Is(err, fault.Unauthorized) {
		return errSpentLink
	} else if err != nil {
		return err
	}
	in.setCookie(w, r, "session", session, directory.SessionLifetime)
	return redirect(w, r, "/")
}

// adoptZone gives a person who has no time zone their browser's.
func adoptZone(tx *store.Tx, p directory.Person, zone string) error {
	if p.TimeZone != "" || zone == "" {
		return nil
	}
	err := admin.SaveSettings(tx, p, via, zone, p.QuietHours())
	if fault.Is(err, fault.InvalidParams) {
		return nil // an unknown zone is no reason to keep someone out
	}
	return err
}

func (in *inbox) logout(w http.ResponseWriter, r *http.Request) error {
	if err := in.write(r, func(v visit) error { return admin.SignOut(v.tx, v.session) }); err != nil {
		return err
	}
	in.setCookie(w, r, "session", "", 0)
	return redirect(w, r, "/")
}
