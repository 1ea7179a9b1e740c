package backup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/backup"
	"github.com/gateway/gateway/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRestoreGoesOnOnceAMistakeInTheSettingsIsCorrected(t *testing.T) {
	old, home := t.TempDir(), t.TempDir()
	db, err := store.Open(t.Context(), config.DatabasePath(old), store.Options{})
	check(t, err)
	check(t, db.Close())
	save := func(settings string) string {
		file := filepath.Join(t.TempDir(), "gateway.zip")
		check(t, config.WriteFile(config.SettingsPath(old), []byte(settings)))
		_, err := backup.Save(t.Context(), backup.Options{Home: old, File: file})
		check(t, err)
		return file
	}
	restore := func(file string) error {
		_, err := backup.Restore(t.Context(), file, home, func() (config.Config, error) {
			return config.Load(home, func(string) string { return "" }, nil)
		})
		return err
	}
	misspelt, another := save("lisen = 9000"), save("listen = 9001")
	if err := restore(misspelt); err == nil || !strings.Contains(err.Error(), "gateway.toml:1") || !strings.Contains(err.Error(), "run this again") {
		t.Fatalf("the mistake gave %v", err)
	}
	const corrected = "listen = 9000"
	check(t, config.WriteFile(config.SettingsPath(home), []byte(corrected)))
	if err := restore(another); err == nil || !strings.Contains(err.Error(), "is not empty") {
		t.Fatalf("another backup, which would get the first one's settings, gave %v", err)
	}
	check(t, restore(misspelt))
	settings, err := os.ReadFile(config.SettingsPath(home))
	check(t, err)
	if left, _ := filepath.Glob(filepath.Join(home, ".*")); string(settings) != corrected || len(left) > 0 || !(config.Config{Home: home}).HasDatabase() {
		t.Errorf("the home has the settings %q, and also %v", settings, left)
	}
}
