package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/audit"
	"github.com/gateway/gateway/store"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Export and verify the audit log",
		Example: `  gateway audit export audit.jsonl
  gateway audit verify audit.jsonl`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	addWorkspaceFlag(cmd)
	export := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the log as JSON Lines, with a signed closing line",
		Long: `Write the log as JSON Lines, with a signed closing line, to a new FILE or to stdout.
A log that does not verify is written without that line, and the exit status is 1.`,
		Example: `  gateway audit export audit.jsonl
  gateway audit export --since 7d | jq 'select(.type == "request.denied")'`,
		Args:    optional("FILE"),
		PreRunE: notEmpty("since", "workspace"),
		RunE:    a.exportAudit,
	}
	export.Flags().String("since", "",
		"the `start`: a date, a time, an age such as 7d, or the id of the last row to leave out")
	verify := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check an export offline, or the log in the database",
		Long: `Check an export with no network or, without a FILE, the log in the database. It names
the first row that was changed or removed. A FILE of - is stdin.

Exit status: 0 valid, 1 invalid, 2 usage error.`,
		Example: `  gateway audit verify
  gateway audit verify audit.jsonl --keys gateway-keys.json`,
		Args:        optional("FILE"),
		Annotations: consentCommand,
		PreRunE:     notEmpty("keys", "workspace"),
		RunE:        a.verifyAudit,
	}
	verify.Flags().String("keys", "", "the `file` with the gateway's public keys (default: those in the home)")
	cmd.AddCommand(export, verify)
	return cmd
}

func parseSince(text string, now time.Time) (audit.Since, bool) {
	text = strings.TrimSpace(text)
	if text == "" {
		return audit.Since{}, true
	}
	if id, err := strconv.ParseInt(text, 10, 64); err == nil {
		return audit.Since{After: id}, id >= 0
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return audit.Since{Time: t}, true
		}
	}
	age, err := config.ParseDuration(text)
	return audit.Since{Time: now.Add(-age)}, err == nil
}

func (a *app) exportAudit(cmd *cobra.Command, args []string) error {
	since, ok := parseSince(cmd.Flag("since").Value.String(), time.Now())
	if !ok {
		return usage(cmd, "--since must be a date such as 2026-01-31, a time such as 2026-01-31T09:00, "+
			"an age such as 7d, or the id of a row")
	}
	var span audit.Span
	toFile := len(args) > 0 && args[0] != "-"
	err := a.inspectWorkspace(cmd, func(db *store.DB, workspace string) error {
		if err := db.Write(cmd.Context(), runs.EnsureKey); err != nil {
			return err
		}
		write := func(w io.Writer) (err error) {
			span, err = audit.Export(cmd.Context(), db, workspace, since, w)
			return err
		}
		if toFile {
			return exportToFile(args[0], write)
		}
		return write(a.stdout)
	})
	if _, broken := errors.AsType[*audit.BrokenError](err); broken {
		a.progress("gateway: the log does not verify, so the export is not signed: %v", err)
		return exitDenied
	}
	if err != nil || !toFile {
		return err
	}
	return a.printf(span, "Exported %s.", describeSpan(span))
}

// exportToFile replaces no file, since an earlier export may be the only evidence of a change.
func exportToFile(path string, write func(io.Writer) error) error {
	file, err := config.CreateFile(path)
	if err != nil {
		return err
	}
	err = write(file)
	if flushErr := errors.Join(file.Sync(), file.Close()); flushErr != nil {
		err = flushErr
	}
	if _, broken := errors.AsType[*audit.BrokenError](err); err != nil && !broken {
		return errors.Join(err, os.Remove(path))
	}
	return err
}

func describeSpan(s audit.Span) string {
	if s.Rows() == 0 {
		return "no rows"
	}
	return fmt.Sprintf("rows %d to %d, ending in the hash %s", s.After.Number+1, s.Last.Number, s.Last.Hash)
}

func (a *app) verifyAudit(cmd *cobra.Command, args []string) (err error) {
	var seal audit.Seal
	switch keys := cmd.Flag("keys").Value.String(); {
	case len(args) > 0 && given(cmd, "workspace"):
		return usage(cmd, "--workspace is for the database: a FILE names its own")
	case len(args) > 0:
		seal, err = a.verifyExport(cmd.Context(), args[0], keys)
	case keys != "":
		return usage(cmd, "--keys goes with a FILE")
	default:
		err = a.inspectWorkspace(cmd, func(db *store.DB, workspace string) (err error) {
			seal.Span, err = audit.VerifyStored(cmd.Context(), db, workspace)
			return err
		})
	}
	type verdict struct {
		Status string `json:"status"`
		Cause  string `json:"cause,omitempty"`
		Row    int64  `json:"row,omitempty"`
		*audit.Seal
	}
	if broken, ok := errors.AsType[*audit.BrokenError](err); ok {
		invalid := verdict{Status: "invalid", Cause: broken.Cause, Row: broken.Row}
		return a.printAndExit(invalid, "invalid: "+broken.Cause, exitDenied)
	} else if err != nil {
		return err
	}
	text := describeSpan(seal.Span)
	if !seal.SignedAt.IsZero() {
		text += ", signed " + seal.SignedAt.UTC().Format("2006-01-02 15:04:05Z")
	}
	return a.printf(verdict{Status: "valid", Seal: &seal}, "valid: %s", text)
}

func (a *app) verifyExport(ctx context.Context, path, keyFile string) (audit.Seal, error) {
	keys, err := a.trustedKeys(ctx, keyFile)
	if err != nil {
		return audit.Seal{}, err
	}
	return interruptibly(ctx, func() (audit.Seal, error) {
		if path == "-" {
			return audit.VerifyFile(a.stdin, keys)
		}
		file, err := os.Open(path)
		if err != nil {
			return audit.Seal{}, err
		}
		defer file.Close()
		return audit.VerifyFile(file, keys)
	})
}
