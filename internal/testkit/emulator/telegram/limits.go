package telegram

import "time"

// window allows so many messages in any stretch of this length.
type window struct {
	count int
	span  time.Duration
}

// Telegram gives these as guidance: one message a second in a chat, with short
// bursts let through, 20 a minute in a group and 30 a second in all.
var (
	chatWindow    = window{15, 10 * time.Second}
	burstWindow   = window{5, time.Second}
	groupWindow   = window{20, time.Minute}
	overallWindow = window{30, time.Second}
)

// wait returns how long it is until the window has room, given the times of the
// messages so far.
func (w window) wait(sent []time.Time, now time.Time) time.Duration {
	if len(sent) < w.count {
		return 0
	}
	return sent[len(sent)-w.count].Add(w.span).Sub(now)
}

type limits struct {
	all    []time.Time
	byChat map[*chat][]time.Time
}

// EnforceRateLimits makes sends, files and edits that come too fast fail with 429.
func (s *Server) EnforceRateLimits() {
	defer s.change()()
	s.limits = &limits{byChat: map[*chat][]time.Time{}}
}

func (l *limits) take(c *chat, now time.Time) *refusal {
	if l == nil {
		return nil
	}
	sent := l.byChat[c]
	wait := max(overallWindow.wait(l.all, now), chatWindow.wait(sent, now), burstWindow.wait(sent, now))
	if c.info.Type != "private" {
		wait = max(wait, groupWindow.wait(sent, now))
	}
	if wait > 0 {
		return tooManyRequests(wait)
	}
	l.all, l.byChat[c] = append(l.all, now), append(sent, now)
	return nil
}
