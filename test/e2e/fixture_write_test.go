package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

var keepFixture = flag.Bool("fixture", false, "add a database of the current format to "+fixtureDir)

// What old fixtures were asked. These cannot change.
const (
	fixturePlan    = "+ one server\n"
	fixtureMessage = "Use the staging database."
	fixtureClaim   = "the-runners-claim"
)

func fixturePending(file string) client.NewRequest {
	return client.NewRequest{
		Title: "Apply the plan?", Detail: "Größe: 1 → 2", Attachments: []string{file}, Links: []string{"https://example.com/plan"},
		Labels: map[string]string{"env": "staging"}, Metadata: json.RawMessage(`{"build":81}`),
	}
}

func fixtureToolCall() client.NewRequest { return fixtureCommand("Look at the tree?", "git status") }

func fixtureCommand(title, command string) client.NewRequest {
	return client.NewRequest{
		Title: title, Origin: &client.Origin{Host: "laptop", Dir: "/srv/app"},
		Tool: &client.Tool{Name: "Bash", Input: fmt.Appendf(nil, `{"command":%q}`, command)},
	}
}

// story fills a gateway with one of everything.
type story struct {
	*gatewaytest.Gateway
	fixture
	t             *testing.T
	tg            *tgemu.Server
	user          emulator.User
	owner, member *client.Client
}

// It runs without -fixture too, so that it still works when it is needed.
func TestWriteFixture(t *testing.T) {
	t.Parallel()
	dir, home := fixtureDir, ""
	s := &story{t: t, tg: tgemu.New(t), fixture: fixture{
		Files: map[string]string{"host": "fixture-host\n"}, IDs: map[string]string{}, Cards: map[string]fixtureCard{}, Reads: map[string]json.RawMessage{},
	}}
	s.Gateway = gatewaytest.Start(t, []mediation.Adapter{fixtureBot(t, s.tg)}, func(o *server.Options) {
		home = o.Config.Home
		bintest.Must(t, os.WriteFile(filepath.Join(home, "host"), []byte(s.Files["host"]), 0o600))
	})
	s.meet()
	s.askAndDecide()
	s.runAndSteer()
	s.allowAndProve()
	s.installSkill()
	s.readAll()
	format := valueOf(store.Fetch(t.Context(), s.DB(), func(tx *store.Tx) (int64, error) {
		version, _, err := store.One(tx, store.Value[int64], "SELECT MAX(version_id) FROM goose_db_version")
		return version, err
	}))(t)
	s.Stop()
	s.At = s.Now().UTC()
	bintest.Must(t, fs.WalkDir(os.DirFS(home), "skills", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.Files[path] = string(valueOf(os.ReadFile(filepath.Join(home, path)))(t))
		}
		return err
	}))

	database, about := valueOf(os.ReadFile(config.DatabasePath(home)))(t), valueOf(json.MarshalIndent(s.fixture, "", " "))(t)
	if bytes.Contains(slices.Concat(database, about), []byte(filepath.Dir(home))) {
		t.Fatal("the fixture holds a path of this machine")
	}
	var packed bytes.Buffer
	packer := valueOf(gzip.NewWriterLevel(&packed, gzip.BestCompression))(t)
	valueOf(packer.Write(database))(t)
	if bintest.Must(t, packer.Close()); packed.Len() > 100_000 {
		t.Fatalf("the fixture has %d bytes", packed.Len())
	}
	if !*keepFixture {
		dir = t.TempDir()
	}
	bintest.Must(t, os.MkdirAll(dir, 0o750))
	for ending, data := range map[string][]byte{".db.gz": packed.Bytes(), ".json": append(about, '\n')} {
		// An old fixture is never replaced.
		file := valueOf(os.OpenFile(filepath.Join(dir, fmt.Sprintf("format-%04d%s", format, ending)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600))(t)
		valueOf(file.Write(data))(t)
		bintest.Must(t, file.Close())
	}
}

