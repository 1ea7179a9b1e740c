package telegram

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

func TestPressIsAnsweredAndAcknowledgedOnlyAfterItsCommit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var broken atomic.Bool
	broken.Store(true)
	r.in.decide = func(context.Context, heard) (mediation.Answer, error) {
		if broken.Load() {
			return mediation.Answer{Toast: "Approved"}, errors.New("disk full")
		}
		return mediation.Answer{Toast: "Already denied", Refused: true}, nil
	}
	r.run()
	m := r.send(r.dm, approval())
	press := r.tg.Press(r.ann, m, "Approve")
	emulator.Wait(t, r.tg, "the press to be delivered again", func() bool {
		deliveries := slices.DeleteFunc(r.tg.Calls(), func(c emulator.Call) bool { return !strings.Contains(string(c.Reply), press.ID) })
		return len(deliveries) >= 2 || r.tg.Acked(press)
	})
	if _, answered := r.tg.Toast(press); answered || r.tg.Acked(press) {
		t.Fatal("a press that was not committed was answered or acknowledged")
	}

	broken.Store(false)
	emulator.WaitAcked(t, r.tg, press)
	if got := emulator.WaitToast(t, r.tg, press); got != (emulator.Toast{Text: "Already denied", Alert: true}) {
		t.Errorf("toast = %+v", got)
	}
	want := mediation.Press{
		Origin: mediation.Origin{User: r.ann.ID, UserName: "Ann", Chat: r.dm.Chat, Direct: true},
		ID:     press.ID, MessageID: m.ID, Data: "1:a:7k2",
	}
	if taken, _, _ := r.in.snapshot(); len(taken) != 1 || taken[0].press != want {
		t.Errorf("took %+v, want %+v once", taken, want)
	}
}

func TestStuckChatKeepsItsOrderAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for _, trouble := range []string{"slow", "failing"} {
		t.Run(trouble, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.bot.timing.commit = time.Hour
			bob := r.person("Bob")
			mended := make(chan struct{})
			r.in.decide = func(ctx context.Context, h heard) (a mediation.Answer, err error) {
				if h.message.Text != "a1" {
					return a, nil
				}
				if trouble == "failing" {
					var cancel func()
					ctx, cancel = context.WithTimeout(ctx, time.Millisecond)
					defer cancel()
				}
				select {
				case <-mended:
					return a, nil
				case <-ctx.Done():
					return a, ctx.Err()
				}
			}
			r.run()
			first := r.tg.Say(r.ann, r.ann.DM, "a1")
			r.tg.Say(r.ann, r.ann.DM, "a2")
			var last emulator.Event
			for n := 1; n <= 2; n++ {
				last = r.tg.Say(bob, bob.DM, "b"+strconv.Itoa(n))
				emulator.Wait(t, r.in, "the other chat", func() bool { return len(texts(r)) >= n })
			}
			if r.tg.Acked(first) {
				t.Fatal("the offset passed an update that was not committed")
			}
			close(mended)
			emulator.WaitAcked(t, r.tg, last)
			if got := texts(r); !slices.Equal(got, []string{"b1", "b2", "a1", "a2"}) {
				t.Errorf("took %q", got)
			}
		})
	}
}

func texts(r *rig) (out []string) {
	taken, _, _ := r.in.snapshot()
	for _, h := range taken {
		out = append(out, h.message.Text)
	}
	return out
}

func TestCommitThatHangsIsCutOffAndTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bot.timing.commit = 10 * time.Millisecond
	var tries atomic.Int32
	r.in.decide = func(ctx context.Context, _ heard) (a mediation.Answer, err error) {
		if tries.Add(1) == 1 {
			<-ctx.Done()
			return a, ctx.Err()
		}
		return a, nil
	}
	r.run()
	if h, _ := r.hear(func() emulator.Event { return r.tg.Say(r.ann, r.ann.DM, "hi") }); h.message.Text != "hi" {
		t.Errorf("took %+v", h)
	}
}

func TestBacklogIsHandledInOrderAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()()
	r.tg.Garble()
	var want []string
	var last emulator.Event
	for n := range 250 {
		want = append(want, strconv.Itoa(n))
		last = r.tg.Say(r.ann, r.ann.DM, want[n])
	}
	r.run()
	emulator.WaitAcked(t, r.tg, last)
	if got := texts(r); !slices.Equal(got, want) {
		t.Errorf("took %q", got)
	}
}

func TestStoppingMidCommitLeavesTheUpdateForTheNextRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	entered := make(chan struct{}, 1)
	r.in.decide = func(ctx context.Context, _ heard) (mediation.Answer, error) {
		entered <- struct{}{}
		<-ctx.Done()
		return mediation.Answer{}, ctx.Err()
	}
	stop := r.run()
	said := r.tg.Say(r.ann, r.ann.DM, "hi")
	<-entered
	stop()
	r.in.decide = nil
	r.run()
	emulator.WaitAcked(t, r.tg, said)
	if got := texts(r); !slices.Equal(got, []string{"hi"}) {
		t.Errorf("took %q", got)
	}
}

func TestUpdateIDsMayStartAgainLower(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	r.hear(func() emulator.Event { return r.tg.Say(r.ann, r.ann.DM, "before") })
	r.tg.Age(8 * 24 * time.Hour)
	if h, _ := r.hear(func() emulator.Event { return r.tg.Say(r.ann, r.ann.DM, "after") }); h.message.Text != "after" {
		t.Errorf("took %+v", h)
	}
}

func TestToastThatHangsHoldsUpNoUpdate(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bot.timing.reply = time.Hour
	r.in.decide = func(context.Context, heard) (mediation.Answer, error) {
		return mediation.Answer{Toast: strings.Repeat("🚀", 150)}, nil
	}
	r.run()
	m := r.send(r.dm, approval())
	release := r.tg.Inject(emulator.Fault{Op: emulator.OpToast, Kind: emulator.Hang})
	var press emulator.Event
	for range 32 {
		press = r.tg.Press(r.ann, m, "Deny")
		emulator.WaitAcked(t, r.tg, press)
	}
	release()
	if got := emulator.WaitToast(t, r.tg, press); got != (emulator.Toast{Text: strings.Repeat("🚀", 99) + "…"}) {
		t.Errorf("toast = %+v", got)
	}
}

func TestAnswerToAMessageIsAnInertReplyInItsTopic(t *testing.T) {
	t.Parallel()
	for name, toast := range map[string]string{
		"prose":              "Paired as @everyone (see example.com, /stop or #tag).",
		"past 100 live bits": strings.Repeat("@name ", 120) + "end",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.in.decide = func(context.Context, heard) (mediation.Answer, error) { return mediation.Answer{Toast: toast}, nil }
			r.run()
			topic := r.tg.NewThread(r.dm.Chat)
			said := r.tg.Say(r.ann, topic, "hello")
			got := emulator.WaitMessage(t, r.tg, r.dm.Chat, func(emulator.Message) bool { return true })
			if got.Text != toast || got.ReplyTo != said.ID || got.Place != topic || !got.Live.None() {
				t.Errorf("got %+v", got)
			}
		})
	}
}
