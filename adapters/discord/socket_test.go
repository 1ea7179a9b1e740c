package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"

	"github.com/gateway/gateway/internal/testkit/emulator"
	dcemu "github.com/gateway/gateway/internal/testkit/emulator/discord"
	"github.com/gateway/gateway/mediation"
)

func TestBrokenSocketResumesWhereDiscordAllowsAndLosesNothing(t *testing.T) {
	t.Parallel()
	closeWith := func(code int) func(*rig) func() {
		return func(r *rig) func() {
			r.dc.CloseSockets(code)
			return func() {}
		}
	}
	for name, c := range map[string]struct {
		begin      func(*rig) (end func())
		identifies int
	}{
		"asked to reconnect": {func(r *rig) func() { r.dc.AskToReconnect(); return func() {} }, 1},
		"unknown error":      {closeWith(4000), 1},
		"silence": {func(r *rig) func() {
			end := r.dc.Silence()
			return func() { end(); r.untilNotListening("gone silent") }
		}, 1},
		"session timed out": {closeWith(4009), 2},
		"bad sequence":      {closeWith(4007), 2},
		"session forgotten": {func(r *rig) func() { r.dc.Down(); r.dc.Age(time.Hour); return r.dc.Up }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if name == "silence" {
				r.bot.timing.reply = time.Second
			}
			if c.identifies > 1 { // otherwise only a replay can bring what was missed
				r.in.cursors = []mediation.Cursor{{Chat: r.ann.DM.Chat}}
			}
			r.listen()
			r.dc.Say(r.ann, r.ann.DM, "before")
			r.texts("before")
			end := c.begin(r)
			r.dc.Say(r.ann, r.ann.DM, "during")
			end()
			r.texts("during")
			r.dc.Say(r.ann, r.ann.DM, "after")
			got := r.texts("after")
			if c.identifies == 1 && !slices.Equal(got, []string{"before", "during", "after"}) {
				t.Errorf("heard %q", got)
			}
			const privileged = 1<<1 | 1<<8 | 1<<15
			if stats := r.dc.Stats(); stats.Identifies != c.identifies || stats.Intents&privileged != 0 {
				t.Errorf("the sessions were %+v", stats)
			}
		})
	}
}

func TestRefusedSessionIsNamed(t *testing.T) {
	r := newRig(t)
	r.listen()
	r.dc.CloseSockets(4014)
	r.untilNotListening("close code 4014")
}

func TestCatchUpComesInOrderAheadOfNewMessagesAndIsNotAnswered(t *testing.T) {
	r := newRig(t)
	thread := r.dc.NewThread(r.dc.NewGroup("Team"))
	gone := r.dc.NewThread(thread.Chat)
	r.dc.DeleteChannel(gone)
	r.dc.Say(r.ann, r.ann.DM, "old")
	r.dc.Mention(r.ann, thread, "old")
	r.in.cursors = []mediation.Cursor{
		{Chat: gone.Chat, Thread: gone.Thread},
		{Chat: r.ann.DM.Chat, After: r.dc.Say(r.ann, r.ann.DM, "taken").ID},
		{Chat: thread.Chat, Thread: thread.Thread, After: thread.Thread + "/" + r.dc.Mention(r.ann, thread, "taken").ID},
	}
	var want []string
	for i := range 2*historyPage + 5 {
		want = append(want, fmt.Sprint("missed ", i))
		r.dc.Say(r.ann, r.ann.DM, want[i])
	}
	r.dc.Say(r.ann, thread, "chatter")
	r.dc.Mention(r.ann, thread, "in the thread")
	gate, failed := make(chan struct{}), new(atomic.Bool)
	r.in.answer.Toast = "Heard"
	r.in.commit = func(_ context.Context, text string) error {
		if text == "missed 150" && !failed.Swap(true) {
			<-gate
			return errors.New("the disk is full")
		}
		return nil
	}
	stop := r.listen()
	r.dc.Say(r.ann, r.ann.DM, "new")
	r.texts("in the thread") // which a stuck chat does not hold up
	close(gate)
	r.texts("new")
	emulator.WaitMessage(t, r.dc, r.ann.DM.Chat, func(m emulator.Message) bool { return m.Text == "Heard" })
	stop()

	var got []string
	for _, m := range r.in.heard.messages {
		if m.Direct {
			got = append(got, m.Text)
		} else if m.Text != "in the thread" || m.Chat != thread.Chat || m.Thread != thread.Thread {
			t.Errorf("heard %+v", m)
		}
	}
	if got = slices.Compact(got); !slices.Equal(got, append(want, "new")) {
		t.Errorf("heard %q", got)
	}
	if n := len(r.dc.Messages(r.ann.DM.Chat)) + len(r.dc.Messages(thread.Chat)); n != 1 {
		t.Errorf("%d messages were answered", n)
	}
}

