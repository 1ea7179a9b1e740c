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
	// deliveryWindow is how long an update, or an ended task's card, still goes to a chat that could not be reached.
	deliveryWindow = 24 * time.Hour
)

// UpdateDraft is what an agent says about its task, checked and masked.
type UpdateDraft struct {
	// Title, if set, becomes the task's title.
	Title string
	// Post gives it a message of its own even if the task's card could show it, and Quiet never does.
	Post, Quiet bool

	text, fingerprint string
}

// NewUpdateDraft checks the Markdown of the named field.
func NewUpdateDraft(field, text string) (UpdateDraft, error) {
	var problems fault.Fields
	problems.Required(field, text, maxText)
	if len(problems) > 0 {
		return UpdateDraft{}, problems.Err()
	}
	return UpdateDraft{text: mask.Text(text), fingerprint: store.Fingerprint(text)}, nil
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

// AddUpdate adds an update to one of an agent's tasks. A repeat under a key adds nothing.
func AddUpdate(
	tx *store.Tx, agent directory.Agent, id string, d UpdateDraft, idempotencyKey string,
) (task.Task, error) {
	t, err := task.Heartbeat(tx, agent, id)
	if err != nil {
		return t, err
	}
	key := store.Key{
		Workspace: t.Workspace, Caller: agent.ID, Route: "updates " + id, Value: idempotencyKey,
		Fingerprint: d.fingerprint,
	}
	if d.Title != "" {
		key.Fingerprint = store.Fingerprint(d.fingerprint, d.Title)
	}
	earlier, err := key.Recall(tx)
	if err != nil || earlier != "" {
		return t, err
	}
	if t.Ended() {
		return t, t.CheckOpen()
	}
	if d.Title != "" {
		if err := t.Retitle(tx, d.Title); err != nil {
			return t, err
		}
	}
	updateID, err := d.add(tx, &t)
	if err == nil {
		err = t.Change(tx, store.TaskUpdated, agent.Actor())
	}
	if err != nil {
		return t, err
	}
	return t, key.Remember(tx, updateID)
}

// add stores the update and sets the task's Latest. What that line cannot hold is posted whole.
func (d UpdateDraft) add(tx *store.Tx, t *task.Task) (string, error) {
	id := ids.New(updateKind)
	if err := tx.Exec(insertUpdate, id, t.Workspace, t.ID, store.Text{Of: &d.text}, tx.Now()); err != nil {
		return "", err
	}
	t.Latest = firstLine(d.text)
	if d.Quiet || t.Latest == strings.TrimSpace(d.text) && !d.Post {
		return id, nil
	}
	unsent, err := mediation.Unsent(tx, t.AgentID, updateKind)
	if err != nil {
		return "", err
	}
	if unsent >= maxUnsent {
		return "", fault.New(fault.LimitExceeded,
			"this agent has %d updates that are not sent yet, which is the limit", unsent)
	}
	rooms, err := t.Audience.Rooms(tx, t.Workspace)
	if err == nil {
		err = task.Unmute(tx, t.ID)
	}
	if err != nil {
		return "", err
	}
	return id, mediation.Show(tx, id, t.AgentID, mediation.Background, rooms...)
}

// firstLine returns the first line that says something.
func firstLine(text string) string {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		isFence := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
		if !isFence && strings.ContainsFunc(line, isWordy) {
			return card.Brief(line, maxLatest)
		}
	}
	return card.Brief(strings.Join(strings.Fields(text), " "), maxLatest)
}

func isWordy(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.So) }

// posts is the Subject of the updates that have a message of their own.
type posts struct{}

func (posts) Kind() string { return updateKind }

func (posts) TaskOf(tx *store.Tx, id string) (string, error) { return TaskOf(tx, id) }

func (posts) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	u, err := store.Need(tx, fmt.Errorf("update %s is missing", id), updateColumns, selectUpdate, id)
	if err != nil {
		return mediation.View{}, err
	}
	t, err := task.Load(tx, u.TaskID)
	if err != nil {
		return mediation.View{}, err
	}
	under, err := task.ThreadOf(tx, t.ID)
	body := append([]card.Block{card.Line(card.Words("💬 "), card.Literal(t.Title))}, markdown.Blocks(u.Text)...)
	live := t.Audience.Reaches(room) && tx.Now().Sub(u.CreatedAt) < deliveryWindow
	return mediation.View{Card: card.Card{Body: body}, InParts: true, Under: under, Live: live}, err
}
