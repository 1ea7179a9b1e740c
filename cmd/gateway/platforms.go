package main

import (
	"log/slog"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/internal/cli"
)

// platforms is the one place outside the adapters that names a platform.
func platforms() []cli.Platform {
	return []cli.Platform{telegramPlatform(), slackPlatform(), discordPlatform()}
}

func telegramPlatform() cli.Platform {
	return cli.Platform{
		Name: "telegram", Title: "Telegram",
		Tokens: []cli.Token{{Key: "bot_token", Label: "bot token"}},
		Keys:   []string{"api_url"},
		Guide: `Make a Telegram bot for this gateway:

  1. Open https://t.me/BotFather and send /newbot.
  2. Give it a name, and then a username that ends in "bot".
  3. Copy the token that BotFather answers with.`,
		Open: func(setting func(string) string, log *slog.Logger) (cli.Adapter, error) {
			return telegram.New(telegram.Config{Token: setting("bot_token"), APIURL: setting("api_url"), Logger: log})
		},
	}
}
