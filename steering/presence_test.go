package steering_test

import (
	"context"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestAWaitWhileAwayEndsWithAReplyOrAReturn(t *testing.T) {
	g := apitest.Start(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	owner, task := g.As(g.Owner), apitest.NewTask(t, g)
	if box := apitest.Must(g.Agent.MailboxWhileAway(ctx, task, time.Hour))(t); box.Away {
		t.Errorf("at the desk it gives %+v", box)
	}
	during := func(act func()) client.Mailbox {
		done := make(chan client.Mailbox, 1)
		go func() {
			box, err := g.Agent.MailboxWhileAway(ctx, task, time.Hour)
			if done <- box; err != nil {
				t.Error(err)
			}
		}()
		if !apitest.Must(g.Agent.GetTask(ctx, task))(t).Away {
			t.Error("the task does not say that its person is away")
		}
		act()
		return <-done
	}
	apitest.Must(owner.SetAway(ctx, true))(t)
	box := during(func() { apitest.Must(owner.Send(ctx, task, client.NewMessage{Text: "Go on"}, ""))(t) })
	if !box.Away || len(box.Items) != 1 {
		t.Fatalf("a reply gives %+v", box)
	}
	apitest.Must(g.Agent.Acknowledge(ctx, task, box.Items[0].ID))(t)
	if box := during(func() { apitest.Must(owner.SetAway(ctx, false))(t) }); box.Away || box.State != "active" {
		t.Errorf("a return gives %+v", box)
	}
}
