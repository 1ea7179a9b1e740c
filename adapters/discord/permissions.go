package discord

import (
	"context"
	"sync"

	"github.com/bwmarrin/discordgo"
)

const readHistory = "Read Message History"

type role struct {
	discordgo.Role
	Tags struct {
		// BotID is set on the role that Discord makes for a bot, which the @ menu offers under the bot's name.
		BotID string `json:"bot_id"`
	} `json:"tags"`
}

// guildRoles remembers each server's roles until one of them changes.
type guildRoles struct {
	mu    sync.Mutex
	known map[string][]role
}

func (g *guildRoles) forget(guild string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.known, guild)
}

func (l *listener) rolesOf(ctx context.Context, guild string) ([]role, error) {
	if !isSnowflake(guild) {
		return nil, errNotAnID
	}
	l.roles.mu.Lock()
	roles, found := l.roles.known[guild]
	l.roles.mu.Unlock()
	if found {
		return roles, nil
	}
	if err := l.get(ctx, "/guilds/"+guild+"/roles", &roles); err != nil {
		return nil, err
	}
	l.roles.mu.Lock()
	defer l.roles.mu.Unlock()
	l.roles.known[guild] = roles
	return roles, nil
}

// missing names the permissions that a place needs and that are not among those held.
// The bot does without the others that its invite asks for.
func missing(held int64, at place) (names []string) {
	need := func(permission int64, name string) {
		if held&(permission|discordgo.PermissionAdministrator) == 0 {
			names = append(names, name)
		}
	}
	need(discordgo.PermissionViewChannel, "View Channel")
	if at.thread == "" {
		need(discordgo.PermissionSendMessages, "Send Messages")
	} else {
		need(discordgo.PermissionSendMessagesInThreads, "Send Messages in Threads")
	}
	need(discordgo.PermissionAttachFiles, "Attach Files")
	need(discordgo.PermissionReadMessageHistory, readHistory)
	return names
}

// lacks is missing for a message, which unlike an interaction does not say what the bot holds.
func (l *listener) lacks(ctx context.Context, self string, at place) []string {
	held, err := l.permissionsIn(ctx, self, at)
	if err != nil {
		l.log.Info("cannot read the bot's permissions in a Discord channel", "channel", at.chat, "error", l.scrub(err))
		return nil
	}
	return missing(held, at)
}

func (l *listener) permissionsIn(ctx context.Context, self string, at place) (int64, error) {
	roles, err := l.rolesOf(ctx, at.guild)
	if err != nil {
		return 0, err
	}
	var member discordgo.Member
	if err := l.get(ctx, "/guilds/"+at.guild+"/members/"+self, &member); err != nil {
		return 0, err
	}
	member.User = &discordgo.User{ID: self}
	// A thread has the permissions of its channel.
	var parent discordgo.Channel
	if err := l.get(ctx, "/channels/"+at.chat, &parent); err != nil {
		return 0, err
	}
	server := discordgo.Guild{
		ID: at.guild, Channels: []*discordgo.Channel{&parent}, Members: []*discordgo.Member{&member},
	}
	for _, r := range roles {
		server.Roles = append(server.Roles, &r.Role)
	}
	state := discordgo.NewState()
	if err := state.GuildAdd(&server); err != nil {
		return 0, err
	}
	return state.UserChannelPermissions(self, at.chat)
}
