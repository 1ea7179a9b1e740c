package telegram

import (
	"context"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

const (
	maxDescription = 256
	menuAttempts   = 5
)

// fillMenu lists the commands in the app's menu. They work without it, so it soon gives up.
func (b *Bot) fillMenu(ctx context.Context, commands []mediation.Command) {
	menu := make([]models.BotCommand, len(commands))
	for i, c := range commands {
		if c.Argument != "" {
			c.Help = "/" + c.Name + " " + strings.ToUpper(c.Argument) + ": " + c.Help
		}
		menu[i] = models.BotCommand{Command: c.Name, Description: adapterkit.Shorten(c.Help, maxDescription)}
	}
	for attempt := 1; ; attempt++ {
		bounded, cancel := context.WithTimeout(ctx, b.timing.reply)
		_, err := b.api.SetMyCommands(bounded, &bot.SetMyCommandsParams{Commands: menu})
		cancel()
		if err == nil || ctx.Err() != nil {
			return
		}
		failure := b.sendError(err)
		if failure.Class == mediation.Rejected || attempt == menuAttempts {
			b.log.Warn("the Telegram command menu was not set; the commands still work", "error", failure)
			return
		}
		backoff.Sleep(ctx, max(failure.After, b.timing.reconnect.Delay(attempt)))
	}
}
