package task

import "github.com/gateway/gateway/store"

// Away reports whether anyone in the task's audience has left their desk.
func (t Task) Away(tx *store.Tx) (bool, error) { return t.Audience.Away(tx, t.Workspace) }

// root returns the top of a task's tree, or the zero Task if id is empty.
func root(tx *store.Tx, id string) (Task, error) {
	t, found, err := Find(tx, id)
	if err != nil || !found || t.ParentID == "" {
		return t, err
	}
	return Load(tx, t.RootID)
}

// Unmute sends a Quiet task's card to every chat, so that it comes before the card that is queued next.
// An empty id does nothing.
func Unmute(tx *store.Tx, id string) error {
	t, err := root(tx, id)
	if err != nil || !t.Quiet {
		return err
	}
	if err := tx.Exec(unmuteTask, t.ID); err != nil {
		return err
	}
	return t.show(tx)
}

// ThreadOf returns the task in whose thread the cards of the given one belong, or "" if they have none.
func ThreadOf(tx *store.Tx, id string) (string, error) {
	t, err := root(tx, id)
	if !t.Thread {
		return "", err
	}
	return t.ID, err
}
