package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

var errNoUserHome = errors.New("cannot find your user folder; " +
	"give the full path of a data folder in --home or GATEWAY_HOME")

// FindHome returns the absolute path of the home, without reading it. The flag may be empty.
func FindHome(flag string, getenv func(string) string) (string, error) {
	home := flag
	if home == "" {
		home = CleanSecret(getenv("GATEWAY_HOME"))
	}
	if home == "" {
		home = filepath.Join(stateFolder(runtime.GOOS, getenv), "gateway")
	}
	if rest, ok := strings.CutPrefix(home, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		user := getenv("HOME")
		if runtime.GOOS == "windows" {
			user = getenv("USERPROFILE")
		}
		if user == "" {
			return "", errNoUserHome
		}
		home = user + rest
	}
	return filepath.Abs(home)
}

// stateFolder is where programs keep a user's state. It may start with "~".
func stateFolder(goos string, getenv func(string) string) string {
	// The XDG specification says to ignore a relative path.
	if dir := getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	switch goos {
	case "darwin":
		return filepath.Join("~", "Library", "Application Support")
	case "windows":
		if dir := getenv("LOCALAPPDATA"); dir != "" {
			return dir
		}
		return filepath.Join("~", "AppData", "Local")
	}
	return filepath.Join("~", ".local", "state")
}

// EnsureHome creates the home with mode 0700. A folder that exists keeps its
// mode: it may be a shared volume, or a folder that holds other things too.
func (c Config) EnsureHome() error {
	if err := os.MkdirAll(c.Home, 0o700); err != nil {
		return fmt.Errorf("create the gateway's home: %w", err)
	}
	return nil
}

// CreateFile makes a file of mode 0600, and fails if there is one already.
func CreateFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// WriteFile replaces a file with one of mode 0600. A reader sees the old
// content or the new, never a part, and the new survives a power cut.
func WriteFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return fmt.Errorf("write %s: %w", path, err)
	}
	return SyncFolder(dir)
}

// SyncFolder makes the names in a folder survive a power cut.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot flush a folder.
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	// Some network and container file systems cannot either.
	if err := f.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}
