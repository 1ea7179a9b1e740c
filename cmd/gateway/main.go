// Command gateway asks people for consent on behalf of agents and scripts.
package main

import (
	"os"

	"github.com/gateway/gateway/adapters/discord"
	"github.com/gateway/gateway/adapters/slack"
	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/internal/cli"
)

func main() {
	// This is the one place outside the adapters that names a platform.
	os.Exit(cli.Main(telegram.Driver(), slack.Driver(), discord.Driver()))
}
