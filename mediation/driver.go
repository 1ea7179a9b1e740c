package mediation

import (
	"context"
	"log/slog"
	"slices"
	"strings"
)

// Driver describes a platform's settings and opens its adapter, so that commands need not name any platform.
type Driver struct {
	Name, Title string
	// Tokens are the settings that turn the platform on, and Keys its other settings.
	Tokens []Token
	Keys   []string
	// Guide tells a person how to get the tokens.
	Guide string
	// GuideFor, if set, returns the Guide as the other settings change it.
	GuideFor func(Settings) (string, error)
	// Open makes no call to the platform. The logger may be nil.
	Open func(Settings, *slog.Logger) (CheckedAdapter, error)
}

// Token is a setting that holds a credential.
type Token struct{ Key, Label string }

// Settings returns the value of one of a platform's settings, or "".
type Settings func(key string) string

// CheckedAdapter is an adapter that can check its settings without disturbing a running gateway.
type CheckedAdapter interface {
	Adapter
	Check(context.Context) (Account, error)
}

// Enabled reports whether any of the platform's tokens is set.
func (d Driver) Enabled(setting Settings) bool {
	return slices.ContainsFunc(d.Tokens, func(t Token) bool { return setting(t.Key) != "" })
}

// Check asks the platform whether it accepts the settings, and returns the bot's account.
func (d Driver) Check(ctx context.Context, setting Settings) (Account, error) {
	adapter, err := d.Open(setting, nil)
	if err != nil {
		return Account{}, err
	}
	return adapter.Check(ctx)
}

// Variable returns the environment variable of a setting.
func (d Driver) Variable(key string) string { return strings.ToUpper(d.Name + "_" + key) }
