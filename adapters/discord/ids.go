package discord

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

var errNotAnID = errors.New("not a Discord id")

// isSnowflake also makes an id safe to put in a path.
func isSnowflake(id string) bool {
	return id != "" && len(id) <= 20 && strings.Trim(id, "0123456789") == ""
}

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}

// epoch is the millisecond from which ids count.
const epoch = 1_420_070_400_000

// timeOf returns when an id was made.
func timeOf(id string) time.Time { return time.UnixMilli(int64(number(id)>>22) + epoch) }

// snowflakeAt returns the lowest id that was made at t.
func snowflakeAt(t time.Time) uint64 {
	if ms := t.UnixMilli() - epoch; ms > 0 {
		return uint64(ms) << 22
	}
	return 0
}

// place is a channel as the gateway sees it: a thread is a part of its parent.
type place struct {
	chat, thread string
	// guild is empty for a DM.
	guild string
	// starter is who started the thread, if that is known.
	starter string
	name    string
}

// channel is the id by which Discord knows the place.
func (p place) channel() string { return cmp.Or(p.thread, p.chat) }

func (p place) path() (string, error) {
	if !isSnowflake(p.channel()) {
		return "", errNotAnID
	}
	return "/channels/" + p.channel() + "/messages", nil
}

// messageID is the id that the gateway keeps for a message. In a thread it is
// THREAD/ID, since an edit is told only the chat and must call the thread.
func (p place) messageID(id string) string {
	if p.thread == "" || id == "" {
		return id
	}
	return p.thread + "/" + id
}

// locate undoes messageID.
func locate(chat, messageID string) (at place, id string) {
	if thread, id, found := strings.Cut(messageID, "/"); found {
		return place{chat: chat, thread: thread}, id
	}
	return place{chat: chat}, messageID
}
