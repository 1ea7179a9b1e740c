package steering

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/markdown"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	updateKind = "upd"
	// maxLatest is the longest update that a task's card shows by itself.
	maxLatest = 200
	maxUnsent = 1000
	// relevance is how long a chat that could not be reached is still owed what has ended.
	relevance = 24 * time.Hour
)

// UpdateDraft is what an agent says about its task, checked and masked.
type UpdateDraft struct {
	text, title, fingerprint string
	post, quiet              bool
}

// NewUpdateDraft checks the Markdown of the named field. With post, it gets a message
// of its own even if the task's card could show it.
func NewUpdateDraft(field, text string, post bool) (UpdateDraft, error) {
	var problems fault.Fields
	if problems.Required(field, text, maxText); len(problems) > 0 {
		return UpdateDraft{}, problems.Err()
	}
	return UpdateDraft{text: mask.Text(text), fingerprint: store.Fingerprint(text), post: post}, nil
}

// Quietly returns a report that never gets a message of its own. The inbox has all of it.
func (r UpdateDraft) Quietly() UpdateDraft {
	r.quiet = true
	return r
}

// Titled returns a report that also gives its task this title, unless that is empty.
func (r UpdateDraft) Titled(title string) UpdateDraft {
	if r.title = title; title != "" {
		r.fingerprint = store.Fingerprint(r.fingerprint, title)
	}
	return r
}

// Update is a stored UpdateDraft.
type Update struct {
	ID        string
	TaskID    string
	Text      string
	CreatedAt time.Time
}

func updateColumns(u *Update) []any {
	return []any{&u.ID, &u.TaskID, store.Text{Of: &u.Text}, &u.CreatedAt}
}

// Updates returns a task's latest updates, newest first.
func Updates(tx *store.Tx, t task.Task, limit int) ([]Update, error) {
	return store.All(tx, updateColumns, selectUpdates, t.ID, limit)
}

// AddUpdate adds a report to one of an agent's tasks. A repeat under a key adds nothing.
func AddUpdate(tx *store.Tx, agent directory.Agent, id string, r UpdateDraft, idempotencyKey string) (t task.Task, err error) {
	if t, err = task.Heartbeat(tx, agent, id); err != nil {
		return t, err
	}
	key := store.Key{Workspace: t.Workspace, Caller: agent.ID, Route: "updates " + id, Value: idempotencyKey, Fingerprint: r.fingerprint}
	if earlier, err := key.Recall(tx); err != nil || earlier != "" {
		return t, err
	}
	if t.Ended() {
		return t, t.CheckOpen()
	}
	if r.title != "" {
		if err := t.Retitle(tx, r.title); err != nil {
			return t, err
		}
	}
	updateID, err := r.add(tx, &t)
	if err == nil {
		err = t.Change(tx, store.TaskUpdated, agent.Actor())
	}
	if err != nil {
		return t, err
	}
	return t, key.Remember(tx, updateID)
}

// add stores the report and sets the task's Latest. What that line cannot hold is posted whole.
func (r UpdateDraft) add(tx *store.Tx, t *task.Task) (string, error) {
	id := ids.New(updateKind)
	if err := tx.Exec(insertUpdate, id, t.Workspace, t.ID, store.Text{Of: &r.text}, tx.Now()); err != nil {
		return "", err
	}
	if t.Latest = gist(r.text); r.quiet || t.Latest == strings.TrimSpace(r.text) && !r.post {
		return id, nil
	}
	switch unsent, err := mediation.Unsent(tx, t.AgentID, updateKind); {
	case err != nil:
		return "", err
	case unsent >= maxUnsent:
		return "", fault.New(fault.LimitExceeded, "this agent has %d updates that are not sent yet, which is the limit", unsent)
	}
	rooms, err := t.Audience.Rooms(tx, t.Workspace)
	if err == nil {
		err = task.Unmute(tx, t.ID)
	}
	if err != nil {
		return "", err
	}
	return id, mediation.Show(tx, id, t.AgentID, rooms...)
}

// gist returns the first line that says something.
func gist(text string) string {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if isFence := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"); !isFence && strings.ContainsFunc(line, isWordy) {
			return card.Brief(line, maxLatest)
		}
	}
	return card.Brief(strings.Join(strings.Fields(text), " "), maxLatest)
}

func isWordy(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.So) }

// posts is the Subject of the updates that have a message of their own.
type posts struct{}

func (posts) Kind() string { return updateKind }

func (posts) TaskOf(tx *store.Tx, id string) (string, error) {
	u, _, err := store.One(tx, updateColumns, selectUpdate, id)
	return u.TaskID, err
}

func (posts) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	u, found, err := store.One(tx, updateColumns, selectUpdate, id)
	if err == nil && !found {
		err = fmt.Errorf("update %s is missing", id)
	}
	if err != nil {
		return mediation.View{}, err
	}
	t, err := task.Load(tx, u.TaskID)
	if err != nil {
		return mediation.View{}, err
	}
	under, err := task.ThreadOf(tx, t.ID)
	body := append([]card.Block{card.Line(card.Words("💬 "), card.Literal(t.Title))}, markdown.Blocks(u.Text)...)
	return mediation.View{Card: card.Card{Body: body}, InParts: true, Under: under, Live: t.Audience.Reaches(room) && tx.Now().Sub(u.CreatedAt) < relevance}, err
}
