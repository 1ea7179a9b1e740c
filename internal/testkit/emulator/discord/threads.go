package discord

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// startThread makes a thread with the id of the message that it starts from.
func (s *Server) startThread(r request, parent *channel) reply {
	var body struct {
		Name        string `json:"name"`
		AutoArchive int    `json:"auto_archive_duration"`
	}
	id := r.PathValue("message_id")
	switch {
	case json.Unmarshal(r.body, &body) != nil:
		return badJSON
	case parent.Type != textChannel:
		return refuse(http.StatusBadRequest, 50024, "Cannot execute action on this channel type")
	case !parent.makesThreads:
		return refuse(http.StatusForbidden, 50013, "Missing Permissions")
	case !within(strings.TrimSpace(body.Name), 100):
		return invalid("name", "Must be between 1 and 100 in length.")
	case !slices.Contains([]int{0, 60, 1440, 4320, 10080}, body.AutoArchive):
		return invalid("auto_archive_duration", "Value must be one of (60, 1440, 4320, 10080).")
	case parent.find(id) == nil:
		return refuse(http.StatusNotFound, 10008, "Unknown Message")
	case s.channels[id] != nil:
		return refuse(http.StatusBadRequest, 160004, "A thread has already been created for this message")
	}
	c := &channel{wireChannel: wireChannel{
		ID: id, Type: threadChannel, GuildID: guildID, Name: body.Name, ParentID: parent.ID, OwnerID: botID,
		Thread: &threadMetadata{AutoArchive: cmp.Or(body.AutoArchive, 1440)},
	}}
	s.channels[id] = c
	s.announce("THREAD_CREATE", intentGuilds, c, encode(c.wireChannel))
	return reply{status: http.StatusCreated, body: encode(c.wireChannel)}
}

// modifyThread takes the one change that needs no right to manage threads: opening one that is not locked.
func modifyThread(r request, c *channel) reply {
	var body struct {
		Archived *bool `json:"archived"`
	}
	switch {
	case json.Unmarshal(r.body, &body) != nil:
		return badJSON
	case c.Thread == nil || c.Thread.Locked || body.Archived == nil || *body.Archived:
		return refuse(http.StatusForbidden, 50013, "Missing Permissions")
	}
	c.Thread.Archived = false
	return reply{status: http.StatusOK, body: encode(c.wireChannel)}
}

// AllowThreads gives the bot the permission to start threads in a channel.
func (s *Server) AllowThreads(chat string) {
	s.t.Helper()
	defer s.change()()
	s.channelAt(emulator.Place{Chat: chat}).makesThreads = true
}

// ThreadName returns the name of a thread.
func (s *Server) ThreadName(at emulator.Place) string {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.channelAt(at).Name
}
