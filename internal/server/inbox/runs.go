package inbox

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
)

// unfinished returns the requests whose runs are going on or unknown, and how many are unknown.
func (v visit) unfinished() (requests []consent.Request, unknown int, err error) {
	if requests, err = consent.Unfinished(v.tx, v.person.Workspace, &v.person, openPageSize); err != nil {
		return nil, 0, err
	}
	for _, r := range requests {
		run, _, err := runs.Of(v.tx, r)
		if err != nil {
			return nil, 0, err
		}
		if run.State == runs.Unknown {
			unknown++
		}
	}
	return requests, unknown, nil
}

// addRun gives an approved request's card the colour and the files of what came of it.
func (v visit) addRun(view *cardView, r consent.Request) error {
	run, found, err := runs.Of(v.tx, r)
	ended := run.Outcome != nil
	switch {
	case r.Claim == consent.ClaimLapsed || r.Claim == consent.ClaimVoid:
		view.State = string(r.Claim)
	case found && (run.Watched || ended): // any other still reads "Approved"
		view.State = string(run.State)
	}
	if ended && run.Outcome.OutputBytes > 0 {
		view.Output = requestPath(r.ID) + "/output"
	}
	if ended || view.Page == "" {
		view.Proof = requestPath(r.ID) + "/proof"
	}
	return err
}
