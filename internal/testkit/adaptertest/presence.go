package adaptertest

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

func quietTaskNotifiesNobodyUntilItsPersonIsAway(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	owner.allowThreads()
	task := r.start(client.NewTask{Title: "Release", Quiet: true, Thread: true})
	r.update(task, client.NewUpdate{Text: "All done", Quiet: true})
	if r.platform.Silences {
		owner.wantCards(task.ID, 1)
		if m := owner.card(task.ID, "All done"); !m.Silent || m.Thread != "" {
			t.Errorf("the card is %+v", m)
		}
	} else {
		owner.wantCards(task.ID, 0)
		r.Write(func(tx *store.Tx) error {
			reports, err := mediation.Deliveries(tx, task.ID)
			if len(reports) != 1 || reports[0].State != mediation.Skipped {
				t.Errorf("the hidden card is reported as %+v", reports)
			}
			return err
		})
	}
	owner.setPresence("away")
	if !r.platform.Silences {
		owner.card(task.ID, "All done")
	}
	owner.wantCards(task.ID, 1)
	if m := owner.card(owner.startTask("Backup").ID); m.Silent {
		t.Errorf("an ordinary card is silent: %+v", m)
	}
}

func quietTaskSurfacesAheadOfItsRequest(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	task := r.start(client.NewTask{Title: "Release", Room: room.room, Quiet: true, Thread: true})
	r.rest(room.at.Chat)
	_, m := room.askIn(task)
	room.wantHeaded(task, m)
	loud := slices.DeleteFunc(room.cards(task.ID), func(m emulator.Message) bool { return m.Silent })
	if m.Silent || r.platform.Silences && len(loud) > 0 {
		t.Errorf("only the request should notify: %+v, %+v", m, loud)
	}
}

// setPresence gives away or back, and waits for the answer, which may follow what it releases.
func (p person) setPresence(command string) {
	p.r.t.Helper()
	p.r.chat.Say(p.user, p.at, "!"+command)
	p.sees("You are " + command)
}

func awayReleasesAHeldCardAndBackHoldsAgain(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	hold := func() client.Request { return r.Ask(client.NewRequest{Title: "Deploy?", NotifyAfter: 3600}) }
	held, answered := hold(), hold()
	r.cancel(answered.ID)
	owner.wantCards(held.ID, 0)

	owner.setPresence("away")
	owner.approve(held.ID)
	owner.approve(hold().ID)
	owner.wantCards(answered.ID, 0)

	owner.setPresence("back")
	owner.wantCards(hold().ID, 0)
}

func allowButtonsMakeGrantsThatCanBeKeptAndRevoked(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task, other := owner.startTask("Release"), owner.startTask("Backup")
	call := func(in client.Task, tool string, want client.State) client.Request {
		t.Helper()
		request := r.Ask(client.NewRequest{
			Title: "Use it?", TaskID: in.ID, Repeatable: true,
			Tool: &client.Tool{Name: tool, Input: json.RawMessage(`{"q":"a"}`)},
		})
		return r.wantState(request.ID, want)
	}
	r.wantText(owner.command("grants").Text, "no grants")

	first := call(task, "search", client.Pending)
	m := owner.card(first.ID)
	r.wantButtons(m, append([]string{"Allow for this task", "Allow for an hour"}, openButtons...)...)
	owner.tap(m, "Allow for this task")
	owner.closedCard(first.ID, "Approved by owner")
	owner.wantCards(call(task, "search", client.Approved).ID, 0)
	call(other, "search", client.Pending)

	owner.tap(owner.card(call(task, "fetch", client.Pending).ID), "Allow for an hour")
	call(other, "fetch", client.Approved)

	r.chat.Command(owner.user, owner.at, "grants")
	list := owner.sees("may do unasked", "1. fetch", "only for the task", "2. search")
	r.wantButtons(list, "Revoke 1", "Keep 1", "Revoke 2", "Keep 2")
	owner.tap(list, "Keep 2")
	r.wantButtons(owner.follows(list, "kept until it is revoked"), "Revoke 1", "Keep 1", "Revoke 2")
	call(other, "search", client.Approved)
	owner.tap(list, "Revoke 1")
	r.wantButtons(owner.follows(list, "1. search"), "Revoke 1")
	r.wantText(owner.tap(list, "Revoke 1").Text, "It ended") // the old button is still for its own grant
	call(other, "search", client.Approved)
	call(other, "fetch", client.Pending)
}

func newReachesOnlyARenewableTask(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	plain := owner.startTask("Release")
	r.wantText(owner.command("new").Text, "Nothing was started")
	renewable := r.start(client.NewTask{Title: "Chat", Renewable: true})
	owner.card(renewable.ID)
	r.wantText(owner.reply(owner.card(plain.ID), "!new").Text, "Nothing was started")
	r.chat.Command(owner.user, owner.at, "new")
	r.wantMail(renewable, "/new")
	r.wantMail(plain)
}
