package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/mediation/card"
)

// connection is what `connect` saves for an agent. With no URL it is for the home's own server.
type connection struct {
	URL   string `json:"url,omitempty"`
	Token string `json:"token"`
	// TokenID and Workspace are known only for a token that `connect` made.
	TokenID   string `json:"token_id,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Program and Grace are what the agent's settings were given.
	Program string `json:"program,omitempty"`
	Grace   string `json:"grace,omitempty"`
}

var errDamaged = errors.New("is damaged")

func agentFolder(home, name string) string { return filepath.Join(home, "agents", card.SafeName(name)) }

func connectionFile(home, name string) string {
	return filepath.Join(agentFolder(home, name), "connection.json")
}

// loadConnection returns one with no token if none was saved.
func loadConnection(home, name string) (saved connection, err error) {
	file := connectionFile(home, name)
	switch data, err := os.ReadFile(file); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return saved, err
	case json.Unmarshal(data, &saved) != nil || saved.Token == "":
		return connection{}, fmt.Errorf("%s %w; run `gateway connect %s` again", file, errDamaged, name)
	}
	return saved, nil
}

func (c connection) save(home, name string) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(agentFolder(home, name), 0o700); err != nil {
		return err
	}
	return config.WriteFile(connectionFile(home, name), append(data, '\n'))
}

// link reaches the gateway as the named agent, if `connect` has saved a token for it,
// and otherwise as any other command does. Agents strip tokens from their children's
// environment, which is why it is in a file.
func (a *app) link(name string) (agents.Link, error) {
	home, err := a.findHome()
	if err != nil {
		return agents.Link{}, err
	}
	// The folder comes even with an error, since it holds the rules and the Stop that a hook last heard.
	link := agents.Link{Folder: agentFolder(home, name)}
	cfg, err := a.config()
	if err != nil {
		return link, err
	}
	saved, err := loadConnection(home, name)
	if err != nil {
		return link, err
	}
	if saved.Token != "" {
		cfg.URL, cfg.Token = saved.URL, saved.Token
	}
	link.Client, err = clientFor(cfg)
	return link, err
}

// remoteClients returns a client for each gateway elsewhere that `connect` has saved.
func remoteClients(home string) (all []*client.Client) {
	for _, name := range coding.Connectable() {
		saved, _ := loadConnection(home, name) // its own bridges report a damaged one
		if saved.URL != "" && !slices.ContainsFunc(all, func(c *client.Client) bool { return c.URL == saved.URL }) {
			all = append(all, &client.Client{URL: saved.URL, Token: saved.Token})
		}
	}
	return all
}
