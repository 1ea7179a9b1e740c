package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/internal/cli"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
)

// binary is the gateway, stripped as a release is, which also makes it quicker to link.
var binary string

// builtVariable names the binary to a test that runs itself again, which then need not build one.
const builtVariable = "BUILT_GATEWAY"

func TestMain(m *testing.M) {
	// With the commands linked in, a change to them makes the cached result stale.
	runtime.KeepAlive(cli.Main)
	binary = os.Getenv(builtVariable)
	if binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "gateway-test")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "gateway")
	status := 1
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "../../cmd/gateway").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// machine is a user's shell: a fresh home, and none of the tester's own settings.
type machine struct {
	t    testing.TB
	home string
	env  []string
}

func newMachine(t testing.TB) *machine {
	m := &machine{t: t, home: filepath.Join(t.TempDir(), "home")}
	setting := regexp.MustCompile(`^((GATEWAY|TELEGRAM|SLACK|DISCORD)_|(CLAUDECODE|CODEX_THREAD_ID|GEMINI_CLI)=)`)
	m.env = append(slices.DeleteFunc(os.Environ(), setting.MatchString), "GATEWAY_HOME="+m.home, "GATEWAY_LISTEN=0")
	return m
}

// with returns another shell on the machine, with more variables.
func (m *machine) with(variables ...string) *machine {
	return &machine{t: m.t, home: m.home, env: slices.Concat(m.env, variables)}
}

func (m *machine) withTelegram() *telegram.Server {
	tg := telegram.New(m.t)
	m.env = append(m.env, "TELEGRAM_BOT_TOKEN="+tg.Token(), "TELEGRAM_API_URL="+tg.URL())
	return tg
}

// output is what a process has printed so far.
type output struct {
	emulator.Signal
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	defer o.Notify()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// await returns the pattern's last group once it has been printed.
func (o *output) await(t testing.TB, pattern string) string {
	t.Helper()
	var match []string
	emulator.Wait(t, o, "output that matches "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(o.String())
		return match != nil
	})
	return match[len(match)-1]
}

type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

func (m *machine) start(args ...string) *process { return m.spawn(exec.Command(binary, args...)) }

func (m *machine) spawn(cmd *exec.Cmd) *process {
	m.t.Helper()
	p := &process{t: m.t, cmd: cmd, exited: make(chan struct{})}
	cmd.Env, cmd.Stdout, cmd.Stderr = m.env, &p.stdout, &p.stderr
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	m.t.Cleanup(func() {
		p.kill()
		if m.t.Failed() {
			m.t.Logf("%s\nstdout: %s\nstderr: %s", cmd, &p.stdout, &p.stderr)
		}
	})
	return p
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

func (p *process) signal(s os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Fatal(err)
	}
}

type closing <-chan struct{}

func (c closing) Changed() <-chan struct{} { return c }

func awaitClosed(t testing.TB, what string, c <-chan struct{}) {
	t.Helper()
	emulator.Wait(t, closing(c), what, func() bool {
		select {
		case <-c:
			return true
		default:
			return false
		}
	})
}

func (p *process) wantExit(want int) *process {
	p.t.Helper()
	awaitClosed(p.t, "the end of "+p.cmd.String(), p.exited)
	if got := p.cmd.ProcessState.ExitCode(); got != want {
		p.t.Fatalf("%s exited %d, want %d", p.cmd, got, want)
	}
	return p
}

func (m *machine) serve() *process {
	m.t.Helper()
	p := m.start("serve")
	p.stdout.await(m.t, `/login/`)
	return p
}

// run returns what a command that must succeed prints.
func (m *machine) run(args ...string) string {
	m.t.Helper()
	return strings.TrimSpace(m.start(args...).wantExit(0).stdout.String())
}

func (m *machine) wantSaid(status int, pattern string, args ...string) {
	m.t.Helper()
	p := m.start(args...).wantExit(status)
	if said := p.stdout.String() + p.stderr.String(); !regexp.MustCompile("(?s)" + pattern).MatchString(said) {
		m.t.Errorf("%s said %q, want %s", args, said, pattern)
	}
}

func runJSON[T any](m *machine, args ...string) (value T) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.run(append(args, "--json")...)), &value); err != nil {
		m.t.Fatal(err)
	}
	return value
}

// pairOwner follows the link that serve printed, as a tap on it does.
func pairOwner(t testing.TB, server *process, tg emulator.Platform) emulator.User {
	t.Helper()
	user := tg.NewUser("Owner")
	tg.Say(user, user.DM, "/start "+server.stdout.await(t, `https://t\.me/\w+\?start=(\w+)`))
	showing(t, tg, user, "Paired as")
	return user
}

// showing waits for a message in the user's DM that holds all the texts.
func showing(t testing.TB, p emulator.Platform, u emulator.User, texts ...string) emulator.Message {
	t.Helper()
	return emulator.WaitMessage(t, p, u.DM.Chat, func(m emulator.Message) bool { return holdsAll(m, texts) })
}

func holdsAll(m emulator.Message, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
}

// offering is showing for a message with the button. Another message, or an older copy, may have the same words.
func offering(t testing.TB, p emulator.Platform, u emulator.User, label string, texts ...string) emulator.Message {
	t.Helper()
	return emulator.WaitMessage(t, p, u.DM.Chat, func(m emulator.Message) bool {
		_, has := m.Button(label)
		return has && holdsAll(m, texts)
	})
}

// pressOn presses a button once a message with the texts offers it.
func pressOn(t testing.TB, p emulator.Platform, u emulator.User, label string, texts ...string) emulator.Event {
	t.Helper()
	return p.Press(u, offering(t, p, u, label, texts...), label)
}

func mustDo(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// paired makes the test parallel, and gives it a served machine whose owner is in Telegram.
func paired(t *testing.T) (*machine, *process, *telegram.Server, emulator.User) {
	t.Helper()
	t.Parallel()
	m := newMachine(t)
	tg := m.withTelegram()
	m.env = append(m.env, "GATEWAY_DELIVERY_PACE=false")
	server := m.serve()
	return m, server, tg, pairOwner(t, server, tg)
}

func valueOf[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		mustDo(t, err)
		return value
	}
}
