package telegram

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func TestEditRemovesButtonsAndMayBeRepeated(t *testing.T) {
	r := newRig(t)
	m := r.send(r.dm, approval())
	settled := card.Card{Heading: "Approved, see example.com"}
	for range 2 {
		if err := r.bot.Edit(t.Context(), m.Chat, m.ID, settled); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := r.tg.Message(m.Chat, m.ID); got.Text != settled.Heading || got.Buttons != nil || got.Edits != 1 || got.Live.Previews != nil {
		t.Errorf("got %+v", got)
	}
	calls := r.tg.Calls()
	if got := calls[len(calls)-1].Params["reply_markup"]; got != `{"inline_keyboard":[]}` {
		t.Errorf("the edit did not ask for the buttons to go: reply_markup = %q", got)
	}
	if got := r.send(r.dm, settled); got.Live.Previews != nil {
		t.Errorf("a send unfurled %v", got.Live.Previews)
	}
}

func TestInputAsksForAReplyAndCannotBeEdited(t *testing.T) {
	r := newRig(t)
	m := r.send(r.dm, card.Card{Heading: "Why?", Input: &card.Input{Placeholder: "Your reason"}})
	if !m.AsksForText || m.Placeholder != "Your reason" {
		t.Errorf("got %+v", m)
	}
	_ = wantClass(t, r.bot.Edit(t.Context(), m.Chat, m.ID, approval()), mediation.Gone)
}

func TestReplyGoesAheadWhenItsTargetIsGone(t *testing.T) {
	r := newRig(t)
	target := r.send(r.dm, approval())
	to := mediation.Destination{Chat: r.dm.Chat, ReplyTo: target.ID}
	if m := r.send(to, approval()); m.ReplyTo != target.ID {
		t.Errorf("ReplyTo = %q", m.ReplyTo)
	}
	r.tg.Delete(target)
	if m := r.send(to, approval()); m.ReplyTo != "" {
		t.Errorf("ReplyTo = %q", m.ReplyTo)
	}
	_ = wantClass(t, r.bot.Edit(t.Context(), target.Chat, target.ID, approval()), mediation.Gone)
}

func TestFileArrivesWholeWithItsRef(t *testing.T) {
	r := newRig(t)
	r.run()
	topic := r.tg.NewThread(r.dm.Chat)
	to := mediation.Destination{Chat: topic.Chat, Thread: topic.Thread}
	f := mediation.File{Name: "change.diff", Ref: "req_7k2", Data: []byte("a\r\n\x00\xff")}
	if err := r.bot.SendFile(t.Context(), to, f); err != nil {
		t.Fatal(err)
	}
	m := r.tg.Messages(to.Chat)[0]
	if m.File.Name != f.Name || !bytes.Equal(m.File.Data, f.Data) || m.Place != topic {
		t.Errorf("got %+v with %+v", m, m.File)
	}
	for _, c := range r.tg.Calls() {
		if c.Op == emulator.OpFile && c.Params["disable_content_type_detection"] != "true" {
			t.Error("content type detection was left on")
		}
	}
	if h, _ := r.hear(func() emulator.Event { return r.tg.Reply(r.ann, m, "ok") }); h.message.ReplyRef != f.Ref {
		t.Errorf("a reply to the file arrived as %+v", h.message)
	}
	_ = wantClass(t, r.bot.SendFile(t.Context(), to, mediation.File{Name: "empty"}), mediation.Rejected)
}

func TestFailedSendIsClassed(t *testing.T) {
	fault := func(kind emulator.FaultKind) func(*rig) {
		return func(r *rig) { r.tg.Inject(emulator.Fault{Op: emulator.OpSend, Kind: kind, After: 7 * time.Second}) }
	}
	for name, c := range map[string]struct {
		arrange func(*rig)
		class   mediation.Class
		after   time.Duration
		posted  int
	}{
		"rate limit":    {fault(emulator.RateLimit), mediation.Retry, 7 * time.Second, 0},
		"server error":  {fault(emulator.ServerError), mediation.Unknown, 0, 0},
		"lost reply":    {fault(emulator.LoseReply), mediation.Unknown, 0, 1},
		"no connection": {func(r *rig) { r.tg.Down() }, mediation.Retry, 0, 0},
		"revoked token": {func(r *rig) { r.tg.RevokeToken() }, mediation.Retry, 0, 0},
		"blocked":       {func(r *rig) { r.tg.Block(r.ann) }, mediation.Unreachable, 0, 0},
		"never started": {func(r *rig) { r.dm.Chat = r.tg.NewUser("Bob").DM.Chat }, mediation.Unreachable, 0, 0},
		"no such chat":  {func(r *rig) { r.dm.Chat = "404" }, mediation.Unreachable, 0, 0},
		"no such topic": {func(r *rig) { r.dm.Thread = "404" }, mediation.Unreachable, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c.arrange(r)
			_, err := r.bot.Send(t.Context(), r.dm, approval())
			if got := wantClass(t, err, c.class).After; got != c.after {
				t.Errorf("After = %v", got)
			}
			if got := len(r.tg.Messages(r.ann.DM.Chat)); got != c.posted {
				t.Errorf("%d messages were posted", got)
			}
		})
	}
}

