package slack

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

var photo = emulator.File{Name: "cat.jpg", Data: []byte("\xff\xd8 the whole picture")}

func fetchFails(t *testing.T, b *Bot, ref string, limit int64, class mediation.Class, want string) {
	t.Helper()
	_, err := b.Fetch(t.Context(), ref, limit)
	if failure, ok := errors.AsType[*mediation.SendError](err); !ok || failure.Class != class || !strings.Contains(err.Error(), want) {
		t.Errorf("got %#v (%v), want class %d and %q", err, err, class, want)
	}
}

func TestFilesLiveAndFromHistoryCanBeFetchedByAnotherProcess(t *testing.T) {
	r := newRig(t)
	sent := []emulator.File{photo, {Name: "../My page.html", Data: []byte("<!DOCTYPE html>")}}
	m := r.send(r.ann.DM, question())
	r.Upload(r.ann, m.Place, &m, "", sent...)
	r.Age(72 * time.Hour)
	r.in.cursors = []mediation.Cursor{{Chat: m.Chat, After: m.ID}}
	r.run()
	r.in.untilText(t, "") // or the live message could be read from history too
	r.Upload(r.ann, m.Place, &m, "live", sent...)
	heard := r.in.untilText(t, "live").messages
	if len(heard) != 2 {
		t.Fatalf("heard %+v", heard)
	}
	other := newBot(t, Config{BotToken: r.Token(), AppToken: r.AppToken(), APIURL: r.URL()})
	for _, got := range heard {
		if len(got.Files) != len(sent) || got.ReplyTo != m.ID {
			t.Fatalf("heard %+v", got)
		}
		for i, f := range got.Files {
			data, err := other.Fetch(t.Context(), f.Ref, f.Size)
			if err != nil || !bytes.Equal(data, sent[i].Data) || f.Name != sent[i].Name || strings.Contains(f.Ref, r.Token()) {
				t.Errorf("%+v was fetched as %q, %v", f, data, err)
			}
		}
	}
}

func TestFailedFetchSaysWhy(t *testing.T) {
	r := newRig(t)
	r.run()
	r.Upload(r.ann, r.ann.DM, nil, "look", photo)
	ref := r.in.untilText(t, "look").messages[0].Files[0].Ref
	fetchFails(t, r.bot, ref, 5, mediation.Rejected, "the limit of 5 bytes")
	fetchFails(t, r.bot, "", 100, mediation.Rejected, "no download")
	for kind, want := range map[emulator.FaultKind]string{emulator.ServerError: "unavailable", emulator.RateLimit: "busy", emulator.LoseReply: "no answer"} {
		clearFault := r.Inject(emulator.Fault{Op: emulator.OpDownload, Kind: kind})
		fetchFails(t, r.bot, ref, 100, mediation.Retry, want)
		clearFault()
	}
	r.DeleteFiles()
	fetchFails(t, r.bot, ref, 100, mediation.Rejected, "no longer on Slack")
	r.Grant(allScopesBut("files:read")...)
	fetchFails(t, r.bot, ref, 100, mediation.Rejected, "files:read")
}

func TestFetchStaysOnSlackAndTakesNoPageForAFile(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer elsewhere.Close()
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.Handle("/moved", http.RedirectHandler("/file", http.StatusFound))
	mux.HandleFunc("/file", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "data") })
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!DOCTYPE html>Sign in") })
	api := httptest.NewServer(mux)
	defer api.Close()
	b := newBot(t, madeUpConfig(api.URL))
	fetchFails(t, b, elsewhere.URL, 100, mediation.Rejected, "outside Slack")
	fetchFails(t, b, api.URL+"/away", 100, mediation.Rejected, "outside Slack")
	fetchFails(t, b, api.URL+"/loop", 100, mediation.Rejected, "too many times")
	fetchFails(t, b, api.URL+"/page", 100, mediation.Rejected, "sign-in")
	if data, err := b.Fetch(t.Context(), api.URL+"/moved", 100); err != nil || string(data) != "data" {
		t.Errorf("got %q, %v", data, err)
	}
}

// The addresses are only compared: nothing is called.
func TestOnlySlacksOwnHostsMayHaveTheToken(t *testing.T) {
	t.Parallel()
	b := newBot(t, madeUpConfig("http://127.0.0.1:1/api"))
	for address, want := range map[string][2]bool{
		"https://files.slack.com/a":           {true, true},
		"https://slack-files.com/a":           {true, false},
		"http://files.slack.com/a":            {},
		"https://notslack.com/a":              {},
		"https://slack.com.example/a":         {},
		"https://files.slack.com@a.example/a": {},
	} {
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		if ours, takesToken := b.serves(u); [2]bool{ours, takesToken} != want {
			t.Errorf("%s: ours = %t, takes the token = %t", address, ours, takesToken)
		}
	}
}
