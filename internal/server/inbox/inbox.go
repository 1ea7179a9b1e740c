// Package inbox serves the web inbox.
//
// Pages are drawn on the server from the same cards as chat messages, and work
// without their script. No GET changes anything. Each handler finds its person
// in the transaction that reads or acts, so authority is never older than that.
package inbox

import (
	"log/slog"
	"net/http"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/store"
)

// via names the inbox in decisions and in the audit log.
const via = "inbox"

// Options hold what the inbox serves.
type Options struct {
	DB      *store.DB
	Consent *consent.Service
	Skills  *skills.Service
	Setup   *setup.Service
	// Hub takes presses and replies to the same code as a chat's.
	Hub *mediation.Hub
	// Platforms lists every platform that this build can connect, and Statuses those that are on.
	Platforms []mediation.Platform
	Statuses  func() []mediation.Status
	// Listen is the address that the server is bound to, and PublicURL the outside origin, if there is one.
	Listen    string
	PublicURL string
	Logger    *slog.Logger
	// Rules limit what an owner may change on the Team page.
	Rules *rule.Set
}

type inbox struct{ Options }

// handler is an http.HandlerFunc whose error is shown to the visitor.
type handler func(http.ResponseWriter, *http.Request) error

// New returns the inbox's handler.
func New(opts Options) http.Handler {
	in, mux := &inbox{opts}, http.NewServeMux()
	route := func(pattern string, handle handler) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				in.fail(w, r, err)
			}
		})
	}
	route("GET /{$}", in.show(visit.openPage))
	route("GET /history", in.show(historyPage))
	route("GET /notifications", in.show(notificationsPage))
	route("GET /requests/{id}", in.show(requestPage))
	route("GET /requests/{id}/edit", in.show(editPage))
	route("GET /requests/{id}/output", in.download(plainText, outputFile))
	route("GET /requests/{id}/proof", in.download(plainText, proofFile))
	route("GET /tasks", in.show(tasksPage))
	route("GET /tasks/{id}", in.show(taskPage))
	route("GET /skills", in.show(visit.libraryPage))
	route("GET /skills/{name}", in.show(visit.skillPage))
	route("GET /skills/{name}/versions/{number}", in.show(versionPage))
	route("GET /skills/{name}/versions/{number}/files/{path...}", in.show(filePage))
	route("GET /skills/{name}/versions/{number}/download/{path...}", in.download(anyBytes, fileOfSkill))
	route("GET /grants", in.show(grantsPage))
	route("GET /access", in.show(accessPage))
	route("GET /connect", in.show(visit.connectPage))
	route("GET /team", in.show(visit.teamPage))
	route("GET /team/{what}", in.show(visit.confirmPage))
	route("GET /audit", in.show(auditPage))
	route("GET /files/{id}", in.download(anyBytes, attachedFile))
	route("GET /live", in.live)
	route("GET /login/{secret}", in.offerLogin)
	route("GET /static/{name}", serveStatic)
	route("POST /login/{secret}", in.login)
	route("POST /logout", in.logout)
	route("POST /press", in.press)
	route("POST /reply", in.reply)
	route("POST /requests/{id}/edit", in.saveEdit)
	route("POST /skills/{name}/install", in.changeSkill(visit.askToInstall))
	route("POST /skills/{name}/mode", in.changeSkill(visit.setMode))
	route("POST /skills/{name}/remove", in.changeSkill(visit.removeSkill))
	route("POST /access", in.submit(acknowledgeAccess))
	route("POST /presence", in.submit(setPresence))
	route("POST /test-card", in.submit(sendTestCard))
	route("POST /connect", in.offerPairing)
	route("POST /team", in.changeTeam(editTeam))
	route("POST /team/{what}", in.changeTeam(applyEnding))
	route("/", func(http.ResponseWriter, *http.Request) error { return errNotFound })
	return in.guard(mux)
}
