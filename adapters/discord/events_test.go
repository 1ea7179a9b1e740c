package discord

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

func TestEventsInAThreadNameItsParentAndTheCard(t *testing.T) {
	r := newRig(t)
	r.listen()
	thread := r.dc.NewThread(r.dc.NewGroup("Team"))
	from := mediation.Origin{User: r.ann.ID, UserName: "Ann", Chat: thread.Chat, Thread: thread.Thread}
	id, m := r.send(thread, sample("req_1"))
	press := r.dc.Press(r.ann, m, "Approve")
	emulator.WaitAcked(t, r.dc, press)
	command := r.dc.Command(r.ann, thread, "pair X")
	emulator.WaitAcked(t, r.dc, command)
	r.dc.Say(r.ann, thread, "chatter")
	quiet := r.dc.ReplyQuietly(r.ann, m, "unreadable")
	reply := r.dc.Reply(r.ann, m, "because")
	r.dc.DeleteInBulk(m)

	h := r.until("the deletion", func(h heard) bool { return slices.Contains(h.others, "deleted "+thread.Chat+" "+id) })
	if want := (mediation.Press{Origin: from, ID: press.ID, MessageID: id, Data: "yes"}); !slices.Equal(h.presses, []mediation.Press{want}) {
		t.Errorf("the presses are %+v", h.presses)
	}
	for i := range h.messages {
		h.messages[i].Lacks, h.messages[i].SentAt = nil, time.Time{}
	}
	if want := []mediation.Message{
		{Origin: from, ID: thread.Thread + "/" + command.ID, Unposted: true, Text: "/pair X"},
		{Origin: from, ID: thread.Thread + "/" + quiet.ID, Withheld: true, ReplyTo: id, ReplyRef: "req_1"},
		{Origin: from, ID: thread.Thread + "/" + reply.ID, Mention: true, Text: "because", ReplyTo: id, ReplyRef: "req_1"},
	}; !reflect.DeepEqual(h.messages, want) {
		t.Errorf("the messages are %+v", h.messages)
	}
}

func TestLosingAndRegainingAChannelIsReported(t *testing.T) {
	r := newRig(t)
	room, unused := r.dc.NewGroup("Team"), r.dc.NewGroup("Other")
	r.in.cursors = []mediation.Cursor{{Chat: room}, {Chat: r.ann.DM.Chat}}
	r.listen()
	r.dc.Kick()()
	r.dc.DeleteChannel(emulator.Place{Chat: unused})
	want := []string{
		"access " + room + ": ", "access " + room + ": the bot was removed from the server", "access " + room + ": ",
		"access " + unused + ": the channel was deleted",
	}
	if h := r.until("the reports", func(h heard) bool { return slices.Contains(h.others, want[3]) }); !slices.Equal(h.others, want) {
		t.Errorf("it reported %q", h.others)
	}
}

func TestPressThatIsNotStoredGetsNoCallback(t *testing.T) {
	r := newRig(t)
	r.bot.timing.commit = 200 * time.Millisecond
	r.in.commit = func(ctx context.Context, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	}
	stop := r.listen()
	_, m := r.send(r.ann.DM, sample("req_1"))
	r.dc.Press(r.ann, m, "Approve")
	r.until("the warning", func(h heard) bool { return strings.Contains(h.log, "not stored in time") })
	stop()
	if slices.ContainsFunc(r.dc.Calls(), func(c emulator.Call) bool { return c.Op == emulator.OpToast }) {
		t.Error("the press was answered")
	}
}

func TestPressesOnOneCardKeepTheirOrder(t *testing.T) {
	r := newRig(t)
	var failures atomic.Int32
	r.in.commit = func(_ context.Context, data string) error {
		if data == "no" && failures.Add(1) < 3 {
			return errors.New("the database is busy")
		}
		return nil
	}
	r.listen()
	_, m := r.send(r.ann.DM, sample("req_1"))
	r.dc.Press(r.ann, m, "Deny")
	r.dc.Press(r.ann, m, "Approve")
	if h := r.until("both", func(h heard) bool { return len(h.presses) == 2 }); h.presses[0].Data != "no" {
		t.Errorf("the presses are %+v", h.presses)
	}
}

func TestHungCallbackHoldsUpNoOtherAndItsTokenIsNotLogged(t *testing.T) {
	r := newRig(t)
	stop := r.listen()
	_, m := r.send(r.ann.DM, sample("req_1"))
	defer r.dc.Inject(emulator.Fault{Op: emulator.OpToast, Kind: emulator.Hang, Times: 1})()
	r.dc.Press(r.ann, m, "Approve")
	emulator.Wait(t, r.dc, "the callback that hangs", func() bool {
		return slices.ContainsFunc(r.dc.Calls(), func(c emulator.Call) bool { return c.Fault == emulator.Hang })
	})
	r.dc.Inject(emulator.Fault{Op: emulator.OpToast, Kind: emulator.LoseReply})
	press := r.dc.Press(r.ann, m, "Deny")
	emulator.WaitAcked(t, r.dc, press)
	r.until("the failure", func(h heard) bool { return strings.Contains(h.log, "cannot show an answer") })
	stop()
	if log := r.in.heard.log; strings.Contains(log, r.dc.InteractionToken(press)) {
		t.Errorf("the log has the token: %s", log)
	}
}
