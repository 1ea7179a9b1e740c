package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/mediation/card"
)

func (a *app) waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "wait ID",
		Short: "Wait for the decision on a request, or for its answers",
		Long: `Wait for the decision on a request. Ctrl-C leaves the request open.

For questions it prints only the answers, in order, with an empty line for one
that was skipped. Where an answer may have several lines, use --json.

A request that a person has edited gives 3, since its values were not approved.
Wait for the request that it names, which prints the approved NAME=VALUE lines.

` + exitStatuses,
		Example: `  id=$(gateway ask "Deploy api to production?" --no-wait)
  make build && gateway wait "$id" && ./deploy`,
		Args:        one("ID"),
		Annotations: consentCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, id := cmd.Context(), strings.TrimSpace(args[0])
			c, err := a.connect()
			if err != nil {
				return err
			}
			r, err := retry(ctx, firstCall, bind(c.Get, id))
			if err == nil {
				r, err = a.await(ctx, c.Wait, r)
			}
			switch {
			case ctx.Err() != nil:
				a.progress("Stopped waiting. The request is left as it is.")
				return exitInterrupted
			case err != nil:
				return err
			}
			return a.reportFields(r, r.Fields)
		},
	}
}

// waitFunc is a client's Wait, or its Follow.
type waitFunc func(context.Context, client.Request, func(client.Request, error)) (client.Request, error)

// await waits for a decision, and says what happens meanwhile.
func (a *app) await(ctx context.Context, wait waitFunc, r client.Request) (client.Request, error) {
	a.announceEdit(r)
	if r.State != client.Pending {
		return r, nil
	}
	awaited := "a decision on"
	if len(r.Questions) > 0 {
		awaited = "an answer to"
	}
	a.progress("Waiting for %s %s, until %s. It is in the web inbox.", awaited, r.ID, clock(r.ExpiresAt))
	if r.Rule != "" {
		a.progress("It meets the rule %q.", r.Rule)
	}
	if r.Quorum > 1 {
		a.progress("It needs the approval of %d people.", r.Quorum)
	}
	if len(r.Deliveries) == 0 {
		a.progress("No chat is paired for it. `gateway login` opens the inbox, and `gateway pair` adds a chat.")
	}
	w := watcher{app: a, id: r.ID, told: map[client.Delivery]bool{}, toldNotes: map[client.Note]bool{}}
	w.observe(r, nil)
	r, err := wait(ctx, r, w.observe)
	return r, explain(err)
}

// watcher prints each change to a pending request once.
type watcher struct {
	app           *app
	id            string
	told          map[client.Delivery]bool
	toldNotes     map[client.Note]bool
	deferredUntil time.Time
	approvals     int
	lost          bool
}

func (w *watcher) observe(r client.Request, err error) {
	if err != nil && !w.lost {
		w.app.progress("Lost the gateway; trying again. The request stays open. (%v)", explain(err))
	} else if err == nil && w.lost {
		w.app.progress("The gateway is back.")
	}
	w.lost = err != nil
	if r.ID != w.id {
		*w = watcher{app: w.app, id: r.ID, told: map[client.Delivery]bool{}, toldNotes: w.toldNotes}
		w.app.announceEdit(r)
	}
	for _, d := range r.Deliveries {
		if !w.told[d] && d.State != "queued" && d.State != "skipped" {
			w.told[d] = true
			w.app.progress("%s", card.RevealLine(describe(d)))
		}
	}
	if n := len(r.Approvals); r.State == client.Pending && n != w.approvals {
		w.approvals = n
		w.app.progress("%d of %d approvals so far: %s. Still waiting.", n, r.Quorum, card.RevealLine(approvers(r)))
	}
	for _, n := range r.Notes {
		if r.State == client.Pending && !w.toldNotes[n] {
			w.toldNotes[n] = true
			w.app.progress("%s", card.Reveal(noteLine(n)))
		}
	}
	if until := r.DeferredUntil; !until.IsZero() && !until.Equal(w.deferredUntil) {
		w.deferredUntil = until
		w.app.progress("Deferred until %s. Still waiting.", clock(until))
	}
}

func describe(d client.Delivery) string {
	place := d.Room + " " + consent.Where(d.Platform)
	switch d.State {
	case "sent":
		if d.Error != "" {
			return "Sent to " + place + ", but " + d.Error + "."
		}
		return "Sent to " + place + "."
	case "retrying":
		return "Not yet sent to " + place + ": " + d.Error + ". Trying again."
	case "failed":
		return "Cannot be sent to " + place + ": " + d.Error + "."
	default:
		return "Queued for " + place + "."
	}
}

// report prints how a request ended, and returns the exit status for that.
func (a *app) report(r client.Request) error {
	if len(r.Questions) > 0 {
		return a.reportAnswers(r)
	}
	text, status := fmt.Sprintf("Not approved: the request is %s.", r.State), error(exitUndecided)
	switch {
	case r.Voided:
		text = "Approved, but the approval was withdrawn. If that was by a restore from a backup, " +
			"it may have been used: check first."
	case r.Lapsed:
		text = "Approved, but the approval was not used in time."
	case r.State == client.Approved && r.Decision != nil:
		text, status = approval(r), nil
	case r.State == client.Denied && r.Decision != nil:
		text, status = verdict("Denied", *r.Decision), exitDenied
	case r.State == client.Edited:
		text = "Not approved: a person edited it, and " + r.SuccessorID + " has taken its place."
	case r.State == client.Expired && r.SuccessorID != "":
		text = "Expired with no decision, and asked again as " + r.SuccessorID + "."
	case r.State == client.Expired:
		text = "Expired with no decision."
	case r.State == client.Cancelled:
		text = strings.TrimSpace("Withdrawn. " + r.CancelReason)
	}
	return a.printVerdict(r, card.Reveal(text+noteLines(r)), status)
}

func approvers(r client.Request) string {
	all := make([]string, len(r.Approvals))
	for i, a := range r.Approvals {
		all[i] = a.By.Name + " " + consent.Where(a.Via)
	}
	return strings.Join(all, ", ")
}

// approval says who approved a request that has a decision.
func approval(r client.Request) string {
	d := *r.Decision
	if len(r.Approvals) > 1 {
		d.By.Name, d.Via, d.Reason = approvers(r), "", "" // noteLines gives each reason its author
	}
	return verdict("Approved", d)
}

// noteLines lists what people wrote on a request, but for the reason that its verdict gives.
func noteLines(r client.Request) (lines string) {
	if r.State == client.Approved && len(r.Approvals) == 1 {
		r.Approvals = nil
	}
	for _, n := range agents.Notes(r) {
		lines += "\n" + noteLine(n)
	}
	return lines
}

// noteLine indents a note's further lines, so that none can pass for the command's own output.
func noteLine(n client.Note) string {
	return "Note from " + n.By.Name + ": " + strings.ReplaceAll(n.Text, "\n", "\n  ")
}

func verdict(verb string, d client.Decision) string {
	by := strings.TrimSpace(d.By.Name + " " + consent.Where(d.Via))
	switch d.By.Type {
	case "rule":
		by = fmt.Sprintf("the rule %q", d.By.Name)
	case "grant":
		by = "a grant from " + d.By.Name
	}
	text := verb + " by " + by
	if d.Reason != "" {
		return text + ": " + d.Reason
	}
	return text + "."
}
