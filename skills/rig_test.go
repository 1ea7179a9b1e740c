package skills_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	chat "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

const (
	name  = "notes"
	guide = "---\nname: notes\ndescription: Keeps notes\n---\n"
)

// tree is a skill's files by path. Those that end in .sh have their run bit.
type tree map[string]string

func saying(text string) tree { return tree{"SKILL.md": guide, "a.txt": text + "\n"} }

func (files tree) skill() (s client.NewSkill) {
	for path, data := range files {
		s.Files = append(s.Files, client.NewSkillFile{Path: path, SkillContent: client.ContentOf([]byte(data)), Executable: strings.HasSuffix(path, ".sh")})
	}
	return s
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func refused[T any](_ T, err error) func(t testing.TB, status int, code string, words ...string) {
	return func(t testing.TB, status int, code string, words ...string) {
		t.Helper()
		refusal, ok := errors.AsType[*client.Error](err)
		if !ok || refusal.Status != status || refusal.Code != code || !hasAll(refusal.Detail, words) {
			t.Fatalf("got %#v, want %d %s with %q", err, status, code, words)
		}
	}
}

func hasAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

type rig struct {
	*gatewaytest.Gateway
	t     testing.TB
	ctx   context.Context
	owner *client.Client
	chat  *chat.Server
	user  emulator.User
}

func newRig(t testing.TB, adapters []mediation.Adapter, adjust ...func(*server.Options)) *rig {
	g := gatewaytest.Start(t, adapters, adjust...)
	return &rig{Gateway: g, t: t, ctx: t.Context(), owner: g.As(g.Owner)}
}

func start(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, nil)
}

// startPaired runs a gateway whose owner has a chat.
func startPaired(t *testing.T, adjust ...func(*server.Options)) *rig {
	t.Parallel()
	platform := chat.New(t)
	g := newRig(t, []mediation.Adapter{must(telegram.New(telegram.Config{Token: platform.Token(), APIURL: platform.URL()}))(t)}, adjust...)
	g.chat = platform
	g.user = g.pair(g.Owner)
	return g
}

func (g *rig) pair(p directory.Person) emulator.User {
	user := g.chat.NewUser(p.Name)
	g.chat.Say(user, user.DM, "/start "+g.PairingCode(p))
	g.shownTo(user, "Paired as")
	return user
}

func (g *rig) shownTo(user emulator.User, words ...string) emulator.Message {
	g.t.Helper()
	return emulator.WaitMessage(g.t, g.chat, user.DM.Chat, func(m emulator.Message) bool { return hasAll(m.Text, words) })
}

func (g *rig) showing(words ...string) emulator.Message {
	g.t.Helper()
	return g.shownTo(g.user, words...)
}

func (g *rig) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *rig) exec(statement string) {
	g.t.Helper()
	g.Write(func(tx *store.Tx) error { return tx.Exec(statement) })
}

func (g *rig) count(query string) int {
	g.t.Helper()
	return must(store.Fetch(g.ctx, g.DB(), func(tx *store.Tx) (int, error) {
		n, _, err := store.One(tx, store.Value[int], query)
		return n, err
	}))(g.t)
}

