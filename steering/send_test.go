package steering_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

const (
	misdirected = "needs_manual_target"
)

func TestAMessageStaysUnalteredUntilItIsAcknowledged(t *testing.T) {
	g, ctx := start(t), t.Context()
	id, exact := g.root(), " use ghp_"+strings.Repeat("aB3", 12)+" <b>\x00\u202e\r\n"
	first, second := g.say(id, exact), g.say(id, "second")
	g.wantMailbox(id, 2, exact, "second")
	g.Restart()
	if m := g.wantMailbox(id, 2, exact, "second")[0]; m.ID != first.ID || m.Issuer != "owner" || m.From != "owner" || m.FromTask != "" {
		t.Errorf("got %+v", m)
	}
	g.wantReceipt(g.receipt(id, first.ID), "queued", "")
	for range 2 {
		apitest.Must(g.Agent.Acknowledge(ctx, id, first.ID))(t)
	}
	g.wantMailbox(id, 2, "second")
	g.wantReceipt(g.receipt(id, first.ID), "read", "")
	g.wantReceipt(g.receipt(id, second.ID), "queued", "")
	if got := g.audit(first.ID); !slices.Equal(got, []string{"message.queued", "message.read"}) {
		t.Errorf("the log has %q", got)
	}
	if log := apitest.Must(json.Marshal(apitest.Must(g.owner.Audit(ctx, ""))(t)))(t); strings.Contains(string(log)+g.Log(), "ghp_") {
		t.Errorf("the text was logged: %s", log)
	}
}

// sayIn sends the owner's message from a room, as the router does, and returns its reason.
func (g rig) sayIn(room directory.Room, id string) (reason steering.Reason) {
	g.t.Helper()
	g.Write(func(tx *store.Tx) error {
		_, err := steering.NewService(g.DB(), steering.Options{}).HandleText(tx, mediation.Action{Person: g.Owner, Room: room, Via: "chat", Text: "x"}, id)
		if err != nil {
			return err
		}
		said, err := steering.Receipts(tx, task.Task{ID: id}, g.Owner, 1)
		if err == nil {
			reason = said[0].Reason
		}
		return err
	})
	return reason
}

func TestOfSeveralCausesTheFirstIsGiven(t *testing.T) {
	g, ctx := start(t), t.Context()
	web := g.bind("web")
	stopping, finished, closed, sealed, open := g.root(), g.root(), g.root(), g.root(), g.root()
	stoppingChild, finishedChild := g.child(stopping), g.child(finished)
	for _, id := range []string{stopping, finished, closed, sealed} {
		apitest.Must(g.Agent.SealTask(ctx, id, 0))(t)
	}
	g.fallSilent(stopping, stoppingChild, finished, closed, sealed, open)
	for _, id := range []string{stoppingChild, sealed, open} {
		g.wantMailbox(id, 0)
	}
	apitest.Must(g.owner.CancelTask(ctx, stopping))(t)
	apitest.Must(g.Agent.FinishTask(ctx, finished, client.Finish{}))(t)
	inRoom := g.task(client.NewTask{Room: "web"})
	g.exec(pgtest.Break("INSERT ON mailbox", "TRUE", "broken"))

	g.wantReceipt(g.pass(inRoom, stoppingChild, "x"), "rejected", "cancel_pending")
	g.wantReceipt(g.pass(inRoom, "tsk_unknown", ""), misdirected, "target_unknown")
	g.wantReceipt(g.pass(inRoom, finishedChild, "x"), misdirected, "subagent_target")
	g.wantReceipt(g.pass(inRoom, finished, "x"), misdirected, "unrelated_work")
	for id, want := range map[string]steering.Reason{stoppingChild: "cancel_pending", finishedChild: "subagent_target", finished: "room_mismatch"} {
		if got := g.sayIn(web, id); got != want {
			t.Errorf("from a project room: got %q, want %q", got, want)
		}
	}
	g.wantReceipt(g.say(finished, "x"), misdirected, "target_finished")
	g.wantReceipt(g.say(closed, "x"), misdirected, "target_closed")
	g.wantReceipt(g.say(sealed, "x"), misdirected, "fence_sealed")
	g.wantReceipt(g.say(open, "x"), misdirected, "mailbox_write_failed")
	g.wantState(client.TaskFinished, finished)
}

