package steering_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestATaskCannotSealOrFinishPastAnUnreadMessage(t *testing.T) {
	g, ctx := start(t), t.Context()
	id := g.root()
	sent := g.say(id, "use staging instead")
	g.wantMailbox(id, 1, "use staging instead")
	refused(g.Agent.SealTask(ctx, id, 1))(t, "unread_messages")
	refused(g.Agent.FinishTask(ctx, id, client.Finish{Summary: "done"}))(t, "unread_messages")
	if got := apitest.Must(g.Agent.Acknowledge(ctx, id, sent.ID))(t); got.State != client.TaskActive || got.Latest != "" {
		t.Errorf("the refusals left %+v", got)
	}
	refused(g.Agent.SealTask(ctx, id, 0))(t, "stale_generation")
	refused(g.Agent.SealTask(ctx, id, 2))(t, "stale_generation")
	for range 2 {
		apitest.Must(g.Agent.SealTask(ctx, id, 1))(t)
	}
	g.wantReceipt(g.say(id, "late"), misdirected, "fence_sealed")
	apitest.Must(g.Agent.ReopenTask(ctx, id))(t)
	apitest.Must(g.Agent.Acknowledge(ctx, id, g.say(id, "again").ID))(t)
	for _, summary := range []string{"done", "done again"} {
		if got := apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{Summary: summary}))(t); got.Latest != "done" || got.EndedAt.IsZero() {
			t.Errorf("got %+v", got)
		}
	}
	refused(g.Agent.ReopenTask(ctx, id))(t, "invalid_state")
	refused(g.Agent.SealTask(ctx, id, 2))(t, "invalid_state")
	refused(g.Agent.UpdateTask(ctx, id, client.NewUpdate{Text: "x"}, ""))(t, "invalid_state")
	refused(g.owner.CancelTask(ctx, id))(t, "invalid_state")
	if got := g.audit(id); !slices.Equal(got, []string{"task.started", "task.sealed", "task.reopened", "task.finished"}) {
		t.Errorf("the log has %q", got)
	}
}

func TestWhatATaskLeavesBehindIsNeverRead(t *testing.T) {
	g, ctx := start(t), t.Context()
	for _, end := range []func(id string){
		func(id string) { apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{Force: true}))(t) },
		func(id string) { apitest.Must(g.Agent.CancelTask(ctx, id))(t) },
		func(id string) {
			apitest.Must(g.owner.CancelTask(ctx, id))(t)
			apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{}))(t)
		},
	} {
		id := g.root()
		sent := g.say(id, "x")
		g.wantMailbox(id, 1, "x")
		end(id)
		g.wantMailbox(id, 1)
		g.wantReceipt(g.receipt(id, sent.ID), "unread", "target_finished")
		apitest.Must(g.Agent.Acknowledge(ctx, id, sent.ID))(t)
		g.wantReceipt(g.receipt(id, sent.ID), "unread", "target_finished")
	}
}

func TestFinishingLeavesAPendingRequestToItsPerson(t *testing.T) {
	g, ctx := start(t), t.Context()
	id := g.root()
	r := g.Ask(client.NewRequest{Title: "x", TaskID: id})
	apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{}))(t)
	apitest.Must(g.owner.Decide(ctx, r.ID, client.NewDecision{Action: client.Approve}))(t)
}

func TestStopHoldsForTheWholeTree(t *testing.T) {
	g, ctx := start(t), t.Context()
	id, bystander := g.root(), g.root()
	child, done := g.child(id), g.child(id)
	tree := []string{id, child, g.child(child)}
	ask := func(id string) client.NewRequest { return client.NewRequest{Title: "x", TaskID: id} }
	spared, pending := g.Ask(ask(bystander)), []string{g.Ask(ask(done)).ID}
	for _, id := range tree {
		pending = append(pending, g.Ask(ask(id)).ID)
	}
	apitest.Must(g.Agent.FinishTask(ctx, done, client.Finish{}))(t)
	for range 2 {
		apitest.Must(g.owner.CancelTask(ctx, id))(t)
	}
	g.Restart()
	for i, request := range pending {
		if got := g.Get(request).State; got != client.Cancelled {
			t.Errorf("request %d is %s", i, got)
		}
	}
	for _, state := range []client.TaskState{client.TaskCancelling, client.TaskCancelled} {
		g.wantState(state, tree...)
		for _, id := range tree {
			refused(g.Agent.Create(ctx, ask(id), ""))(t, "task_stopped")
			refused(g.Agent.StartTask(ctx, client.NewTask{Title: "x", ParentID: id}, ""))(t, "task_stopped")
			refused(g.Agent.ReopenTask(ctx, id))(t, "task_stopped")
			refused(g.Agent.Send(ctx, bystander, client.NewMessage{Text: "x", FromTask: id}, ""))(t, "task_stopped")
		}
		apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{}))(t)
	}
	g.wantState(client.TaskFinished, done)
	apitest.Must(g.owner.Decide(ctx, spared.ID, client.NewDecision{Action: client.Approve}))(t)
}

