package steering_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

const silence = 10 * time.Minute

// rig is a gateway with no chat, seen through its API.
type rig struct {
	*gatewaytest.Gateway
	t     *testing.T
	owner *client.Client
}

func start(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	g := gatewaytest.Start(t, nil, func(o *server.Options) { o.Config.TaskSilence = silence })
	return rig{g, t, g.As(g.Owner)}
}

// refused takes the error's code and, for invalid_params, the field that it must name.
func refused[T any](_ T, err error) func(t *testing.T, code string, field ...string) client.Error {
	return func(t *testing.T, code string, field ...string) client.Error {
		t.Helper()
		refusal, ok := errors.AsType[*client.Error](err)
		if !ok || refusal.Code != code || len(field) > 0 && (len(refusal.Fields) == 0 || refusal.Fields[0].Name != field[0]) {
			t.Fatalf("got %#v, want %s %v", err, code, field)
		}
		return *refusal
	}
}

func (g rig) task(spec client.NewTask) string {
	g.t.Helper()
	spec.Title = "Work"
	return apitest.Must(g.Agent.StartTask(g.t.Context(), spec, ""))(g.t).ID
}

func (g rig) root() string { return g.task(client.NewTask{}) }

func (g rig) child(parent string) string { return g.task(client.NewTask{ParentID: parent}) }

func (g rig) say(id, text string) client.Receipt {
	g.t.Helper()
	return apitest.Must(g.owner.Send(g.t.Context(), id, client.NewMessage{Text: text}, ""))(g.t)
}

func (g rig) pass(from, to, text string) client.Receipt {
	g.t.Helper()
	return apitest.Must(g.Agent.Send(g.t.Context(), to, client.NewMessage{Text: text, FromTask: from}, ""))(g.t)
}

func (g rig) receipt(id, message string) client.Receipt {
	g.t.Helper()
	return apitest.Must(g.owner.GetReceipt(g.t.Context(), id, message))(g.t)
}

func (g rig) wantReceipt(got client.Receipt, status, reason string) {
	g.t.Helper()
	if got.Status != status || got.Reason != reason || (got.Detail == "") != (reason == "") {
		g.t.Errorf("the receipt is %+v, want %s %s", got, status, reason)
	}
}

func (g rig) wantMailbox(id string, generation int64, want ...string) []client.Message {
	g.t.Helper()
	box := apitest.Must(g.Agent.Mailbox(g.t.Context(), id, 0))(g.t)
	if box.Generation != generation || !slices.EqualFunc(box.Items, want, func(m client.Message, text string) bool { return m.Text == text }) {
		g.t.Fatalf("the mailbox is %+v, want %q at generation %d", box, want, generation)
	}
	return box.Items
}

func (g rig) wantState(want client.TaskState, ids ...string) {
	g.t.Helper()
	for i, id := range ids {
		if got := apitest.Must(g.owner.GetTask(g.t.Context(), id))(g.t).State; got != want {
			g.t.Errorf("task %d is %s, want %s", i, got, want)
		}
	}
}

// audit returns the types of the events about a subject, or of all if that is empty.
func (g rig) audit(subject string) (types []string) {
	g.t.Helper()
	for cursor := new(string); cursor != nil; {
		page := apitest.Must(g.owner.Audit(g.t.Context(), *cursor))(g.t)
		for _, e := range page.Items {
			if subject == "" || e.Subject == subject {
				types = append(types, e.Type)
			}
		}
		cursor = page.Next
	}
	return types
}

func (g rig) bind(project string) (room directory.Room) {
	g.Write(func(tx *store.Tx) (err error) {
		room, err = directory.Bind(tx, directory.Room{Workspace: g.Owner.Workspace, Platform: "chat", Chat: project, Project: project, Person: g.Owner})
		return err
	})
	return room
}

func (g rig) exec(query string, args ...any) {
	g.t.Helper()
	g.Write(func(tx *store.Tx) error { return tx.Exec(query, args...) })
}

// until reads the task from the database, where a sign of life leaves no event to wait on.
func (g rig) until(id string, match func(task.Task) bool) {
	g.t.Helper()
	ctx, cancel := context.WithTimeout(g.t.Context(), 30*time.Second)
	defer cancel()
	watch := g.DB().Watch(task.Topic(id))
	defer watch.Stop()
	for {
		got := apitest.Must(store.Fetch(g.t.Context(), g.DB(), func(tx *store.Tx) (task.Task, error) { return task.Load(tx, id) }))(g.t)
		if match(got) {
			return
		}
		if !watch.Wait(ctx, g.Now().Add(5*time.Millisecond)) {
			g.t.Fatalf("gave up waiting for a change to %+v", got)
		}
	}
}

func (g rig) fallSilent(ids ...string) {
	g.t.Helper()
	g.Advance(silence)
	for _, id := range ids {
		g.until(id, func(t task.Task) bool { return t.HeardAt.IsZero() })
	}
}