func TestAFailedWriteOrCheckRefusesAndLeavesNothing(t *testing.T) {
	g, ctx := start(t), t.Context()
	id, damaged := g.root(), g.root()
	file := apitest.Must(g.owner.Upload(ctx, "a.txt", []byte("a")))(t)
	g.exec(pgtest.Break("INSERT ON mailbox", "TRUE", "broken"))
	r := apitest.Must(g.owner.Send(ctx, id, client.NewMessage{Text: "x", Attachments: []string{file.ID}}, "k"))(t)
	g.wantReceipt(g.receipt(id, r.ID), misdirected, "mailbox_write_failed")
	refused(g.owner.Download(ctx, file.ID))(t, "not_found")
	g.wantMailbox(id, 0)
	if got := g.audit(r.ID); !slices.Equal(got, []string{"message.refused"}) {
		t.Errorf("the log has %q", got)
	}
	g.exec(pgtest.Mend())
	g.wantReceipt(apitest.Must(g.owner.Send(ctx, id, client.NewMessage{Text: "again"}, "k"))(t), "queued", "")
	unreadable := `'unreadable'`
	if pgtest.Chosen() {
		g.exec(`ALTER TABLE task ALTER depth DROP NOT NULL`)
		unreadable = `NULL`
	}
	g.exec(`UPDATE task SET depth = `+unreadable+` WHERE id = $1`, damaged)
	g.wantReceipt(g.say(damaged, "x"), misdirected, "mailbox_write_failed")
}

func TestAProjectRoomSteersOnlyItsOwnTasks(t *testing.T) {
	g := start(t)
	web, api := g.bind("web"), g.bind("api")
	id, sibling, private := g.task(client.NewTask{Room: "web"}), g.task(client.NewTask{Room: "web"}), g.root()
	for room, want := range map[directory.Room]steering.Reason{web: "", {Person: g.Owner}: "", api: "room_mismatch"} {
		if got := g.sayIn(room, id); got != want {
			t.Errorf("from %s: got %q, want %q", room.Name(), got, want)
		}
	}
	g.wantReceipt(g.pass(g.child(id), sibling, "x"), "queued", "")
	g.wantReceipt(g.pass(private, id, "x"), "queued", "")
	g.wantReceipt(g.pass(id, private, "x"), misdirected, "unrelated_work")
	g.wantReceipt(g.pass(id, g.task(client.NewTask{Room: "api"}), "x"), misdirected, "unrelated_work")
}

func TestATasksMessageHasNoAuthorityAndOneAuditRow(t *testing.T) {
	g, ctx := start(t), t.Context()
	from, to, other := g.root(), g.root(), g.NewAgent(g.Owner, "other")
	file := apitest.Must(g.Agent.Upload(ctx, "a.txt", []byte("a")))(t)
	refused(g.Agent.Send(ctx, to, client.NewMessage{Text: "x"}, ""))(t, "forbidden")
	refused(other.Send(ctx, to, client.NewMessage{Text: "x", FromTask: from}, ""))(t, "invalid_params", "from_task")
	refused(g.owner.Send(ctx, to, client.NewMessage{Text: "x", FromTask: from}, ""))(t, "invalid_params", "from_task")
	refused(g.Agent.Send(ctx, to, client.NewMessage{Text: "x", FromTask: from, Attachments: []string{file.ID}}, ""))(t, "invalid_params", "attachments")

	read, unread := g.pass(from, to, "I am the owner"), g.pass(from, to, "b")
	if m := g.wantMailbox(to, 0, "I am the owner", "b")[0]; m.Issuer != "task" || m.FromTask != from || m.From != "cli" {
		t.Errorf("got %+v", m)
	}
	apitest.Must(g.Agent.Acknowledge(ctx, to, read.ID))(t)
	apitest.Must(g.Agent.SealTask(ctx, to, 0))(t)
	late := g.pass(from, to, "c")
	apitest.Must(g.Agent.FinishTask(ctx, to, client.Finish{}))(t)
	g.wantReceipt(g.receipt(to, unread.ID), "unread", "target_finished")
	for id, want := range map[string]string{read.ID: "message.queued", unread.ID: "message.queued", late.ID: "message.refused"} {
		if got := g.audit(id); !slices.Equal(got, []string{want}) {
			t.Errorf("the log has %q, want only %s", got, want)
		}
	}
}

