//go:build unix

package setup_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const (
	// patience only ends a test that would otherwise hang.
	patience = 45 * time.Second

	run, confirm = "Run this step", "Confirm prerequisite"
	notes        = "notes"

	declared = `steps: [{text: First, command: echo one >>$MARKER}]
verify: {text: It works, command: echo verify >>$MARKER}`
	undeclared = `steps: [{text: Build the index}]
verify: {text: It works, command: echo verify >>$MARKER}`
)

// rig is a gateway whose owner is paired in Telegram.
type rig struct {
	*gatewaytest.Gateway
	t      *testing.T
	opts   *server.Options
	tg     *tgemu.Server
	user   emulator.User
	owner  *client.Client
	marker string
}

func start(t *testing.T, m *model) *rig {
	t.Helper()
	r := &rig{t: t, tg: tgemu.New(t), marker: filepath.Join(t.TempDir(), "marker")}
	bot, err := telegram.New(telegram.Config{Token: r.tg.Token(), APIURL: r.tg.URL()})
	r.check(err)
	r.Gateway = gatewaytest.Start(t, []mediation.Adapter{bot}, func(o *server.Options) {
		r.opts, o.StepEnviron = o, []string{"PATH=" + os.Getenv("PATH"), "MARKER=" + r.marker}
		r.use(m)
	})
	r.owner, r.user = r.As(r.Owner), r.pair(r.Owner)
	return r
}

// use takes effect at the next start.
func (r *rig) use(m *model) {
	if m != nil {
		r.opts.Config.ModelURL, r.opts.Config.ModelName, r.opts.Config.ModelKey = m.url, "small", "the-models-key"
	}
}

func (r *rig) pair(p directory.Person) emulator.User {
	r.t.Helper()
	u := r.tg.NewUser(p.Name)
	r.tg.Say(u, u.DM, "pair "+r.PairingCode(p))
	emulator.WaitMessage(r.t, r.tg, u.DM.Chat, func(m emulator.Message) bool { return shows(m, "Paired as") })
	return u
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) publish(name, plan string) {
	r.t.Helper()
	file := func(path, text string) client.NewSkillFile {
		return client.NewSkillFile{Path: path, SkillContent: client.ContentOf([]byte(text))}
	}
	files := []client.NewSkillFile{file("SKILL.md", "---\nname: "+name+"\ndescription: Keeps notes.\n---\nEdition "+rand.Text()[:6]+".\n")}
	if plan != "" {
		files = append(files, file("setup.yaml", plan))
	}
	_, err := r.owner.PublishSkill(r.t.Context(), client.NewSkill{Files: files}, "")
	r.check(err)
}

// install has the agent ask for a new skill, taps Install, and returns the card once the files are in place.
func (r *rig) install(name, plan string) emulator.Message {
	r.t.Helper()
	r.publish(name, plan)
	return r.accept(name)
}

func (r *rig) accept(name string) emulator.Message {
	r.t.Helper()
	request, err := r.Agent.InstallSkill(r.t.Context(), name, client.Install{}, "")
	r.check(err)
	r.tap("Install", request.ID)
	return r.offered("Status", request.ID, "Files installed")
}

func shows(m emulator.Message, texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
}

func (r *rig) messages(texts ...string) []emulator.Message {
	return slices.DeleteFunc(r.tg.Messages(r.user.DM.Chat), func(m emulator.Message) bool { return !shows(m, texts...) })
}

func (r *rig) sees(texts ...string) emulator.Message {
	r.t.Helper()
	return emulator.WaitMessage(r.t, r.tg, r.user.DM.Chat, func(m emulator.Message) bool { return shows(m, texts...) })
}

// offered waits for a message with the button and all of the texts.
func (r *rig) offered(label string, texts ...string) emulator.Message {
	r.t.Helper()
	return r.another(emulator.Message{}, label, texts...)
}

func (r *rig) another(than emulator.Message, label string, texts ...string) emulator.Message {
	r.t.Helper()
	return emulator.WaitMessage(r.t, r.tg, r.user.DM.Chat, func(m emulator.Message) bool {
		_, has := m.Button(label)
		return has && m.ID != than.ID && shows(m, texts...)
	})
}

// tap presses a button once it is offered, and returns the card as it was.
func (r *rig) tap(label string, texts ...string) emulator.Message {
	r.t.Helper()
	m := r.offered(label, texts...)
	r.press(m, label, "")
	return m
}

func (r *rig) press(m emulator.Message, label, wantAnswer string) {
	r.t.Helper()
	if got := emulator.WaitToast(r.t, r.tg, r.tg.Press(r.user, m, label)).Text; !strings.Contains(got, wantAnswer) {
		r.t.Fatalf("%s was answered %q, want %q", label, got, wantAnswer)
	}
}

