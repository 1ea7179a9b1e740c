package adaptertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

func (r *rig) start(spec client.NewTask) client.Task {
	r.t.Helper()
	task, err := r.Agent.StartTask(r.t.Context(), spec, "")
	r.check(err)
	return task
}

// startTask starts a task where the person is looking, and waits for its card.
func (p person) startTask(title string) client.Task {
	p.r.t.Helper()
	task := p.r.start(client.NewTask{Title: title, Room: p.room})
	p.card(task.ID)
	return task
}

func (r *rig) update(task client.Task, u client.NewUpdate) {
	r.t.Helper()
	_, err := r.Agent.UpdateTask(r.t.Context(), task.ID, u, "")
	r.check(err)
}

func (r *rig) finish(task client.Task, f client.Finish) {
	r.t.Helper()
	_, err := r.Agent.FinishTask(r.t.Context(), task.ID, f)
	r.check(err)
}

func (r *rig) wantTask(task client.Task, state client.TaskState, generation int64) {
	r.t.Helper()
	got, err := r.Agent.GetTask(r.t.Context(), task.ID)
	r.check(err)
	if got.State != state || got.Generation != generation {
		r.t.Errorf("%q is %s at generation %d, want %s at %d", got.Title, got.State, got.Generation, state, generation)
	}
}

// follows waits for a message to be edited to show all of the texts.
func (p person) follows(m emulator.Message, texts ...string) emulator.Message {
	p.r.t.Helper()
	return p.waitFor(func(now emulator.Message) bool { return now.ID == m.ID && shows(now, texts) })
}

// pickerAfter gives a command, and returns the card with buttons that answers it.
func (p person) pickerAfter(line string) emulator.Message {
	p.r.t.Helper()
	return p.postedAfter(func() { p.chat.Command(p.user, p.at, line) }, "the picker", func(m emulator.Message) bool { return len(m.Buttons) > 0 })
}

func statusCardUpdatesInPlace(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task := owner.startTask("Release")
	m := owner.card(task.ID, "Working", "Release", task.Agent)
	r.wantButtons(m, "Stop")
	news := owner.news(owner.at.Chat)
	for _, line := range []string{"Building", "Testing"} {
		r.update(task, client.NewUpdate{Text: line})
		owner.follows(m, line)
	}
	child := r.start(client.NewTask{Title: "Docs", ParentID: task.ID})
	r.update(child, client.NewUpdate{Text: "Spelling"})
	owner.follows(m, "Working: Docs", "Spelling")
	r.restart()
	_, err := r.Agent.SealTask(t.Context(), task.ID, 0)
	r.check(err)
	owner.follows(m, "Finishing")
	r.finish(task, client.Finish{Summary: "Shipped"})
	last := owner.follows(m, "Finished: Docs", "Shipped")
	r.wantButtons(last)
	if posted := news(); len(posted) > 0 || strings.Contains(last.Text, "Testing") {
		t.Errorf("the card ended as %q, and beside it came %+v", last.Text, posted)
	}
	owner.tapInVain(m, "Stop", "Finished")
	r.wantTask(task, client.TaskFinished, 0)
}

func stopWithdrawsRequestsAndRefusesMore(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task, other := owner.startTask("Release"), owner.startTask("Backup")
	child := r.start(client.NewTask{Title: "Docs", ParentID: task.ID})
	approval := r.Ask(client.NewRequest{Title: "Deploy?", TaskID: task.ID})
	questions := r.Ask(client.NewRequest{Title: "Name?", Questions: []client.Question{whatName}, TaskID: child.ID})
	spared := r.Ask(client.NewRequest{Title: "Copy?", TaskID: other.ID})
	answer := r.await(approval)
	owner.card(spared.ID)
	m, stale := owner.card(task.ID), owner.card(approval.ID)
	receipt := owner.reply(m, "Wait")

	for range 2 {
		r.wantText(owner.tap(m, "Stop").Text, "Stopped by owner")
	}
	if got := answer(); got.State != client.Cancelled {
		t.Errorf("the agent heard %s", got.State)
	}
	r.wantButtons(owner.follows(m, "Stopping", "yet to confirm"))
	owner.closedCard(approval.ID, "Withdrawn")
	owner.closedCard(questions.ID, "Withdrawn")
	owner.tapInVain(stale, "Approve", "Withdrawn")
	r.wantEvents(task.ID, "task.stopping", 1)
	for _, stopped := range []client.Task{task, child} {
		_, err := r.Agent.Create(t.Context(), client.NewRequest{Title: "Again?", TaskID: stopped.ID}, "")
		r.wantRefusal(err, "task_stopped")
	}
	r.wantText(owner.reply(m, "Go on").Text, notDelivered, "being stopped")
	r.wantTask(task, client.TaskCancelling, 1)

	r.finish(task, client.Finish{})
	owner.follows(m, "Stopped by owner. It ended")
	owner.follows(receipt, "Never read")
	r.wantTask(child, client.TaskCancelled, 0)
	owner.approve(spared.ID)
}

