package inbox

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/markdown"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/steering"
)

const conversationSize = 100

// entry is an update, a message or a request in a task's conversation.
type entry struct {
	ID            string
	At            moment
	From, Where   string
	Mine          bool
	Body, Receipt []blockView
	Files         []files.Attachment
	Request       *cardView
}

// conversation returns a task's latest entries, oldest first: more than conversationSize, if there are more.
func (v visit) conversation(t task.Task) (entries []entry, err error) {
	updates, err := steering.Updates(v.tx, t, conversationSize+1)
	if err != nil {
		return nil, err
	}
	for _, u := range updates {
		entries = append(entries, entry{
			ID: u.ID, At: v.moment(u.CreatedAt), From: t.AgentName, Body: arrangeBlocks(markdown.Blocks(u.Text)),
		})
	}
	said, err := steering.Receipts(v.tx, t, v.person, conversationSize+1)
	if err != nil {
		return nil, err
	}
	for _, r := range said {
		if r.Stop { // that is a chat's picker for the task to stop
			continue
		}
		relayed, err := r.Relayed(v.tx, v.person, directory.Room{})
		if err != nil {
			return nil, err
		}
		entries = append(entries, v.message(r, relayed))
	}
	requests, err := consent.OfTask(v.tx, v.caller(), t.ID, conversationSize+1)
	if err != nil {
		return nil, err
	}
	for _, r := range requests {
		c, err := v.requestCard(r, taskPath(t.ID))
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{ID: r.ID, Request: &c})
	}
	// After its kind, an id starts with the time at which it was made.
	made := func(e entry) string { return e.ID[strings.IndexByte(e.ID, '_'):] }
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(made(a), made(b)) })
	return entries, nil
}

func (v visit) message(r steering.Receipt, relayed []card.Block) entry {
	e := entry{
		ID: r.ID, At: v.moment(r.CreatedAt), From: r.SenderName, Where: consent.Where(r.Via),
		Mine:  r.SenderID == v.person.ID,
		Files: r.Attachments, Receipt: arrangeBlocks(append(r.Words(v.zone), relayed...)),
	}
	if r.FromTask != "" {
		e.Where = "(an agent, from another task)"
	}
	text := r.MaskedText()
	if text != "" {
		e.Body = arrangeBlocks([]card.Block{card.Prose("", text)})
	}
	return e
}
