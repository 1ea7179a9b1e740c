package steering_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

// modelTask is what a task must look like, given all that was done to it.
type modelTask struct {
	id         string
	state      client.TaskState
	generation int64
	accepted   []*modelMessage
}

type modelMessage struct {
	client.NewMessage
	id, key, status string
	by              *client.Client
}

func (m *modelTask) queued() []*modelMessage {
	return slices.DeleteFunc(slices.Clone(m.accepted), func(m *modelMessage) bool { return m.status != "queued" })
}

func (m *modelTask) ended() bool {
	return m.state == client.TaskFinished || m.state == client.TaskCancelled
}

func (m *modelTask) owesAPerson() bool {
	return slices.ContainsFunc(m.queued(), func(m *modelMessage) bool { return m.FromTask == "" })
}

func (m *modelTask) end(state client.TaskState) {
	if m.state == client.TaskCancelling {
		state = client.TaskCancelled
	}
	if !m.ended() {
		m.state = state
	}
	for _, left := range m.queued() {
		left.status = "unread"
	}
}

type run struct {
	rig
	random *rand.Rand
	peer   string
}

func (r run) send(m *modelTask, step int) {
	next := &modelMessage{NewMessage: client.NewMessage{Text: fmt.Sprint(step)}, status: "queued", by: r.owner}
	if r.random.IntN(4) == 0 {
		next.by, next.FromTask = r.Agent, r.peer
	}
	if r.random.IntN(2) == 0 {
		next.key = next.Text
	} else {
		next.SourceID = "one source for all"
	}
	got := apitest.Must(next.by.Send(r.t.Context(), m.id, next.NewMessage, next.key))(r.t)
	want := map[client.TaskState]string{
		client.TaskSealed: "fence_sealed", client.TaskCancelling: "cancel_pending", client.TaskFinished: "target_finished", client.TaskCancelled: "target_finished",
	}[m.state]
	if got.Reason != want || got.Accepted() != (want == "") {
		r.t.Fatalf("a task that is %s gave %+v", m.state, got)
	}
	if next.id = got.ID; got.Accepted() {
		if m.accepted = append(m.accepted, next); next.FromTask == "" {
			m.generation++
		}
	}
}

func (r run) expect(succeeds bool, err error) bool {
	r.t.Helper()
	if succeeds != (err == nil) {
		r.t.Fatalf("got error %v; want success: %t", err, succeeds)
	}
	return succeeds
}

func (r run) step(m *modelTask, step int) {
	ctx, open := r.t.Context(), m.state == client.TaskActive || m.state == client.TaskSealed
	switch roll := r.random.IntN(100); {
	case roll < 35 || len(m.accepted) == 0 && m.state == client.TaskActive:
		r.send(m, step)
	case roll < 45:
		old := m.accepted[r.random.IntN(len(m.accepted))]
		if got := apitest.Must(old.by.Send(ctx, m.id, old.NewMessage, old.key))(r.t); got.ID != old.id || got.Status != old.status {
			r.t.Fatalf("a redelivery of %+v gave %+v", old, got)
		}
	case roll < 70:
		var ids []string
		for _, old := range m.accepted {
			if r.random.IntN(4) > 0 {
				if ids = append(ids, old.id); old.status == "queued" {
					old.status = "read"
				}
			}
		}
		apitest.Must(r.Agent.Acknowledge(ctx, m.id, ids...))(r.t)
	case roll < 80:
		at := m.generation - r.random.Int64N(3)/2
		if _, err := r.Agent.SealTask(ctx, m.id, at); r.expect(open && at == m.generation && !m.owesAPerson(), err) {
			m.state = client.TaskSealed
		}
	case roll < 86:
		if _, err := r.Agent.ReopenTask(ctx, m.id); r.expect(open, err) {
			m.state = client.TaskActive
		}
	case roll < 92:
		force := roll == 86
		if _, err := r.Agent.FinishTask(ctx, m.id, client.Finish{Force: force}); r.expect(force || !open || !m.owesAPerson(), err) {
			m.end(client.TaskFinished)
		}
	case roll < 95:
		if _, err := r.owner.CancelTask(ctx, m.id); r.expect(m.state != client.TaskFinished, err) && open {
			m.state = client.TaskCancelling
		}
	case roll < 97:
		if _, err := r.Agent.CancelTask(ctx, m.id); r.expect(m.state != client.TaskFinished, err) {
			m.end(client.TaskCancelled)
		}
	default:
		r.Restart()
	}
	var texts []string
	for _, waiting := range m.queued() {
		texts = append(texts, waiting.Text)
	}
	r.wantMailbox(m.id, m.generation, texts...)
	r.wantState(m.state, m.id)
}

func TestEveryAcceptedMessageIsReadOrReportedUnreadInOrder(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := start(t)
			r := run{g, rand.New(rand.NewPCG(seed, 0)), g.root()}
			var tasks []*modelTask
			for step := range 300 {
				if step%20 == 0 {
					tasks = append(tasks, &modelTask{id: g.root(), state: client.TaskActive})
				}
				r.step(tasks[max(0, len(tasks)-1-r.random.IntN(2))], step)
			}
			seen := map[string]bool{}
			for _, m := range tasks {
				apitest.Must(g.Agent.FinishTask(t.Context(), m.id, client.Finish{Force: true}))(t)
				m.end(client.TaskFinished)
				for _, want := range m.accepted {
					if seen[want.status] = true; g.receipt(m.id, want.id).Status != want.status {
						t.Errorf("got %+v, want %s", g.receipt(m.id, want.id), want.status)
					}
				}
			}
			if !seen["read"] || !seen["unread"] {
				t.Errorf("the run reached only %v", seen)
			}
		})
	}
}