func stopCommandFindsItsTaskOrAsks(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	r.wantText(owner.command("stop").Text, "No task is running")
	release, backup, index, report := owner.startTask("Release"), owner.startTask("Backup"), owner.startTask("Index"), owner.startTask("Report")
	r.wantText(owner.reply(owner.card(r.ask("Deploy?").ID), "!stop").Text, "belongs to no task")

	picker := owner.pickerAfter("stop")
	r.wantButtons(picker, "Release", "Backup", "Index", "Report", "None")
	owner.tap(picker, "None")
	r.wantButtons(owner.follows(picker, "Nothing was stopped"))
	owner.tap(picker, "Release")
	r.wantTask(release, client.TaskActive, 0)

	picker = owner.pickerAfter("stop")
	owner.tap(picker, "Backup")
	owner.tap(picker, "Index")
	r.wantButtons(owner.follows(picker, "Told to stop", "Backup"))
	r.wantTask(index, client.TaskActive, 0)

	r.wantText(owner.reply(owner.card(index.ID), "!stop").Text, "Index", "Stopped by owner")
	r.wantText(owner.say("!stop "+report.ID).Text, "Report", "Stopped by owner")
	r.wantButtons(owner.say("!stop the backup"), "Release", "None")
	r.wantTask(release, client.TaskActive, 0)
	r.wantText(owner.command("stop").Text, "Release", "Stopped by owner")
	for _, task := range []client.Task{release, backup, index, report} {
		r.wantTask(task, client.TaskCancelling, 0)
	}
}

func onlyItsPeopleStopATask(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	private, shared := owner.startTask("Payroll"), room.startTask("Release")
	ann, m := r.member("ann"), room.card(shared.ID)
	for _, outsider := range []person{r.stranger("eve"), r.pair(r.Person("other", "owner"))} {
		outsider.tapInVain(m, "Stop", "not found")
	}
	for _, p := range []person{ann, ann.beside(room)} {
		r.wantText(p.say("!stop "+private.ID).Text, "not found")
	}
	r.wantTask(private, client.TaskActive, 0)
	r.wantTask(shared, client.TaskActive, 0)
	ann.tap(m, "Stop")
	room.follows(m, "Stopped by ann")
}

func tasksCommandListsWhatRunsHere(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	r.wantText(owner.command("help").Text, "tasks: ", "stop: ", "To steer")
	r.wantText(owner.command("tasks").Text, "No task is running")
	r.update(owner.startTask("Payroll"), client.NewUpdate{Text: "Adding up"})
	r.finish(owner.startTask("Backup"), client.Finish{})
	room.startTask("Release")
	for _, c := range []struct {
		by          person
		shown, left []string
	}{
		{owner, []string{"Working: Payroll", "Adding up", "Release"}, []string{"Backup"}},
		{room, []string{"Release"}, []string{"Payroll", "Backup"}},
		{r.member("ann"), nil, []string{"Payroll", "Backup"}},
	} {
		text := c.by.command("tasks").Text
		r.wantText(text, c.shown...)
		if slices.ContainsFunc(c.left, func(title string) bool { return strings.Contains(text, title) }) {
			t.Errorf("%s was shown:\n%s", c.by.address(), text)
		}
	}
}

func manyLongTasksFitTheListAndThePicker(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	var task client.Task
	for range 10 {
		task = owner.startTask(strings.Repeat("𝕏<", 100))
		r.update(task, client.NewUpdate{Text: strings.Repeat("𝕏", 200)})
	}
	r.wantText(owner.command("tasks").Text, "8. ", "These are the newest")
	picker := owner.say("Hurry")
	r.wantText(picker.Text, "8. ", "These are the newest")
	owner.tap(picker, picker.Buttons[0][0].Label)
	r.wantMail(task, "Hurry")
}
