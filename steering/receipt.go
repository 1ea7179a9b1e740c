package steering

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

var explanations = map[Reason]string{
	cancelPending:  "the task is being stopped",
	targetUnknown:  "there is no such task, or it is not yours to steer",
	subagentTarget: "that is a child task, which only its parent steers; write to the parent instead",
	unrelatedWork:  "the two tasks have no room or person in common",
	roomMismatch: "the task does not belong to this room; " +
		"write to it in a private chat with the bot, or in the inbox",
	targetFinished:     "the task has ended",
	targetClosed:       "the task's agent is no longer listening",
	fenceSealed:        "the task is finishing, and takes no more messages",
	mailboxWriteFailed: "the gateway could not store it; please send it again",
	severalTasks:       "several tasks are running, and none was picked",
	emptyMessage:       "it has no text and no file",
	textTooLong:        fmt.Sprintf("it is longer than the limit of %d characters", maxText),
	tooManyFiles:       fmt.Sprintf("it has more than the limit of %d files", files.MaxCount),
	mailboxFull:        fmt.Sprintf("the task has %d unread messages, which is the limit", maxUnread),
	filesFailed:        "it has no text, and none of its files could be fetched",
	discarded:          "you discarded it",
	replaced:           "your edit took its place",
	withdrawn:          "you deleted it",
}

// Explain says in plain words why a message was refused or never read.
func (r Reason) Explain() string { return explanations[r] }

// excerpt returns the start of a title or of another text from outside.
func excerpt(text string) card.Span { return card.Literal(card.Brief(text, maxExcerpt)) }

// around returns a line with the gateway's words on both sides of a title.
func around(before string, title card.Span, after string) card.Block {
	return card.Line(card.Words(before), title, card.Words(after))
}

// Words says what has become of the message, and of each file that failed.
func (r Receipt) Words(zone *time.Location) []card.Block {
	title := excerpt(r.target.Title)
	var line card.Block
	switch {
	case r.Status == Queued && len(r.Incoming) > 0:
		line = around("📨 Queued for ", title, ". Fetching your files.")
	case r.Status == Queued:
		line = around("📨 Queued for ", title, ". Waiting for its agent.")
	case r.Status == Read:
		line = card.Line(card.Words("✅ Read by "), card.Literal(r.target.AgentName), card.Words(" for "), title,
			card.Words(", "), card.Time(r.ReadAt, zone), card.Words("."))
	case r.Status == Unread && r.PossiblyRead:
		line = around("⚠️ Not read by the agent of ", title, " since the restore.")
	case r.Status == Unread && r.Reason == targetClosed:
		line = around("⚠️ Not read: the agent of ", title,
			" is no longer listening. It gets this only if it comes back.")
	case r.Status == Unread:
		line = around("⚠️ Never read: ", title, " ended first.")
	default:
		line = card.Sentence("⛔ Not delivered: " + r.Reason.Explain() + ".")
	}
	blocks := []card.Block{line}
	if r.PossiblyRead && r.accepted() {
		blocks = append(blocks,
			card.Sentence("⚠️ It may have been read before the gateway was restored from a backup."))
	}
	if r.Corrects != nil && r.accepted() {
		blocks = append(blocks, card.Sentence("✏️ The agent had the earlier text, so your edit goes as a correction."))
	} else if r.Corrects != nil {
		blocks = append(blocks, card.Sentence("✏️ The agent has only the text from before your edit."))
	}
	for _, heard := range r.Heard {
		blocks = append(blocks, heard.words())
	}
	blocks = append(blocks, r.leftOut()...)
	for _, file := range r.Failed {
		blocks = append(blocks, card.Line(card.Words("⚠️ Not passed on: "), card.Literal(file.Name),
			card.Words(" — "), card.Literal(file.Cause)))
	}
	return blocks
}

func (m Message) leftOut() []card.Block {
	if len(m.LeftOut) == 0 {
		return nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(m.LeftOut)))
	list := card.Literal(card.Brief(strings.Join(names, ", "), 300))
	return []card.Block{card.Line(card.Words("⚠️ Not passed on: "), list)}
}

// mark returns the reaction that says as much as the first line of Words, if one does.
func (r Receipt) mark() mediation.Mark {
	isVoice := func(file mediation.IncomingFile) bool { return file.Voice }
	switch {
	case !r.Posted || len(r.Offered) > 0 || slices.ContainsFunc(r.Incoming, isVoice):
		return mediation.NoMark
	case r.Status == Queued:
		return mediation.MarkQueued
	case r.Status == Read:
		return mediation.MarkRead
	}
	return mediation.NoMark
}

// Relayed says where the task has passed the message on to. It names only a task
// that the viewer may see from the room, which is zero for the inbox.
func (r Receipt) Relayed(tx *store.Tx, viewer directory.Person, room directory.Room) (blocks []card.Block, err error) {
	for _, relay := range r.Relays {
		if !relay.accepted() {
			blocks = append(blocks, card.Sentence("↪️ Its task could not pass it on: "+relay.Reason.Explain()+"."))
			continue
		}
		to, err := task.Load(tx, relay.TaskID)
		if err != nil {
			return nil, err
		}
		title := card.Words("another task")
		if to.Audience.Admits(viewer, room) {
			title = excerpt(to.Title)
		}
		blocks = append(blocks, around("↪️ Passed on to ", title, " ("+string(relay.Status)+")."))
	}
	return blocks, nil
}