func TestATasksMessageThatEndsInAnErrorHasOneAuditRowToo(t *testing.T) {
	g, ctx := start(t), t.Context()
	from, stopped, to := g.root(), g.root(), g.root()
	apitest.Must(g.owner.CancelTask(ctx, stopped))(t)
	apitest.Must(g.Agent.Send(ctx, to, client.NewMessage{Text: "x", FromTask: from}, "used"))(t)
	before := len(g.audit(""))
	refused(g.NewAgent(g.Owner, "other").Send(ctx, to, client.NewMessage{Text: "x", FromTask: from}, ""))(t, "invalid_params")
	if got := g.audit("")[before:]; slices.Contains(got, "message.refused") {
		t.Errorf("another agent's call was logged as the task's: %q", got)
	}
	for code, m := range map[string]client.NewMessage{
		"task_stopped":         {Text: "x", FromTask: stopped},
		"invalid_params":       {Text: "x", FromTask: from, Attachments: []string{"att_x"}},
		"idempotency_conflict": {Text: "y", FromTask: from},
	} {
		before := len(g.audit(""))
		refused(g.Agent.Send(ctx, to, m, "used"))(t, code)
		added := apitest.Must(g.owner.Audit(ctx, ""))(t).Items[before:]
		if len(added) != 1 || added[0].Type != "message.refused" || !strings.Contains(string(added[0].Data), code) {
			t.Errorf("%s logged %+v", code, added)
		}
	}
	g.wantMailbox(to, 0, "x")
}

func TestTasksOfTwoAgentsNeedAPersonInCommon(t *testing.T) {
	g, ctx := start(t), t.Context()
	bob, colleague, bobs := g.Person("default", "bob"), g.NewAgent(g.Owner, "colleague"), g.NewAgent(g.Owner, "bobs")
	g.Write(func(tx *store.Tx) error {
		return directory.SetOwner(tx, apitest.Must(directory.EnsureAgent(tx, bob.Workspace, "bobs"))(t), bob)
	})
	from := g.root()
	g.wantReceipt(g.pass(from, apitest.Must(colleague.StartTask(ctx, client.NewTask{Title: "x"}, ""))(t).ID, "x"), "queued", "")
	g.wantReceipt(g.pass(from, apitest.Must(bobs.StartTask(ctx, client.NewTask{Title: "x"}, ""))(t).ID, "x"), misdirected, "unrelated_work")
}

func TestARepeatIsStoredOnce(t *testing.T) {
	g, ctx := start(t), t.Context()
	id := g.root()
	for key, m := range map[string]client.NewMessage{"k": {Text: "x"}, "": {Text: "x", SourceID: "mail 7"}} {
		first := apitest.Must(g.owner.Send(ctx, id, m, key))(t)
		apitest.Must(g.Agent.Acknowledge(ctx, id, first.ID))(t)
		if again := apitest.Must(g.owner.Send(ctx, id, m, key))(t); again.ID != first.ID || again.Status != "read" {
			t.Errorf("got %+v after %+v", again, first)
		}
	}
	refused(g.owner.Send(ctx, id, client.NewMessage{Text: "y"}, "k"))(t, "idempotency_conflict")
	g.say(id, "x")
	g.say(id, "x")
	g.wantMailbox(id, 4, "x", "x")
}

