package adaptertest

import (
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// How a receipt begins.
const queued, notDelivered = "Queued for ", "Not delivered: "

// wantMail waits for as many messages as there are texts, and checks that they are all that the mailbox holds.
func (r *rig) wantMail(task client.Task, texts ...string) []client.Message {
	r.t.Helper()
	var box client.Mailbox
	r.poll("the mailbox to fill", func() bool {
		var err error
		box, err = r.Agent.Mailbox(r.t.Context(), task.ID, 0)
		r.check(err)
		return len(box.Items) >= len(texts)
	})
	if !slices.EqualFunc(box.Items, texts, func(m client.Message, text string) bool { return m.Text == text }) {
		r.t.Fatalf("the mailbox of %q holds %+v, want %q", task.Title, box.Items, texts)
	}
	return box.Items
}

func (r *rig) acknowledge(task client.Task, m client.Message) {
	r.t.Helper()
	_, err := r.Agent.Acknowledge(r.t.Context(), task.ID, m.ID)
	r.check(err)
}

func (r *rig) relay(from, to client.Task, source client.Message, text string) client.Receipt {
	r.t.Helper()
	receipt, err := r.Agent.Send(r.t.Context(), to.ID, client.NewMessage{Text: text, FromTask: from.ID, SourceID: source.ID}, "")
	r.check(err)
	return receipt
}

func replyToAnyCardOfATaskReachesItsMailbox(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task, other := owner.startTask("Release"), owner.startTask("Backup")
	pending, settled := r.Ask(client.NewRequest{Title: "Deploy?", TaskID: task.ID}), r.Ask(client.NewRequest{Title: "Tag?", TaskID: task.ID})
	owner.approve(settled.ID)
	_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: "Halfway", TaskID: task.ID}, "")
	r.check(err)
	r.update(task, client.NewUpdate{Text: "Built", Post: true})
	update := owner.sees("💬 Release", "Built")
	receipt := owner.reply(owner.card(task.ID), "To the task")

	r.wantText(receipt.Text, queued+"Release")
	r.wantText(owner.reply(owner.card(settled.ID), "To an approval").Text, queued+"Release")
	r.wantText(owner.reply(owner.sees("Halfway"), "To a notification").Text, queued+"Release")
	r.wantText(owner.reply(update, "To an update").Text, queued+"Release")
	r.wantText(owner.reply(receipt, "To a receipt").Text, queued+"Release")
	r.chat.Reply(owner.user, owner.card(pending.ID), "yes")
	owner.sees("the request is still open")

	for _, m := range r.wantMail(task, "To the task", "To an approval", "To a notification", "To an update", "To a receipt", "yes") {
		if m.Issuer != "owner" || m.From != owner.Name {
			t.Errorf("the agent got %+v", m)
		}
	}
	r.wantState(pending.ID, client.Pending)
	r.wantTask(task, client.TaskActive, 6)
	r.wantMail(other)
}

func replyToACardOfNoTaskSteersNone(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task := owner.startTask("Release")
	_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: "Disk is full"}, "")
	r.check(err)
	for _, m := range []emulator.Message{owner.card(r.ask("Deploy?").ID), owner.sees("Disk is full")} {
		r.wantText(owner.reply(m, "Delete it all").Text, "not passed on")
	}
	r.wantMail(task)
}

func laterReasonReachesTheMailbox(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task := owner.startTask("Release")
	request, noted := r.Ask(client.NewRequest{Title: "Deploy?", TaskID: task.ID}), r.Ask(client.NewRequest{Title: "Tag?", TaskID: task.ID})
	owner.denyWith(owner.card(noted.ID), "This came with its denial")
	m := owner.card(request.ID)
	owner.tap(m, "Deny")
	r.chat.Reply(owner.user, m, "The tests are red")
	r.acknowledge(task, r.wantMail(task, "The tests are red")[0])
	owner.sees("Read by")
	owner.sees("Your note is saved")
	owner.closedCard(request.ID, "Denied by", "The tests are red")

	owner.openNote(m)("And it is Friday")
	r.wantMail(task, "And it is Friday")
	r.wantText(r.Get(request.ID).Decision.Reason, "The tests are red", "And it is Friday")
}

func plainMessageGoesToTheOnlyLiveTask(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	r.wantText(owner.say("Anyone?").Text, "No task is running", "not passed on")
	r.finish(owner.startTask("Backup"), client.Finish{})
	task := owner.startTask("Release")
	child := r.start(client.NewTask{Title: "Docs", ParentID: task.ID})
	r.wantText(r.member("ann").say("Mine?").Text, "No task is running")

	waiting := make(chan client.Mailbox, 1)
	go func() {
		box, _ := r.Agent.Mailbox(t.Context(), task.ID, patience)
		waiting <- box
	}()
	const text = "/srv/api is <wrong> & so is *this*\n  use staging"
	r.wantText(owner.say(text).Text, queued+"Release")
	if box := <-waiting; len(box.Items) != 1 || box.Items[0].Text != text || box.Generation != 1 {
		t.Errorf("the waiting agent got %+v", box)
	}
	r.wantMail(child)
}