// catchUp returns once the chats have all that is owed to them. Agents take turns in a
// room, so the marker alone could overtake a card of the setup's.
func (r *rig) catchUp() {
	r.t.Helper()
	text := "marker " + rand.Text()[:8]
	_, err := r.Agent.Notify(r.t.Context(), client.NewNotification{Text: text}, "")
	r.check(err)
	r.sees(text)
	r.poll("the queue to empty", func() bool {
		owed, err := store.Fetch(r.t.Context(), r.DB(), func(tx *store.Tx) (bool, error) {
			return store.Exists(tx, `SELECT id FROM delivery WHERE due_at IS NOT NULL LIMIT 1`)
		})
		r.check(err)
		return !owed
	})
}

func (r *rig) wantMessages(want int, texts ...string) {
	r.t.Helper()
	r.catchUp()
	if got := r.messages(texts...); len(got) != want {
		r.t.Errorf("%d messages show %q, want %d: %+v", len(got), texts, want, got)
	}
}

// poll waits for what announces no change.
func (r *rig) poll(what string, cond func() bool) {
	r.t.Helper()
	for tick, timeout := time.Tick(5*time.Millisecond), time.After(patience); !cond(); {
		select {
		case <-tick:
		case <-timeout:
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) status() client.Setup {
	r.t.Helper()
	s, err := r.Agent.SkillSetup(r.t.Context(), notes)
	r.check(err)
	return s
}

func (r *rig) wantState(want string) client.Setup {
	r.t.Helper()
	s := r.status()
	if s.State != want {
		r.t.Fatalf("the setup is %+v, want %s", s, want)
	}
	return s
}

func (r *rig) marks() string {
	data, _ := os.ReadFile(r.marker)
	return strings.Join(strings.Fields(string(data)), " ")
}

func (r *rig) wantMarks(want string) {
	r.t.Helper()
	if got := r.marks(); got != want {
		r.t.Fatalf("the marker has %q, want %q", got, want)
	}
}

func (r *rig) waitMarks(want string) {
	r.t.Helper()
	r.poll("the marks "+want, func() bool { return r.marks() == want })
}

// tamper adds a file to the installed skill.
func (r *rig) tamper() (undo func()) {
	path := filepath.Join(r.Home, "skills", notes, "extra.sh")
	r.check(os.WriteFile(path, []byte("exit\n"), 0o600))
	return func() { r.check(os.Remove(path)) }
}

func (r *rig) propose(phase string, index int, command string) (client.Request, error) {
	return r.Agent.ProposeSetup(r.t.Context(), notes, client.SetupProposal{Phase: phase, Index: index, Command: command, Explanation: "The agent's way."})
}

func (r *rig) wantRefusal(err error, code string) {
	r.t.Helper()
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Code != code {
		r.t.Errorf("got the error %v, want %s", err, code)
	}
}

// wantReports checks all that the asker's event stream has said about installations.
func (r *rig) wantReports(want ...string) {
	r.t.Helper()
	end := r.Ask(client.NewRequest{Title: "The end"}).ID
	var got []string
	for e, err := range r.Agent.Events(r.t.Context(), 1) {
		if r.check(err); e.Subject == end {
			break
		}
		if status, ok := strings.CutPrefix(e.Type, "install."); ok {
			got = append(got, status)
		}
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the asker was told %q, want %q", got, want)
	}
}

// model is an OpenAI-compatible endpoint that answers when and as the test says.
type model struct {
	t     *testing.T
	url   string
	count atomic.Int32
	calls chan call
}

type call struct {
	body  string
	reply chan string
}

func newModel(t *testing.T) *model {
	m := &model{t: t, calls: make(chan call, 16)}
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		c := call{string(body), make(chan string, 1)}
		m.count.Add(1)
		m.calls <- c
		select {
		case reply := <-c.reply:
			content, _ := json.Marshal(reply)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %s}}]}`, content)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(endpoint.Close)
	m.url = endpoint.URL + "/v1"
	return m
}

func (m *model) next() (c call) {
	m.t.Helper()
	select {
	case c = <-m.calls:
	case <-time.After(patience):
		m.t.Fatal("the model was not asked")
	}
	return c
}

func (m *model) wantCalls(want int32) {
	m.t.Helper()
	if got := m.count.Load(); got != want {
		m.t.Errorf("the model was asked %d times, want %d", got, want)
	}
}

func (c call) propose(command string) {
	c.reply <- fmt.Sprintf(`{"command": %q, "explanation": "The model's way."}`, command)
}
