package agents

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
)

const (
	taskFile = "task"
	// planningFile exists while the conversation is in its host's plan mode.
	planningFile = "planning"
	// keepFor is how long the state and files of a conversation outlast its last prompt.
	keepFor = 30 * 24 * time.Hour
)

// Conversation returns the folder for the state of one of the agent's conversations.
func (l Link) Conversation(id string) string {
	return filepath.Join(l.Folder, "conversations", Fingerprint(id)[:24])
}

// Fingerprint returns the SHA-256 of a text, in hex.
func Fingerprint(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// TaskOf returns the task that stands for a conversation, or "" if none is known.
func (l Link) TaskOf(conversation string) string {
	id, _ := os.ReadFile(filepath.Join(l.Conversation(conversation), taskFile))
	return strings.TrimSpace(string(id))
}

// SetTask makes a task stand for a conversation, for every bridge of this agent.
func (l Link) SetTask(conversation, taskID string) error {
	defer l.prune()
	return WriteFile(filepath.Join(l.Conversation(conversation), taskFile), []byte(taskID+"\n"))
}

// Prompted notes that a conversation is still in use.
func (l Link) Prompted(conversation string) {
	// It may have no task yet.
	_ = os.Chtimes(filepath.Join(l.Conversation(conversation), taskFile), time.Time{}, time.Now())
}

// ErrPlanning refuses a change to skills from a conversation that is in plan mode.
var ErrPlanning = errors.New("planning_mode: in plan mode skills may be read, and not changed; leave plan mode first")

// Planning reports whether a conversation was in plan mode at its last hook.
func (l Link) Planning(conversation string) bool {
	_, err := os.Stat(filepath.Join(l.Conversation(conversation), planningFile))
	return err == nil
}

// SetPlanning tells every bridge of this agent whether a conversation is in plan mode. It writes only a change.
func (l Link) SetPlanning(conversation string, planning bool) error {
	if l.Planning(conversation) == planning {
		return nil
	}
	path := filepath.Join(l.Conversation(conversation), planningFile)
	if planning {
		return WriteFile(path, nil)
	}
	return os.RemoveAll(path)
}

// prune removes the folders of conversations that were left long ago. What it cannot remove, the next one tries.
func (l Link) prune() {
	all := filepath.Dir(l.Conversation(""))
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		folder := filepath.Join(all, entry.Name())
		if info, err := os.Stat(filepath.Join(folder, taskFile)); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.RemoveAll(folder)
		}
	}
}

// Stopped reports whether a task in this state was told to stop.
func Stopped(state client.TaskState) bool {
	return state == client.TaskCancelling || state == client.TaskCancelled
}

// Ended reports whether a task in this state was told to stop, or has ended.
func Ended(state client.TaskState) bool {
	return state != client.TaskActive && state != client.TaskSealed
}

// ReadTask is GetTask with retries.
func (l Link) ReadTask(ctx context.Context, policy RetryPolicy, id string) (client.Task, error) {
	return Retry(ctx, policy, func(ctx context.Context) (client.Task, error) { return l.GetTask(ctx, id) })
}

// EndTask finishes a conversation's task, and withdraws what any bridge still asks
// under it, since nobody would hear the answers. It is safe to repeat.
func (l Link) EndTask(ctx context.Context, id, summary string) (client.Task, error) {
	t, err := l.FinishTask(ctx, id, client.Finish{Summary: summary, Force: true})
	if err != nil {
		return t, err
	}
	open, err := AllPages(func(cursor string) (client.Page[client.Request], error) {
		return l.List(ctx, client.Pending, cursor)
	})
	for i := 0; err == nil && i < len(open); i++ {
		if open[i].TaskID == id {
			err = l.Withdraw(ctx, open[i].ID)
		}
	}
	return t, err
}

// Withdraw cancels a request or voids its approval, unless it is past both.
func (l Link) Withdraw(ctx context.Context, request string) error {
	if _, err := l.Cancel(ctx, request); client.RefusalCode(err) == "" {
		return err
	}
	return nil
}