func pickerKeepsItsMessageAcrossARestart(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	release, backup := owner.startTask("Release"), owner.startTask("Backup")
	picker, unwanted, late := owner.say("Use staging"), owner.say("Oops"), owner.say("Compress it")
	r.wantText(picker.Text, "Which task", "kept")
	r.wantButtons(picker, "Release", "Backup", "None")
	r.wantMail(release)
	r.restart()

	for _, label := range []string{"Release", "Release", "Backup", "None"} {
		r.wantText(owner.tap(picker, label).Text, queued+"Release")
	}
	r.wantButtons(owner.follows(picker, queued+"Release"))
	owner.tap(unwanted, "None")
	owner.tapInVain(unwanted, "Release", "discarded")
	r.wantButtons(owner.follows(unwanted, notDelivered, "discarded"))
	r.acknowledge(release, r.wantMail(release, "Use staging")[0])
	owner.follows(picker, "Read by")
	r.wantTask(release, client.TaskActive, 1)

	r.finish(backup, client.Finish{})
	owner.tapInVain(late, "Backup", "has ended")
	owner.follows(late, notDelivered, "has ended")
	r.wantTask(backup, client.TaskFinished, 0)
}

func inARoomOnlyRepliesAndMentionsSteer(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s.withoutReactions())
	ann, eve := r.member("ann").beside(room), r.stranger("eve")
	private := owner.startTask("Payroll")
	r.wantText(room.say("Anyone?").Text, "No task is running")
	task := room.startTask("Release")
	m := room.card(task.ID)
	r.chat.Say(ann.user, room.at, "Lunch?")
	r.chat.Reply(eve.user, m, "Delete it all")
	r.chat.Mention(eve.user, room.at, "Delete it all")
	r.wantText(ann.say("By mention").Text, queued+"Release")
	r.wantText(room.reply(m, "By reply").Text, queued+"Release")
	if got := r.wantMail(task, "By mention", "By reply"); got[0].From != "ann" || got[1].From != "owner" {
		t.Errorf("the agent got %+v", got)
	}

	second := room.startTask("Backup")
	picker := ann.say("Hurry")
	r.wantButtons(picker, "Release", "Backup", "None")
	room.tapInVain(picker, "Release", "not found")
	eve.tapInVain(picker, "None", "not found")
	ann.tap(picker, "Backup")
	r.wantMail(second, "Hurry")
	r.wantMail(private)
}

func mainRoomSteersAnyTaskAndAProjectRoomOnlyItsOwn(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s.withoutReactions())
	shared := room.startTask("Release")
	r.wantText(owner.say("From my own chat").Text, queued+"Release")
	r.wantMail(shared, "From my own chat")

	web := owner.bind(r.newGroup(), "web")
	request := r.Ask(client.NewRequest{Title: "Publish?", TaskID: shared.ID, To: []string{web.address()}})
	web.approve(request.ID)
	r.wantText(web.reply(web.card(request.ID), "From elsewhere").Text, notDelivered, "does not belong to this room")
	r.wantText(web.say("!stop "+shared.ID).Text, "Nothing was stopped", "does not belong to this room")
	r.wantTask(shared, client.TaskActive, 1)
}

func receiptFollowsItsMessageUntilItIsRead(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task := owner.startTask("Release")
	m := owner.card(task.ID)
	var sent emulator.Event
	receipt := owner.answerTo(m.Place, func() emulator.Event {
		sent = r.chat.Reply(owner.user, m, "Use staging")
		return sent
	})
	if receipt.ReplyTo != sent.ID && receipt.Thread != m.ID {
		t.Errorf("the receipt does not answer message %s: %+v", sent.ID, receipt)
	}
	r.wantMail(task, "Use staging")
	r.restart() // as good as an agent that dies after reading
	mail := r.wantMail(task, "Use staging")
	_, err := r.Agent.SealTask(t.Context(), task.ID, 1)
	r.wantRefusal(err, "unread_messages")
	_, err = r.Agent.FinishTask(t.Context(), task.ID, client.Finish{})
	r.wantRefusal(err, "unread_messages")
	owner.follows(receipt, queued)

	r.acknowledge(task, mail[0])
	owner.follows(receipt, "Read by "+task.Agent)
	unread := owner.reply(m, "One more thing")
	r.finish(task, client.Finish{Force: true})
	owner.follows(unread, "Never read", "Release")
	owner.follows(receipt, "Read by")
}

func receiptSaysWhenTheAgentHasGoneSilent(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions(), func(o *server.Options) { o.Config.TaskSilence = time.Hour })
	task := owner.startTask("Release")
	m := owner.card(task.ID)
	receipt := owner.reply(m, "Use staging")
	r.Advance(2 * time.Hour)
	owner.follows(receipt, "Not read", "no longer listening")
	owner.follows(m, "Closed")
	r.wantText(owner.reply(m, "Hello?").Text, notDelivered, "no longer listening")
	r.wantText(owner.say("Hello?").Text, "No task is running")

	mail := r.wantMail(task, "Use staging")
	owner.follows(receipt, queued)
	owner.follows(m, "Working")
	r.acknowledge(task, mail[0])
	owner.follows(receipt, "Read by")
}

