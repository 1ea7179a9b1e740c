package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var timestamp = regexp.MustCompile(`^(0|[0-9]{10}(\.[0-9]{1,6})?)?$`)

func (s *Server) readable(p params) (*chat, object) {
	c := s.chats[p["channel"]]
	switch {
	case c == nil, c.closed == "not_in_channel" && c.kind == "group":
		return nil, refuse("channel_not_found")
	case c.closed == "not_in_channel":
		return nil, refuse(c.closed)
	case !timestamp.MatchString(p["oldest"]):
		return nil, refuse("invalid_ts_oldest")
	case !timestamp.MatchString(p["latest"]):
		return nil, refuse("invalid_ts_latest")
	}
	return c, s.need(c.historyScope())
}

// history lists a chat without the replies that were not broadcast, newest first.
func (s *Server) history(p params) object {
	c, refusal := s.readable(p)
	if refusal != nil {
		return refusal
	}
	top := slices.DeleteFunc(slices.Clone(c.messages), func(m *message) bool { return m.thread != "" && !m.broadcast })
	slices.Reverse(top)
	return c.page(p, nil, top)
}

// replies lists a thread oldest first. Its parent heads every page, whatever the range.
func (s *Server) replies(p params) object {
	c, refusal := s.readable(p)
	if refusal != nil {
		return refusal
	}
	parent := c.find(c.root(p["ts"]))
	if parent == nil {
		return refuse("thread_not_found")
	}
	return c.page(p, []*message{parent}, c.repliesTo(parent.ts))
}

func (c *chat) page(p params, head, all []*message) object {
	all = slices.DeleteFunc(all, func(m *message) bool {
		if m.ts == p["oldest"] || m.ts == p["latest"] {
			return !p.is("inclusive")
		}
		return m.ts < p["oldest"] || p["latest"] != "" && m.ts > p["latest"]
	})
	if p["cursor"] != "" {
		i := slices.IndexFunc(all, func(m *message) bool { return m.ts == strings.TrimPrefix(p["cursor"], "next_ts:") })
		if i < 0 {
			return refuse("invalid_cursor")
		}
		all = all[i:]
	}
	limit, _ := strconv.Atoi(p["limit"])
	limit = min(cmp.Or(max(limit, 0), 100), 999, len(all))
	messages := []object{}
	for _, m := range slices.Concat(head, all[:limit]) {
		messages = append(messages, c.wire(m, p.is("include_all_metadata")))
	}
	reply := object{"ok": true, "messages": messages, "has_more": limit < len(all)}
	if limit < len(all) {
		reply["response_metadata"] = object{"next_cursor": "next_ts:" + all[limit].ts}
	}
	return reply
}
