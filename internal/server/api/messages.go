package api

import (
	"cmp"
	"context"
	"errors"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

func failedFiles(m steering.Message) (all []client.FailedFile) {
	for _, file := range m.Failed {
		all = append(all, client.FailedFile(file))
	}
	return all
}

func wireReceipt(r steering.Receipt) client.Receipt {
	out := client.Receipt{
		ID: r.ID, Status: string(r.Status), Reason: string(r.Reason), Detail: r.Reason.Explain(),
		FailedFiles: failedFiles(r.Message), PossiblyRead: r.PossiblyRead,
	}
	for _, relay := range r.Relays {
		out.Relays = append(out.Relays, client.Relay{ID: relay.ID, TaskID: relay.TaskID, Status: string(relay.Status)})
	}
	return out
}

func (s *service) sendMessage(
	ctx context.Context, in *keyedInput[client.NewMessage],
) (*creation[client.Receipt], error) {
	var agent *directory.Agent
	out, err := as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*creation[client.Receipt], error) {
		agent = who.Agent
		r, created, err := s.Steering.Send(tx, who, in.ID, steering.Draft(in.Body), in.Key)
		return createdIf(created, wireReceipt(r)), err
	})
	if refusal, refused := errors.AsType[*fault.Error](err); refused && agent != nil {
		logErr := s.DB.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
			return charge(ctx, tx, directory.Caller{Agent: agent}, func() error {
				return steering.LogRefusal(tx, *agent, in.Body.FromTask, in.ID, refusal.Code)
			})
		})
		err = cmp.Or(logErr, err)
	}
	return out, err
}

type receiptInput struct {
	ID      string `path:"id"`
	Message string `path:"message"`
}

func getReceipt(tx *store.Tx, who directory.Caller, in *receiptInput) (client.Receipt, error) {
	r, err := steering.GetReceipt(tx, who, in.ID, in.Message)
	return wireReceipt(r), err
}

type mailboxInput struct {
	ID         string  `path:"id"`
	Wait       float64 `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for a message, or for the task to be stopped."`
	WhileAway  bool    `query:"while_away" doc:"Wait only while someone in the task's audience is away."`
	KnownRules string  `query:"known_rules" doc:"Asks for the agent's rules too, unless they are of this version. Start with none."`
}

func (s *service) readMailbox(ctx context.Context, in *mailboxInput) (client.Mailbox, error) {
	var box client.Mailbox
	err := s.await(ctx, task.Topic(in.ID), in.Wait, func(bool) (done bool, ownTask string, err error) {
		box, err = as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (client.Mailbox, error) {
			t, messages, err := steering.Mailbox(tx, *who.Agent, in.ID)
			if err != nil {
				return client.Mailbox{}, err
			}
			rules, err := s.changedRules(tx, *who.Agent, in.KnownRules)
			if err != nil {
				return client.Mailbox{}, err
			}
			away, err := t.Away(tx)
			done = len(messages) > 0 || t.CheckOpen() != nil || in.WhileAway && !away
			return client.Mailbox{
				State: client.TaskState(t.State), Generation: t.Generation, Away: away,
				Items: mapSlice(messages, wireMessage), Rules: rules,
			}, err
		})
		return done, in.ID, err
	})
	return box, err
}

func wireMessage(m steering.Message) client.Message {
	out := client.Message{
		ID: m.ID, Issuer: "owner", From: m.SenderName, FromTask: m.FromTask, Text: m.FullText(),
		Attachments: attachments(m.Attachments), FailedFiles: failedFiles(m), CreatedAt: m.CreatedAt,
		PossiblyRead: m.PossiblyRead,
	}
	if m.FromTask != "" {
		out.Issuer = "task"
	}
	if m.Corrects != nil {
		out.Corrects = m.Corrects.ID
	}
	return out
}

func acknowledge(
	tx *store.Tx, who directory.Caller, in *bodyInput[client.Acknowledgement],
) (client.Task, error) {
	return withWire(tx, wireTask)(steering.Acknowledge(tx, *who.Agent, in.ID, in.Body.IDs))
}
