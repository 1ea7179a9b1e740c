package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// A command either makes the workspace that it names, or needs it to exist.
var (
	anyWorkspace      = directory.EnsureWorkspace
	existingWorkspace = directory.FindWorkspace
)

func addWorkspaceFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().String("workspace", directory.DefaultWorkspace, "the workspace's `name`")
}

// administer runs one transaction on the home's database, with or without a running server.
func administer[T any](a *app, cmd *cobra.Command, workspace func(*store.Tx, string) (string, error), fn func(*store.Tx, string) (T, error)) (value T, err error) {
	if err := refuseEmpty(cmd, "workspace", "person", "agent", "owner", "platform", "role", "name"); err != nil {
		return value, err
	}
	name := cmd.Flag("workspace").Value.String()
	cfg, err := a.config()
	if err != nil {
		return value, err
	}
	ctx := cmd.Context()
	db, err := admin.OpenDatabase(ctx, cfg)
	if err != nil {
		return value, err
	}
	value, err = store.Change(ctx, db, func(tx *store.Tx) (T, error) {
		if _, err := directory.Bootstrap(tx); err != nil {
			return value, err
		}
		id, err := workspace(tx, name)
		if err != nil {
			return value, err
		}
		return fn(tx, id)
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return value, err
	}
	if info, err := config.Running(cfg.Home); err == nil {
		if err := info.Wake(ctx); err != nil {
			a.progress("The change holds, but cards may be slow to show it: cannot reach the running gateway: %v.", err)
		}
	}
	return value, nil
}

var errNoDatabase = errors.New("there is no gateway")

// inspect opens the home's database for a command that must not make one.
func (a *app) inspect(ctx context.Context, fn func(*store.DB) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	if !cfg.HasDatabase() {
		return fmt.Errorf("%w in %s; run this on its machine, or name its folder with --home", errNoDatabase, cfg.Home)
	}
	db, err := admin.OpenDatabase(ctx, cfg)
	if err != nil {
		return err
	}
	return cmp.Or(fn(db), db.Close())
}
