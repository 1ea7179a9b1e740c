package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// access says what a command does to the workspace that it names.
type access int

const (
	// reading takes no write lock, and so neither waits for a writer nor holds one up.
	reading access = iota
	changing
	// creating also makes the workspace if it is new.
	creating
)

func addWorkspaceFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().String("workspace", directory.DefaultWorkspace, "the workspace's `name`")
}

func workspaceName(cmd *cobra.Command) string {
	if flag := cmd.Flag("workspace"); flag != nil {
		return flag.Value.String()
	}
	return directory.DefaultWorkspace
}

// administer runs one transaction on the home's database, with or without a running server.
func administer[T any](a *app, cmd *cobra.Command, mode access, fn func(admin.Administrator) (T, error)) (T, error) {
	var value T
	if err := refuseEmpty(cmd, "workspace", "person", "agent", "owner", "platform", "role", "name"); err != nil {
		return value, err
	}
	cfg, err := a.config()
	if err != nil {
		return value, err
	}
	ctx := cmd.Context()
	db, err := admin.OpenDatabase(ctx, cfg)
	if err != nil {
		return value, err
	}
	transact, workspace := db.Write, directory.FindWorkspace
	if mode == reading && admin.IsSetUp(ctx, db) {
		transact = db.Read
	} else if mode == creating {
		workspace = directory.EnsureWorkspace
	}
	err = transact(ctx, func(tx *store.Tx) error {
		if _, err := directory.Bootstrap(tx); err != nil {
			return err
		}
		id, err := workspace(tx, workspaceName(cmd))
		if err == nil {
			value, err = fn(admin.AsAdministrator(tx, id))
		}
		return err
	})
	if err := errors.Join(err, db.Close()); err != nil || mode == reading {
		return value, err
	}
	if info, err := config.Running(cfg.Home); err == nil {
		if err := info.Wake(ctx); err != nil {
			a.progress("The change holds, but cards may be slow to show it: "+
				"cannot reach the running gateway: %v.", err)
		}
	}
	return value, nil
}

// adminAction is the work of an administrator's command, which is done in one transaction.
type adminAction func(team admin.Administrator, args []string) (output, error)

// asAdmin makes a command of an action, and prints its output once that is committed.
func (a *app) asAdmin(mode access, action adminAction) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		out, err := administer(a, cmd, mode, func(team admin.Administrator) (output, error) {
			return action(team, args)
		})
		if err != nil {
			return err
		}
		return a.print(out.value, out.text)
	}
}

// withList adds `list` and the other subcommands to a command that lists when it is run alone.
func withList(cmd *cobra.Command, short string, others ...*cobra.Command) *cobra.Command {
	cmd.Args = none
	example := "  gateway " + cmd.Use + " list --json"
	cmd.AddCommand(&cobra.Command{Use: "list", Short: short, Example: example, Args: none, RunE: cmd.RunE})
	cmd.AddCommand(others...)
	return cmd
}

var errNoDatabase = errors.New("there is no gateway")

// inspect opens the home's database for a command that must not make one: an empty audit log would pass for sound.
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
	return errors.Join(fn(db), db.Close())
}

// inspectWorkspace is inspect, with the id of the workspace that the command names.
func (a *app) inspectWorkspace(cmd *cobra.Command, fn func(db *store.DB, workspace string) error) error {
	return a.inspect(cmd.Context(), func(db *store.DB) error {
		workspace, err := store.Fetch(cmd.Context(), db, func(tx *store.Tx) (string, error) {
			return directory.FindWorkspace(tx, workspaceName(cmd))
		})
		if err != nil {
			return err
		}
		return fn(db, workspace)
	})
}
