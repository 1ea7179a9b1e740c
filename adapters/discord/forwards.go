package discord

import "time"

const (
	// commentDelay is the longest that an app takes to send a forward's comment.
	commentDelay = 3 * time.Second
	maxForwards  = 1000
)

// forwards has the forward that each person sent last in each channel. The app sends a
// comment as the next message, and nothing but the time links the two.
type forwards map[string]message

// link sets m.follows if m is a comment. It must see each new message, in order.
func (f forwards) link(m *message) {
	sender := m.ChannelID + "/" + m.Author.ID
	forward, found := f[sender]
	delete(f, sender)
	switch {
	case len(m.Snapshots) > 0 && m.isByAPerson():
		if len(f) >= maxForwards {
			clear(f)
		}
		f[sender] = *m
	case found && m.Referenced == nil && timeOf(m.ID).Sub(timeOf(forward.ID)) <= commentDelay:
		m.follows = &forward
	}
}
