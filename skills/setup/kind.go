package setup

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
)

// RequestKind names the requests to confirm a prerequisite or run a step.
const RequestKind = "setup"

func init() {
	status := []mediation.Verb{StatusVerb}
	consent.Register(consent.Kind{
		Name: RequestKind, Own: true, SingleOwner: true, AwaitsRecheck: true,
		Draw: drawStep, Verbs: status, Press: pressStatus, Outdated: outdated,
	})

	install := skills.InstallKind
	install.Draw, install.Verbs, install.Press = drawInstall, status, pressStatus
	consent.Register(install)
}
