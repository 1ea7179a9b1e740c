package admin

import (
	"context"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/store"
)

// OpenDatabase opens a home's database for a command, and makes both if they are new.
// It upgrades an older database only while no server is using it.
func OpenDatabase(ctx context.Context, cfg config.Config) (*store.DB, error) {
	database, err := cfg.Database()
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, database, store.Options{InUse: func() bool { return config.HomeLocked(cfg.Home) }})
}

// IsSetUp reports whether a database has its first workspace. Until then even a listing has to write.
func IsSetUp(ctx context.Context, db *store.DB) bool {
	workspaces, _ := store.Fetch(ctx, db, store.Workspaces) // the caller's own transaction reports a failure
	return len(workspaces) > 0
}
