package retention_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ops/retention"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/internal/testkit/emulator"
	emulated "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const day = 24 * time.Hour

// Every table is in one of these lists.
var (
	pruned = strings.Fields(`request request_content restored_request batch run run_output placement permit notice
		task task_update message attachment attachment_data attachment_use
		delivery card_copy card_thread remark inbound said idempotency event storage_charge audience_member`)
	// These are settings, the library of skills, or rows that go when their own time is up.
	kept = strings.Fields(`event_chain signing_key webhook webhook_retry
		workspace person agent identity room unreachable_room read_cursor token pairing_code pairing_miss mailbox platform_status
		skill_version skill_blob skill_policy skill_mute installation setup access storage_total write_probe home_viewer`)
)

type rig struct {
	*gatewaytest.Gateway
	t     *testing.T
	ctx   context.Context
	chat  *emulated.Server
	user  emulator.User
	owner *client.Client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start leaves every pass to the test.
func start(t *testing.T) *rig {
	t.Parallel()
	chat := emulated.New(t)
	bot := must(telegram.New(telegram.Config{Token: chat.Token(), APIURL: chat.URL()}))
	g := gatewaytest.Start(t, []mediation.Adapter{bot}, func(o *server.Options) {
		o.Config.Keep, o.Config.TaskSilence = config.Forever, 1000*day
	})
	r := &rig{Gateway: g, t: t, ctx: t.Context(), chat: chat, user: chat.NewUser("Owner"), owner: g.As(g.Owner)}
	chat.Say(r.user, r.user.DM, "/start "+g.PairingCode(g.Owner))
	r.showing("Paired as")
	return r
}

func (r *rig) showing(text string) emulator.Message {
	return emulator.WaitMessage(r.t, r.chat, r.user.DM.Chat, func(m emulator.Message) bool { return strings.Contains(m.Text, text) })
}

func (r *rig) count(from string) int {
	return must(store.Fetch(r.ctx, r.DB(), func(tx *store.Tx) (int, error) {
		n, _, err := store.One(tx, store.Value[int], "SELECT COUNT(*) FROM "+from)
		return n, err
	}))
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for end := time.Now().Add(45 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) drain() {
	r.until("the queue to empty", func() bool { return r.count("delivery WHERE due_at IS NOT NULL") == 0 })
}

// advance first lets the chat catch up, since a call whose lease lapses is repeated, and repaired much later.
func (r *rig) advance(d time.Duration) {
	r.drain()
	r.Advance(d)
}

func (r *rig) pass() { must(retention.Policy{Keep: 90 * day, KeepAudit: 90 * day}.Pass(r.ctx, r.DB())) }

func (r *rig) decide(id string, action client.Action) client.Request {
	return must(r.owner.Decide(r.ctx, id, client.NewDecision{Action: action}))
}

func (r *rig) denied(ask client.NewRequest) string { return r.decide(r.Ask(ask).ID, client.Deny).ID }

func (r *rig) claimed(title string) string {
	command := &client.Command{Argv: []string{"make", title}}
	id := r.decide(r.Ask(client.NewRequest{Title: title, Kind: "command", Command: command}).ID, client.Approve).ID
	must(r.Agent.Claim(r.ctx, id, client.Claim{ClaimID: "mine", Command: command}))
	return id
}

func (r *rig) offerSkill() client.Request {
	guide := client.NewSkillFile{Path: "SKILL.md", SkillContent: client.ContentOf([]byte("---\nname: notes\ndescription: Takes notes.\n---\nWrite.\n"))}
	must(r.owner.PublishSkill(r.ctx, client.NewSkill{Files: []client.NewSkillFile{guide}}, ""))
	return must(r.Agent.InstallSkill(r.ctx, "notes", client.Install{}, ""))
}

func (r *rig) has(id string) bool { return r.count("request WHERE id = '"+id+"'") == 1 }

func TestEveryTableIsPrunedOrListedAsKept(t *testing.T) {
	r := start(t)
	for _, table := range store.Tables() {
		if !slices.Contains(pruned, table) && !slices.Contains(kept, table) {
			t.Errorf("retention neither prunes %s nor lists it as kept", table)
		}
	}

	emulator.WaitAcked(t, r.chat, r.chat.Say(r.user, r.user.DM, "For no task"))
	r.chat.AllowTopics(r.user.DM.Chat)
	parent := must(r.Agent.StartTask(r.ctx, client.NewTask{Title: "Parent", Thread: true}, "task"))
	child := must(r.Agent.StartTask(r.ctx, client.NewTask{Title: "Child", ParentID: parent.ID}, ""))
	must(r.Agent.UpdateTask(r.ctx, parent.ID, client.NewUpdate{Text: "One\n\nTwo"}, "update"))
	said := must(r.owner.Send(r.ctx, parent.ID, client.NewMessage{Text: "Go on"}, "message"))
	must(r.Agent.Send(r.ctx, child.ID, client.NewMessage{Text: "Go on", FromTask: parent.ID, SourceID: said.ID}, ""))
	edited := r.chat.Say(r.user, r.user.DM, "For the task")
	emulator.WaitAcked(t, r.chat, r.chat.EditText(r.user, edited, "For the parent"))
	must(r.Agent.Notify(r.ctx, client.NewNotification{Text: "News", TaskID: parent.ID}, "notice"))
	call := r.Ask(client.NewRequest{Title: "List", TaskID: parent.ID, Tool: &client.Tool{Name: "Bash", Input: json.RawMessage(`{"command":"ls"}`)}})
	must(r.owner.Decide(r.ctx, call.ID, client.NewDecision{Action: client.Approve, Grant: "task"}))
	must(r.Agent.Report(r.ctx, r.claimed("build"), client.Outcome{ClaimID: "mine", State: "passed", Output: "done"}))
	file := must(r.Agent.Upload(r.ctx, "plan.txt", []byte("plan")))
	r.decide(must(r.Agent.Create(r.ctx, client.NewRequest{Title: "Plan", Attachments: []string{file.ID}}, "request")).ID, client.Deny)
	batch := r.Ask(client.NewRequest{Title: "Which", Questions: []client.Question{{ID: "q", Text: "Which?"}}})
	must(r.owner.Answer(r.ctx, batch.ID, "q", client.Answer{Texts: []string{"this"}}))
	r.decide(r.offerSkill().ID, client.Deny)
	for i := range 60 { // more than a batch
		r.denied(client.NewRequest{Title: fmt.Sprint("Many ", i), NotifyAfter: 3600})
	}
	editable := r.Ask(client.NewRequest{Title: "Scale", Fields: map[string]string{"n": "1"}, Attachments: []string{file.ID}})
	edit := client.NewDecision{Action: client.Edit, Changes: client.Changes{"n": []byte("2")}}
	r.decide(must(r.owner.Decide(r.ctx, editable.ID, edit)).SuccessorID, client.Deny)
	first := r.Ask(client.NewRequest{Title: "Twice", ExpiresIn: 60})
	card := r.showing("Twice")
	r.Write(func(tx *store.Tx) error {
		_, _, err := consent.AfterRestore(tx, tx.Now())
		return err
	})
	r.advance(time.Hour)
	r.decide(first.ID, client.Recheck)
	r.decide(r.Get(first.ID).SuccessorID, client.Deny)
	must(r.Agent.FinishTask(r.ctx, child.ID, client.Finish{Force: true}))
	must(r.Agent.FinishTask(r.ctx, parent.ID, client.Finish{Force: true}))
	r.drain()

	before := map[string]int{}
	for _, table := range pruned {
		if before[table] = r.count(table); before[table] == 0 {
			t.Errorf("the test leaves %s empty, and so cannot show that it is pruned", table)
		}
	}
	r.Advance(89 * day)
	r.pass()
	for _, table := range pruned {
		if n := r.count(table); n < before[table] {
			t.Errorf("after 89 days %s has %d of its %d rows", table, n, before[table])
		}
	}
	r.Advance(2 * day)
	r.pass()
	for _, table := range pruned {
		if n := r.count(table); n > 0 {
			t.Errorf("after 91 days %s still has %d rows", table, n)
		}
	}
	if r.count("storage_total WHERE bytes <> 0") > 0 {
		t.Error("after 91 days the agent has not got all of its bytes back")
	}
	if toast := emulator.WaitToast(t, r.chat, r.chat.Press(r.user, card, "Approve")); !strings.Contains(toast.Text, "not found") {
		t.Errorf("a press on a removed card was told %q", toast.Text)
	}
}

func TestAnAnnouncementStaysWhileItsWayInWorks(t *testing.T) {
	r := start(t)
	r.Write(func(tx *store.Tx) error {
		must(admin.AsAdministrator(tx, r.Owner.Workspace).NewPersonToken(r.Owner))
		return admin.AsAdministrator(tx, r.Owner.Workspace).RevokeToken(must(admin.AsAdministrator(tx, r.Owner.Workspace).NewPersonToken(r.Owner)).ID)
	})
	r.advance(91 * day)
	r.pass()
	if all, ended := r.count("access"), r.count("access WHERE ending <> ''"); all != 2 || ended != 0 {
		t.Errorf("%d are left, of which %d have ended; want only the pairing and one token", all, ended)
	}
}

func TestWhatIsOpenOwedOrReferredToStays(t *testing.T) {
	r := start(t)
	const year = 365 * 24 * 3600
	file := must(r.Agent.Upload(r.ctx, "plan.txt", []byte("plan")))
	live := must(r.Agent.StartTask(r.ctx, client.NewTask{Title: "Live"}, ""))
	child := must(r.Agent.StartTask(r.ctx, client.NewTask{Title: "Child", ParentID: live.ID}, ""))
	must(r.Agent.FinishTask(r.ctx, child.ID, client.Finish{}))
	must(r.owner.Send(r.ctx, live.ID, client.NewMessage{Text: "Unread"}, ""))
	gone := r.denied(client.NewRequest{Title: "Done", Attachments: []string{file.ID}})
	stays := map[string]string{
		"pending":         r.Ask(client.NewRequest{Title: "Pending", ExpiresIn: year, Attachments: []string{file.ID}}).ID,
		"still claimable": r.decide(r.Ask(client.NewRequest{Title: "Claimable", ClaimWithin: year}).ID, client.Approve).ID,
		"unknown":         r.claimed("unknown"),
		"lately cleared":  r.claimed("cleared"),
		"of a live task":  r.denied(client.NewRequest{Title: "Of a task", TaskID: live.ID}),
		"installed":       r.decide(r.offerSkill().ID, client.Approve).ID,
		"asked again":     r.Ask(client.NewRequest{Title: "Twice", ExpiresIn: 60}).ID,
	}
	r.until("the installation", func() bool { return r.count("installation") == 1 })
	r.advance(time.Hour)
	r.until("the runs' silence", func() bool { return r.count("run WHERE state = 'unknown'") == 2 })
	r.decide(stays["asked again"], client.Recheck)
	stays["a successor"] = r.Get(stays["asked again"]).SuccessorID
	must(r.owner.Decide(r.ctx, stays["a successor"], client.NewDecision{Action: client.Defer, Until: r.Now().Add(200 * day)}))
	owed := r.Ask(client.NewRequest{Title: "Owed"})
	r.drain()
	r.chat.Down()
	stays["owed an edit"] = r.decide(owed.ID, client.Deny).ID

	r.Advance(91 * day)
	r.decide(stays["lately cleared"], client.Recover)
	r.decide(stays["lately cleared"], client.Clear)
	r.Write(func(tx *store.Tx) error { // so that the outage holds no other request
		return tx.Exec("UPDATE delivery SET due_at = NULL WHERE subject_id <> $1", owed.ID)
	})
	r.pass()
	if r.has(gone) {
		t.Error("a settled request is still there")
	}
	for why, id := range stays {
		if !r.has(id) {
			t.Errorf("a request that is %s was removed", why)
		}
	}
	if got := must(r.Agent.Download(r.ctx, file.ID)); string(got) != "plan" || r.count("task") != 2 || r.count("message") != 1 {
		t.Errorf("left are the file %q, %d tasks and %d messages", got, r.count("task"), r.count("message"))
	}
}

func TestWebhookBacklogHoldsItsRequestsAndEvents(t *testing.T) {
	r := start(t)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(endpoint.Close)
	earlier := r.denied(client.NewRequest{Title: "Earlier"})
	r.drain() // or the sending of its card could be logged after the first event of the backlog
	r.Write(func(tx *store.Tx) error {
		_, err := webhook.Set(tx, must(directory.EnsureAgent(tx, r.Owner.Workspace, "cli")), endpoint.URL)
		return err
	})
	untold := r.denied(client.NewRequest{Title: "Untold"})
	r.advance(91 * day)
	r.pass()
	if told, left := r.count("event WHERE subject_id = '"+earlier+"'"), r.count("event WHERE type = 'request.denied'"); r.has(earlier) || !r.has(untold) || told > 0 || left != 1 {
		t.Errorf("earlier is there: %t, with %d events; untold is there: %t; %d denials are logged", r.has(earlier), told, r.has(untold), left)
	}
}

func TestServerPrunesByItselfAndKeepsTheAuditLog(t *testing.T) {
	r := &rig{Gateway: gatewaytest.Start(t, nil), t: t, ctx: t.Context()}
	id := must(r.Agent.Cancel(r.ctx, r.Ask(client.NewRequest{Title: "Old"}).ID)).ID
	r.Advance(91 * day)
	r.until("the pass", func() bool { return strings.Contains(r.Log(), "removed old work") })
	if events := r.count("event WHERE subject_id = '" + id + "'"); r.has(id) || events != 2 {
		t.Errorf("the request is there: %t, with %d events", r.has(id), events)
	}
}
