package slack

import (
	"log/slog"

	"github.com/gateway/gateway/mediation"
)

// Driver returns the settings and the set-up guide for Slack.
func Driver() mediation.Driver {
	return mediation.Driver{
		Name: "slack", Title: title,
		Tokens: []mediation.Token{{Key: "bot_token", Label: "bot token"}, {Key: "app_token", Label: "app token"}},
		Keys:   []string{"api_url"},
		// The manifest is not indented, so that it can be pasted as it is.
		Guide: `Make a Slack app for this gateway from this manifest:

` + Manifest() + `
  1. Open https://api.slack.com/apps, choose Create New App, then From a manifest.
     Pick your workspace, and paste the manifest under YAML.
  2. Under Install App, install it, and copy the bot token (xoxb-...).
  3. Under Basic Information, App-Level Tokens, generate a token with the scope
     connections:write. That is the app token (xapp-...).`,
		Open: func(setting mediation.Settings, log *slog.Logger) (mediation.CheckedAdapter, error) {
			return New(Config{
				BotToken: setting("bot_token"), AppToken: setting("app_token"), APIURL: setting("api_url"), Logger: log,
			})
		},
	}
}
