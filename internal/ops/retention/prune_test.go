package retention_test

import (
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ops/retention"
	"github.com/gateway/gateway/store"
)

func (r *rig) agentID(name string) string {
	return must(store.Fetch(r.ctx, r.DB(), func(tx *store.Tx) (directory.Agent, error) {
		return directory.FindAgent(tx, r.Owner.Workspace, name)
	})).ID
}

func (r *rig) stored(agentID string) int64 {
	return must(store.Fetch(r.ctx, r.DB(), func(tx *store.Tx) (int64, error) { return store.StoredBy(tx, agentID) }))
}

func TestPruningTakesOnlyOneAgentsFinishedWork(t *testing.T) {
	r := start(t)
	busy, busyID := r.NewAgent(r.Owner, "busy"), r.agentID("busy")
	pending := must(busy.Create(r.ctx, client.NewRequest{Title: "Open"}, ""))
	forPending := r.stored(busyID)
	for _, agent := range []*client.Client{busy, r.Agent} {
		task := must(agent.StartTask(r.ctx, client.NewTask{Title: "Work"}, ""))
		must(agent.UpdateTask(r.ctx, task.ID, client.NewUpdate{Text: "Half way"}, ""))
		must(r.owner.Send(r.ctx, task.ID, client.NewMessage{Text: "Go on"}, ""))
		must(agent.Notify(r.ctx, client.NewNotification{Text: "News"}, ""))
		file := must(agent.Upload(r.ctx, "plan.txt", []byte("plan")))
		r.decide(must(agent.Create(r.ctx, client.NewRequest{Title: "Plan", Attachments: []string{file.ID}}, "")).ID, client.Deny)
		must(agent.FinishTask(r.ctx, task.ID, client.Finish{Force: true}))
	}
	r.drain()
	others, events := r.stored(r.agentID("cli")), r.count("event")

	must(retention.Prune(r.ctx, r.DB(), busyID, r.Now()))
	for table, want := range map[string]int{
		"task": 1, "task_update": 1, "message": 1, "notice": 1, "attachment": 1, "request": 2, "event": events,
	} {
		if got := r.count(table); got != want {
			t.Errorf("%s has %d rows, want %d", table, got, want)
		}
	}
	if !r.has(pending.ID) || r.stored(busyID) != forPending || r.stored(r.agentID("cli")) != others {
		t.Errorf("it has %d bytes stored, want the %d of its pending request", r.stored(busyID), forPending)
	}
}

func TestAnUnusedUploadIsGivenBackAfterADay(t *testing.T) {
	r := start(t)
	must(r.Agent.Upload(r.ctx, "plan.txt", []byte("plan")))
	r.pass()
	if r.stored(r.agentID("cli")) == 0 {
		t.Fatal("a new upload does not count")
	}
	r.advance(2 * day)
	r.pass()
	if left := r.stored(r.agentID("cli")); left != 0 || r.count("attachment") != 0 {
		t.Errorf("%d bytes still count", left)
	}
}
