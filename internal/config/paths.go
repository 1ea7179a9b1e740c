package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	databaseFile = "gateway.db"
	lockFile     = "serve.lock"
	infoFile     = "server.json"
	tokenFile    = "agent.token"
	hostFile     = "host"
)

// SettingsPath returns the file of a home's settings.
func SettingsPath(home string) string { return filepath.Join(home, settingsFile) }

// CredentialsPath returns the file of a home's saved tokens.
func CredentialsPath(home string) string { return filepath.Join(home, credentialsFile) }

// DatabasePath returns the file of a home's database.
func DatabasePath(home string) string { return filepath.Join(home, databaseFile) }

// SecretFiles returns the files of a home that no other user may open.
func SecretFiles(home string) []string {
	return []string{
		DatabasePath(home), CredentialsPath(home), filepath.Join(home, tokenFile), filepath.Join(home, infoFile),
	}
}

// RunLocks returns the folder in which the runners that use a home keep their locks.
func RunLocks(home string) string { return filepath.Join(home, "runs") }

// LocalToken returns the token of the agent that commands on this machine ask as.
func LocalToken(home string) (string, error) {
	data, err := os.ReadFile(filepath.Join(home, tokenFile))
	return CleanSecret(string(data)), err
}

// SaveLocalToken sets what LocalToken returns.
func SaveLocalToken(home, token string) error {
	return WriteFile(filepath.Join(home, tokenFile), []byte(token+"\n"))
}

// BackupFiles names the files beside the database that a new home needs. Any of them may be missing.
func BackupFiles() []string { return []string{settingsFile, credentialsFile, hostFile, tokenFile} }

// SkillsRoot returns where a gateway installs skills.
func (c Config) SkillsRoot() string {
	if c.SkillsDir != "" {
		return c.SkillsDir
	}
	return filepath.Join(c.Home, "skills")
}

// HasDatabase reports whether there is a database to open, so that opening it would not make a file.
func (c Config) HasDatabase() bool {
	_, err := os.Stat(DatabasePath(c.Home))
	return err == nil || c.DatabaseURL != ""
}

// Database returns the path or address of the home's database, and makes the home if it is new.
func (c Config) Database() (string, error) {
	if _, err := Running(c.Home); err == nil && !c.HasDatabase() {
		return "", errors.New("the gateway that serves this home uses PostgreSQL; set GATEWAY_DATABASE_URL here too")
	}
	file := DatabasePath(c.Home)
	return cmp.Or(c.DatabaseURL, file), c.EnsureHome()
}

// HostName is the machine's name when its home was first served. Laptops and containers
// change theirs, and would then disown their installations.
// Replicas on one machine each have their own skills, and so their own name.
func HostName(home string, replica bool) (string, error) {
	path := filepath.Join(home, hostFile)
	saved, err := os.ReadFile(path)
	if name := strings.TrimSpace(string(saved)); name != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return name, err
	}
	name, _ := os.Hostname()
	name = cmp.Or(name, "localhost")
	if replica {
		name += "-" + fmt.Sprintf("%x", sha256.Sum256([]byte(home)))[:4]
	}
	return name, WriteFile(path, []byte(name+"\n"))
}