func TestCatchUpWithNoMessageStartsAtItsTime(t *testing.T) {
	r := newRig(t)
	r.dc.Say(r.ann, r.ann.DM, "early")
	r.dc.Age(time.Hour)
	r.dc.Say(r.ann, r.ann.DM, "late")
	r.in.cursors = []mediation.Cursor{{Chat: r.ann.DM.Chat, Since: time.Now().Add(time.Minute)}}
	r.listen()
	if got := r.texts("late"); len(got) != 1 {
		t.Errorf("heard %q", got)
	}
}

func TestCrashLoopCannotSpendTheDaysIdentifies(t *testing.T) {
	t.Parallel()
	for _, start := range []int{0, 500, 985} {
		used := start
		for left := 24 * time.Hour; ; used++ {
			limit := discordgo.SessionInformation{Total: 1000, Remaining: 1000 - used, ResetAfter: int(left.Milliseconds())}
			wait := identifyWait(limit, defaultTiming.identifyStep)
			if used <= freeIdentifies && wait != 0 {
				t.Fatalf("start %d of the day waits %s", used, wait)
			}
			if left -= wait; left <= 0 || used > 1000 {
				break
			}
		}
		if used > 1000-spareIdentifies || start == 0 && used > 650 {
			t.Errorf("from %d, a process that dies at each start reaches %d", start, used)
		}
	}
}

func TestEveryRestartWaitsOnDiscordsCount(t *testing.T) {
	r := newRig(t)
	r.dc.SpendIdentifies(995)
	for range 3 {
		r.in.note(func(h *heard) { h.causes = nil })
		stop := r.run()
		r.untilNotListening("used 995 of the day's 1000 session starts")
		stop()
	}
	if got := r.dc.Stats().Identifies; got != 0 {
		t.Errorf("it identified %d times", got)
	}
	r.dc.Age(24 * time.Hour)
	r.dc.SpendIdentifies(30)
	r.bot.timing.identifyStep = time.Millisecond
	r.listen()
	r.untilNotListening("used 30 of")
}

// The library's own client hangs or deadlocks on each of these.
func TestHandshakeThatGoesWrongEndsWithItsCause(t *testing.T) {
	const hello = `{"op":10,"d":{"heartbeat_interval":20}}`
	for name, c := range map[string]struct {
		frames []string
		cause  string
	}{
		"no hello":             {nil, "gone silent"},
		"acks but no ready":    {[]string{hello, `{"op":11}`, `not json`, `{"op":0,"t":"RESUMED","s":1}`}, "gone silent"},
		"early reconnect":      {[]string{hello, `{"op":7}`}, string(errReconnect)},
		"invalid session":      {[]string{hello, `{"op":9,"d":false}`}, string(errSessionEnded)},
		"no interval":          {[]string{`{"op":10,"d":{}}`}, "no usable heartbeat"},
		"ready without a user": {[]string{hello, `{"op":0,"t":"READY","s":1,"d":{"session_id":"a"}}`}, "names no session"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				conn, err := websocket.Accept(w, req, nil)
				if err != nil {
					return
				}
				defer conn.CloseNow() //nolint:errcheck // the client may have closed it
				for _, f := range c.frames {
					_ = conn.Write(t.Context(), websocket.MessageText, []byte(f))
				}
				for err == nil {
					_, _, err = conn.Read(t.Context())
				}
			}))
			defer server.Close()
			if c.cause == "gone silent" {
				r.bot.timing.reply = time.Second
			}
			_, err := r.bot.newListener(r.in).runSocket(t.Context(), "ws"+strings.TrimPrefix(server.URL, "http"), nil)
			if !strings.Contains(err.Error(), c.cause) || r.in.heard.listening {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}

