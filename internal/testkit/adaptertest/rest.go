package adaptertest

import (
	"slices"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/store"
)

// What is due in a room that is failing or unreachable may be waiting for the test's next step.
const selectBusyChats = `SELECT DISTINCT r.chat FROM delivery d JOIN room r ON r.id = d.room_id
	WHERE d.due_at IS NOT NULL AND (d.lease_token <> '' OR d.due_at <= $1
		AND r.id NOT IN (SELECT room_id FROM unreachable_room WHERE retry_at > $1)
		AND r.id NOT IN (SELECT room_id FROM delivery WHERE due_at IS NOT NULL AND failures > 0))`

// busyChats lists the chats in which a call is under way, or about to be made.
func (r *rig) busyChats() []string {
	r.t.Helper()
	chats, err := store.Fetch(r.t.Context(), r.DB(), func(tx *store.Tx) ([]string, error) {
		return store.All(tx, store.Value[string], selectBusyChats, tx.Now())
	})
	r.check(err)
	return chats
}

// rest waits until the gateway has made and recorded every call that it owes a chat.
// A message shows before its send is recorded, and others may be right behind it, so
// a case that went on at once would race with both. It never returns while a call there hangs.
func (r *rig) rest(chat string) {
	r.t.Helper()
	r.poll("chat "+chat+" to come to rest", func() bool { return !slices.Contains(r.busyChats(), chat) })
}

// waitFor returns the newest message that matches, once there is one and its chat is at rest.
func (p person) waitFor(match func(emulator.Message) bool) emulator.Message {
	p.r.t.Helper()
	emulator.WaitMessage(p.r.t, p.chat, p.at.Chat, match)
	p.r.rest(p.at.Chat)
	return emulator.WaitMessage(p.r.t, p.chat, p.at.Chat, match)
}

// news returns a function that lists what the bot has posted in a chat since this
// call, which leaves out whatever was already on its way.
func (p person) news(chat string) func() []emulator.Message {
	p.r.t.Helper()
	p.r.rest(chat)
	before := len(p.chat.Messages(chat))
	return func() []emulator.Message { return p.chat.Messages(chat)[before:] }
}

// postedAfter returns the first message that matches of those that follow act.
func (p person) postedAfter(act func(), what string, match func(emulator.Message) bool) emulator.Message {
	p.r.t.Helper()
	news := p.news(p.at.Chat)
	act()
	emulator.Wait(p.r.t, p.chat, what, func() bool { return slices.ContainsFunc(news(), match) })
	p.r.rest(p.at.Chat)
	posted := news()
	return posted[slices.IndexFunc(posted, match)]
}
