//go:build unix

package crash

import (
	"context"
	"slices"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/coding"
)

// editRace is a request that two edits race for, with taps in some rounds. People and workers then race for its successor.
func (w *world) editRace(s script) {
	first, next := &request{editable: true}, &request{}
	made, ok := w.ask(s, first)
	if !ok {
		return
	}
	var tried list[string] // the commands of the edits that may have won
	editor := func(command string, delay time.Duration) func() {
		return func() {
			w.pause(delay)
			if w.edit(first, command) {
				tried.add(command)
			}
		}
	}
	race := []func(){
		editor("deploy "+s.title+" slowly", s.upTo(400*time.Millisecond)),
		editor("deploy "+s.title+" later", s.upTo(400*time.Millisecond)),
	}
	if s.oneIn(2) {
		race = append(race, w.deciders(s, first, 4)...)
	}
	nextRace := append(w.deciders(s, next, 6), func() { w.claim(first, "old") })
	together(func() { w.await(first, made) }, func() { w.contest(first, race...) })

	asked := client.NewRequest{Title: first.title, Tool: first.tool, AlwaysAsk: true, Editable: []string{"command"}}
	successor, ok := succeed(w, first.title, func(ctx context.Context) (client.Request, error) { return w.agent.Create(ctx, asked, first.title) })
	ended, found := succeed(w, first.title, func(ctx context.Context) (client.Request, error) { return w.agent.Get(ctx, first.id) })
	if !ok || !found || ended.State != client.Edited {
		return
	}
	command := coding.Members(successor.Changes).Text("command")
	if successor.ID != ended.SuccessorID || !slices.Contains(tried.all(), command) {
		w.findings.add(nothingLost, "%s was edited to one of %q, and its key gives %+v", first, tried.all(), successor)
		return
	}
	next.id, next.title, next.shows, next.tool = successor.ID, successor.Title, command, first.tool
	next.changes = successor.Changes
	w.requests.add(next)
	w.work.add("edits")
	w.contest(next, nextRace...)
	together(func() { w.claimUnchanged(next) }, func() { w.claim(next, "a") }, func() { w.claim(next, "b") })
}

// edit reports false if the edit certainly had no effect.
func (w *world) edit(r *request, command string) bool {
	d := client.NewDecision{Action: client.Edit, Changes: coding.MembersOf(toolFor(command).Input)}
	attempts := 0
	a := record(w, r, call{edit, edited}, func(ctx context.Context) (client.Request, error) {
		attempts++
		return w.owner.Decide(ctx, r.id, d)
	})
	return a.refusal == "" || attempts > 1
}

func (w *world) claimUnchanged(r *request) {
	bid := client.Claim{ClaimID: "unchanged", Tool: r.tool}
	_, a := persist(w, "a claim", func(ctx context.Context) (client.Claimed, error) { return w.agent.Claim(ctx, r.id, bid) })
	if a == (answer{}) {
		w.findings.add(authorisesOnce, "%s was claimed for the values from before its edit", r)
	}
}