func (s *story) meet() {
	s.owner, s.member = s.As(s.Owner), s.As(s.Person("default", "member"))
	s.AgentToken, s.OwnerToken, s.MemberToken = s.Agent.Token, s.owner.Token, s.member.Token
	s.user = s.tg.NewUser("Owner")
	s.tg.Say(s.user, s.user.DM, "pair "+s.PairingCode(s.Owner))
	bintest.Showing(s.t, s.tg, s.user, "Paired as")
	closed := httptest.NewServer(nil)
	closed.Close()
	s.Write(func(tx *store.Tx) error {
		agent, err := directory.EnsureAgent(tx, s.Owner.Workspace, "cli")
		if err == nil {
			s.WebhookKey, err = webhook.Set(tx, agent, closed.URL)
		}
		return err
	})
}

// ask returns once the request's card is in the chat.
func (s *story) ask(name string, r client.NewRequest, key string) string {
	id := valueOf(s.Agent.Create(s.t.Context(), r, key))(s.t).ID
	s.IDs[name] = id
	s.Until(id, func(r client.Request) bool { return len(r.Deliveries) == 1 && r.Deliveries[0].State == "sent" })
	return id
}

// offer waits for a card with the text and the button, and notes that button for later versions to press.
func (s *story) offer(name, text, label string) emulator.Message {
	m := bintest.Offering(s.t, s.tg, s.user, label, text)
	button, _ := m.Button(label)
	s.Cards[name] = fixtureCard{m.ID, button.Data}
	return m
}

func (s *story) tap(name, text, label string) {
	emulator.WaitToast(s.t, s.tg, s.tg.Press(s.user, s.offer(name, text, label), label))
}

func (s *story) askAndDecide() {
	t, ctx := s.t, s.t.Context()
	s.IDs["file"] = valueOf(s.Agent.Upload(ctx, "plan.txt", []byte(fixturePlan)))(t).ID
	s.offer("pending", s.ask("pending", fixturePending(s.IDs["file"]), "first"), "Approve")

	id := s.ask("deferred", client.NewRequest{Title: "Rotate the keys?"}, "")
	s.offer("deferred", id, "Deny")
	valueOf(s.owner.Decide(ctx, id, client.NewDecision{Action: client.Defer}))(t)

	s.tap("approved", s.ask("approved", client.NewRequest{Title: "Merge?"}, ""), "Approve")
	valueOf(s.owner.Decide(ctx, s.ask("denied", client.NewRequest{Title: "Drop the table?"}, ""), client.NewDecision{Action: client.Deny, Reason: "Not today."}))(t)
	valueOf(s.Agent.Cancel(ctx, s.ask("cancelled", client.NewRequest{Title: "Restart?"}, "")))(t)

	id = s.ask("quorum", client.NewRequest{Title: "Release?", To: []string{"owner", "member"}, Quorum: 2}, "")
	valueOf(s.member.Decide(ctx, id, client.NewDecision{Action: client.Approve}))(t)
	s.offer("quorum", id, "Approve")

	id = s.ask("questions", client.NewRequest{Title: "Where and how?", Questions: []client.Question{
		{ID: "region", Text: "Which region?", Choices: client.Choices("East", "West")},
		{ID: "size", Text: "Which size?", Choices: client.Choices("Small", "Large")},
	}}, "")
	s.tap("questions", id, "West")
	s.offer("questions", id, "Large")

	valueOf(s.owner.Decide(ctx, s.ask("granted", fixtureToolCall(), ""), client.NewDecision{Action: client.Approve, Grant: "hour"}))(t)
	valueOf(s.Agent.Notify(ctx, client.NewNotification{Text: "The build is green."}, ""))(t)
}

