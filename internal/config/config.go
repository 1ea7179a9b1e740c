// Package config reads the gateway's settings and keeps the files in its home.
//
// A variable beats gateway.toml, which beats credentials.toml. A setting that is
// unknown or unreadable is an error that says where it is, never a silent
// default, and no error repeats a value, since any value may be a secret.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/rule"
)

const (
	settingsFile    = "gateway.toml"
	credentialsFile = "credentials.toml"
)

// Config holds the settings as they were when Load ran.
type Config struct {
	// Home is the absolute path of the data folder, which may not exist yet.
	Home string
	// Listen is host:port. PublicURL is the outside origin, or empty.
	Listen    string
	PublicURL string
	// DatabaseURL is a PostgreSQL address, or empty for SQLite.
	DatabaseURL string
	// DeliveryPace is false if the gateway should not pace its own sends.
	DeliveryPace bool
	// PendingLimit is the most pending requests that one agent may have.
	PendingLimit int
	// StorageLimit is zero for its default; see Storage.
	StorageLimit int64
	// TaskSilence is how long without a sign of life closes a task, or zero for the default.
	TaskSilence time.Duration
	// RunSilence is the same for a run, which then becomes unknown.
	RunSilence time.Duration
	// SkillsDir is an absolute path, or empty for the default.
	SkillsDir string
	// ModelURL, if set, is an OpenAI-compatible endpoint that proposes setup commands.
	ModelURL, ModelName, ModelKey string
	// ModelTranscribe, if set, names the model at ModelURL that turns voice notes into text.
	ModelTranscribe string
	LogLevel        slog.Level
	// LogJSON says that the log has one JSON object to a line.
	LogJSON bool
	// Keep is how long settled work is kept, and KeepAudit the audit log. Each is zero for its default.
	Keep, KeepAudit time.Duration
	// Rules are in the order of the file.
	Rules rule.List
	// URL and Token are for client commands, and empty unless set.
	URL   string
	Token string

	platform map[key]string
}

// Platform lists the keys of one platform's section.
type Platform struct {
	Name string
	Keys []string
}

// key names a setting. The section of a top-level key is empty.
type key struct{ section, name string }

func (k key) String() string {
	if k.section == "" {
		return k.name
	}
	return "[" + k.section + "] " + k.name
}

// bare is the key as a variable's name, without the GATEWAY_ prefix.
func (k key) bare() string {
	return strings.ToUpper(strings.TrimPrefix(k.section+"_"+k.name, "_"))
}

// setting is a key, the variables that beat it, best first, and its reader.
type setting struct {
	key
	variables []string
	set       func(text string) error
}

// Load reads the settings. homeFlag may be empty. It creates nothing.
func Load(homeFlag string, getenv func(string) string, platforms []Platform) (Config, error) {
	home, err := FindHome(homeFlag, getenv)
	if err != nil {
		return Config{}, err
	}
	c := Config{
		Home: home, Listen: "127.0.0.1:8787",
		DeliveryPace: true, PendingLimit: 1000, platform: map[key]string{},
	}
	settings := c.settings(platforms)

	// Later sources overwrite earlier ones. A mistake in a file is reported even
	// where a variable beats it, or it would surface only when the variable goes.
	problems := []error{c.applyCredentials(), c.applyFile(SettingsPath(home), settings)}
	for _, s := range settings {
		problems = append(problems, s.applyVariable(getenv))
	}
	if c.ModelURL != "" && c.ModelName == "" && c.ModelTranscribe == "" {
		problems = append(problems,
			errors.New("GATEWAY_MODEL_URL ([model] url) is set, so GATEWAY_MODEL_NAME ([model] name) is needed too, "+
				"or [model] transcribe"))
	}
	if c.ModelURL == "" && c.ModelTranscribe != "" {
		problems = append(problems, errors.New(
			"GATEWAY_MODEL_TRANSCRIBE ([model] transcribe) is set, so GATEWAY_MODEL_URL ([model] url) is needed too"))
	}
	if keep, audit := c.Retention(); audit < keep {
		problems = append(problems, errors.New("[retention] audit is shorter than [retention] keep; "+
			"requests need their history, so make it at least as long"))
	}
	if err := errors.Join(problems...); err != nil {
		return Config{}, err
	}
	return c, nil
}

// PlatformSetting returns the value of one of a platform's keys, or "".
func (c Config) PlatformSetting(platform, name string) string {
	return c.platform[key{platform, name}]
}

// PlatformSettings returns PlatformSetting for one platform.
func (c Config) PlatformSettings(platform string) func(name string) string {
	return func(name string) string { return c.PlatformSetting(platform, name) }
}

func (c *Config) settings(platforms []Platform) []setting {
	settings := []setting{
		field("", "listen", &c.Listen, ParseListen),
		field("", "public_url", &c.PublicURL, ParsePublicURL),
		field("", "url", &c.URL, parseServerURL),
		field("", "token", &c.Token, asTyped),
		field(databaseURL.section, databaseURL.name, &c.DatabaseURL, parseDatabaseURL),
		field("delivery", "pace", &c.DeliveryPace, parseBool),
		field("limits", "pending", &c.PendingLimit, parseCount),
		field("limits", "storage", &c.StorageLimit, parseSize),
		field("tasks", "silence", &c.TaskSilence, parseDelay),
		field("runs", "silence", &c.RunSilence, parseDelay),
		field("skills", "dir", &c.SkillsDir, c.parseFolder),
		field("model", "url", &c.ModelURL, parseServerURL),
		field("model", "name", &c.ModelName, asTyped),
		field("model", "transcribe", &c.ModelTranscribe, asTyped),
		field("model", "key", &c.ModelKey, asTyped),
		field("log", "level", &c.LogLevel, parseLevel),
		field("log", "format", &c.LogJSON, parseLogFormat),
		field("retention", "keep", &c.Keep, parseKeep),
		field("retention", "audit", &c.KeepAudit, parseKeep),
	}
	for _, p := range platforms {
		for _, name := range p.Keys {
			k := key{p.Name, name}
			settings = append(settings, setting{k, []string{k.bare(), "GATEWAY_" + k.bare()}, func(text string) error {
				c.platform[k] = text
				return nil
			}})
		}
	}
	return settings
}

func asTyped(text string) (string, error) { return text, nil }

// parseFolder takes a relative path to be under the home, so that it means the same wherever a command is run.
func (c *Config) parseFolder(text string) (string, error) {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(text), "~/"); ok {
		user, err := os.UserHomeDir()
		return filepath.Join(user, rest), err
	}
	if filepath.IsAbs(text) {
		return filepath.Clean(text), nil
	}
	return filepath.Join(c.Home, text), nil
}

func field[T any](section, name string, to *T, parse func(string) (T, error)) setting {
	k := key{section, name}
	return setting{k, []string{"GATEWAY_" + k.bare()}, func(text string) (err error) {
		*to, err = parse(text)
		return err
	}}
}

func (s setting) applyVariable(getenv func(string) string) error {
	for _, name := range s.variables {
		text := CleanSecret(getenv(name))
		if text == "" {
			continue
		}
		if err := s.set(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		break
	}
	return nil
}