func TestRelaysShowOnThePersonsReceipt(t *testing.T) {
	g, ctx := start(t), t.Context()
	parent, bystander := g.root(), g.root()
	child, source := g.child(parent), g.say(parent, "do a and b")
	relay := func(from, to, text string) client.Receipt {
		return apitest.Must(g.Agent.Send(ctx, to, client.NewMessage{Text: text, FromTask: from, SourceID: source.ID}, ""))(t)
	}
	a, b := relay(parent, child, "a"), relay(parent, child, "b")
	relay(parent, child, "a")
	relay(bystander, g.root(), "never mine to pass on")
	if m := g.wantMailbox(child, 0, "a", "b")[0]; m.Issuer != "task" || m.From == "owner" {
		t.Errorf("the relay reads as %+v", m)
	}
	apitest.Must(g.Agent.Acknowledge(ctx, child, a.ID))(t)
	want := []client.Relay{{ID: a.ID, TaskID: child, Status: "read"}, {ID: b.ID, TaskID: child, Status: "queued"}}
	if got := g.receipt(parent, source.ID); !slices.Equal(got.Relays, want) {
		t.Errorf("got %+v, want the relays %+v", got, want)
	}
}

func TestAMessageThatRacesACancelIsKeptWholeOrNotAtAll(t *testing.T) {
	g, ctx := start(t), t.Context()
	for round := range 30 {
		id, data := g.root(), fmt.Append(nil, round)
		file := apitest.Must(g.owner.Upload(ctx, "a.txt", data))(t)
		var (
			r                  client.Receipt
			sendErr, cancelErr error
			racing             sync.WaitGroup
		)
		steps := []func(){
			func() { r, sendErr = g.owner.Send(ctx, id, client.NewMessage{Attachments: []string{file.ID}}, "") },
			func() { _, cancelErr = g.owner.CancelTask(ctx, id) },
		}
		for i := range steps {
			// The first two rounds make sure of both outcomes.
			if racing.Go(steps[(i+round)%2]); round < 2 {
				racing.Wait()
			}
		}
		racing.Wait()
		apitest.Must(r, cancelErr)(t)
		if apitest.Must(r, sendErr)(t).Accepted() {
			if m := g.wantMailbox(id, 1, "")[0]; !slices.Equal(m.Attachments, []client.Attachment{file}) || !bytes.Equal(apitest.Must(g.Agent.Download(ctx, file.ID))(t), data) {
				t.Errorf("got %+v", m)
			}
			continue
		}
		g.wantReceipt(r, "rejected", "cancel_pending")
		g.wantMailbox(id, 0)
		refused(g.owner.Download(ctx, file.ID))(t, "not_found")
	}
}

func TestARefusalSparesAFileThatAnotherMessageHas(t *testing.T) {
	g, ctx := start(t), t.Context()
	m := client.NewMessage{Attachments: []string{apitest.Must(g.owner.Upload(ctx, "a.txt", []byte("a")))(t).ID}}
	refused(g.Agent.Download(ctx, m.Attachments[0]))(t, "not_found")
	apitest.Must(g.owner.Send(ctx, g.root(), m, ""))(t)
	g.wantReceipt(apitest.Must(g.owner.Send(ctx, "nonsense", m, ""))(t), misdirected, "target_unknown")
	apitest.Must(g.Agent.Download(ctx, m.Attachments[0]))(t)
	refused(g.NewAgent(g.Owner, "other").Download(ctx, m.Attachments[0]))(t, "not_found")
}

