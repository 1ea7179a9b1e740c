package api

import (
	"context"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/steering/notice"
	"github.com/gateway/gateway/store"
)

func (s *service) createNotification(
	ctx context.Context, in *createInput[client.NewNotification],
) (*creation[client.Notification], error) {
	draft, err := notice.NewDraft(in.Body.Text, in.Body.TaskID, in.Body.To)
	if err != nil {
		return nil, err
	}
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*creation[client.Notification], error) {
		n, created, err := notice.Send(tx, *who.Agent, draft, in.Key)
		out := client.Notification{
			ID: n.ID, Agent: n.AgentName, Text: n.Text, TaskID: n.TaskID, CreatedAt: n.CreatedAt,
			Deliveries: deliveries(n.Deliveries),
		}
		return createdIf(created, out), err
	})
}