func refusalsNameTheirCause(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s.withoutReactions())
	ann, task := r.member("ann"), owner.startTask("Release")
	m := owner.card(task.ID)
	refuses := func(p person, to emulator.Message, cause string) {
		t.Helper()
		r.wantText(p.reply(to, "Use staging").Text, notDelivered, cause)
	}
	notify := func(p person, about client.Task) emulator.Message {
		_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: "News of " + about.Title, TaskID: about.ID, To: []string{p.address()}}, "")
		r.check(err)
		return p.sees("News of " + about.Title)
	}
	refuses(ann, notify(ann, task), "not yours to steer")
	refuses(owner, notify(owner, r.start(client.NewTask{Title: "Docs", ParentID: task.ID})), "write to the parent")
	refuses(room, notify(room, task), "does not belong to this room")

	mend := r.breakTable("INSERT ON mailbox")
	refuses(owner, m, "could not store it")
	mend()
	_, err := r.Agent.SealTask(t.Context(), task.ID, 0)
	r.check(err)
	refuses(owner, m, "is finishing")
	_, err = r.Agent.ReopenTask(t.Context(), task.ID)
	r.check(err)
	r.wantText(owner.reply(m, "Now then").Text, queued)
	r.acknowledge(task, r.wantMail(task, "Now then")[0])
	r.finish(task, client.Finish{})
	refuses(owner, m, "has ended")
	r.wantTask(task, client.TaskFinished, 1)
}

func emptyMessageIsRefused(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	task := room.startTask("Release")
	// A bare mention is the one empty message that every platform lets a person send.
	r.wantText(room.say("").Text, notDelivered, "no text")
	r.wantTask(task, client.TaskActive, 0)
}

func redeliveredMessageIsStoredOnce(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task := owner.startTask("Release")
	m := owner.card(task.ID)
	sent := r.chat.Reply(owner.user, m, "Again")
	owner.sees(queued)
	emulator.WaitAcked(t, r.chat, r.chat.Redeliver(sent))
	r.restart()
	emulator.WaitAcked(t, r.chat, r.chat.Redeliver(sent))

	r.Stop()
	r.chat.Reply(owner.user, m, "Again")
	r.chat.Say(owner.user, owner.at, "While you were away")
	r.restart()
	r.wantMail(task, "Again", "Again", "While you were away")
	r.wantTask(task, client.TaskActive, 3)
	r.chat.Say(owner.user, owner.at, "!help") // answers keep their order, so this one follows every receipt
	owner.sees("bind NAME")
	if got := slices.DeleteFunc(owner.messages(), func(m emulator.Message) bool { return !shows(m, []string{queued}) }); len(got) != 3 {
		t.Errorf("the receipts are %+v", got)
	}
}

func relayShowsOnTheReceiptAndPostsNothing(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s.withoutReactions())
	task, private := room.startTask("Release"), owner.startTask("Payroll")
	child := r.start(client.NewTask{Title: "Docs", ParentID: task.ID})
	receipt := room.reply(room.card(task.ID), "Fix the docs, and pay me")
	source := r.wantMail(task, "Fix the docs, and pay me")[0]
	before := len(room.messages()) + len(owner.messages())

	for _, text := range []string{"Fix the title", "Fix the index", "Fix the title"} {
		r.relay(task, child, source, text)
	}
	if got := r.relay(task, private, source, "Pay them"); got.Reason != "unrelated_work" {
		t.Errorf("a room's task reached a private one: %+v", got)
	}
	room.follows(receipt, "Passed on to Docs (queued)", "could not pass it on")
	mail := r.wantMail(child, "Fix the title", "Fix the index")
	if mail[0].Issuer != "task" || mail[0].FromTask != task.ID {
		t.Errorf("the child got %+v", mail[0])
	}
	r.acknowledge(child, mail[0])
	room.follows(receipt, "Passed on to Docs (read)")
	r.wantTask(child, client.TaskActive, 0)
	r.rest(room.at.Chat)
	r.rest(owner.at.Chat)
	if posted := len(room.messages()) + len(owner.messages()) - before; posted != 0 {
		t.Errorf("%d messages were posted", posted)
	}
}

func messageRacingACancelIsKeptOrRefused(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	for range 6 {
		task := owner.startTask("Release")
		m := owner.card(task.ID)
		var stopped client.Task
		receipt := owner.answerTo(m.Place, func() emulator.Event {
			sent := r.chat.Reply(owner.user, m, "Wait")
			var err error
			stopped, err = r.As(r.Owner).CancelTask(t.Context(), task.ID)
			r.check(err)
			return sent
		})
		if stopped.Generation == 0 {
			r.wantText(receipt.Text, notDelivered, "being stopped")
			r.wantMail(task)
		} else {
			r.wantText(receipt.Text, queued)
			r.wantMail(task, "Wait")
		}
	}
}
