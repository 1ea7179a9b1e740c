package discord

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func wantFailure(t *testing.T, err error, class mediation.Class, after time.Duration) {
	t.Helper()
	if failure, ok := errors.AsType[*mediation.SendError](err); !ok || failure.Class != class || failure.After != after {
		t.Errorf("got %#v (%v), want class %d after %s", err, err, class, after)
	}
}

func TestEveryAnswerIsClassedAfterOneAttempt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status int
		body   string
		class  mediation.Class
		after  time.Duration
	}{
		"rate limit":       {429, `{"retry_after":1.25}`, mediation.Retry, 1250 * time.Millisecond},
		"proxy rate limit": {429, `<html>`, mediation.Retry, 7 * time.Second},
		"bad token":        {401, `{"code":0}`, mediation.Retry, 0},
		"old edits":        {400, `{"code":30046}`, mediation.Retry, 0},
		"bad body":         {400, `{"code":50035,"errors":{}}`, mediation.Rejected, 0},
		"too large":        {413, ``, mediation.Rejected, 0},
		"moderated":        {400, `{"code":200000}`, mediation.Rejected, 0},
		"no permission":    {403, `{"code":50013}`, mediation.Unreachable, 0},
		"no shared server": {403, `{"code":50278}`, mediation.Unreachable, 0},
		"deleted":          {404, `{"code":10008}`, mediation.Gone, 0},
		"unlisted":         {400, `{"code":99999}`, mediation.Unknown, 0},
		"bad gateway":      {502, `<html>`, mediation.Unknown, 0},
		"redirect":         {307, ``, mediation.Unknown, 0},
		"unreadable":       {200, `<html>`, mediation.Unknown, 0},
		"no id":            {200, `{}`, mediation.Unknown, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				calls.Add(1)
				w.Header().Set("Location", "/elsewhere")
				if c.status == http.StatusTooManyRequests {
					w.Header().Set("Retry-After", "7")
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, strings.Replace(c.body, `{"code"`, `{"message":"`+r.dc.Token()+`","code"`, 1))
			}))
			defer server.Close()
			b, err := New(Config{Token: r.dc.Token(), APIURL: server.URL})
			r.check(err)
			_, err = b.Send(t.Context(), to(r.ann.DM), sample("req_1"))
			wantFailure(t, err, c.class, c.after)
			if calls.Load() != 1 || strings.Contains(err.Error(), r.dc.Token()) {
				t.Errorf("%d calls ended in %v", calls.Load(), err)
			}
		})
	}
}

func TestRateLimitHeadersNeitherStallNorFailASend(t *testing.T) {
	r := newRig(t)
	for _, resetAfter := range []string{"3600", "soon"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset-After", resetAfter)
			_, _ = io.WriteString(w, `{"id":"1"}`)
		}))
		t.Cleanup(server.Close)
		b, err := New(Config{Token: r.dc.Token(), APIURL: server.URL})
		r.check(err)
		for range 2 {
			r.check(b.Edit(t.Context(), "1", "1", sample("req_1")))
		}
	}
}

func TestPaceStaysWithinDiscordsLimits(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"channel", "overall"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			r.dc.EnforceLimits()
			at, pace := r.ann.DM, r.bot.Pace(r.ann.DM.Chat)
			for n := range 70 {
				if kind == "overall" {
					at, pace = r.dc.NewUser("Another").DM, r.bot.Platform().Overall
				}
				if n >= pace.Burst {
					r.dc.Age(pace.Every)
				}
				r.send(at, sample("req_1"))
			}
		})
	}
}

