package slack

import (
	"log/slog"

	"github.com/gateway/gateway/mediation"
)

// Driver returns the settings and the set-up guide for Slack.
func Driver() mediation.Driver {
	return mediation.Driver{
		Name: "slack", Title: title,
		Tokens:   []mediation.Token{{Key: "bot_token", Label: "bot token"}, {Key: "app_token", Label: "app token"}},
		Keys:     []string{"api_url", "command"},
		Guide:    guide(defaultCommand),
		GuideFor: guideFor,
		Open: func(setting mediation.Settings, log *slog.Logger) (mediation.CheckedAdapter, error) {
			return New(Config{
				BotToken: setting("bot_token"), AppToken: setting("app_token"),
				APIURL: setting("api_url"), Command: setting("command"), Logger: log,
			})
		},
	}
}

func guideFor(setting mediation.Settings) (string, error) {
	command, err := commandName(setting("command"))
	return guide(command), err
}

// guide does not indent the manifest, so that it can be pasted as it is.
func guide(command string) string {
	return `Make a Slack app for this gateway from this manifest:

` + manifest(command) + `
  1. Open https://api.slack.com/apps, choose Create New App, then From a manifest.
     Pick your workspace, and paste the manifest under YAML.
  2. Under Install App, install it, and copy the bot token (xoxb-...).
  3. Under Basic Information, App-Level Tokens, generate a token with the scope
     connections:write. That is the app token (xapp-...).

If another app in the workspace has the command /` + command + `, this one would take it over.
Then first set another name as command under [slack] in gateway.toml, and run this again.`
}
