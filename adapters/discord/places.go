package discord

import (
	"context"
	"errors"
	"sync"

	"github.com/bwmarrin/discordgo"
)

// maxPlaces bounds the cache. What falls out is asked for again.
const maxPlaces = 100_000

type channel struct {
	ID       string                `json:"id"`
	Type     discordgo.ChannelType `json:"type"`
	Name     string                `json:"name"`
	GuildID  string                `json:"guild_id"`
	ParentID string                `json:"parent_id"`
	OwnerID  string                `json:"owner_id"`
}

func (c channel) place(guild string) place {
	// Any other channel's parent is only its category.
	if (&discordgo.Channel{Type: c.Type}).IsThread() && c.ParentID != "" {
		return place{chat: c.ParentID, thread: c.ID, guild: guild, starter: c.OwnerID, name: c.Name}
	}
	return place{chat: c.ID, guild: guild, name: c.Name}
}

// places remembers channels, as a message does not say whether it is in a thread.
type places struct {
	mu    sync.Mutex
	known map[string]place
}

func (ps *places) put(p place) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.known == nil || len(ps.known) >= maxPlaces {
		ps.known = map[string]place{}
	}
	ps.known[p.channel()] = p
}

func (ps *places) get(id string) (place, bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p, found := ps.known[id]
	return p, found
}

// lookUp finds any channel.
func (l *listener) lookUp(ctx context.Context, id string) (place, error) {
	if p, found := l.places.get(id); found {
		return p, nil
	}
	if !isSnowflake(id) {
		return place{}, errNotAnID
	}
	var c channel
	if err := l.get(ctx, "/channels/"+id, &c); err != nil {
		return place{}, err
	}
	if c.ID != id {
		return place{}, errors.New("the answer from Discord names another channel")
	}
	p := c.place(c.GuildID)
	l.places.put(p)
	return p, nil
}

// placeOf finds the channel of an event, which names no server if it is in a DM.
func (l *listener) placeOf(ctx context.Context, channelID, guild string) (place, error) {
	if guild == "" {
		return place{chat: channelID}, nil
	}
	return l.lookUp(ctx, channelID)
}
