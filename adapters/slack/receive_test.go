package slack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

func TestHistoryIsReadInOrderBeforeAnythingNewer(t *testing.T) {
	r := newRig(t)
	dm, m := r.ann.DM, r.send(r.ann.DM, question())
	r.Reply(r.ann, m, "taken before")
	last := r.Say(r.ann, dm, "taken too")
	var want []string
	for i := range pageSize + 5 {
		want = append(want, fmt.Sprint("missed ", i))
		if i%100 == 1 {
			r.Reply(r.ann, m, want[i])
		} else {
			r.Say(r.ann, dm, want[i])
		}
	}
	r.Age(time.Hour) // past Slack's own retries
	r.in.cursors = []mediation.Cursor{{Chat: dm.Chat, After: last.ID}}
	arrived := make(chan struct{})
	r.in.onMessage = func(m mediation.Message) (mediation.Answer, error) {
		select {
		case <-arrived:
		case <-t.Context().Done():
		}
		return mediation.Answer{Toast: "Heard " + m.Text}, nil
	}
	r.run()
	r.Say(r.ann, dm, "new")
	emulator.WaitAcked(t, r, r.Garble()) // the socket is read in order
	close(arrived)
	h := r.in.untilText(t, "new")
	if !slices.Equal(h.texts(), append(want, "new")) {
		t.Fatalf("heard %q", h.texts())
	}
	if reply := h.messages[1]; reply.ReplyTo != m.ID || reply.ReplyRef != "req_1" || reply.Thread != m.ID || !reply.Direct {
		t.Errorf("the reply arrived as %+v", reply)
	}
	emulator.WaitMessage(t, r, dm.Chat, func(m emulator.Message) bool { return m.Text == "Heard new" })
	if got := r.Messages(dm.Chat); len(got) != 2 {
		t.Errorf("history was answered: %+v", got)
	}
}

func TestEveryConnectionReadsHistoryAndOneBadChatStopsNoOther(t *testing.T) {
	r := newRig(t)
	channel, kicked := r.NewGroup("ops"), r.NewGroup("old")
	thread, since := r.NewThread(channel), time.Now()
	r.Kick(kicked)
	r.in.cursors = []mediation.Cursor{{Chat: kicked, Since: since}, {Chat: channel, Since: since}, {Chat: channel, Thread: "1000000000.000001", Since: since}}
	r.run()
	r.Down()
	r.Mention(r.ann, thread, "missed")
	r.Age(time.Hour)
	r.Inject(emulator.Fault{Op: emulator.OpOther, Kind: emulator.ServerError, Chat: channel, Times: 2})
	r.Inject(emulator.Fault{Op: emulator.OpOther, Kind: emulator.RateLimit, Chat: channel, Times: 1})
	r.Up()
	if m := r.in.untilText(t, "missed").messages[0]; !m.Mention || m.Direct || m.Thread != thread.Thread || m.ReplyTo != "" {
		t.Errorf("it arrived as %+v", m)
	}
	r.Invite(kicked)
	r.Say(r.ann, emulator.Place{Chat: kicked}, "back")
	r.in.untilText(t, "back")
}

func TestMessageIsAcknowledgedOnlyOnceItIsTaken(t *testing.T) {
	r := newRig(t)
	outcomes := make(chan error)
	r.in.onMessage = func(mediation.Message) (mediation.Answer, error) { return mediation.Answer{}, <-outcomes }
	r.run()
	defer close(outcomes)
	said := r.Say(r.ann, r.ann.DM, "hello")
	outcomes <- errors.New("the disk is full")
	r.in.until(t, "another attempt", func(h heard) bool { return len(h.messages) > 1 })
	// Acknowledgements share one socket, so an early one would have come before this.
	emulator.WaitAcked(t, r, r.Garble())
	if r.Acked(said) {
		t.Error("it was acknowledged first")
	}
	outcomes <- nil
	emulator.WaitAcked(t, r, said)
}

