package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/mediation/card"
)

// connection is what `connect` saves for an agent. With no URL it is for the home's own server.
type connection struct {
	URL   string `json:"url,omitempty"`
	Token string `json:"token"`
}

func agentFolder(home, name string) string { return filepath.Join(home, "agents", card.SafeName(name)) }

func connectionFile(home, name string) string {
	return filepath.Join(agentFolder(home, name), "connection.json")
}

// link reaches the gateway as the named agent, if `connect` has saved a token for it,
// and otherwise as any other command does. Agents strip tokens from their children's
// environment, which is why it is in a file.
func (a *app) link(name string) (agents.Link, error) {
	cfg, err := a.config()
	if err != nil {
		return agents.Link{}, err
	}
	file := connectionFile(cfg.Home, name)
	switch data, err := os.ReadFile(file); { //nolint:gosec // in the user's own home
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return agents.Link{}, err
	default:
		var saved connection
		if json.Unmarshal(data, &saved) != nil || saved.Token == "" {
			return agents.Link{}, fmt.Errorf("%s is damaged; run `gateway connect %s` again", file, name)
		}
		cfg.URL, cfg.Token = saved.URL, saved.Token
	}
	c, err := clientFor(cfg)
	return agents.Link{Client: c, Folder: agentFolder(cfg.Home, name)}, err
}
