package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const (
	databaseFile = "gateway.db"
	lockFile     = "serve.lock"
	infoFile     = "server.json"
	tokenFile    = "agent.token"

	// localAgent is the agent that commands on the server's machine ask as.
	localAgent = "cli"

	wakePath = "/internal/wake"
	// lockPatience outlasts a command that is only looking whether the lock is held.
	lockPatience = time.Second
)

// ErrNotRunning means that no server holds the home.
var ErrNotRunning = errors.New("no gateway is running on this home; start one with `gateway serve`")

// Info is what a running server tells the commands that share its home.
type Info struct {
	// URL reaches the server from its own machine, and PublicURL from a person's browser.
	URL       string `json:"url"`
	PublicURL string `json:"public_url"`
	// Key admits a call to Wake.
	Key  string `json:"key"`
	Bots []Bot  `json:"bots"`
}

// Bot is the gateway's account on a platform.
type Bot struct {
	Platform string `json:"platform"`
	Title    string `json:"title"`
	Name     string `json:"name"`
	PairLink string `json:"pair_link,omitempty"`
}

// DatabasePath returns the file of a home's database.
func DatabasePath(home string) string { return filepath.Join(home, databaseFile) }

// HasDatabase reports whether there is a database to open, so that OpenDatabase would not make a file.
func HasDatabase(cfg config.Config) bool {
	_, err := os.Stat(DatabasePath(cfg.Home))
	return err == nil || cfg.DatabaseURL != ""
}

// OpenDatabase opens the home's database, and makes both if they are new.
func OpenDatabase(ctx context.Context, cfg config.Config, opts store.Options) (*store.DB, error) {
	if err := cfg.EnsureHome(); err != nil {
		return nil, err
	}
	if _, err := Running(cfg.Home); err == nil && !HasDatabase(cfg) {
		return nil, errors.New("the gateway that serves this home uses PostgreSQL; set GATEWAY_DATABASE_URL here too")
	}
	return store.Open(ctx, cmp.Or(cfg.DatabaseURL, DatabasePath(cfg.Home)), opts)
}

// SecretFiles returns the files of a home that no other user may open.
func SecretFiles(home string) []string {
	return []string{DatabasePath(home), config.CredentialsPath(home), filepath.Join(home, tokenFile), filepath.Join(home, infoFile)}
}

// RunLocks returns the folder in which the runners that use a home keep their locks.
func RunLocks(home string) string { return filepath.Join(home, "runs") }

func lockHome(ctx context.Context, home string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(home, lockFile))
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("another gateway is serving %s; stop it, or give this one its own --home", home)
	}
	return lock, err
}

// Running returns what the home's server has published. It goes by the lock,
// since a killed server leaves its file behind and its port to anyone.
func Running(home string) (Info, error) {
	var info Info
	data, err := os.ReadFile(filepath.Join(home, infoFile))
	if errors.Is(err, fs.ErrNotExist) {
		return info, ErrNotRunning
	} else if err != nil {
		return info, err
	}
	lock := flock.New(filepath.Join(home, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, _ := lock.TryRLock(); free {
		return info, ErrNotRunning
	}
	if err := json.Unmarshal(data, &info); err != nil {
		return info, fmt.Errorf("read %s: %w", filepath.Join(home, infoFile), err)
	}
	return info, nil
}

func (info Info) publish(home string) error {
	data, err := json.MarshalIndent(info, "", "  ")
	if err != nil {
		return err
	}
	return config.WriteFile(filepath.Join(home, infoFile), append(data, '\n'))
}

// Wake tells the server that another process has written to its database.
func (info Info) Wake(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, info.URL+wakePath, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+info.Key)
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusNoContent {
		return fmt.Errorf("%s answered %s", info.URL, resp.Status)
	}
	return nil
}

// LocalToken returns the token of the agent that commands on this machine ask as.
func LocalToken(home string) (string, error) {
	data, err := os.ReadFile(filepath.Join(home, tokenFile))
	return config.CleanSecret(string(data)), err
}

// ensureLocalToken keeps the saved token while it works, so that waits outlast a restart.
func ensureLocalToken(ctx context.Context, db *store.DB, home, workspace string) error {
	saved, err := LocalToken(home)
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
	return config.WriteFile(filepath.Join(home, tokenFile), []byte(token.Secret+"\n"))
}
