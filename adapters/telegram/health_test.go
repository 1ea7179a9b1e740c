package telegram

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

var testAccount = mediation.Account{Name: "@gateway_test_bot", PairLink: "https://t.me/gateway_test_bot?start="}

func TestListeningIsReportedWithoutWaitingForALongPoll(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bot.timing.longPoll = time.Hour
	r.run()()
	if r.in.account != testAccount {
		t.Errorf("account = %+v", r.in.account)
	}
}

// Giving up on such a poll would repeat its offset again, and so on for good.
func TestPollThatTelegramHoldsBackIsNoSilence(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bot.timing.reply = 2 * time.Second
	for range 2 {
		if _, err := r.bot.poll(t.Context(), probeOffset, 0); err != nil {
			t.Fatal(err)
		}
	}
}

var outages = map[string]struct {
	begin func(*rig) (end func())
	cause string
}{
	"revoked token": {func(r *rig) func() { r.tg.RevokeToken(); return r.tg.RestoreToken }, "@BotFather"},
	"no connection": {func(r *rig) func() { r.tg.Down(); return r.tg.Up }, "no connection to 127.0.0.1"},
	"webhook": {func(r *rig) func() {
		r.tg.SetWebhook("https://user:private@hooks.example.com/private?private")
		return func() { r.tg.SetWebhook("") }
	}, "a webhook sends this bot's updates to hooks.example.com:"},
	"silence": {func(r *rig) func() { return r.tg.SilencePolls() }, "gone silent"},
	"server errors": {func(r *rig) func() {
		return r.tg.Inject(emulator.Fault{Op: emulator.OpReceive, Kind: emulator.ServerError})
	}, "unavailable"},
	"second poller": {func(r *rig) func() { return r.tg.SecondPoller(time.Millisecond) }, "another program"},
}

func TestOutageIsNamedAndRecoveredFrom(t *testing.T) {
	t.Parallel()
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.bot.timing.calm = 200 * time.Millisecond
			if name == "silence" {
				r.bot.timing.longPoll, r.bot.timing.reply = time.Second, 300*time.Millisecond
			}
			r.run()
			end := outage.begin(r)
			if cause := r.waitHealth(outage.cause); strings.Contains(cause, "private") {
				t.Errorf("the cause gives away the webhook's secret: %s", cause)
			}
			said := r.tg.Say(r.ann, r.ann.DM, "meanwhile")
			end()
			emulator.WaitAcked(t, r.tg, said)
			r.waitHealth("ready")
			if got := texts(r); !slices.Equal(got, []string{"meanwhile"}) {
				t.Errorf("took %q", got)
			}
			for _, c := range r.tg.Calls() {
				if c.Method == "deleteWebhook" || c.Method == "setWebhook" {
					t.Errorf("the adapter called %s", c.Method)
				}
			}
		})
	}
}

func TestHealthDoesNotFlapWhileASecondPollerStays(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	r.tg.SecondPoller(20 * time.Millisecond)
	r.waitHealth("another program")
	_, before, _ := r.in.snapshot()
	for range 3 {
		// Polls succeed between the conflicts.
		r.hear(func() emulator.Event { return r.tg.Say(r.ann, r.ann.DM, "hi") })
		_, seen, _ := r.in.snapshot()
		emulator.Wait(t, r.in, "another conflict", func() bool {
			_, health, _ := r.in.snapshot()
			return len(health) > len(seen)
		})
	}
	if _, health, _ := r.in.snapshot(); slices.Contains(health[len(before):], "ready") {
		t.Errorf("health went %q", health)
	}
}

func TestRivalThatComesBackMustStayAwayLonger(t *testing.T) {
	var r pollConflict
	now := time.Unix(1e9, 0)
	for _, step := range []struct{ after, calm int }{{0, 10}, {20, 40}, {5, 160}, {5, 160}, {3600, 10}} {
		now = now.Add(time.Duration(step.after) * time.Second)
		r.seen(now, 10*time.Second)
		if got := r.remaining(now); got != time.Duration(step.calm)*time.Second {
			t.Fatalf("back after %d s: must stay away for %v, want %d s", step.after, got, step.calm)
		}
		if now = now.Add(r.calm); r.remaining(now) != 0 {
			t.Fatal("still suspected after the calm")
		}
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if got, err := r.bot.Check(t.Context()); got != testAccount || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, name := range []string{"revoked token", "webhook", "no connection"} {
		end := outages[name].begin(r)
		if _, err := r.bot.Check(t.Context()); err == nil || !strings.Contains(err.Error(), outages[name].cause) {
			t.Errorf("%s: got %v", name, err)
		}
		end()
	}
	if slices.ContainsFunc(r.tg.Calls(), func(c emulator.Call) bool { return c.Op == emulator.OpReceive }) {
		t.Error("Check polled, which would disturb a running gateway")
	}
}
