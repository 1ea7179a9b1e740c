package api_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

const smallStorage = 200 << 10

func startWithSmallStorage(t *testing.T) *gatewaytest.Gateway {
	return apitest.Start(t, func(o *server.Options) { o.Config.StorageLimit = smallStorage })
}

// untilFull repeats a call until the storage limit refuses it, and returns how often it passed.
func untilFull(t *testing.T, store func() error) int {
	t.Helper()
	for passed := range 1000 {
		err := store()
		if err == nil {
			continue
		}
		detail := apitest.Refused(0, err)(t, http.StatusTooManyRequests, "limit_exceeded").Detail
		if !strings.Contains(detail, "limit of 200 KiB ([limits] storage") || !strings.Contains(detail, "gateway agent prune") {
			t.Fatalf("the refusal is %q", detail)
		}
		return passed
	}
	t.Fatal("no limit was met")
	return 0
}

func TestEveryWayToStoreMeetsTheStorageLimit(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("word ", 2000)
	skill := func(taskID, body string) client.NewSkill {
		guide := "---\nname: notes\ndescription: Takes notes.\n---\n" + body
		file := client.NewSkillFile{Path: "SKILL.md", SkillContent: client.ContentOf([]byte(guide))}
		return client.NewSkill{TaskID: taskID, Files: []client.NewSkillFile{file}}
	}
	type way struct {
		// size is what one call brings, apart from rows, events and keys.
		size  int
		store func(t *testing.T, c *client.Client, taskID string) error
	}
	for name, way := range map[string]way{
		"uploads": {len(text), func(t *testing.T, c *client.Client, _ string) error {
			return apitest.ErrorOf(c.Upload(t.Context(), rand.Text(), []byte(text)))
		}},
		"withdrawn requests": {len(text), func(t *testing.T, c *client.Client, _ string) error {
			r, err := c.Create(t.Context(), client.NewRequest{Title: "Ask", Detail: text}, "")
			if err != nil {
				return err
			}
			return apitest.ErrorOf(c.Cancel(t.Context(), r.ID))
		}},
		"notifications": {4000, func(t *testing.T, c *client.Client, _ string) error {
			return apitest.ErrorOf(c.Notify(t.Context(), client.NewNotification{Text: text[:4000]}, ""))
		}},
		"tasks": {0, func(t *testing.T, c *client.Client, _ string) error {
			return apitest.ErrorOf(c.StartTask(t.Context(), client.NewTask{Title: "More"}, ""))
		}},
		"updates": {len(text), func(t *testing.T, c *client.Client, taskID string) error {
			return apitest.ErrorOf(c.UpdateTask(t.Context(), taskID, client.NewUpdate{Text: text, Quiet: true}, ""))
		}},
		"messages": {len(text), func(t *testing.T, c *client.Client, taskID string) error {
			child, err := c.StartTask(t.Context(), client.NewTask{Title: "Child", ParentID: taskID}, "")
			if err != nil {
				return err
			}
			return apitest.ErrorOf(c.Send(t.Context(), child.ID, client.NewMessage{Text: text, FromTask: taskID}, ""))
		}},
		"the events of refused messages": {0, func(t *testing.T, c *client.Client, taskID string) error {
			_, err := c.Send(t.Context(), "nowhere", client.NewMessage{FromTask: taskID}, "")
			if client.RefusalCode(err) == "limit_exceeded" {
				return err
			}
			return nil
		}},
		"the events of sealing and reopening": {0, func(t *testing.T, c *client.Client, taskID string) error {
			apitest.Must(c.SealTask(t.Context(), taskID, apitest.Must(c.GetTask(t.Context(), taskID))(t).Generation))(t)
			return apitest.ErrorOf(c.ReopenTask(t.Context(), taskID))
		}},
		"skill versions": {len(text), func(t *testing.T, c *client.Client, taskID string) error {
			return apitest.ErrorOf(c.PublishSkill(t.Context(), skill(taskID, text+strings.ToLower(rand.Text()[:8])), ""))
		}},
		"keys alone": {0, func(t *testing.T, c *client.Client, taskID string) error {
			return apitest.ErrorOf(c.PublishSkill(t.Context(), skill(taskID, "The same."), rand.Text()))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			g := startWithSmallStorage(t)
			apitest.Must(g.As(g.Owner).SetSkillPolicy(t.Context(), client.NewSkillPolicy{Default: "allow"}))(t)
			task := apitest.Must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "Work"}, ""))(t)
			passed := untilFull(t, func() error { return way.store(t, g.Agent, task.ID) })
			if passed*way.size > smallStorage || (passed+2)*(way.size+4000) < smallStorage {
				t.Errorf("%d calls of %d bytes passed", passed, way.size)
			}
			apitest.Must(g.NewAgent(g.Owner, "other").Create(t.Context(), apitest.Titled("Not held up"), ""))(t)
		})
	}
}