func (g *rig) until(what string, holds func() bool) {
	g.t.Helper()
	watch := g.DB().Watch(store.EventsTopic(g.Owner.Workspace))
	defer watch.Stop()
	ctx, cancel := context.WithTimeout(g.ctx, 45*time.Second)
	defer cancel()
	for !holds() {
		// The disk and the log change without an event.
		if !watch.Wait(ctx, g.Now().Add(20*time.Millisecond)) {
			g.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (g *rig) events(eventType string) []client.Event {
	g.t.Helper()
	return slices.DeleteFunc(must(g.owner.Audit(g.ctx, ""))(g.t).Items, func(e client.Event) bool { return e.Type != eventType })
}

func (g *rig) publish(files tree) client.Skill {
	g.t.Helper()
	return must(g.owner.PublishSkill(g.ctx, files.skill(), ""))(g.t)
}

func (g *rig) task() string {
	g.t.Helper()
	return must(g.Agent.StartTask(g.ctx, client.NewTask{Title: "Improve it"}, ""))(g.t).ID
}

func (g *rig) edit(c *client.Client, task, text string, expected int64, key string) (client.Skill, error) {
	return c.EditSkill(g.ctx, name, "a.txt", client.SkillEdit{SkillContent: client.ContentOf([]byte(text + "\n")), ExpectedVersion: expected, TaskID: task}, key)
}

func (g *rig) wantNewest(version int64, text string) {
	g.t.Helper()
	if f := must(g.owner.ReadSkillFile(g.ctx, name, "a.txt", 0))(g.t); f.Version != version || string(f.Bytes()) != text+"\n" {
		g.t.Errorf("version %d says %q, want %d and %q", f.Version, f.Bytes(), version, text)
	}
}

func (g *rig) askInstall() client.Request {
	g.t.Helper()
	return must(g.Agent.InstallSkill(g.ctx, name, client.Install{}, ""))(g.t)
}

func (g *rig) approve(id string) {
	g.t.Helper()
	must(g.owner.Decide(g.ctx, id, client.NewDecision{Action: client.Approve}))(g.t)
}

func (g *rig) installations() []client.Installation {
	g.t.Helper()
	return must(g.owner.GetSkill(g.ctx, name, 0))(g.t).Installations
}

func (g *rig) untilInstalled(version int64) {
	g.t.Helper()
	g.until("the installation", func() bool { i := g.installations(); return len(i) == 1 && i[0].Version == version })
}

func (g *rig) install(files tree) {
	g.t.Helper()
	v := g.publish(files)
	g.approve(g.askInstall().ID)
	g.untilInstalled(v.Version)
}

func (g *rig) setMode(mode string) {
	g.t.Helper()
	must(g.owner.SetUpdateMode(g.ctx, name, client.UpdateMode{Mode: mode}))(g.t)
}

func (g *rig) pending() []client.Request {
	g.t.Helper()
	return must(g.owner.List(g.ctx, client.Pending, ""))(g.t).Items
}

// offered waits for the pending request whose title has the words.
func (g *rig) offered(words string) (r client.Request) {
	g.t.Helper()
	g.until("an offer "+words, func() bool {
		return slices.ContainsFunc(g.pending(), func(p client.Request) bool { r = p; return strings.Contains(p.Title, words) })
	})
	return r
}

// settle returns once the host has made a whole pass over all that was due. Installing
// another skill shows that a pass has begun, and removing it that the pass has ended.
func (g *rig) settle() {
	g.t.Helper()
	g.publish(tree{"SKILL.md": strings.Replace(guide, name, "marker", 1)})
	g.approve(must(g.Agent.InstallSkill(g.ctx, "marker", client.Install{}, ""))(g.t).ID)
	const marker = `SELECT COUNT(*) FROM installation WHERE name = 'marker'`
	g.until("the marker", func() bool { return g.count(marker) == 1 })
	must(g.owner.RemoveSkill(g.ctx, "marker", false))(g.t)
	g.until("the marker's removal", func() bool { return g.count(marker) == 0 })
}

func (g *rig) folder(more ...string) string {
	return filepath.Join(append([]string{g.Home, "skills", name}, more...)...)
}

func (g *rig) write(dir string, files tree) {
	g.t.Helper()
	for path, data := range files {
		path = filepath.Join(dir, path)
		g.check(os.MkdirAll(filepath.Dir(path), 0o755))
		g.check(os.WriteFile(path, []byte(data), 0o644))
	}
}

func (g *rig) wantOnDisk(want tree) {
	g.t.Helper()
	got := tree{}
	for _, f := range must(skillfile.Read(g.folder()))(g.t) {
		if got[f.Path] = string(f.Data); f.Executable != strings.HasSuffix(f.Path, ".sh") {
			g.t.Errorf("%s has the wrong run bit", f.Path)
		}
	}
	if !reflect.DeepEqual(got, want) {
		g.t.Errorf("the folder holds %.80q, want %.80q", got, want)
	}
}

func (g *rig) wantNoFolder() {
	g.t.Helper()
	if _, err := os.Lstat(g.folder()); !os.IsNotExist(err) {
		g.t.Errorf("the skill's folder is there: %v", err)
	}
}
