//go:build unix

package crash

import (
	"context"
	"slices"

	"github.com/gateway/gateway/client"
)

// judge holds each request's history against the promises.
func (w *world) judge() {
	for _, r := range w.replicas {
		if !r.process.Running() {
			w.t.Errorf("a gateway ended by itself:\n%s", tail(r.home+".log"))
		}
	}
	for _, r := range w.requests.all() {
		began := now()
		final, ok := succeed(w, r.String(), func(ctx context.Context) (client.Request, error) { return w.agent.Get(ctx, r.id) })
		if !ok {
			continue
		}
		r.saw(final, began)
		history := r.history.all()
		w.judgeLosses(r, final, history)
		w.judgeDecider(r, final, history)
		w.judgeStarts(r, final, history)
		if !r.expires && !linearizable(history) {
			w.findings.add(authorisesOnce, "no order of its decisions and claims explains %s:%s", r, describe(history))
		}
	}
	w.judgeList()
}

// judgeLosses looks for a read that began after an acknowledgement, and does not reflect it.
func (w *world) judgeLosses(r *request, final client.Request, history []operation) {
	for _, done := range history {
		if done.verb == read || done.unknown || done.refusal != "" {
			continue
		}
		if slices.ContainsFunc(history, func(later operation) bool {
			return later.verb == read && later.began > done.ended && (later.verdict == undecided || done.verb == claim && !later.claimed)
		}) {
			w.findings.add(nothingLost, "%s: a read missed the %s that was acknowledged at %d:%s", r, done.verb, done.ended, describe(history))
			break
		}
	}
	if r.reported.Load() && (final.Run == nil || final.Run.State != client.RunPassed) {
		w.findings.add(nothingLost, "%s: its outcome was acknowledged, and its run is %+v", r, final.Run)
	}
}

// judgeDecider requires that whatever was read had been asked for by an owner, or by the asker's withdrawal.
func (w *world) judgeDecider(r *request, final client.Request, history []operation) {
	for _, seen := range history {
		if seen.verb != read || seen.verdict == undecided || r.expires && seen.verdict == expired {
			continue
		}
		if !slices.ContainsFunc(history, func(op operation) bool {
			return op.began < seen.ended && (op.argument == seen.verdict || op.verb == cancel && seen.verdict == withdrawn)
		}) {
			w.findings.add(onlyEntitled, "%s read as %q, which nobody entitled had asked for", r, seen.verdict)
			return
		}
	}
	w.work.add("requests " + string(final.State))
}

func (w *world) judgeStarts(r *request, final client.Request, history []operation) {
	winners := map[string]bool{}
	for _, op := range history {
		if op.verb == claim && op.answer == (answer{}) {
			winners[op.argument] = true
		}
	}
	if len(winners) > 1 {
		w.findings.add(startsOnce, "%d claims won %s", len(winners), r)
	}
	if r.job == nil {
		return
	}
	starts, run := r.job.starts(), final.Run
	ended := run != nil && (run.State == client.RunPassed || run.State == client.RunFailed)
	switch {
	case starts > 1:
		w.findings.add(startsOnce, "%s started %d times", r, starts)
	case starts == 1 && final.State != client.Approved:
		w.findings.add(onlyEntitled, "%s started, and is %s", r, final.State)
	case starts == 1 && (run == nil || run.StartedAt.IsZero() || run.State == client.RunBlocked):
		w.findings.add(startsOnce, "%s started, and its run is %+v", r, run)
	case ended && (starts == 0 || run.ExitCode == nil || *run.ExitCode != r.job.status):
		w.findings.add(tellsTruth, "%s started %d times to exit %d, and its run is %+v", r, starts, r.job.status, run)
	case starts == 1:
		w.work.add("commands started")
	}
	for _, status := range r.job.exits.all() {
		if status != notStarted && (starts == 0 || status != r.job.status) {
			w.findings.add(startsOnce, "%s started %d times to exit %d, and a runner exited %d", r, starts, r.job.status, status)
		}
	}
}

// judgeList looks for a second request that a repeated call has made.
func (w *world) judgeList() {
	titles, replaced := map[string]bool{}, map[string]bool{}
	for cursor := new(""); cursor != nil; {
		page, _ := succeed(w, "the list of requests", func(ctx context.Context) (client.Page[client.Request], error) {
			return w.agent.List(ctx, "", *cursor)
		})
		for _, r := range page.Items {
			if r.EditedFrom == "" && titles[r.Title] {
				w.findings.add(authorisesOnce, "%s was asked twice under one key", r.Title)
			}
			if r.EditedFrom != "" && replaced[r.EditedFrom] {
				w.findings.add(authorisesOnce, "%s has two successors", r.EditedFrom)
			}
			titles[r.Title] = titles[r.Title] || r.EditedFrom == ""
			replaced[r.EditedFrom] = true
		}
		cursor = page.Next
	}
	for _, r := range w.requests.all() {
		if !titles[r.title] && w.ctx.Err() == nil {
			w.findings.add(nothingLost, "%s is not in the list of requests", r)
		}
	}
}
