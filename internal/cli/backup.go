package cli

import (
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/ops/backup"
)

func (a *app) backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the database and settings in one file",
		Long: `Save the database, the settings and the saved tokens in one zip file. The gateway
may be running. The file holds secrets, and only you can read it.`,
		Example: `  gateway backup /var/backups/gateway-$(date +%F).zip`,
		Args:    one("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" || args[0] == "-" {
				return usage(cmd, "FILE must name a file")
			}
			if err := a.needsSQLite(); err != nil {
				return err
			}
			// A mistake in the settings must not stand in the way of a backup.
			home, err := a.findHome()
			if err != nil {
				return err
			}
			file, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			opts := backup.Options{Home: home, File: file, Version: version().Version, Replace: force}
			m, err := backup.Save(cmd.Context(), opts)
			if err != nil {
				return err
			}
			saved := struct {
				File string    `json:"file"`
				At   time.Time `json:"at"`
			}{file, m.At}
			return a.printf(saved,
				"Saved %s in %s.\nIt holds secrets, such as bot tokens and signing keys: keep it private.", home, file)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a backup that is already at FILE")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a new home from a backup",
		Long: `Fill a new or empty home from a backup. Since time has passed, unused approvals
become void, unfinished runs become unknown, open cards get a warning, and unread
messages are marked as possibly read. Grants, login links, inbox sessions and pairing
codes end. Chat history from before the restore is not read again. Every chat is told.

Stop the old gateway before you serve the new home: they have the same bots.`,
		Example: `  gateway restore gateway.zip --home /srv/gateway`,
		Args:    one("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, err := a.findHome()
			if err != nil {
				return err
			}
			if err := a.needsSQLite(); err != nil {
				return err
			}
			r, err := backup.Restore(cmd.Context(), args[0], home, a.config)
			if err != nil {
				return err
			}
			return a.printf(r, `Restored %s as it was on %s.

  Unused approvals, now void:    %d
  Unfinished runs, now unknown:  %d
  Requests still pending:        %d
  Messages, possibly read:       %d
  Grants, now ended:             %d
  Skills put back:               %d

Whatever happened after that is lost. A pending request may have been decided and carried
out, and a token, person or agent that was removed is back. Sign in to the inbox again.
"gateway serve" starts the gateway.`,
				home, r.At.Local().Format("2 Jan 2006 at 15:04 MST"),
				r.Voided, r.Unknown, r.Pending, r.Messages, r.Grants, r.Skills)
		},
	}
}
