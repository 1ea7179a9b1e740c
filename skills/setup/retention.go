package setup

import "github.com/gateway/gateway/store"

// Requests returns the ids of the requests that any setup refers to.
func Requests(tx *store.Tx) (map[string]bool, error) {
	all, err := store.All(tx, columns, fromSetups)
	used := map[string]bool{}
	for _, s := range all {
		used[s.InstallID], used[s.Current], used[s.Before] = true, true, true
		for _, item := range s.Items {
			used[item.RequestID] = true
		}
	}
	return used, err
}
