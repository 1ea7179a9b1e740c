package server

import (
	"context"
	"errors"
	"io/fs"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// localAgent is the agent that commands on the server's machine ask as.
const localAgent = "cli"

// ensureLocalToken keeps the saved token while it works, so that waits outlast a restart.
func ensureLocalToken(ctx context.Context, db *store.DB, home, workspace string) error {
	saved, err := config.LocalToken(home)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	token, err := store.Change(ctx, db, func(tx *store.Tx) (directory.Token, error) {
		who, err := directory.Authenticate(tx, saved)
		if err == nil && who.Agent != nil || err != nil && !fault.Is(err, fault.Unauthorized) {
			return directory.Token{}, err
		}
		agent, err := directory.EnsureAgent(tx, workspace, localAgent)
		if err != nil {
			return directory.Token{}, err
		}
		return directory.NewAgentToken(tx, agent)
	})
	if err != nil || token.Secret == "" {
		return err
	}
	return config.SaveLocalToken(home, token.Secret)
}
