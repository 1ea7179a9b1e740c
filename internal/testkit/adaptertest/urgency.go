package adaptertest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// backUp has the platform pause the person's chat while queue runs, so that
// all which that queues is waiting at once. It returns the messages that follow.
func (p person) backUp(queue func()) []emulator.Message {
	p.r.t.Helper()
	const pause = 5 * time.Minute
	limited := p.limit(pause)
	p.r.cancel(limited.ID)
	news := p.news(p.at.Chat)
	queue()
	p.r.Advance(pause)
	p.r.waitDelivery(limited.ID, p, "skipped")
	p.r.rest(p.at.Chat)
	return news()
}

// writesSince lists all that was said in each send and edit, after the given number of calls.
func (p person) writesSince(calls int) (texts []string) {
	for _, c := range p.chat.Calls()[calls:] {
		if c.Chat == p.at.Chat && c.Fault == "" && (c.Op == emulator.OpSend || c.Op == emulator.OpEdit) {
			texts = append(texts, strings.Join(slices.Collect(maps.Values(c.Params)), " "))
		}
	}
	return texts
}

func requestGoesAheadOfABacklogWhichCollapses(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	var texts []string
	var request client.Request
	var live client.Task
	posted := owner.backUp(func() {
		for i := range 15 {
			texts = append(texts, fmt.Sprintf("Build %02d passed", i), fmt.Sprintf("Chore %02d", i))
			_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: texts[2*i]}, "")
			r.check(err)
			r.finish(r.start(client.NewTask{Title: texts[2*i+1]}), client.Finish{})
		}
		live, request = r.start(client.NewTask{Title: "Release"}), r.ask("Deploy?")
	})
	if len(posted) != 4 || !isCard(posted[0], request.ID) || !isCard(posted[1], live.ID) || posted[2].File == nil {
		t.Fatalf("want the request, the live task, a file and a digest: %+v", posted)
	}
	r.wantText(string(posted[2].File.Data), texts...)
	r.wantText(posted[3].Text, "30 messages in one", "Chore 14", "web inbox")
	r.wantText(owner.reply(posted[3], "Do that again").Text, "no single task")
	r.wantMail(live)
}

func replyToOneTasksBacklogSteersIt(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task, other := owner.startTask("Release"), owner.startTask("Backup")
	posted := owner.backUp(func() {
		for i := range 20 {
			r.update(task, client.NewUpdate{Text: fmt.Sprint("Step ", i), Post: true})
		}
	})
	digest := posted[len(posted)-1]
	r.wantText(digest.Text, "20 messages in one")
	r.chat.Reply(owner.user, digest, "Slow down")
	r.poll("the reply", func() bool {
		box, err := r.Agent.Mailbox(t.Context(), task.ID, 0)
		return err == nil && len(box.Items) > 0
	})
	r.wantMail(task, "Slow down")
	r.wantMail(other)
}

func tappedCardAndItsRunGoAheadOfOtherEdits(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, patientWithRuns)
	command := &client.Command{Argv: []string{"make", "deploy"}, Dir: "/srv/shop", Host: "build-1"}
	run := r.Ask(client.NewRequest{Kind: "command", Title: "Deploy?", Command: command})
	denied := r.ask("Migrate?")
	var withdrawn []client.Request
	for i := range 10 {
		withdrawn = append(withdrawn, r.ask(fmt.Sprint("Never mind ", i)))
	}
	owner.card(withdrawn[len(withdrawn)-1].ID)
	calls := len(r.chat.Calls())
	owner.backUp(func() {
		for _, request := range withdrawn {
			r.cancel(request.ID)
		}
		// It is approved elsewhere, so only its run makes it urgent.
		r.decide(owner, run.ID, client.NewDecision{Action: client.Approve})
		_, err := r.Agent.Claim(t.Context(), run.ID, client.Claim{ClaimID: claimID, Command: command})
		r.check(err)
		r.report(run.ID, client.Outcome{State: client.RunRunning})
		owner.tap(owner.cards(denied.ID)[0], "Deny")
	})
	writes := owner.writesSince(calls)
	if len(writes) != 2+len(withdrawn) {
		t.Fatalf("there were %d writes", len(writes))
	}
	r.wantText(writes[0], "Migrate", "Denied")
	r.wantText(writes[1], "Running", "Stop")
}

func longUpdateYieldsToACardBetweenItsParts(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task := owner.startTask("Release")
	news, sends := owner.news(owner.at.Chat), owner.sendCount()
	release := r.chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang, Times: 1})
	defer release()
	r.update(task, client.NewUpdate{Text: strings.Repeat("All is well so far.\n\n", 1400) + "The end"})
	emulator.Wait(t, r.chat, "the first part", func() bool { return owner.sendCount() > sends })
	request := r.ask("Deploy?")
	release()
	owner.sees("The end")
	if posted := news(); len(posted) < 3 || !isCard(posted[1], request.ID) {
		t.Errorf("the card is not the second of the %d messages", len(posted))
	}
}

func progressWaitsBehindACard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task := owner.startTask("Release")
	calls := len(r.chat.Calls())
	owner.backUp(func() {
		r.update(task, client.NewUpdate{Text: "Testing"})
		r.update(task, client.NewUpdate{Text: "Tagging"})
		r.Ask(client.NewRequest{Title: "Push the tag?", TaskID: task.ID})
	})
	writes := owner.writesSince(calls)
	if len(writes) != 2 {
		t.Fatalf("the writes were %q", writes)
	}
	r.wantText(writes[0], "Push the tag")
	r.wantText(writes[1], "Tagging")
}

// The gateway's clock stands still, so that whatever waits a moment is sure to be overtaken.
func approvalThatIsUsedAtOnceIsOneEdit(t *testing.T, s Setup) {
	now := time.Now()
	r, owner := startPaired(t, s, func(o *server.Options) { o.Now = func() time.Time { return now } })
	task := owner.startTask("Release")
	calls := len(r.chat.Calls())
	r.update(task, client.NewUpdate{Text: "Testing", Quiet: true})
	tool := &client.Tool{Name: "deploy", Input: []byte(`{}`)}
	id := r.Ask(client.NewRequest{Title: "Deploy?", TaskID: task.ID, Tool: tool, Attended: true}).ID
	owner.approve(id)
	r.rest(owner.at.Chat)
	_, err := r.Agent.Claim(t.Context(), id, client.Claim{ClaimID: claimID, Tool: tool, Heartbeat: new(false)})
	r.check(err)
	owner.card(id, "Started")
	r.report(id, client.Outcome{State: client.RunPassed, ExitCode: new(0)})
	owner.card(id, "Passed")
	if writes := owner.writesSince(calls); len(writes) != 3 {
		t.Errorf("want the card and two edits: %q", writes)
	}
}