func TestFailuresInThreadsAndOnTheWayAreClassed(t *testing.T) {
	r := newRig(t)
	ctx, c, thread := t.Context(), sample("req_1"), r.dc.NewThread(r.dc.NewGroup("Team"))
	id, _ := r.send(thread, c)
	r.check(r.bot.Edit(ctx, thread.Chat, id, c))
	wantFailure(t, r.bot.Edit(ctx, thread.Chat, "../../users/@me", c), mediation.Rejected, 0)
	wantFailure(t, r.bot.SendFile(ctx, to(thread), mediation.File{Name: "big", Data: make([]byte, maxFile+1)}), mediation.Rejected, 0)
	r.check(r.bot.SendFile(ctx, to(thread), mediation.File{Name: "SPOILER_a", Data: make([]byte, maxFile)}))
	if file := r.dc.Messages(thread.Chat)[1].File; file.Name != "_SPOILER_a" || len(file.Data) != maxFile {
		t.Errorf("the file is %s, of %d bytes", file.Name, len(file.Data))
	}
	r.dc.Archive(thread, false)
	r.check(r.bot.Edit(ctx, thread.Chat, id, card.Card{Heading: "Settled"}))
	if m := r.dc.Messages(thread.Chat)[0]; len(m.Buttons) > 0 || !strings.Contains(m.Text, "Settled") {
		t.Errorf("the card in an archived thread stayed %+v", m)
	}
	r.dc.Archive(thread, true)
	wantFailure(t, r.bot.Edit(ctx, thread.Chat, id, c), mediation.Gone, 0)
	_, err := r.bot.Send(ctx, to(thread), c)
	wantFailure(t, err, mediation.Unreachable, 0)
	r.dc.Down()
	r.bot.transport.CloseIdleConnections()
	wantFailure(t, r.bot.Edit(ctx, thread.Chat, id, c), mediation.Retry, 0)
}

func TestResendWithItsKeyLeavesOneCardThatIsUpToDate(t *testing.T) {
	r := newRig(t)
	dest, c := mediation.Destination{Chat: r.ann.DM.Chat, Key: "key1", ReplyTo: "404"}, sample("req_1")
	r.dc.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.LoseReply, Times: 1})
	_, err := r.bot.Send(t.Context(), dest, c)
	wantFailure(t, err, mediation.Unknown, 0)
	c.Status = []card.Block{card.Line(card.Words("Deferred"))}
	id, err := r.bot.Send(t.Context(), dest, c)
	r.check(err)
	if got := r.dc.Messages(dest.Chat); len(got) != 1 || got[0].ID != id || !strings.Contains(got[0].Text, "Deferred") {
		t.Errorf("the chat shows %+v", got)
	}
}

func TestFindTakesOnlyTheBotsNewCardWithThatRef(t *testing.T) {
	r := newRig(t)
	r.dc.EnableMessageContent()
	thread := r.dc.NewThread(r.dc.NewGroup("Team"))
	earlier, _ := r.send(thread, sample("req_1"))
	want := func(id string) {
		t.Helper()
		r.check(r.bot.SendFile(t.Context(), to(thread), mediation.File{Name: "a", Ref: "req_1", Data: []byte("a")}))
		r.send(thread, sample("req_2"))
		for range historyPage {
			r.dc.Say(r.ann, thread, footer(nil, "req_1"))
		}
		if got, err := r.bot.Find(t.Context(), to(thread), "req_1", []string{earlier}); got != id || err != nil {
			t.Errorf("found %q, %v, want %q", got, err, id)
		}
	}
	want("")
	lost, _ := r.send(thread, sample("req_1"))
	want(lost)
}

func TestCheckNamesTheBotOrWhatIsWrong(t *testing.T) {
	r := newRig(t)
	got, err := r.bot.Check(t.Context())
	invite := "https://discord.com/oauth2/authorize?client_id=" + r.dc.ApplicationID() + "&scope=bot+applications.commands&permissions=309237746752"
	if err != nil || got != (mediation.Account{Name: r.dc.BotName(), Invite: invite}) || r.dc.Stats().Identifies != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, c := range []struct {
		spoil func()
		cause string
	}{
		{func() { r.dc.SetInteractionsEndpoint("https://hooks.example.com/private") }, "Interactions Endpoint URL sends this bot's taps to hooks.example.com:"},
		{r.dc.RevokeToken, "token was refused"},
		{r.dc.Down, "no connection to 127.0.0.1"},
	} {
		c.spoil()
		if _, err := r.bot.Check(t.Context()); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}

func TestMalformedSettingsAreNamedButNotQuoted(t *testing.T) {
	r := newRig(t)
	token := r.dc.Token()
	for cfg, want := range map[Config]string{
		{APIURL: r.dc.URL()}:                      "token",
		{Token: token + "\n", APIURL: r.dc.URL()}: "token",
		{Token: token[30:], APIURL: r.dc.URL()}:   "token",
		{Token: token, APIURL: token}:             "API URL",
	} {
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token[40:]) {
			t.Errorf("got %v, want a word on the %s", err, want)
		}
	}
}