func TestPastTheStorageLimitRepeatsAnswerAndWorkUnderWayFinishes(t *testing.T) {
	g, ctx := startWithSmallStorage(t), t.Context()
	agent, owner := g.Agent, g.As(g.Owner)
	asking := client.NewRequest{Title: "Build", Kind: "command", Command: &client.Command{Argv: []string{"make"}}}
	toRun, toCancel := apitest.Must(agent.Create(ctx, asking, "key"))(t), g.Ask(apitest.Titled("Never mind"))
	file := apitest.Must(agent.Upload(ctx, "plan.txt", []byte("plan")))(t)
	toFinish := apitest.Must(agent.StartTask(ctx, client.NewTask{Title: "Finish"}, ""))(t)
	toStop := apitest.Must(agent.StartTask(ctx, client.NewTask{Title: "Stop"}, ""))(t)
	untilFull(t, func() error { return apitest.ErrorOf(agent.Notify(ctx, client.NewNotification{Text: "More"}, "")) })

	if again := apitest.Must(agent.Create(ctx, asking, "key"))(t); again.ID != toRun.ID {
		t.Errorf("a repeat made %s", again.ID)
	}
	if again := apitest.Must(agent.Upload(ctx, "plan.txt", []byte("plan")))(t); again.ID != file.ID {
		t.Errorf("a repeat made %s", again.ID)
	}
	apitest.Must(owner.Decide(ctx, toRun.ID, apitest.Approve))(t)
	apitest.Must(agent.Claim(ctx, toRun.ID, client.Claim{ClaimID: "mine", Command: asking.Command}))(t)
	apitest.Must(agent.Report(ctx, toRun.ID, client.Outcome{ClaimID: "mine", State: "failed", Output: strings.Repeat("log ", 2000)}))(t)
	apitest.Must(agent.Cancel(ctx, toCancel.ID))(t)
	said := apitest.Must(owner.Send(ctx, toFinish.ID, client.NewMessage{Text: "Wrap up"}, ""))(t)
	read := apitest.Must(agent.Acknowledge(ctx, toFinish.ID, said.ID))(t)
	apitest.Must(agent.SealTask(ctx, toFinish.ID, read.Generation))(t)
	apitest.Must(agent.FinishTask(ctx, toFinish.ID, client.Finish{Summary: "Done."}))(t)
	apitest.Must(owner.CancelTask(ctx, toStop.ID))(t)
	apitest.Must(agent.CancelTask(ctx, toStop.ID))(t)
	apitest.Refused(agent.Create(ctx, apitest.Titled("New"), ""))(t, http.StatusTooManyRequests, "limit_exceeded")
}

func TestSummariesCannotPassTheStorageLimitWithoutEnd(t *testing.T) {
	g, ctx := apitest.Start(t, func(o *server.Options) { o.Config.StorageLimit = 2 * smallStorage }), t.Context()
	var open []string
	for i := range 200 {
		open = append(open, apitest.Must(g.Agent.StartTask(ctx, client.NewTask{Title: fmt.Sprint("Task ", i)}, ""))(t).ID)
	}
	long := client.Finish{Summary: strings.Repeat("слово ", 5000)}
	for _, id := range open {
		if _, err := g.Agent.FinishTask(ctx, id, long); err != nil {
			apitest.Refused(0, err)(t, http.StatusTooManyRequests, "limit_exceeded")
			apitest.Must(g.Agent.FinishTask(ctx, id, client.Finish{Summary: "Done."}))(t)
			apitest.Must(g.Agent.FinishTask(ctx, open[0], long))(t)
			return
		}
	}
	t.Error("every summary was stored")
}

func TestOutputCannotPassTheStorageLimitWithoutEnd(t *testing.T) {
	g, ctx := apitest.Start(t, func(o *server.Options) { o.Config.StorageLimit = 2 * smallStorage }), t.Context()
	asking := client.NewRequest{Title: "Build", Kind: "command", Command: &client.Command{Argv: []string{"make"}}}
	var approved []string
	for range 75 {
		id := g.Ask(asking).ID
		apitest.Must(g.As(g.Owner).Decide(ctx, id, apitest.Approve))(t)
		approved = append(approved, id)
	}
	failed := client.Outcome{ClaimID: "mine", State: "failed", Output: strings.Repeat(".\n", 32000) + "the end"}
	var kept []string
	for _, id := range approved {
		apitest.Must(g.Agent.Claim(ctx, id, client.Claim{ClaimID: "mine", Command: asking.Command}))(t)
		apitest.Must(g.Agent.Report(ctx, id, failed))(t)
		kept = append(kept, apitest.Must(store.Fetch(ctx, g.DB(), func(tx *store.Tx) (string, error) {
			return runs.Output(tx, id)
		}))(t))
	}
	last := kept[len(kept)-1]
	if kept[0] != failed.Output {
		t.Errorf("%d bytes of the first output were kept", len(kept[0]))
	}
	if len(last) > 2000 || !strings.HasPrefix(last, "[Only the end was kept") || !strings.HasSuffix(last, "the end") {
		t.Errorf("%d bytes of the last output were kept: %.100s", len(last), last)
	}
}
