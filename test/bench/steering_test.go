package bench

import (
	"fmt"
	"testing"
	"time"

	adapter "github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// BenchmarkSteering times a reply on its way to a waiting mailbox beside a tap
// on its way to a waiting agent, and the reply again on a gateway where the same
// person has 10,000 live tasks. The three alternate.
func BenchmarkSteering(b *testing.B) {
	quiet, crowded := newSteered(b, 1), newSteered(b, 10_000)
	var tap, reply, crowdedReply samples
	for b.Loop() {
		quiet.tap(&tap)
		quiet.reply(&reply)
		crowded.reply(&crowdedReply)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(tap.medianMicros(), "tap-µs")
	b.ReportMetric(reply.medianMicros(), "reply-µs")
	b.ReportMetric(crowdedReply.medianMicros(), "crowded-µs")
	b.ReportMetric(reply.medianMicros()/tap.medianMicros(), "reply/tap")
	b.ReportMetric(crowdedReply.medianMicros()/reply.medianMicros(), "crowded/reply")
}

// steered is a gateway with a paired chat, and a task whose card is there.
type steered struct {
	b    *testing.B
	g    *gatewaytest.Gateway
	tg   *telegram.Server
	user emulator.User
	task string
	card emulator.Message
}

func (s *steered) check(err error) {
	if err != nil {
		s.b.Fatal(err)
	}
}

func newSteered(b *testing.B, liveTasks int) *steered {
	s := &steered{b: b, tg: telegram.New(b)}
	bot, err := adapter.New(adapter.Config{Token: s.tg.Token(), APIURL: s.tg.URL()})
	s.check(err)
	s.g, s.user = gatewaytest.Start(b, []mediation.Adapter{bot}), s.tg.NewUser("Owner")
	// They start before the chat is paired, which is then sent the cards of only the newest.
	s.g.Write(func(tx *store.Tx) error {
		who, err := directory.Authenticate(tx, s.g.Agent.Token)
		for i := 1; err == nil && i < liveTasks; i++ {
			_, _, err = task.Start(tx, *who.Agent, task.Spec{Title: fmt.Sprint("Task ", i)}, "")
		}
		return err
	})
	s.tg.Say(s.user, s.user.DM, "/start "+s.g.PairingCode(s.g.Owner))
	bintest.Showing(b, s.tg, s.user, "Paired as")
	t, err := s.g.Agent.StartTask(b.Context(), client.NewTask{Title: "Migrate the database"}, "")
	s.check(err)
	s.task, s.card = t.ID, bintest.Showing(b, s.tg, s.user, t.ID)
	return s
}

func (s *steered) tap(times *samples) {
	r := s.g.Ask(client.NewRequest{Title: "Deploy api to production?"})
	card, decided := bintest.Showing(s.b, s.tg, s.user, r.ID), make(chan error)
	go func() {
		_, err := s.g.Agent.Wait(s.b.Context(), r, nil)
		decided <- err
	}()
	times.time(func() {
		s.tg.Press(s.user, card, "Approve")
		s.check(<-decided)
	})
	s.tg.Delete(bintest.Showing(s.b, s.tg, s.user, r.ID, "Approved"))
}

func (s *steered) reply(times *samples) {
	var box client.Mailbox
	arrived := make(chan error)
	go func() {
		var err error
		box, err = s.g.Agent.Mailbox(s.b.Context(), s.task, time.Minute)
		arrived <- err
	}()
	var sent emulator.Event
	times.time(func() {
		sent = s.tg.Reply(s.user, s.card, "use staging instead")
		s.check(<-arrived)
	})
	if len(box.Items) != 1 {
		s.b.Fatalf("the mailbox is %+v", box)
	}
	_, err := s.g.Agent.Acknowledge(s.b.Context(), s.task, box.Items[0].ID)
	s.check(err)
	emulator.WaitReaction(s.b, s.tg, sent, emulator.Read)
}
