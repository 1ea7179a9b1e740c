package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"
)

// applyCredentials takes every saved key, known or not: the file is the
// gateway's own, and a release with more platforms may have written it.
func (c *Config) applyCredentials() error {
	entries, err := readEntries(CredentialsPath(c.Home))
	for _, e := range entries {
		c.platform[e.key] = e.text
	}
	if saved := c.platform[databaseURL]; saved != "" && err == nil {
		if c.DatabaseURL, err = parseDatabaseURL(saved); err != nil {
			return fmt.Errorf("%s: %s: %w", CredentialsPath(c.Home), databaseURL, err)
		}
	}
	return err
}

var databaseURL = key{"database", "url"}

// SaveDatabaseURL makes the home use a PostgreSQL database, from the next Load.
func (c Config) SaveDatabaseURL(address string) error {
	return c.SaveCredential(databaseURL.section, databaseURL.name, address)
}

// SaveCredential stores one platform key in credentials.toml and keeps the
// others. It takes effect at the next Load.
func (c Config) SaveCredential(platform, name, value string) error {
	if err := c.EnsureHome(); err != nil {
		return err
	}
	path := CredentialsPath(c.Home)
	// Without the lock, two commands saving at once would each drop the other's key.
	lock := flock.New(filepath.Join(c.Home, "credentials.lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	defer lock.Close()

	entries, err := readEntries(path)
	if err != nil {
		return err
	}
	sections := map[string]map[string]string{}
	for _, e := range append(entries, entry{key: key{platform, name}, text: CleanSecret(value)}) {
		if sections[e.section] == nil {
			sections[e.section] = map[string]string{}
		}
		sections[e.section][e.name] = e.text
	}
	data, err := toml.Marshal(sections)
	if err != nil || !utf8.ValidString(value) {
		return errors.New("the credential is not valid text")
	}
	return WriteFile(path, data)
}