func TestARecheckDoesNotBringBackAStoppedTasksRequest(t *testing.T) {
	g, ctx := start(t), t.Context()
	id := g.root()
	r := g.Ask(client.NewRequest{Title: "x", TaskID: id, ExpiresIn: 1})
	g.Advance(time.Second)
	g.Settled(r.ID)
	apitest.Must(g.owner.CancelTask(ctx, id))(t)
	refused(g.owner.Decide(ctx, r.ID, client.NewDecision{Action: client.Recheck}))(t, "task_stopped")
}

func TestAWaitingMailboxWakesForAMessageAndForStop(t *testing.T) {
	g, ctx := start(t), t.Context()
	for state, wake := range map[client.TaskState]func(id string){
		client.TaskActive:     func(id string) { g.say(id, "x") },
		client.TaskCancelling: func(id string) { apitest.Must(g.owner.CancelTask(ctx, id))(t) },
	} {
		id, woken := g.root(), make(chan client.Mailbox)
		g.fallSilent(id)
		go func() {
			box, _ := g.Agent.Mailbox(ctx, id, time.Hour)
			woken <- box
		}()
		// Its return shows that the wait has begun.
		g.until(id, func(t task.Task) bool { return !t.Silent() })
		wake(id)
		select {
		case box := <-woken:
			if box.State != state || (len(box.Items) == 1) != (state == client.TaskActive) {
				t.Errorf("got %+v", box)
			}
		case <-time.After(30 * time.Second):
			t.Fatal("the wait goes on")
		}
	}
}

func TestASilentTaskIsClosedUntilItsAgentReturns(t *testing.T) {
	g, ctx := start(t), t.Context()
	id, stopping, forgotten := g.root(), g.root(), g.root()
	child, sent := g.child(id), g.say(id, "x")
	apitest.Must(g.owner.CancelTask(ctx, stopping))(t)
	g.fallSilent(id, stopping, forgotten)
	apitest.Must(g.owner.CancelTask(ctx, forgotten))(t)
	g.wantState(client.TaskCancelled, stopping, forgotten)
	if got := apitest.Must(g.owner.GetTask(ctx, id))(t); !got.Silent {
		t.Errorf("got %+v", got)
	}
	g.wantReceipt(g.receipt(id, sent.ID), "unread", "target_closed")
	g.wantReceipt(g.say(id, "y"), misdirected, "target_closed")

	apitest.Must(g.Agent.UpdateTask(ctx, child, client.NewUpdate{Text: "back"}, ""))(t)
	g.wantReceipt(g.receipt(id, sent.ID), "queued", "")
	g.wantMailbox(id, 1, "x")
	g.fallSilent(id)
	if got := g.audit(id); !slices.Equal(got, []string{"task.started", "task.silent", "task.returned", "task.silent"}) {
		t.Errorf("the log has %q", got)
	}
}

func TestOnlyItsAgentsLongWaitIsASignOfLife(t *testing.T) {
	g := start(t)
	reading, asking, watched := g.root(), g.root(), g.root()
	ask := func(id string) client.Request { return g.Ask(client.NewRequest{Title: "x", TaskID: id}) }
	own, other := ask(asking), ask(watched)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go func() { _, _ = g.Agent.Mailbox(ctx, reading, time.Hour) }()
	go func() { _, _ = g.Agent.Wait(ctx, own, nil) }()
	go func() { _, _ = g.owner.Wait(ctx, other, nil) }()
	for range 5 {
		before := g.Now()
		g.Advance(silence / 2)
		for _, id := range []string{reading, asking} {
			g.until(id, func(t task.Task) bool { return t.HeardAt.After(before.Add(silence / 4)) })
		}
	}
	g.until(watched, task.Task.Silent)
	for _, id := range []string{reading, asking} {
		if got := g.audit(id); !slices.Equal(got, []string{"task.started"}) {
			t.Errorf("the log has %q", got)
		}
	}
}

