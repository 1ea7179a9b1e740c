package steering

import "github.com/gateway/gateway/store"

// AfterRestore marks the messages that were waiting when a backup was made, and counts them.
// They are still delivered, since a lost message is worse than one that says it may be a repeat.
func AfterRestore(tx *store.Tx, workspace string) (int, error) {
	waiting, err := store.All(tx, messageColumns, selectWaiting, workspace)
	if err != nil {
		return 0, err
	}
	for _, m := range waiting {
		m.PossiblyRead = true
		if err := m.save(tx); err != nil {
			return 0, err
		}
	}
	return len(waiting), nil
}
