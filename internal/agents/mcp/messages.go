package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

type notifyInput struct {
	Text string `json:"text" jsonschema:"Plain text, up to 32,000 characters."`
}

type sent struct {
	Status string `json:"status"`
	ID     string `json:"id"`
}

func notify(ctx context.Context, c call, in notifyInput) (sent, error) {
	task, err := c.task(ctx)
	if err != nil {
		return sent{}, err
	}
	key := rand.Text()
	n, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Notification, error) {
		return c.Notify(ctx, client.NewNotification{Text: in.Text, TaskID: task}, key)
	})
	return sent{Status: "queued", ID: n.ID}, err
}

type readInput struct {
	Wait bool `json:"wait,omitempty" jsonschema:"If there is no message, wait a while for one."`
}

type messages struct {
	Messages []string `json:"messages"`
	Next     string   `json:"next,omitempty" jsonschema:"What to do now."`
}

func readMessages(ctx context.Context, c call, in readInput) (messages, error) {
	out := messages{Messages: []string{}}
	task, err := c.task(ctx)
	if err != nil {
		return out, err
	}
	box, err := c.mailbox(ctx, task, in.Wait)
	if err != nil {
		return out, err
	}
	if agents.Stopped(box.State) {
		return out, errors.Join(errStopped, c.own.confirmStop(ctx, task))
	}
	if len(box.Items) == 0 {
		out.Next = "There is no new message."
		return out, nil
	}
	return c.takeMessages(ctx, task, box)
}

// takeMessages words what waits in a mailbox, and marks it as read.
func (c call) takeMessages(ctx context.Context, task string, box client.Mailbox) (messages, error) {
	out := messages{Messages: []string{}}
	if c.Bridged && slices.ContainsFunc(box.Items, agents.StartsConversation) {
		out.Next = "Your user is starting a new conversation. End your turn."
		return out, nil
	}
	var ids []string
	for _, m := range box.Items {
		text, err := c.FormatMessage(ctx, m, filepath.Join(c.Folder, "files"))
		if err != nil && ctx.Err() != nil { // otherwise the text names the files that were not saved
			return out, err
		}
		out.Messages, ids = append(out.Messages, text), append(ids, m.ID)
	}
	// This may have worked even if it failed, and a message is better read twice than never.
	_, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Task, error) {
		return c.Acknowledge(ctx, task, ids...)
	})
	if err != nil {
		out.Next = "These could not be marked as read, and may come again."
	}
	return out, nil
}

func (c call) mailbox(ctx context.Context, task string, wait bool) (client.Mailbox, error) {
	if left := time.Until(c.deadline); wait && left > 0 {
		if box, err := c.Mailbox(ctx, task, left); err == nil {
			return box, nil
		}
	}
	return agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Mailbox, error) {
		return c.Mailbox(ctx, task, 0)
	})
}

type tasks struct {
	Tasks []taskLine `json:"tasks"`
}

type taskLine struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Latest string `json:"latest,omitempty" jsonschema:"What it last reported."`
	Yours  bool   `json:"yours,omitempty" jsonschema:"It is the task that you work in."`
}

func listTasks(ctx context.Context, c call, _ struct{}) (tasks, error) {
	out := tasks{Tasks: []taskLine{}}
	own, err := c.task(ctx)
	if err != nil {
		return out, err
	}
	all, err := agents.AllPages(func(cursor string) (client.Page[client.Task], error) {
		return agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Page[client.Task], error) {
			return c.ListTasks(ctx, client.TaskActive, cursor)
		})
	})
	for _, t := range all {
		if !t.Silent || t.ID == own {
			out.Tasks = append(out.Tasks, taskLine{ID: t.ID, Title: t.Title, Latest: t.Latest, Yours: t.ID == own})
		}
	}
	return out, err
}

type messageInput struct {
	TaskID string `json:"task_id" jsonschema:"An id from list_tasks, from a task's message, or from your user."`
	Text   string `json:"text" jsonschema:"Up to 32,000 characters."`
}

func messageTask(ctx context.Context, c call, in messageInput) (sent, error) {
	from, err := c.task(ctx)
	if err != nil {
		return sent{}, err
	}
	key := rand.Text()
	receipt, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Receipt, error) {
		return c.Send(ctx, in.TaskID, client.NewMessage{Text: in.Text, FromTask: from}, key)
	})
	if err == nil && !receipt.Accepted() {
		err = fmt.Errorf("not delivered (%s): %s", receipt.Reason, receipt.Detail)
	}
	return sent{Status: receipt.Status, ID: receipt.ID}, err
}
