package discord

import (
	"net/http"
	"slices"
	"unicode"
)

// react adds the bot's reaction for a PUT, and takes it back for a DELETE.
func (s *Server) react(r request, c *channel) reply {
	emoji, adds := r.PathValue("emoji_name"), r.Method == http.MethodPut
	m := c.find(r.PathValue("message_id"))
	switch {
	case adds && !s.may(c, AddReactions|ReadMessageHistory):
		return missingPermissions
	case m == nil:
		return refuse(http.StatusNotFound, 10008, "Unknown Message")
	case !unicode.Is(unicode.So, []rune(emoji)[0]):
		return refuse(http.StatusBadRequest, 10014, "Unknown Emoji")
	case adds && c.blocked:
		return refuse(http.StatusForbidden, 90001, "Reaction blocked")
	case c.Thread != nil && c.Thread.Archived:
		return refuse(http.StatusBadRequest, 50083, "Thread is archived")
	}
	m.reactions = slices.DeleteFunc(m.reactions, func(other string) bool { return other == emoji })
	if adds {
		m.reactions = append(m.reactions, emoji)
	}
	return reply{status: http.StatusNoContent}
}
