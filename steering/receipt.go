package steering

import (
	"fmt"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// Explain says in plain words why a message was refused or never read.
func (r Reason) Explain() string {
	switch r {
	case "":
		return ""
	case cancelPending:
		return "the task is being stopped"
	case targetUnknown:
		return "there is no such task, or it is not yours to steer"
	case subagentTarget:
		return "that is a child task, which only its parent steers; write to the parent instead"
	case unrelatedWork:
		return "the two tasks have no room or person in common"
	case roomMismatch:
		return "the task does not belong to this room; write to it in a private chat with the bot, or in the inbox"
	case targetFinished:
		return "the task has ended"
	case targetClosed:
		return "the task's agent is no longer listening"
	case fenceSealed:
		return "the task is finishing, and takes no more messages"
	case severalTasks:
		return "several tasks are running, and none was picked"
	case emptyMessage:
		return "it has no text and no file"
	case textTooLong:
		return fmt.Sprintf("it is longer than the limit of %d characters", maxText)
	case tooManyFiles:
		return fmt.Sprintf("it has more than the limit of %d files", files.MaxCount)
	case mailboxFull:
		return fmt.Sprintf("the task has %d unread messages, which is the limit", maxUnread)
	case filesFailed:
		return "it has no text, and none of its files could be fetched"
	case discarded:
		return "you discarded it"
	default:
		return "the gateway could not store it; please send it again"
	}
}

// Words says what has become of the message, and of each file that failed.
func (r Receipt) Words(zone *time.Location) []card.Block {
	title := card.Literal(card.Brief(r.target.Title, maxTitleEcho))
	var line card.Block
	switch {
	case r.Status == Queued && len(r.Incoming) > 0:
		line = card.Line(card.Words("📨 Queued for "), title, card.Words(". Fetching your files."))
	case r.Status == Queued:
		line = card.Line(card.Words("📨 Queued for "), title, card.Words(". Waiting for its agent."))
	case r.Status == Read:
		line = card.Line(card.Words("✅ Read by "), card.Literal(r.target.AgentName), card.Words(" for "), title, card.Words(", "+card.When(r.ReadAt, zone)+"."))
	case r.Status == Unread && r.PossiblyRead:
		line = card.Line(card.Words("⚠️ Not read by the agent of "), title, card.Words(" since the restore."))
	case r.Status == Unread && r.Reason == targetClosed:
		line = card.Line(card.Words("⚠️ Not read: the agent of "), title, card.Words(" is no longer listening. It gets this only if it comes back."))
	case r.Status == Unread:
		line = card.Line(card.Words("⚠️ Never read: "), title, card.Words(" ended first."))
	default:
		line = card.Line(card.Words("⛔ Not delivered: " + r.Reason.Explain() + "."))
	}
	blocks := []card.Block{line}
	if r.PossiblyRead && r.accepted() {
		const warning = "⚠️ It may have been read before the gateway was restored from a backup."
		blocks = append(blocks, card.Line(card.Words(warning)))
	}
	for _, file := range r.Failed {
		blocks = append(blocks, card.Line(card.Words("⚠️ Not passed on: "), card.Literal(file.Name), card.Words(" — "), card.Literal(file.Cause)))
	}
	return blocks
}

// Relayed says where the task has passed the message on to. It names only a task
// that the viewer may see from the room, which is zero for the inbox.
func (r Receipt) Relayed(tx *store.Tx, viewer directory.Person, room directory.Room) (blocks []card.Block, err error) {
	for _, relay := range r.Relays {
		if !relay.accepted() {
			blocks = append(blocks, card.Line(card.Words("↪️ Its task could not pass it on: "+relay.Reason.Explain()+".")))
			continue
		}
		to, err := task.Load(tx, relay.TaskID)
		if err != nil {
			return nil, err
		}
		title := card.Words("another task")
		if to.Audience.Admits(viewer, room) {
			title = card.Literal(card.Brief(to.Title, maxTitleEcho))
		}
		blocks = append(blocks, card.Line(card.Words("↪️ Passed on to "), title, card.Words(" ("+string(relay.Status)+").")))
	}
	return blocks, nil
}
