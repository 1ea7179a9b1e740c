package slack

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

func madeUpConfig(apiURL string) Config {
	return Config{BotToken: "xoxb-" + rand.Text(), AppToken: "xapp-" + rand.Text(), APIURL: apiURL}
}

func TestFailuresAreClassed(t *testing.T) {
	t.Parallel()
	refusal := func(code string) string { return `{"ok":false,"error":"` + code + `"}` }
	for _, c := range []struct {
		status     int
		retryAfter string
		body       string
		want       mediation.Class
		after      time.Duration
	}{
		{429, "7", "", mediation.Retry, 7 * time.Second},
		{429, "", "slow down", mediation.Retry, 0},
		{200, "", refusal("ratelimited"), mediation.Retry, 0},
		{200, "", refusal("request_timeout"), mediation.Retry, 0},
		{200, "", refusal("token_revoked"), mediation.Retry, 0},
		{200, "", refusal("missing_scope"), mediation.Retry, 0},
		{200, "", refusal("invalid_blocks"), mediation.Rejected, 0},
		{200, "", refusal("restricted_action_thread_locked"), mediation.Rejected, 0},
		{200, "", refusal("restricted_action_read_only_channel"), mediation.Unreachable, 0},
		{200, "", refusal("is_archived"), mediation.Unreachable, 0},
		{200, "", refusal("edit_window_closed"), mediation.Gone, 0},
		{200, "", refusal("internal_error"), mediation.Unknown, 0},
		{200, "", refusal("echo TOKEN"), mediation.Unknown, 0},
		{200, "", `{"ok":false}`, mediation.Unknown, 0},
		{200, "", "<html>TOKEN", mediation.Unknown, 0},
		{502, "", "", mediation.Unknown, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			fmt.Fprint(w, strings.ReplaceAll(c.body, "TOKEN", r.FormValue("token")))
		}))
		cfg := madeUpConfig(server.URL)
		b := newBot(t, cfg)
		_, sendErr := b.Send(t.Context(), mediation.Destination{Chat: "D1"}, question())
		for _, err := range []error{sendErr, b.Edit(t.Context(), "D1", "1.0", question())} {
			failed, ok := errors.AsType[*mediation.SendError](err)
			if !ok || failed.Class != c.want || failed.After != c.after || strings.Contains(err.Error(), cfg.BotToken) {
				t.Errorf("%d %s gave %#v: %v", c.status, c.body, failed, err)
			}
		}
		server.Close()
	}
}

func TestOnlyASendThatCannotHaveLeftIsSafeToRepeat(t *testing.T) {
	r := newRig(t)
	class := func() mediation.Class {
		_, err := r.bot.Send(t.Context(), mediation.Destination{Chat: r.ann.DM.Chat}, question())
		failed, _ := errors.AsType[*mediation.SendError](err)
		return failed.Class
	}
	r.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.LoseReply})
	lost := class()
	r.Down()
	if refused := class(); lost != mediation.Unknown || refused != mediation.Retry {
		t.Errorf("a lost reply is %v, and a refused connection %v", lost, refused)
	}
}

func TestFindTellsASendFromOtherCopies(t *testing.T) {
	r := newRig(t)
	for _, at := range []emulator.Place{r.ann.DM, r.NewThread(r.NewPrivateChannel())} {
		to := mediation.Destination{Chat: at.Chat, Thread: at.Thread, Key: "wanted"}
		r.send(at, question())
		if id, err := r.bot.Find(t.Context(), to, "req_1", nil); id != "" || err != nil {
			t.Errorf("another send was found: %q, %v", id, err)
		}
		chatter := func() {
			for range pageSize {
				r.Say(r.ann, at, "chatter")
			}
		}
		chatter()
		want, _ := r.bot.Send(t.Context(), to, question())
		chatter()
		if id, err := r.bot.Find(t.Context(), to, "req_1", nil); id != want || id == "" {
			t.Errorf("found %q, %v, want %q", id, err, want)
		}
	}
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	r := newRig(t)
	check := func(bot, app, want string) {
		t.Helper()
		_, err := newBot(t, Config{BotToken: bot, AppToken: app, APIURL: r.URL()}).Check(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), r.Token()) || strings.Contains(err.Error(), r.AppToken()) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if account, err := r.bot.Check(t.Context()); err != nil || account.Name != r.BotName() || r.Sockets() != 0 {
		t.Fatalf("got %+v, %v and %d sockets", account, err, r.Sockets())
	}
	check(r.AppToken(), r.Token(), "swapped")
	check("xoxp-"+rand.Text(), r.AppToken(), "bot token should start with xoxb-")
	check(r.Token(), "", "app token should start with xapp-")
	check(r.Token()+"x", r.AppToken(), "bot token was refused (invalid_auth)")
	check(r.Token(), r.AppToken()+"x", "app token was refused (invalid_auth)")
	for _, scope := range allScopesBut("") {
		r.Grant(allScopesBut(scope)...)
		check(r.Token(), r.AppToken(), "lacks the scope "+scope+":")
		if scope != "connections:write" && !strings.Contains(manifest(defaultCommand), "\n      - "+scope+"\n") {
			t.Errorf("the manifest lacks %s", scope)
		}
	}
}

func TestBadAPIURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"xoxb-" + rand.Text(), "ftp://127.0.0.1", "http://127.0.0.1/?a"} {
		if _, err := New(madeUpConfig(address)); err == nil || strings.Contains(err.Error(), address) {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

func TestAnotherAppsNewKindOfBlockHidesNoHistory(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"ok":true,"messages":[
			{"ts":"3.0","bot_id":"B2","blocks":[{"type":"actions","elements":[{"type":"not_invented_yet"}]}]},
			{"ts":"2.0","user":"U1","text":"look","attachments":[{"blocks":[{"type":"context","elements":[{"type":"nor_this"}]}]}]},
			{"ts":"1.0","bot_id":"B1","metadata":{"event_type":"gateway_card","event_payload":{"key":"wanted"}}}]}`)
	}))
	defer server.Close()
	b := newBot(t, madeUpConfig(server.URL))
	for _, thread := range []string{"", "0.5"} {
		if id, err := b.Find(t.Context(), mediation.Destination{Chat: "C1", Thread: thread, Key: "wanted"}, "req_1", nil); id != "1.0" {
			t.Errorf("found %q, %v", id, err)
		}
		if page, _, err := b.page(t.Context(), place{"C1", thread}, "", "", pageSize); len(page) != 3 || page[1].content(identity{}).Text != "look" {
			t.Errorf("read %+v, %v", page, err)
		}
	}
}

// Retry would make every other card in the chat wait behind this one.
func TestUploadThatKeepsFailingHoldsUpOnlyItsOwnCard(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/upload" {
			http.Error(w, "this proxy allows no uploads", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"ok":true,"file_id":"F1","upload_url":"http://%s/upload"}`, r.Host)
	}))
	defer server.Close()
	err := newBot(t, madeUpConfig(server.URL)).SendFile(t.Context(), mediation.Destination{Chat: "D1"}, mediation.File{Name: "a", Data: []byte("a")})
	if failed, ok := errors.AsType[*mediation.SendError](err); !ok || failed.Class != mediation.Unknown {
		t.Errorf("a refused upload gave %#v", err)
	}
}
