package discord

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// channel is a DM, a server's text channel or a thread.
type channel struct {
	wireChannel
	blocked bool
	// makesThreads says that the bot has the permission Create Public Threads.
	makesThreads bool
	messages     []*message
}

func (c *channel) place() emulator.Place {
	if c.Type == threadChannel {
		return emulator.Place{Chat: c.ParentID, Thread: c.ID}
	}
	return emulator.Place{Chat: c.ID}
}

func (c *channel) find(id string) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.ID == id }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

func (c *channel) intent() int {
	if c.Type == dmChannel {
		return intentDirectMessages
	}
	return intentGuildMessages
}

func (s *Server) channelAt(at emulator.Place) *channel {
	s.t.Helper()
	id := at.Chat
	if at.Thread != "" {
		id = at.Thread
	}
	c := s.channels[id]
	if c == nil || c.place() != at {
		s.t.Fatalf("Discord has no place %+v", at)
	}
	return c
}

func (s *Server) inChannel(handle func(request, *channel) reply) func(request) reply {
	return func(r request) reply {
		c := s.channels[r.PathValue("channel_id")]
		switch {
		case c == nil:
			return refuse(http.StatusNotFound, 10003, "Unknown Channel")
		case s.kicked && c.GuildID != "", !s.may(c, ViewChannel):
			return refuse(http.StatusForbidden, 50001, "Missing Access")
		}
		return handle(r, c)
	}
}

func getChannel(_ request, c *channel) reply { return ok(c.wireChannel) }

func (s *Server) addChannel(w wireChannel) string {
	w.ID = s.newID()
	s.channels[w.ID] = &channel{wireChannel: w}
	return w.ID
}

// NewUser implements emulator.Platform.
func (s *Server) NewUser(name string) emulator.User {
	defer s.change()()
	u := user{ID: s.newID(), Username: strings.ToLower(name), GlobalName: &name, Discriminator: "0"}
	s.users[u.ID] = u
	return emulator.User{ID: u.ID, Name: name, DM: emulator.Place{Chat: s.addChannel(wireChannel{Type: dmChannel, Recipients: []user{u}})}}
}

// NewGroup implements emulator.Platform. The group is a text channel in the one
// server, under a category, which is its parent as a channel is a thread's.
func (s *Server) NewGroup(title string) (chat string) {
	defer s.change()()
	id := s.addChannel(wireChannel{Type: textChannel, GuildID: guildID, Name: title, ParentID: s.newID()})
	s.announce("CHANNEL_CREATE", intentGuilds, s.channels[id], encode(s.channels[id].wireChannel))
	return id
}

// NewThread implements emulator.Platform. A DM has no threads, so there it
// returns the DM itself.
func (s *Server) NewThread(chat string) emulator.Place {
	s.t.Helper()
	defer s.change()()
	if parent := s.channelAt(emulator.Place{Chat: chat}); parent.Type == dmChannel {
		return parent.place()
	}
	c := s.channels[s.addChannel(wireChannel{
		Type: threadChannel, GuildID: guildID, Name: "thread", ParentID: chat, OwnerID: s.newID(), Thread: &threadMetadata{AutoArchive: 1440},
	})]
	s.announce("THREAD_CREATE", intentGuilds, c, encode(c.wireChannel))
	return c.place()
}

// Archive freezes a thread's messages until somebody posts there, which the bot
// may not do if it is locked.
func (s *Server) Archive(thread emulator.Place, locked bool) {
	s.t.Helper()
	defer s.change()()
	c := s.channelAt(thread)
	c.Thread.Archived, c.Thread.Locked = true, locked
}

// DeleteChannel deletes a server's channel or a thread.
func (s *Server) DeleteChannel(at emulator.Place) {
	s.t.Helper()
	defer s.change()()
	c, name := s.channelAt(at), "CHANNEL_DELETE"
	if c.Type == threadChannel {
		name = "THREAD_DELETE"
	}
	maps.DeleteFunc(s.channels, func(id string, other *channel) bool { return id == c.ID || other.ParentID == c.ID })
	s.announce(name, intentGuilds, c, encode(c.wireChannel))
}

// Kick removes the bot from the server until rejoin is called.
func (s *Server) Kick() (rejoin func()) {
	defer s.change()()
	s.kicked = true
	s.announce("GUILD_DELETE", intentGuilds, nil, encode(guild{ID: guildID}))
	return func() {
		defer s.change()()
		s.kicked = false
		s.announce("GUILD_CREATE", intentGuilds, nil, encode(s.guild()))
	}
}

func (s *Server) guild() guild {
	g := guild{ID: guildID}
	for _, c := range s.channels {
		if c.Type == textChannel {
			g.Channels = append(g.Channels, c.wireChannel)
		} else if c.Type == threadChannel && !c.Thread.Archived {
			g.Threads = append(g.Threads, c.wireChannel)
		}
	}
	return g
}

// Block implements emulator.Platform. Discord does not tell the bot.
func (s *Server) Block(u emulator.User) emulator.Event { return s.setBlocked(u, true) }

// Unblock implements emulator.Platform. Discord does not tell the bot.
func (s *Server) Unblock(u emulator.User) emulator.Event { return s.setBlocked(u, false) }

func (s *Server) setBlocked(u emulator.User, blocked bool) emulator.Event {
	s.t.Helper()
	defer s.change()()
	s.channelAt(u.DM).blocked = blocked
	return s.track(&delivery{id: s.newID(), acked: true})
}