func TestSendGivenUpOnItsWayIsUnknown(t *testing.T) {
	r := newRig(t)
	r.tg.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.Hang})
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() {
		_, err := r.bot.Send(ctx, r.dm, approval())
		failed <- err
	}()
	emulator.Wait(t, r.tg, "the send", func() bool { return len(r.tg.Calls()) > 0 })
	cancel()
	if err := wantClass(t, <-failed, mediation.Unknown); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPaceStaysWithinTelegramsLimits(t *testing.T) {
	for _, kind := range []string{"private", "group", "overall"} {
		r := newRig(t)
		r.tg.EnforceRateLimits()
		if kind == "group" {
			r.dm.Chat = r.tg.NewGroup("Team")
		}
		pace := r.bot.Pace(r.dm.Chat)
		for n := range 70 {
			if kind == "overall" {
				pace, r.dm.Chat = r.bot.Platform().Overall, r.person("Another").DM.Chat
			}
			if n >= pace.Burst {
				r.tg.Age(pace.Every)
			}
			r.send(r.dm, approval())
		}
	}
}

var fakeToken = "12345:" + strings.Repeat("sEcReT_", 5)

func serve(t *testing.T, h http.HandlerFunc) string {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s.URL
}

func TestOddAnswersAreClassedAndNeverShowTheToken(t *testing.T) {
	t.Parallel()
	var redirected atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { redirected.Store(true) })
	echo := fakeToken + " " + url.QueryEscape(fakeToken) + " " + strings.Replace(fakeToken, ":", "%3a", 1)
	for name, c := range map[string]struct {
		status int
		body   string
		class  mediation.Class
	}{
		"a page":           {200, "<html>" + echo, mediation.Unknown},
		"a long page":      {200, strings.Repeat(echo, 100), mediation.Unknown},
		"no message":       {200, `{"ok":true,"result":{}}`, mediation.Unknown},
		"failure as a 200": {200, `{"ok":false,"error_code":500,"description":"` + echo + `"}`, mediation.Unknown},
		"redirect":         {307, "", mediation.Unknown},
		"proxy's refusal":  {403, echo, mediation.Unknown},
		"proxy's limit":    {429, echo, mediation.Retry},
		"not found":        {404, `{"description":"` + echo + `"}`, mediation.Retry},
		"bad request":      {400, `{"description":"Bad Request: ` + echo + `"}`, mediation.Rejected},
		"upgraded group":   {400, `{"description":"upgraded","parameters":{"migrate_to_chat_id":-1002}}`, mediation.Retry},
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{t: t, in: &receiver{}}
			b := newBot(t, fakeToken, serve(t, func(w http.ResponseWriter, req *http.Request) {
				w.Header().Set("Location", elsewhere+req.URL.Path)
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}), r.in)
			to := mediation.Destination{Chat: "1"}
			_, sendErr := b.Send(t.Context(), to, approval())
			_ = wantClass(t, sendErr, c.class)
			_, checkErr := b.Check(t.Context())
			stop := start(t, b, r.in)
			r.waitHealth(" ")
			stop()

			_, health, logs := r.in.snapshot()
			shown := slices.Concat(health, []string{logs})
			for _, err := range []error{
				sendErr, checkErr, b.Edit(t.Context(), "1", "1", approval()), b.SendFile(t.Context(), to, mediation.File{Data: []byte("x")}),
			} {
				for ; err != nil; err = errors.Unwrap(err) {
					shown = append(shown, err.Error())
				}
			}
			if all := strings.Join(shown, "\n"); strings.Contains(all, ":sE") || strings.Contains(all, "sEcReT") {
				t.Errorf("the token shows in %s", all)
			}
			if redirected.Load() {
				t.Error("a redirect was followed")
			}
		})
	}
}

func TestTokenInAReceiversErrorIsNotLogged(t *testing.T) {
	r := newRig(t)
	var tries atomic.Int32
	r.in.decide = func(context.Context, heard) (a mediation.Answer, err error) {
		if tries.Add(1) == 1 {
			err = errors.New("cannot store " + r.tg.Token())
		}
		return a, err
	}
	r.run()
	r.hear(func() emulator.Event { return r.tg.Say(r.ann, r.ann.DM, r.tg.Token()) })
	if _, _, logs := r.in.snapshot(); !strings.Contains(logs, "cannot store [token]") || strings.Contains(logs, r.tg.Token()) {
		t.Errorf("logs: %s", logs)
	}
}

func TestNewRefusesMalformedSettingsWithoutQuotingThem(t *testing.T) {
	const local = "http://127.0.0.1"
	for _, c := range []struct{ token, url, want string }{
		{"", local, "token"},
		{"bot" + fakeToken, local, "token"},
		{fakeToken + "\n", local, "token"},
		{fakeToken + "/x", local, "token"},
		{fakeToken, fakeToken, "URL"},
		{fakeToken, "127.0.0.1:8081", "URL"},
		{fakeToken, local + "/%zz" + fakeToken, "URL"},
		{fakeToken, local + "?x", "URL"},
	} {
		_, err := New(Config{Token: c.token, APIURL: c.url})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "sEcReT") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
