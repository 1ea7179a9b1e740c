package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gateway/gateway/store"
)

// RestoreFolders writes the files of this host's installations whose folders are missing, and counts those.
func (s *Service) RestoreFolders(ctx context.Context) (count int, err error) {
	all, err := store.Fetch(ctx, s.db, func(tx *store.Tx) ([]Installation, error) {
		return store.All(tx, installationColumns, selectOnHost, s.Host)
	})
	if err != nil {
		return 0, err
	}
	for _, i := range all {
		folder := s.Folder(i.Workspace, i.Name)
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		v, err := store.Fetch(ctx, s.db, i.version)
		if err == nil {
			err = s.writeFolder(ctx, v)
		}
		if err != nil {
			return count, fmt.Errorf("put the skill %s back in %s: %w", i.Name, folder, err)
		}
		count++
	}
	return count, nil
}
