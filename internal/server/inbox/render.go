package inbox

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/fault"
)

//go:embed templates static
var assets embed.FS

// A gateway whose inbox is never opened does not pay for its templates.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(assets, "templates/*.html"))
})

var errNotFound = fault.New(fault.NotFound, "There is nothing here, or it is not yours to see.")

// page is what the layout draws. One of the fields after Said is set.
type page struct {
	Title string
	// Tab is the current entry of the navigation.
	Tab string
	// Self is the address at which the script reads the page again.
	Self string
	// Keeps says that the page takes the ids of the cards that the script shows.
	Keeps   bool
	Person  string
	Token   string
	Waiting string
	Away    bool
	Manages bool
	// Secret is shown once, outside what the script replaces.
	Secret *secretView
	Said   *answer

	Open          *openView
	History       *cardsView
	Notifications *cardsView
	Request       *requestView
	Edit          *editView
	Tasks         *tasksView
	Task          *taskView
	Library       *libraryView
	Skill         *skillView
	Version       *versionView
	File          *fileView
	Grants        *cardsView
	Access        *cardsView
	Connect       *connectView
	Team          *teamView
	Confirm       *confirmView
	Audit         *auditView
	Login         string
	Problem       *problemView
}

type problemView struct {
	Message   string
	SignedOut bool
}

func render(w http.ResponseWriter, status int, p page) error {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, "layout", p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser has gone
	return nil
}

// redirect ends a handler. The path must be one of the inbox's own pages.
func redirect(w http.ResponseWriter, r *http.Request, path string) error {
	http.Redirect(w, r, path, http.StatusSeeOther) //nolint:gosec // it is one of the inbox's own pages
	return nil
}

// fail shows a refusal. Of any other error the visitor learns only that it happened.
func (in *inbox) fail(w http.ResponseWriter, r *http.Request, err error) {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		if r.Context().Err() == nil {
			// The path may hold a login link's secret; the pattern does not.
			in.Logger.Error("the inbox failed", "route", r.Pattern, "error", err)
		}
		refusal = fault.New(fault.Unavailable, "The gateway could not finish that. Its log has the cause.")
	}
	title := "That did not work"
	switch refusal.Code {
	case fault.NotFound:
		title, refusal = "Not found", errNotFound
	case fault.Unauthorized:
		title = "Sign in"
	}
	status := refusal.Code.Status()
	if fromScript(r) {
		answer{Text: refusal.Message, Refused: true}.send(w, status)
		return
	}
	problem := &problemView{Message: refusal.Message, SignedOut: refusal.Code == fault.Unauthorized}
	if err := render(w, status, page{Title: title, Problem: problem}); err != nil {
		http.Error(w, refusal.Message, status)
	}
}

func serveStatic(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	data, err := assets.ReadFile("static/" + name)
	if err != nil {
		return errNotFound
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	return nil
}
