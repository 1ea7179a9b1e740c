package discord

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// Permissions is a set of Discord's permission bits.
type Permissions int64

// The permissions that the emulator enforces. The bot's role has them all at first.
const (
	AddReactions       Permissions = 1 << 6
	ViewChannel        Permissions = 1 << 10
	SendMessages       Permissions = 1 << 11
	AttachFiles        Permissions = 1 << 15
	ReadMessageHistory Permissions = 1 << 16
	SendInThreads      Permissions = 1 << 38

	allPermissions = AddReactions | ViewChannel | SendMessages | AttachFiles | ReadMessageHistory | SendInThreads
)

const (
	botRoleID  = "1290000000000000005"
	teamRoleID = "1290000000000000006"

	// BotRoleMention mentions the role that Discord makes for the bot.
	BotRoleMention = "<@&" + botRoleID + ">"
	// TeamRoleMention mentions the role "oncall".
	TeamRoleMention = "<@&" + teamRoleID + ">"
)

var missingPermissions = refuse(http.StatusForbidden, 50013, "Missing Permissions")

type overwrite struct {
	ID    string      `json:"id"`
	Type  int         `json:"type"`
	Allow Permissions `json:"allow,string"`
	Deny  Permissions `json:"deny,string"`
}

// permissions returns what the bot may do in a channel. A thread has its parent's.
func (s *Server) permissions(c *channel) Permissions {
	switch c.Type {
	case dmChannel:
		return allPermissions
	case threadChannel:
		c = s.channels[c.ParentID]
	}
	held := allPermissions &^ s.roleLacks
	for _, o := range c.Overwrites {
		held &^= o.Deny
	}
	return held
}

func (s *Server) may(c *channel, needed Permissions) bool { return s.permissions(c)&needed == needed }

// refusePost returns nil if the bot's permissions allow the message.
func (s *Server) refusePost(c *channel, hasFile, isReply bool) *reply {
	needed := SendMessages
	if c.Type == threadChannel {
		needed = SendInThreads
	}
	if hasFile {
		needed |= AttachFiles
	}
	switch {
	case !s.may(c, needed):
		return &missingPermissions
	case isReply && !s.may(c, ReadMessageHistory):
		return new(refuse(http.StatusForbidden, 160002, "Cannot reply without permission to read message history"))
	}
	return nil
}

// Forbid implements emulator.App.
func (s *Server) Forbid(chat string, p emulator.Permission) (allow func()) {
	s.t.Helper()
	return s.Deny(chat, map[emulator.Permission]Permissions{
		emulator.MayPost:   SendMessages | SendInThreads,
		emulator.MayAttach: AttachFiles,
		emulator.MayReact:  AddReactions,
	}[p])
}

// Deny takes permissions from the bot in one channel, by an overwrite.
func (s *Server) Deny(chat string, p Permissions) (allow func()) {
	s.t.Helper()
	set := func(denied Permissions) {
		defer s.change()()
		c := s.channelAt(emulator.Place{Chat: chat})
		for _, o := range c.Overwrites {
			denied |= o.Deny &^ p
		}
		c.Overwrites = []overwrite{{ID: botRoleID, Deny: denied}}
		s.announce("CHANNEL_UPDATE", intentGuilds, c, encode(c.wireChannel))
	}
	set(p)
	return func() { set(0) }
}

// DenyByRole takes permissions from the bot's role. Its events name no channel.
func (s *Server) DenyByRole(p Permissions) (allow func()) {
	set := func(denied Permissions) {
		defer s.change()()
		s.roleLacks = s.roleLacks&^p | denied
		event := fmt.Appendf(nil, `{"guild_id":%q,"role":%s}`, guildID, s.botRole())
		s.announce("GUILD_ROLE_UPDATE", intentGuilds, nil, event)
	}
	set(p)
	return func() { set(0) }
}

// AnnounceNewRoles sends the event that follows a change to which roles the bot has.
// Discord sends it for the bot's own member without the privileged intent.
func (s *Server) AnnounceNewRoles() {
	defer s.change()()
	event := fmt.Appendf(nil, `{"guild_id":%q,"roles":[%q],"user":%s}`, guildID, botRoleID, encode(botUser))
	s.announce("GUILD_MEMBER_UPDATE", intentGuilds, nil, event)
}

func role(id, name string, p Permissions, more string) string {
	const form = `{"id":%q,"name":%q,"permissions":%q,"position":0,"color":0,"hoist":false,"mentionable":true,"flags":0,
"colors":{"primary_color":0,"secondary_color":null,"tertiary_color":null},"icon":null,"unicode_emoji":null,%s}`
	return fmt.Sprintf(form, id, name, strconv.FormatInt(int64(p), 10), more)
}

func (s *Server) botRole() string {
	return role(botRoleID, "Gateway", allPermissions&^s.roleLacks, `"managed":true,"tags":{"bot_id":"`+botID+`"}`)
}

func (s *Server) getRoles(request) reply {
	const plain = `"managed":false`
	body := fmt.Appendf(nil, "[%s,%s,%s]", role(guildID, "@everyone", 0, plain), role(teamRoleID, "oncall", 0, plain), s.botRole())
	return reply{status: http.StatusOK, body: body}
}

// getMember knows only the bot.
func (s *Server) getMember(r request) reply {
	if r.PathValue("user_id") != botID {
		return refuse(http.StatusNotFound, 10007, "Unknown Member")
	}
	const form = `{"user":%s,"roles":[%q],"joined_at":"2025-01-01T00:00:00Z","avatar":null,"banner":null,"nick":null,"flags":0,
"communication_disabled_until":null,"premium_since":null,"pending":false,"mute":false,"deaf":false}`
	return reply{status: http.StatusOK, body: fmt.Appendf(nil, form, encode(botUser), botRoleID)}
}
