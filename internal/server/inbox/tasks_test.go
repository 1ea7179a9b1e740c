package inbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

func startTask(t *testing.T, g *gatewaytest.Gateway, title, parent string) (id, path string) {
	id = must(g.Agent.StartTask(t.Context(), client.NewTask{Title: title, ParentID: parent}, "")).ID
	return id, "/tasks/" + id
}

func update(t *testing.T, g *gatewaytest.Gateway, id, text string) {
	must(g.Agent.UpdateTask(t.Context(), id, client.NewUpdate{Text: text}, ""))
}

func (v *visitor) steer(id, text string) reply {
	return v.post("/reply", url.Values{"button": {"1:steer:" + id + ":"}, "text": {text}, "back": {"/tasks/" + id}})
}

func threeQuestions(task string) client.NewRequest {
	return client.NewRequest{Title: "Before I deploy", TaskID: task, Questions: []client.Question{
		{ID: "target", Text: "Where to?", Choices: client.Choices("🚀 production", "staging")},
		{ID: "checks", Text: "Which checks?", Choices: client.Choices("lint", "unit", "load"), Multi: true},
		{ID: "name", Text: "What is it called?"},
	}}
}

func TestTaskPageShowsTheConversationInOrder(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, ctx, owner := signIn(t, g, g.Owner), t.Context(), g.As(g.Owner)
	id, path := startTask(t, g, "Migrate", "")
	child, childPath := startTask(t, g, "Copy orders", id)
	other, _ := startTask(t, g, "Watch", "")
	update(t, g, id, "Plan\n\nRun **this** <script>x</script>")
	v.steer(id, "first\r\n<b>second</b>").shows(t, http.StatusOK, "Queued for Migrate")
	asked := g.Ask(client.NewRequest{Title: "Drop the table?", TaskID: id})
	file := must(owner.Upload(ctx, "schema.sql", []byte("CREATE")))
	must(owner.Send(ctx, id, client.NewMessage{Attachments: []string{file.ID}}, ""))
	must(g.Agent.Send(ctx, id, client.NewMessage{Text: "disk is low", FromTask: other}, ""))

	box := must(g.Agent.Mailbox(ctx, id, 0))
	if m := box.Items[0]; m.Text != "first\n<b>second</b>" || m.Issuer != "owner" {
		t.Fatalf("the mailbox has %+v", m)
	}
	must(g.Agent.Acknowledge(ctx, id, box.Items[0].ID))
	v.get(path).shows(t, http.StatusOK, "Working", "Migrate", "Stop", "Child tasks", "Copy orders", "Conversation", "Run this",
		"owner in the inbox", "<b>second</b>", "Read by", "Drop the table?", "Download schema.sql", "Queued for", "from another task", "disk is low",
	).lacks(t, "<script>x")

	v.tap(path, "Approve").shows(t, http.StatusOK, "Conversation", "Approved by owner")
	for page, want := range map[string]string{"/requests/" + asked.ID: path, childPath: path} {
		if got := v.find(v.get(page), `href="([^"]+)">Go to its`); got != want {
			t.Errorf("%s links to %s", page, got)
		}
	}
	v.steer(child, "faster").shows(t, http.StatusOK, "only its parent steers")
}

func TestStopInTheInboxHoldsAndARefusedMessageStaysInItsBox(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	id, path := startTask(t, g, "Migrate", "")
	g.Ask(client.NewRequest{Title: "Drop the table?", TaskID: id})
	stopped := v.tap(path, "Stop").shows(t, http.StatusOK, "Stopping", "Stopped by owner", "Withdrawn")
	v.find(stopped, `id="reply"[^>]*( hidden)>`)
	if draft := v.find(v.steer(id, "too late").shows(t, http.StatusOK, "being stopped"), `required>\n(.*)</textarea>`); draft != "too late" {
		t.Errorf("the box holds %q", draft)
	}
	if box := must(g.Agent.Mailbox(t.Context(), id, 0)); box.State != client.TaskCancelling || len(box.Items) > 0 {
		t.Errorf("the mailbox is %+v", box)
	}
}

