package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gateway/gateway/internal/skillfile"
	"github.com/gateway/gateway/internal/store"
)

// PutBack writes the files of this host's installations whose folders are missing, and counts those.
func (s *Service) PutBack(ctx context.Context) (count int, err error) {
	err = s.db.Read(ctx, func(tx *store.Tx) error {
		all, err := store.All(tx, installationColumns, selectOnHost, s.opts.Host)
		if err != nil {
			return err
		}
		for _, i := range all {
			folder := s.Folder(i.Workspace, i.Name)
			if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
				continue
			}
			v, err := Get(tx, i.Workspace, i.Name, i.Version)
			if err == nil {
				err = s.writeFolder(v, func(e skillfile.Entry) ([]byte, error) { return v.load(tx, &e) })
			}
			if err != nil {
				return fmt.Errorf("put the skill %s back in %s: %w", i.Name, folder, err)
			}
			count++
		}
		return nil
	})
	return count, err
}