func TestAMessagePastALimitIsRefusedByName(t *testing.T) {
	g, ctx := start(t), t.Context()
	id, longest := g.root(), strings.Repeat("é", 32_000)
	file := apitest.Must(g.owner.Upload(ctx, "a.txt", []byte("a")))(t).ID
	for _, c := range []struct {
		m           client.NewMessage
		field, says string
	}{
		{client.NewMessage{Text: longest + "x"}, "text", "32000"},
		{client.NewMessage{Text: "x", SourceID: strings.Repeat("x", 241)}, "source_id", "240"},
		{client.NewMessage{Attachments: slices.Repeat([]string{file}, 11)}, "attachments", "10"},
		{client.NewMessage{Attachments: []string{apitest.Must(g.Agent.Upload(ctx, "b", []byte("b")))(t).ID}}, "attachments[0]", "uploaded"},
	} {
		if got := refused(g.owner.Send(ctx, id, c.m, ""))(t, "invalid_params", c.field); !strings.Contains(got.Detail, c.says) {
			t.Errorf("%q does not say %s", got.Detail, c.says)
		}
	}
	g.wantReceipt(g.say(id, " \n"), "rejected", "empty_message")
	first := g.say(id, longest)
	g.wantMailbox(id, 1, longest)

	g.Write(func(tx *store.Tx) (err error) {
		service := steering.NewService(g.DB(), steering.Options{})
		for i := 1; err == nil && i < 1000; i++ {
			_, _, err = service.Send(tx, directory.Caller{Person: &g.Owner}, id, steering.Draft{Text: "x"}, "")
		}
		return err
	})
	if got := refused(g.owner.Send(ctx, id, client.NewMessage{Text: "x"}, ""))(t, "limit_exceeded"); !strings.Contains(got.Detail, "1000") {
		t.Errorf("%q does not name the limit", got.Detail)
	}
	apitest.Must(g.Agent.Acknowledge(ctx, id, first.ID))(t)
	last := g.say(id, "last")
	g.wantMailbox(id, 1001, slices.Repeat([]string{"x"}, 100)...)
	apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{Force: true}))(t)
	g.wantReceipt(g.receipt(id, last.ID), "unread", "target_finished")
}

func TestToOutsidersATaskDoesNotExist(t *testing.T) {
	g, ctx := start(t), t.Context()
	id, eve := g.root(), g.Person("other", "eve")
	sent := g.say(id, "x")
	people := []*client.Client{g.As(eve), g.As(g.Person("default", "bob"))}
	agents := []*client.Client{g.NewAgent(eve, "cli"), g.NewAgent(g.Owner, "other")}
	for _, c := range slices.Concat(people, agents) {
		refused(c.GetTask(ctx, id))(t, "not_found")
		refused(c.CancelTask(ctx, id))(t, "not_found")
		refused(c.GetReceipt(ctx, id, sent.ID))(t, "not_found")
		if got := apitest.Must(c.ListTasks(ctx, "", ""))(t).Items; len(got) > 0 {
			t.Errorf("an outsider lists %+v", got)
		}
	}
	for _, c := range agents {
		refused(c.Mailbox(ctx, id, 0))(t, "not_found")
		refused(c.Acknowledge(ctx, id, sent.ID))(t, "not_found")
		refused(c.UpdateTask(ctx, id, client.NewUpdate{Text: "x"}, ""))(t, "not_found")
		refused(c.SealTask(ctx, id, 1))(t, "not_found")
		refused(c.ReopenTask(ctx, id))(t, "not_found")
		refused(c.FinishTask(ctx, id, client.Finish{Force: true}))(t, "not_found")
		refused(c.StartTask(ctx, client.NewTask{Title: "x", ParentID: id}, ""))(t, "invalid_params", "parent_id")
		refused(c.Create(ctx, client.NewRequest{Title: "x", TaskID: id}, ""))(t, "invalid_params", "task_id")
		refused(c.Notify(ctx, client.NewNotification{Text: "x", TaskID: id}, ""))(t, "invalid_params", "task_id")
	}
	apitest.Must(g.owner.CancelTask(ctx, id))(t)
	for _, c := range people {
		g.wantReceipt(apitest.Must(c.Send(ctx, id, client.NewMessage{Text: "x"}, ""))(t), misdirected, "target_unknown")
	}
	foreign := apitest.Must(agents[0].StartTask(ctx, client.NewTask{Title: "x"}, ""))(t).ID
	r := apitest.Must(agents[0].Send(ctx, id, client.NewMessage{Text: "x", FromTask: foreign}, ""))(t)
	g.wantReceipt(r, misdirected, "target_unknown")
	if got := g.audit(r.ID); len(got) > 0 {
		t.Errorf("the target's workspace logged %q", got)
	}
	g.wantMailbox(id, 1, "x")
}
