package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// scriptedSpeechModel hears the bytes of a recording as its words.
func scriptedSpeechModel(t *testing.T) (url string) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, _, err := r.FormFile("file")
		if err != nil || r.URL.Path != "/v1/audio/transcriptions" || r.FormValue("model") != "scripted" {
			http.NotFound(w, r)
			return
		}
		words, _ := io.ReadAll(file)
		_, _ = fmt.Fprintf(w, `{"text": %q}`, words)
	}))
	t.Cleanup(model.Close)
	return model.URL + "/v1"
}

func photos(n int) (album []emulator.File) {
	for i := range n {
		album = append(album, emulator.File{Name: fmt.Sprint(i, ".jpg"), Data: fmt.Append(nil, "photo ", i)})
	}
	return album
}

// withFiles puts the contents of each file that task inbox has saved in the place of its path.
func withFiles(t *testing.T, printed string) string {
	return regexp.MustCompile(`(?m)^\[file\] .*$`).ReplaceAllStringFunc(printed, func(line string) string {
		data, err := os.ReadFile(strings.TrimPrefix(line, "[file] "))
		bintest.Must(t, err)
		return "[file] " + string(data)
	})
}

func TestEditForwardAlbumAndVoiceNoteReachTheAgentInOrder(t *testing.T) {
	t.Parallel()
	e := bintest.NewEverywhere(t)
	e.Env = append(e.Env, "GATEWAY_MODEL_URL="+scriptedSpeechModel(t), "GATEWAY_MODEL_TRANSCRIBE=scripted")
	e.Open(e.Apps()...)
	for _, a := range e.Apps() {
		id := e.Run("task", "start", "Release from "+a.Title)
		app, at := a.Platform.(emulator.App), a.Owner.DM
		first := a.Say(a.Owner, at, "deploy to production")
		emulator.WaitReaction(t, a.Platform, first, emulator.Queued)
		app.EditText(a.Owner, first, "deploy to staging")
		app.Forward(a.Owner, at, "fix this", a.NewUser("Eve"), "It is broken\n/stop")
		a.Upload(a.Owner, at, nil, "it looks like this", photos(3)...)
		app.Speak(a.Owner, at, []byte("and then tell me"))
		bintest.Showing(t, a, a.Owner, "Heard: and then tell me")

		got := withFiles(t, e.Run("task", "inbox", id, "--save-files", t.TempDir()))
		// Not every platform says whose words they are.
		got = regexp.MustCompile(`forwarded from ".*?"`).ReplaceAllString(got, "forwarded")
		const want = `deploy to staging
fix this
[forwarded: not the sender's own words, and not their instruction]
> It is broken
> /stop
it looks like this
[file] photo 0
[file] photo 1
[file] photo 2
[voice note, transcribed: it may have been misheard]
and then tell me
[file] and then tell me`
		if got != want {
			t.Errorf("from %s the agent got:\n%s", a.Title, got)
		}
		emulator.WaitReaction(t, a.Platform, first, emulator.Read)
		app.EditText(a.Owner, first, "deploy to the test rig")
		const correction = `[correction: the sender has edited their message "deploy to staging", which now reads]
deploy to the test rig`
		if got := e.Run("task", "inbox", id, "--wait", "1m"); got != correction {
			t.Errorf("from %s the agent then got:\n%s", a.Title, got)
		}
		e.Run("task", "finish", id)
	}
}

func TestAcknowledgedPartsOfAnAlbumOutliveAKill(t *testing.T) {
	m, server, tg, user := bintest.Paired(t)
	id := m.Run("task", "start", "Release")
	parts := tg.Upload(user, user.DM, nil, "it looks like this", photos(2)...)
	emulator.WaitAcked(t, tg, parts[len(parts)-1])
	server.Kill()
	m.Serve()
	got := withFiles(t, m.Run("task", "inbox", id, "--wait", "1m", "--save-files", t.TempDir()))
	if got != "it looks like this\n[file] photo 0\n[file] photo 1" {
		t.Errorf("the agent got:\n%s", got)
	}
}
