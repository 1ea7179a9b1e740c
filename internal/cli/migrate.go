package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/backup"
	"github.com/gateway/gateway/store"
)

func (a *app) migrateCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "migrate --to URL",
		Short: "Move the home's data to PostgreSQL",
		Long: `Copy everything from the home's SQLite database to an empty PostgreSQL one, check the
audit log there, and have the home use it. Tokens, pairings and sent buttons keep working.

Stop the gateway first. The address is saved in credentials.toml.`,
		Example: `  gateway migrate --to postgres://gateway@db.example.com/gateway`,
		// No error repeats an argument, which may hold a password.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usage(cmd, "give the database's address with --to")
			}
			return refuseEmpty(cmd, "to")
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			address := cmp.Or(config.CleanSecret(to), cfg.DatabaseURL)
			if !store.IsPostgres(address) {
				return usage(cmd, "--to needs an address that starts with postgres://")
			}
			m, err := backup.Migrate(cmd.Context(), cfg, address)
			if err != nil {
				return err
			}
			return a.printf(m, `Moved %d rows to PostgreSQL, where all %d of the audit log verify.
%s now uses that database. "gateway serve" starts the gateway.
The old one is %s. It holds secrets: delete it when you no longer need it.`, m.Rows, m.AuditRows, cfg.Home, m.OldFile)
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the new database's `URL` (default: GATEWAY_DATABASE_URL)")
	return cmd
}

// needsSQLite refuses a backup or a restore on PostgreSQL. Settings that cannot be read stop neither.
func (a *app) needsSQLite() error {
	if cfg, err := a.config(); err == nil && cfg.DatabaseURL != "" {
		return errors.New("this home's data is in PostgreSQL: back it up with pg_dump, and restore it with pg_restore")
	}
	return nil
}