func TestTasksTabPutsRunningTasksFirst(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	v.get("/tasks").shows(t, http.StatusOK, "No tasks yet")
	old, _ := startTask(t, g, "Old and running", "")
	startTask(t, g, "A child", old)
	done, _ := startTask(t, g, "New and done", "")
	must(g.Agent.FinishTask(t.Context(), done, client.Finish{Summary: "All copied"}))
	v.get("/tasks").shows(t, http.StatusOK, "Old and running", "Working", "Earlier", "New and done", "Finished", "All copied").lacks(t, "A child")
}

func TestLongConversationSaysThatItIsCut(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	id, path := startTask(t, g, "Migrate", "")
	for i := range 101 {
		update(t, g, id, fmt.Sprintf("Step %d of many", i))
	}
	signIn(t, g, g.Owner).get(path).shows(t, http.StatusOK, "Only the latest 100", "Step 1 of", "Step 100 of").lacks(t, "Step 0 of")
}

func TestSomebodyElsesTaskDoesNotExist(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	id, path := startTask(t, g, "Migrate", "")
	v := signIn(t, g, g.Person(directory.DefaultWorkspace, "reviewer"))
	v.get(path).shows(t, http.StatusNotFound)
	v.get("/tasks").lacks(t, id)
	v.press("stop", id).shows(t, http.StatusNotFound)
	v.steer(id, "hello").shows(t, http.StatusNotFound)
	asked := g.Ask(client.NewRequest{Title: "Merge?", TaskID: id, To: []string{"reviewer"}})
	v.get("/requests/"+asked.ID).shows(t, http.StatusOK, "Merge?").lacks(t, path)
	if box := must(g.Agent.Mailbox(t.Context(), id, 0)); box.State != client.TaskActive || len(box.Items) > 0 {
		t.Errorf("the mailbox is %+v", box)
	}
}

func TestQuestionsAreAnsweredWithoutTheScript(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, id := signIn(t, g, g.Owner), g.Ask(threeQuestions("")).ID
	v.tap("/", "🚀 production").shows(t, http.StatusOK, "Question 2 of 3")
	v.tap("/", "Back").shows(t, http.StatusOK, "Question 1 of 3")
	v.tap("/", "staging")
	v.tap("/", "lint")
	v.tap("/", "load")
	v.find(v.tap("/", "lint"), `aria-pressed="(true)"[^>]*>load<`)
	v.tap("/", "Done")
	prompt := v.tap("/", "Answer").shows(t, http.StatusOK, "Your answer", "What is it called?")
	v.post("/press", url.Values{"box": {v.find(prompt, `name="box" value="([^"]+)"`)}, "text": {"Otter"}, "send": {""}})
	wantAnswers(t, g.Get(id), "staging", "load", "Otter")
	v.get("/requests/"+id).shows(t, http.StatusOK, "Where to? → staging", "What is it called? → Otter", "Answered by owner in the inbox")
}

func wantAnswers(t *testing.T, r client.Request, want ...string) {
	t.Helper()
	var got []string
	for _, q := range r.Questions {
		got = append(got, strings.Join(r.Answers[q.ID].Texts, ","))
	}
	if r.State != client.Answered || !slices.Equal(got, want) {
		t.Fatalf("the request is %s with %q, want %q", r.State, got, want)
	}
}

func TestReceiptShowsRelaysAndNamesOnlyTasksThatItsViewerSees(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, ctx := signIn(t, g, g.Owner), t.Context()
	id, path := startTask(t, g, "Migrate", "")
	mine, _ := startTask(t, g, "Watch", "")
	bob := g.Person("default", "bob")
	g.Write(func(tx *store.Tx) error {
		return directory.SetOwner(tx, must(directory.EnsureAgent(tx, bob.Workspace, "cli")), bob)
	})
	bobs, _ := startTask(t, g, "Payroll", "")
	source := must(g.As(g.Owner).Send(ctx, id, client.NewMessage{Text: "tell the others"}, ""))
	for _, to := range []string{mine, bobs} {
		must(g.Agent.Send(ctx, to, client.NewMessage{Text: "x", FromTask: id, SourceID: source.ID}, ""))
	}
	v.get(path).shows(t, http.StatusOK, "Passed on to Watch", "Passed on to another task").lacks(t, "Payroll")
}