func TestAChildFollowsItsParent(t *testing.T) {
	g, ctx := start(t), t.Context()
	g.bind("web")
	g.bind("api")
	line := []string{g.task(client.NewTask{Room: "web", Mode: "planning"})}
	for i := range 8 {
		line = append(line, g.child(line[i]))
	}
	if got := apitest.Must(g.owner.GetTask(ctx, line[8]))(t); got.Room != "web" || got.Mode != "planning" || got.ParentID != line[7] {
		t.Errorf("got %+v", got)
	}
	for field, spec := range map[string]client.NewTask{
		"parent_id": {Title: "x", ParentID: line[8]}, "room": {Title: "x", ParentID: line[0], Room: "api"}, "mode": {Title: "x", ParentID: line[0], Mode: "work"},
	} {
		refused(g.Agent.StartTask(ctx, spec, ""))(t, "invalid_params", field)
	}
	g.wantReceipt(g.say(line[1], "x"), misdirected, "subagent_target")
	g.wantReceipt(g.pass(line[0], line[2], "x"), misdirected, "subagent_target")
	g.wantReceipt(g.pass(line[1], line[0], "up"), "queued", "")
	down := g.pass(line[1], line[2], "down")
	apitest.Must(g.Agent.FinishTask(ctx, line[1], client.Finish{}))(t)
	g.wantReceipt(g.receipt(line[2], down.ID), "unread", "target_finished")
	g.wantState(client.TaskFinished, line[1:]...)
	if got := apitest.Must(g.owner.ListTasks(ctx, client.TaskActive, ""))(t).Items; len(got) != 1 || got[0].ID != line[0] {
		t.Errorf("the active tasks are %+v", got)
	}
}

func TestTitlesAndUpdatesAreMaskedAndSafeToRepeat(t *testing.T) {
	g, ctx := start(t), t.Context()
	secret := "ghp_" + strings.Repeat("aB3", 12)
	var id string
	for range 2 {
		id = apitest.Must(g.Agent.StartTask(ctx, client.NewTask{Title: "Use " + secret}, "k"))(t).ID
		apitest.Must(g.Agent.UpdateTask(ctx, id, client.NewUpdate{Text: "```\nPushed with " + secret + "\n```"}, "k"))(t)
	}
	got := apitest.Must(g.owner.GetTask(ctx, id))(t)
	if !strings.HasPrefix(got.Title, "Use ") || !strings.HasPrefix(got.Latest, "Pushed with ") || len(g.audit(id)) != 2 {
		t.Errorf("got %+v after %q", got, g.audit(id))
	}
	refused(g.Agent.StartTask(ctx, client.NewTask{Title: "x"}, "k"))(t, "idempotency_conflict")
	refused(g.Agent.UpdateTask(ctx, id, client.NewUpdate{Text: "x"}, "k"))(t, "idempotency_conflict")
	apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{Summary: secret}))(t)
	if strings.Contains(string(g.Stored()), secret) {
		t.Error("the database holds the credential")
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	g, ctx := start(t), t.Context()
	id, tooLong := g.root(), strings.Repeat("x", 32_001)
	sent, elsewhere, empty := g.say(id, "x"), g.say(g.root(), "y"), g.say(id, "")
	before := g.audit("")
	for _, c := range []struct {
		field string
		spec  client.NewTask
	}{
		{"title", client.NewTask{Title: " "}}, {"title", client.NewTask{Title: tooLong[:201]}}, {"mode", client.NewTask{Title: "x", Mode: "play"}},
		{"room", client.NewTask{Title: "x", Room: "nowhere"}}, {"parent_id", client.NewTask{Title: "x", ParentID: "\x00"}},
	} {
		refused(g.Agent.StartTask(ctx, c.spec, ""))(t, "invalid_params", c.field)
	}
	for _, text := range []string{" ", tooLong} {
		refused(g.Agent.UpdateTask(ctx, id, client.NewUpdate{Text: text}, ""))(t, "invalid_params", "text")
	}
	refused(g.Agent.FinishTask(ctx, id, client.Finish{Summary: tooLong, Force: true}))(t, "invalid_params", "summary")
	for _, wrong := range []string{"", elsewhere.ID, empty.ID} {
		refused(g.Agent.Acknowledge(ctx, id, sent.ID, wrong))(t, "invalid_params", "ids[1]")
	}
	refused(g.Agent.Acknowledge(ctx, id, slices.Repeat([]string{sent.ID}, 1001)...))(t, "invalid_params", "ids")
	refused(g.Agent.Mailbox(ctx, id, 2*time.Hour))(t, "invalid_params", "wait")
	refused(g.Agent.ListTasks(ctx, "", "nonsense"))(t, "invalid_params", "cursor")
	refused(g.owner.GetReceipt(ctx, id, elsewhere.ID))(t, "not_found")
	refused(g.owner.Acknowledge(ctx, id, sent.ID))(t, "forbidden")
	refused(g.owner.Mailbox(ctx, id, 0))(t, "forbidden")
	g.wantMailbox(id, 1, "x")
	if after := g.audit(""); len(after) != len(before) {
		t.Errorf("the log gained %q", after[len(before):])
	}
}