func TestSecureAPIGetsOnlyASecureSocket(t *testing.T) {
	b, err := New(Config{Token: dcemu.New(t).Token(), APIURL: "https://127.0.0.1:1"})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{"wss://127.0.0.1:1": true, "ws://127.0.0.1:1": false, "": false} {
		if _, err := b.socketAddress(address); (err == nil) != want {
			t.Errorf("%q gave %v", address, err)
		}
	}
}

func FuzzFramesHandOverOnlyWellFormedEvents(f *testing.F) {
	for _, seed := range []string{
		`{"op":0,"s":2,"t":"MESSAGE_CREATE","d":{"id":"5","type":19,"channel_id":"6","author":{"id":"7"},"content":"<@1> hi","referenced_message":{"id":"4","author":{"id":"1"},"content":"-# Ref ` + "`a`" + `"}}}`,
		`{"op":0,"s":2,"t":"INTERACTION_CREATE","d":{"id":"5","type":5,"token":"t","channel_id":"6","user":{"id":"7"},"message":{"id":"4"},"data":{"custom_id":"x","components":[{"type":18,"component":{"custom_id":"text","value":"no"}}]}}}`,
		`{"op":0,"s":2,"t":"INTERACTION_CREATE","d":{"id":"5","type":2,"token":"t","guild_id":"2","channel_id":"6","channel":{"id":"6","type":11,"parent_id":"3"},"member":{"user":{"id":"7"}},"data":{"name":"gateway","options":[{"name":"pair","options":[{"value":"X"}]}]}}}`,
		`{"op":0,"s":2,"t":"MESSAGE_DELETE_BULK","d":{"ids":["1"],"channel_id":"6","guild_id":"2"}}`,
		`{"op":0,"s":2,"t":"GUILD_CREATE","d":{"id":"2","channels":[{"id":"3"}],"threads":[null]}}`,
		`{"op":0,"s":1,"t":"READY","d":{"session_id":"a","user":{"id":"1"}}}`,
		`{"op":0,"t":"MESSAGE_CREATE","d":null}`, `{"op":9,"d":true}`, `[]`,
	} {
		f.Add([]byte(seed))
	}
	_, b := connect(f, nil)
	b.client = &http.Client{Transport: refuseAll{}}
	b.timing.commit = 50 * time.Millisecond
	f.Fuzz(func(t *testing.T, data []byte) {
		in := &recorder{}
		c := &socket{listener: b.newListener(in), interval: time.Second, overdue: time.NewTimer(time.Hour)}
		c.session = &session{self: "1"}
		if peek := (frame{}); json.Unmarshal(data, &peek) == nil && peek.Op == opHeartbeat {
			return // it would write to a socket
		}
		_ = c.receive(t.Context(), data)
		c.wait()
		for _, m := range in.heard.messages {
			in.heard.presses = append(in.heard.presses, mediation.Press{Origin: m.Origin, ID: m.ID})
		}
		for _, p := range in.heard.presses {
			if !isSnowflake(p.User) || p.Chat == "" || p.ID == "" {
				t.Errorf("handed over %+v", p)
			}
		}
		if c.session.taken() != c.session.received {
			t.Error("an event is still held")
		}
	})
}

type refuseAll struct{}

func (refuseAll) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, &apiError{status: http.StatusNotFound, Code: unknownChannel}
}
