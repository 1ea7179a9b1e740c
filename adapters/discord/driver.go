package discord

import (
	"log/slog"

	"github.com/gateway/gateway/mediation"
)

// Driver returns the settings and the set-up guide for Discord.
func Driver() mediation.Driver {
	return mediation.Driver{
		Name: "discord", Title: title,
		Tokens: []mediation.Token{{Key: "bot_token", Label: "bot token"}},
		Keys:   []string{"api_url"},
		Guide: `Make a Discord bot for this gateway:

  1. Open https://discord.com/developers/applications and choose New Application.
  2. On its Bot page, choose Reset Token and copy the token. Leave every
     privileged intent off, and the Interactions Endpoint URL empty.
  3. Once the token is saved, open the invite link that follows, and add the bot
     to a server that you are in. It can write only to people who share one with it.`,
		Open: func(setting mediation.Settings, log *slog.Logger) (mediation.CheckedAdapter, error) {
			return New(Config{Token: setting("bot_token"), APIURL: setting("api_url"), Logger: log})
		},
	}
}
