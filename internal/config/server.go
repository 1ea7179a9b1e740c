package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// WakePath is the server's route for ServerInfo.Wake.
	WakePath = "/internal/wake"
	// ReloadPath is the server's route for ServerInfo.ReloadRules.
	ReloadPath = "/internal/reload-rules"
	// lockTimeout outlasts a command that is only looking whether the lock is held.
	lockTimeout = time.Second
)

// ErrNotRunning means that no server holds the home.
var ErrNotRunning = errors.New("no gateway is running on this home; start one with `gateway serve`")

// ServerInfo is what a running server tells the commands that share its home.
type ServerInfo struct {
	// URL reaches the server from its own machine, and PublicURL from a person's browser.
	URL       string `json:"url"`
	PublicURL string `json:"public_url"`
	// Key admits a call to Wake or ReloadRules.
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

// LockHome keeps every other server out of a home until the lock is closed.
func LockHome(ctx context.Context, home string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(home, lockFile))
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("another gateway is serving %s; stop it, or give this one its own --home", home)
	}
	return lock, err
}

// Running returns what the home's server has published. It goes by the lock,
// since a killed server leaves its file behind and its port to anyone.
func Running(home string) (ServerInfo, error) {
	var info ServerInfo
	data, err := os.ReadFile(filepath.Join(home, infoFile))
	if errors.Is(err, fs.ErrNotExist) {
		return info, ErrNotRunning
	} else if err != nil {
		return info, err
	}
	if !HomeLocked(home) {
		return info, ErrNotRunning
	}
	if err := json.Unmarshal(data, &info); err != nil {
		return info, fmt.Errorf("read %s: %w", filepath.Join(home, infoFile), err)
	}
	return info, nil
}

// Publish lets commands find the server that holds the home.
func (info ServerInfo) Publish(home string) error {
	data, err := json.MarshalIndent(info, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(home, infoFile), append(data, '\n'))
}

// Wake tells the server that another process has written to its database.
func (info ServerInfo) Wake(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := info.Call(ctx, http.MethodPost, WakePath, http.StatusNoContent)
	return err
}

// Reload is what came of reading the rules afresh.
type Reload struct {
	// Problem, if set, says why the file was refused.
	Problem string `json:"problem,omitempty"`
	// Rules counts those in force.
	Rules int `json:"rules"`
	// Unknown lists the names in them that nobody has.
	Unknown []string `json:"unknown_names,omitempty"`
}

// ReloadRules has the server read its rules and groups afresh.
func (info ServerInfo) ReloadRules(ctx context.Context) (result Reload, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	body, err := info.Call(ctx, http.MethodPost, ReloadPath, http.StatusOK)
	if err == nil {
		err = json.Unmarshal(body, &result)
	}
	return result, err
}

// Call asks the server directly, through no proxy, and returns the body of an answer that has the wanted status.
func (info ServerInfo) Call(ctx context.Context, method, path string, want int) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, info.URL+path, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+info.Key)
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != want {
		return nil, fmt.Errorf("%s answered %s", info.URL, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, 1<<20))
}

// LocalURL returns the address at which its own machine reaches a server that listens on host:port.
func LocalURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Unpublish removes what a server has published.
func Unpublish(home string) error { return os.RemoveAll(filepath.Join(home, infoFile)) }

// HomeLocked reports whether a process holds the home. When it cannot tell, it says yes.
func HomeLocked(home string) bool {
	lock := flock.New(filepath.Join(home, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}
