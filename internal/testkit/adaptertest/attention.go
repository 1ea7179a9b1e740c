package adaptertest

import (
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/store"
)

func (r *rig) wantNotified(m emulator.Message, people ...person) {
	r.t.Helper()
	var want []string
	for _, p := range people {
		want = append(want, p.user.ID)
	}
	slices.Sort(want)
	if got := slices.Sorted(slices.Values(m.Notified)); !slices.Equal(got, want) {
		r.t.Errorf("%v were notified, want %v, of:\n%s", got, want, m.Text)
	}
}

func cardInARoomNotifiesWhoMayStillDecide(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, routing(rule.Rule{
		To: []string{"owner", "ann", "bob", "cy", "room:ops"}, Quorum: 2, NoSelfApproval: true, RemindAfter: time.Hour,
	}))
	room, ann, bob := owner.bind(r.newGroup(), "ops"), r.member("ann"), r.member("bob")
	r.Person("default", "cy") // who has no account here
	r.member("dee")           // who is not asked
	id := r.Ask(client.NewRequest{Title: "Deploy?", RequestedBy: "owner"}).ID
	r.wantNotified(room.card(id), ann, bob)

	ann.beside(room).tap(room.card(id), "Approve")
	if edited := room.card(id, "1 of 2"); len(edited.Live.Mentions) > 0 {
		t.Errorf("an edit mentions %v", edited.Live.Mentions)
	}
	isCopy := func(m emulator.Message) bool { return isCard(m, id) }
	r.wantNotified(room.postedAfter(func() { r.chat.Command(owner.user, room.at, "pending") }, "the copy", isCopy))
	r.wantNotified(room.postedAfter(func() { r.Advance(time.Hour) }, "the reminder", isCopy), bob)
}

func cardInAThreadNotifiesAndAPrivateOneMentionsNobody(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	ann, asleep := r.member("ann"), r.member("bob")
	now := r.Now().In(asleep.Location())
	r.check(asleep.SetQuietHours(now.Add(-2*time.Hour).Format("15:04") + "-" + now.Add(2*time.Hour).Format("15:04")))
	r.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, asleep.Person, directory.Admin()) })
	c := room.converse("Release")
	r.wantNotified(c.asked, room, ann)
	r.wantNotified(room.card(c.ID))
	r.wantNotified(ann.card(r.ask("Deploy?", ann).ID))
}

func unknownOutcomeInARoomNotifiesWhoMayClearIt(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, patientWithRuns)
	room := owner.bind(r.newGroup(), "ops")
	id := room.startRun("")
	room.card(id, "Running since")
	isCopy := func(m emulator.Message) bool { return isCard(m, id) }
	r.wantNotified(room.postedAfter(func() { r.Advance(runSilence) }, "the new card", isCopy), owner)
}
