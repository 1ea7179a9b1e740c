package telegram

import (
	"log/slog"

	"github.com/gateway/gateway/mediation"
)

// Driver returns the settings and the set-up guide for Telegram.
func Driver() mediation.Driver {
	return mediation.Driver{
		Name: "telegram", Title: title,
		Tokens: []mediation.Token{{Key: "bot_token", Label: "bot token"}},
		Keys:   []string{"api_url"},
		Guide: `Make a Telegram bot for this gateway:

  1. Open https://t.me/BotFather and send /newbot.
  2. Give it a name, and then a username that ends in "bot".
  3. Copy the token that BotFather answers with.`,
		Open: func(setting mediation.Settings, log *slog.Logger) (mediation.CheckedAdapter, error) {
			return New(Config{Token: setting("bot_token"), APIURL: setting("api_url"), Logger: log})
		},
	}
}