func TestRefreshedSocketLosesNoPress(t *testing.T) {
	r := newRig(t)
	m := r.send(r.ann.DM, question())
	r.run()
	r.Disconnect("refresh_requested")
	between := r.Press(r.ann, m, "Approve")
	h := r.in.until(t, "the new socket", func(h heard) bool { return h.listening == 2 })
	emulator.WaitAcked(t, r, between)
	emulator.WaitAcked(t, r, r.Press(r.ann, m, "Approve"))
	if len(h.deaf) > 0 {
		t.Errorf("a refresh was reported as %q", h.deaf)
	}
	r.Disconnect("link_disabled")
	r.in.until(t, "the cause", func(h heard) bool { return slices.Contains(h.deaf, errDisabled.Error()) })
}

func TestRefusedSubmissionKeepsItsDialogAndCountsAfresh(t *testing.T) {
	r := newRig(t)
	r.in.onPress = asksForNotes
	m := r.send(r.NewThread(r.NewGroup("ops")), question())
	r.run()
	emulator.WaitAcked(t, r, r.Press(r.ann, m, "example.com"))
	form := r.openForm(m)
	if !form.Live.None() || !strings.Contains(form.Text, "<!here> example.com") {
		t.Errorf("the dialog is %+v", form)
	}
	for _, c := range [][2]string{{"late", "Too late"}, {"a <b> &amp;", "Taken"}} {
		if got := emulator.WaitToast(t, r, r.Submit(r.ann, form, c[0])).Text; got != c[1] {
			t.Errorf("%q was answered %q", c[0], got)
		}
	}
	presses := r.in.until(t, "three presses, and none for the link", func(h heard) bool { return len(h.presses) == 3 }).presses
	if p := presses[2]; p.ID == presses[1].ID || !p.Submitted || p.Text != "a <b> &amp;" || p.Data != "noted" || p.MessageID != m.ID || p.Origin != presses[0].Origin {
		t.Errorf("the presses are %+v", presses)
	}
}

func TestCommandInSomebodyElsesPrivateChatIsNotDirect(t *testing.T) {
	r := newRig(t)
	r.run()
	if got := emulator.WaitToast(t, r, r.Command(r.ann, r.NewUser("bob").DM, "pair 123")).Text; !strings.Contains(got, "private chat with the app") {
		t.Errorf("the answer is %q", got)
	}
	r.Command(r.ann, r.ann.DM, "")
	if h := r.in.untilText(t, "/help"); len(h.messages) != 1 || !h.messages[0].Direct || !h.messages[0].Unposted {
		t.Errorf("heard %+v", h.messages)
	}
}

func TestDeletionsAndChangesOfAccessAreReported(t *testing.T) {
	r := newRig(t)
	channel := emulator.Place{Chat: r.NewGroup("ops")}
	alone, answered := r.send(channel, question()), r.send(channel, question())
	r.run()
	r.Reply(r.ann, answered, "hello")
	r.Delete(alone)
	r.Delete(answered)
	r.Archive(r.ann, channel.Chat)
	emulator.WaitAcked(t, r, r.Unarchive(r.ann, channel.Chat))
	want := []string{"deleted: " + alone.ID, "deleted: " + answered.ID, "access: the channel was archived", "access: "}
	if h := r.in.untilText(t, "hello"); !slices.Equal(h.changes, want) || len(h.messages) != 1 {
		t.Errorf("heard %+v", h)
	}
}

func TestAnswerGoesOnlyToSlacksHosts(t *testing.T) {
	t.Parallel()
	b := newBot(t, madeUpConfig("https://slack.invalid/api"))
	for address, want := range map[string]bool{
		"https://hooks.slack.invalid/a": true, "http://hooks.slack.invalid/a": false, "https://notslack.invalid/a": false, "": false,
	} {
		if b.isSlacks(address) != want {
			t.Errorf("%q is not %v", address, want)
		}
	}
}

func TestAnswerInAChannelIsForItsSenderAlone(t *testing.T) {
	r := newRig(t)
	r.in.onMessage = func(mediation.Message) (mediation.Answer, error) {
		return mediation.Answer{Toast: "Only a tap decides", Private: true}, nil
	}
	m := r.send(emulator.Place{Chat: r.NewGroup("ops")}, question())
	r.run()
	said := r.Reply(r.ann, m, "yes")
	emulator.Wait(t, r, "the answer", func() bool {
		toast, _ := r.Toast(said)
		return toast.Text == "Only a tap decides"
	})
	if shown := r.Messages(m.Chat); len(shown) != 1 {
		t.Errorf("the channel shows %+v", shown)
	}
}