func (s *story) runAndSteer() {
	t, ctx, command := s.t, s.t.Context(), &client.Command{Argv: []string{"make", "deploy"}, Dir: "/srv/app", Host: "laptop"}
	for name, outcome := range map[string]client.Outcome{
		"failed":  {ClaimID: fixtureClaim, State: client.RunFailed, ExitCode: new(2), Output: "no such target\n"},
		"running": {ClaimID: fixtureClaim, State: client.RunRunning},
	} {
		id := s.ask(name, client.NewRequest{Title: "Deploy?", Kind: "command", Command: command}, "")
		s.tap(name, id, "Approve")
		valueOf(s.Agent.Claim(ctx, id, client.Claim{ClaimID: fixtureClaim, Command: command}))(t)
		valueOf(s.Agent.Report(ctx, id, outcome))(t)
	}
	id := valueOf(s.Agent.StartTask(ctx, client.NewTask{Title: "Move the data"}, ""))(t).ID
	s.IDs["task"] = id
	valueOf(s.Agent.UpdateTask(ctx, id, client.NewUpdate{Text: "Half way."}, ""))(t)
	s.IDs["message"] = valueOf(s.owner.Send(ctx, id, client.NewMessage{Text: fixtureMessage}, ""))(t).ID
}

// allowAndProve leaves a grant, an Allow button, and the proof of a call that gave no exit status.
func (s *story) allowAndProve() {
	t, ctx := s.t, s.t.Context()
	s.offer("allow", s.ask("allow", fixtureCommand("Push?", "git push origin feature"), ""), "Allow for an hour")

	call := fixtureCommand("Tidy up?", "kubectl delete pod web-1")
	id := s.ask("no status", call, "")
	s.tap("no status", id, "Allow for an hour")
	valueOf(s.Agent.Claim(ctx, id, client.Claim{ClaimID: fixtureClaim, Tool: call.Tool, Heartbeat: new(false)}))(t)
	outcome := client.Outcome{ClaimID: fixtureClaim, State: client.RunPassed, Reason: "the agent gave no exit status, so it may have failed"}
	valueOf(s.Agent.Report(ctx, id, outcome))(t)
	s.Proof = valueOf(s.Agent.Proof(ctx, id))(t).JWS
}

func (s *story) installSkill() {
	t, ctx := s.t, s.t.Context()
	valueOf(s.owner.PublishSkill(ctx, client.NewSkill{Files: []client.NewSkillFile{
		{Path: "SKILL.md", SkillContent: client.ContentOf([]byte("---\nname: notes\ndescription: Takes notes.\n---\nWrite.\n"))},
		{Path: "setup.yaml", SkillContent: client.ContentOf([]byte("requires: [{kind: account, name: An account}]\nverify: {text: It works, command: echo ok}\n"))},
	}}, ""))(t)
	s.IDs["install"] = valueOf(s.Agent.InstallSkill(ctx, "notes", client.Install{}, ""))(t).ID
	s.tap("install", s.IDs["install"], "Install")
	s.offer("setup", "Set up notes", "Confirm prerequisite")
	s.IDs["setup"] = valueOf(s.Agent.SkillSetup(ctx, "notes"))(t).RequestID
	// A chat gets its cards in order, so all the others are on record once this one is.
	s.ask("last", client.NewRequest{Title: "Anything else?"}, "")
}

func (s *story) readAll() {
	task, events := "/v1/tasks/"+s.IDs["task"], len(valueOf(s.owner.Audit(s.t.Context(), "0"))(s.t).Items)
	for _, path := range []string{
		"/v1/requests", "/v1/grants", "/v1/keys", task, task + "/messages/" + s.IDs["message"],
		"/v1/skills/notes", "/v1/skills/notes/files/SKILL.md", fmt.Sprint("/v1/audit?limit=", events),
	} {
		s.Reads[path] = getJSON(s.t, s.URL+path, s.OwnerToken)
	}
	setup := valueOf(s.owner.SkillSetup(s.t.Context(), "notes"))(s.t)
	setup.Folder = "" // it is wherever the home is
	s.Reads["/v1/skills/notes/setup"] = valueOf(json.Marshal(setup))(s.t)
}
