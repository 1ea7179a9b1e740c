package discord

import (
	"context"
	"net/http"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
)

const (
	commandName    = "gateway"
	maxDescription = 100

	guildInstall = 0
	inGuild      = 0
	inBotDM      = 1
)

// command adds where it may be used. Left open, a person could carry it into
// their DMs with other people, where the bot cannot write.
type command struct {
	discordgo.ApplicationCommand
	IntegrationTypes []int `json:"integration_types"`
	Contexts         []int `json:"contexts"`
}

// register replaces the application's commands. Taps work without them, so a
// failure is only logged.
func (l *listener) register(ctx context.Context, app string) bool {
	root := command{IntegrationTypes: []int{guildInstall}, Contexts: []int{inGuild, inBotDM}}
	root.Name, root.Description = commandName, "Pair your account and manage rooms"
	for _, c := range l.in.Commands() {
		sub := &discordgo.ApplicationCommandOption{
			Type: discordgo.ApplicationCommandOptionSubCommand,
			Name: c.Name, Description: adapterkit.Shorten(c.Help, maxDescription),
		}
		if c.Argument != "" {
			sub.Options = []*discordgo.ApplicationCommandOption{{
				Type: discordgo.ApplicationCommandOptionString,
				Name: c.Argument, Description: "The " + c.Argument, Required: true,
			}}
		}
		root.Options = append(root.Options, sub)
	}
	err := l.timedCall(ctx, http.MethodPut, "/applications/"+app+"/commands", []command{root}, nil)
	if err != nil && ctx.Err() == nil {
		l.log.Warn("cannot register /"+commandName+" in Discord yet", "error", l.scrub(err))
	}
	return err == nil
}

// option is a subcommand that was given, or its argument.
type option struct {
	Name    string   `json:"name"`
	Value   string   `json:"value"`
	Options []option `json:"options"`
}

// commandLine writes "/gateway pair code:X" as "/pair X".
func commandLine(given []option) string {
	if len(given) == 0 {
		return "/help"
	}
	words := []string{"/" + given[0].Name}
	for _, argument := range given[0].Options {
		words = append(words, argument.Value)
	}
	return strings.Join(words, " ")
}
