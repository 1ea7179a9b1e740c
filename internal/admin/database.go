package admin

import (
	"context"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/store"
)

// OpenDatabase opens a home's database for a command, and makes both if they are new.
func OpenDatabase(ctx context.Context, cfg config.Config) (*store.DB, error) {
	database, err := cfg.Database()
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, database, store.Options{})
}
