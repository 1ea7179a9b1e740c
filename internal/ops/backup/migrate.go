package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/audit"
	"github.com/gateway/gateway/store"
)

// Moved says what Migrate did.
type Moved struct {
	Rows      int64 `json:"rows"`
	AuditRows int64 `json:"audit_rows"`
	// OldFile is the SQLite database, under a name that nothing serves.
	OldFile string `json:"old_file"`
}

// Migrate moves a home's SQLite database to an empty PostgreSQL one, and has the home use that.
// The home changes last, so after any failure it still has all its data.
func Migrate(ctx context.Context, cfg config.Config, address string) (m Moved, err error) {
	path := config.DatabasePath(cfg.Home)
	m.OldFile = path + ".migrated"
	switch _, err := os.Stat(path); {
	case err != nil && cfg.DatabaseURL != "":
		return m, fmt.Errorf("%s already uses PostgreSQL, and has no SQLite database to move", cfg.Home)
	case err != nil:
		return m, fmt.Errorf("%s has no database to move; name the gateway's home with --home", cfg.Home)
	case cfg.DatabaseURL != "" && cfg.DatabaseURL != address:
		return m, errors.New("GATEWAY_DATABASE_URL ([database] url) names another database, " +
			"which the home would go on using; unset it")
	}
	if _, err := os.Lstat(m.OldFile); err == nil {
		return m, fmt.Errorf("%s is left from an earlier move; put it elsewhere first", m.OldFile)
	}
	if _, err := config.Running(cfg.Home); err == nil {
		return m, fmt.Errorf("a gateway is serving %s; stop it first", cfg.Home)
	}
	lock, err := config.LockHome(ctx, cfg.Home)
	if err != nil {
		return m, err
	}
	defer lock.Close()
	if err := m.copy(ctx, path, address); err != nil {
		return m, fmt.Errorf("%w\nThe home still has its SQLite database", err)
	}
	if err := cfg.SaveDatabaseURL(address); err != nil {
		return m, err
	}
	// There is a journal only if another program has the database open.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Rename(path+suffix, m.OldFile+suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
			return m, err
		}
	}
	return m, config.SyncFolder(cfg.Home)
}

func (m *Moved) copy(ctx context.Context, path, address string) error {
	from, err := store.Open(ctx, path, store.Options{})
	if err != nil {
		return err
	}
	defer from.Close()
	if _, err := verifiedLogs(ctx, from); err != nil {
		return err
	}
	to, err := store.Open(ctx, address, store.Options{})
	if err != nil {
		return err
	}
	defer to.Close()
	if m.Rows, err = from.CopyTo(ctx, to); err != nil {
		return err
	}
	copied, err := verifiedLogs(ctx, to)
	if err != nil {
		return fmt.Errorf("in the copy, %w", err)
	}
	original, err := verifiedLogs(ctx, from)
	if err != nil {
		return err
	}
	if !maps.Equal(original, copied) {
		return errors.New("another command changed the home during the move; run this again with an empty database")
	}
	for _, span := range copied {
		m.AuditRows += span.Rows()
	}
	return nil
}

// verifiedLogs checks each workspace's audit chain.
func verifiedLogs(ctx context.Context, db *store.DB) (map[string]audit.Span, error) {
	workspaces, err := store.Fetch(ctx, db, store.Workspaces)
	spans := map[string]audit.Span{}
	for _, workspace := range workspaces {
		if spans[workspace], err = audit.VerifyStored(ctx, db, workspace); err != nil {
			return nil, fmt.Errorf("the audit log does not verify: %w", err)
		}
	}
	return spans, err
}
