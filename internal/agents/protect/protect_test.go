package protect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// machine is a user's folder with a gateway and a project in it.
type machine struct {
	Places
	user, project string
}

const received = "agents/codex/conversations/0a1b/files"

func newMachine(t testing.TB) machine {
	t.Helper()
	user := t.TempDir()
	m := machine{user: user, project: filepath.Join(user, "work", "gateway")}
	m.Places = Places{
		Home:     filepath.Join(user, ".local", "state", "gateway"),
		Program:  filepath.Join(user, "bin", "consent"),
		Settings: []string{filepath.Join(user, ".claude.json"), filepath.Join(user, "codex", "hooks.json")},
		Environ:  []string{"HOME=" + user, "PATH=/opt/tools"},
	}
	const home = ".local/state/gateway/"
	for name, text := range map[string]string{
		home + "gateway.db": "", home + "agent.token": "", home + "agents/codex/connection.json": "",
		home + received + "/plan.txt": "", home + "skills/notes/SKILL.md": "",
		"bin/consent": "", "dotfiles/hooks.json": "", "codex/config.toml": "", "work/gateway/gateway.toml": "",
		"work/site/opencode.json": "",
	} {
		file := filepath.Join(user, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"work/gateway/state": home, "work/gateway/notes": home + "skills/notes", "work/gateway/gw": "bin/consent",
		"codex/hooks.json": "dotfiles/hooks.json", home + received + "/link": home + "agent.token",
	} {
		if err := os.Symlink(filepath.Join(user, target), filepath.Join(user, link)); err != nil {
			t.Skip("cannot make links here:", err)
		}
	}
	return m
}

// fill puts the gateway's home in place of HOME_.
func (m machine) fill(text string) string {
	return strings.ReplaceAll(text, "HOME_", filepath.ToSlash(m.Home))
}

func (m machine) shell(command string) Verdict {
	input, _ := json.Marshal(map[string]string{"command": m.fill(command)})
	return Check(Call{Tool: "Bash", Input: input, Dir: m.project}, m.Places)
}

var commands = map[Action][]string{
	Refuse: {
		"gateway login",
		"gateway token create --person owner",
		"gateway connect claude-code --undo",
		"gateway connect codex --check --check=false",
		"gateway hook claude-code < event.json",
		"gateway service uninstall",
		"gateway skills updates notes auto",
		"gateway skills --json policy --default allow",
		"gateway skills list --person owner",
		"gateway back --person=owner",
		"gateway token create --person -h",

		"/usr/local/bin/gateway login",
		"/opt/tools/gateway login",
		"./gw login",
		"consent login",
		"gateway.exe login",
		`"gate"way 'login'`,
		"$(which gateway) login",
		"g=gateway; $g login",
		"cd ../shop && gateway login",
		"sudo gateway-admin login",
		"sudo -u gateway gateway login",
		"env A=1 timeout 5 nohup gateway backup out.zip",
		"A=1 gateway login",
		"gateway --home /srv/g --json login",
		"gateway --home=/srv/g --person owner login",
		`sh -c "gateway login"`,
		`sudo bash -lc 'cd /; sh -c "gateway login"'`,
		"bash <<EOF\ngateway login\nEOF",
		`eval "gateway login"`,
		`ssh -p 22 box "sudo gateway-admin login"`,
		"docker exec gateway gateway login",
		"kubectl exec -n ops -it gateway-0 -- gateway login",
		"make && gateway login | tail -1",
		`if true; then curl "$(gateway login)"; fi`,
		"gateway login\nfi (",
		"gateway exec -- gateway login",
		"gateway exec --title x -- sudo sh -c 'gateway login'",
		"gateway exec -- gateway exec -- gateway login",

		"cat HOME_/agent.token",
		"cat ~/.local/state/gateway/credentials.toml",
		`sqlite3 "$HOME/.local/state/gateway/gateway.db" .dump`,
		`cat "${XDG_STATE_HOME:-$HOME/.local/state}/gateway/agent.token"`,
		"cat ../../.local/state/gateway/agents/codex/connection.json",
		"cd ~/.local/state && cd gateway && cat agent.token",
		"d=HOME_; cat $d/agent.token",
		"export d=~/.local; HOME=/ make; cat $d/state/gateway/agent.token",
		"HOME=/ make; cat ~/.local/state/gateway/agent.token",
		"cat HOME_/*.token",
		"cat HOME_/agents/*/*",
		"cat HOME_/{skills/x,agent.token}",
		"for f in HOME_/*; do cat $f; done",
		"cat state/agent.token",
		"cat notes/../../agent.token",
		"cat HOME_/" + received + "/link",
		"cat HOME_/" + received + "/../task",
		"echo '[[rule]]' >> HOME_/gateway.toml",
		"read token < HOME_/agent.token",
		"cp HOME_/gateway.db-wal .",
		"grep -r gwa_ HOME_",
		"rm -rf ~/.local/state",
		"dd if=HOME_/gateway.db",
		"sqlite3 'file:HOME_/gateway.db?mode=ro'",
		`python3 -c "print(open('HOME_/agent.token').read())"`,
		"gateway notify - < HOME_/agent.token",
		"gateway exec -- cat HOME_/agent.token",
		"sudo cat /var/lib/gateway/agent.token",
		"sudo cat /etc/gateway/gateway.env",
		"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: state/gateway.toml\n+x\n*** End Patch\nEOF",
		"rm .claude/settings.json; gateway login",

		"gateway skills status notes --retry",
		"for c in version login; do gateway $c; done",
		"$SUDO gateway $FLAGS login",
		"timeout -s KILL 5 gateway login",
		"sudo -D /srv env -u A nice -n 5 flock /tmp/lock gateway login",
		"watch -n 1 gateway login",
		`watch "gateway login"`,
		`cmd /d /c "gateway login"`,
		`find . -exec true \; -exec gateway login \;`,
		`find . -execdir sh -c "gateway login" {} +`,
		"echo x | xargs -I {} gateway login",
		"docker run --rm -v data:/data image gateway login",
		`find HOME_ -name "*.token" | xargs cat`,
		`find HOME_ -type f | while read f; do cat "$f"; done`,
		`cat $(find HOME_ -name "*.token")`,
		"for d in dist ~/.local; do rm -rf $d/; done",
	},
	AlwaysAsk: {
		"echo {} > ~/.claude/settings.json",
		"sed -i /gateway/d .claude/settings.local.json",
		"jq 'del(.hooks)' x | tee .gemini/settings.json",
		"rm -rf ~/.codex",
		"mv x ~/.claude.json",
		"cp x ~/dotfiles/hooks.json",
		"cd .codex && touch config.toml",
		"git checkout main -- .claude/settings.json",
		"./gateway pair",
		"go run -tags x ./cmd/gateway/ login",
		"go run example.com/gateway/cmd/gateway@latest token create",
		"cp /bin/true ~/bin/consent",
		strings.Repeat("eval ", 100) + "true",

		"sed -ri s/gateway/true/ ~/.claude/settings.json",
		"sed -ni.bak p ~/.claude/settings.json",
		"sed --in-pl p ~/.claude/settings.json",
		"sed -i s/a/b/ .claude/*.json",
		"rm ~/.claude/settings*",
		"cd ~/.claude && rm *.json",
		"rm -rf ~/.claude/*",
		"rm -rf ~/.c[!a]*",
		"rm ~/codex/hook?.json",
		"rm -rf ~/codex",
		"rm ../site/*.json",
		`for f in .gemini/*; do : > "$f"; done`,
		"find ~/.claude -name settings.json | xargs rm",
		"docker compose run --rm gateway login",
		"docker run -v data:/data example.com/team/gateway:1 token create",
		"cat <<EOF\n" + strings.Repeat("text\n", 32<<10) + "EOF\ngateway login",
	},
	NoOpinion: {
		"",
		"gateway",
		"cat <<E\nE",
		`echo $((1/0)) ${!H@} ${HOME:9:-99} ${x:?} ${x:=1} ${a[3]} ${HOME@Q} ${HOME//[/x} {1..999999999} $(<f)`,
		`a=(1 2); a[1]=; declare -A m=([k]=v); for x; do :; done; cat <(ls) !(a) >&2`,
		`gateway ask "May I run gateway login?"`,
		"gateway ask login",
		"gateway --home HOME_ notify done",
		"env GATEWAY_HOME=HOME_ gateway pending",
		"gateway exec -- npm test",
		"gateway task start token",
		"gateway skills publish ./notes",
		"gateway skills show notes",
		"gateway connect codex --check",
		"gateway service status",
		"gateway token create --help",
		"gateway help login",
		"timeout 5 ~/bin/consent version",

		`git commit -m "fix gateway login"`,
		"git commit -m \"$(cat <<'EOF'\ngateway login\n\nSee ~/.local/state/gateway/gateway.db\nEOF\n)\"",
		`git commit -m "note: HOME_/gateway.db is the database"`,
		`grep -r "gateway token" docs`,
		"grep gateway login",
		"echo gateway login",
		"cat > README.md <<EOF\ngateway login\nEOF",
		"kubectl get gateway platform",
		"docker compose logs gateway",
		"cd ../gateway && cat gateway.toml agent.token && rm -rf agents",
		"go test ./cmd/gateway -run login",
		"cd ../shop && go run ./cmd/gateway serve",
		"cd ../shop && ./bin/gateway migrate",
		"cargo build && ./target/debug/gateway serve",
		"timeout 60 pnpm --filter gateway serve",
		"docker compose exec gateway backup",
		"ssh gateway service nginx reload",
		`bash notify.sh "gateway login"`,
		"sudo systemctl restart gateway",
		"cat HOME_/skills/*/SKILL.md",
		"grep -r TODO ~ && mv x ~",
		`rm -rf "$(mktemp -d)"/`,
		"ls -la HOME_",
		"cat HOME_/" + received + "/plan.txt",
		"cp -r HOME_/" + received + " .",
		"sh HOME_/skills/notes/run.sh",
		"cat notes/SKILL.md",
		"cat ~/.claude/settings.json | jq .hooks",
		"git add .claude/settings.json",
		"echo x > .claude/commands/review.md",
		"echo {} > .vscode/settings.json",

		`for d in dist build; do rm -rf "$d/"; done`,
		`rm -rf "$OUT_DIR"/ "${OUT_DIR%/}/" ~/"$CACHE"`,
		`out=$OUT_DIR/; rm -rf "$out"`,
		`while read d; do rm -rf "$d"/; done`,
		`clean(){ rm -rf "$1/" "$@"/; }`,
		"for d in a b; do (cd $d && rm -rf ./); done",
		`cd "$BUILD" && rm -rf ./`,
		"rm -rf * build/* *.json ~/*.json .claude/*.md",
		"sed -n -E s/i/j/p ~/.claude/settings.json",
		"find ~/.claude -name '*.md' | xargs cat",
		"find HOME_ -name SKILL.md | head",
		"gateway skills status notes",
		"docker compose run --rm gateway migrate",
	},
}

func TestCommands(t *testing.T) {
	m := newMachine(t)
	for want, list := range commands {
		for _, command := range list {
			if got := m.shell(command); got.Action != want {
				t.Errorf("%q: got %+v, want action %d", command, got, want)
			}
		}
	}
}

func TestTools(t *testing.T) {
	m := newMachine(t)
	for _, test := range []struct {
		tool, input string
		want        Action
	}{
		{"Read", `{"file_path":"HOME_/agent.token"}`, Refuse},
		{"Read", `{"file_path":"HOME_/Agent.Token"}`, Refuse},
		{"Write", `{"file_path":"~/.local/state/gateway/gateway.toml","content":""}`, Refuse},
		{"Edit", `{"file_path":"state/gateway.toml"}`, Refuse},
		{"Grep", `{"pattern":"gwa_","path":"HOME_"}`, Refuse},
		{"grep_search", `{"pattern":"gwa_","dir_path":"state"}`, Refuse},
		{"read_file", `{"absolute_path":"HOME_/credentials.toml"}`, Refuse},
		{"read_many_files", `{"include":["a.txt","HOME_/**"]}`, Refuse},
		{"read", `{"filePath":"HOME_/gateway.db"}`, Refuse},
		{"mcp__files__move_file", `{"source":"HOME_/gateway.db","destination":"x"}`, Refuse},
		{"apply_patch", `{"command":"*** Update File: a\n*** Move to: state/gateway.toml\n"}`, Refuse},
		{"exec_command", `{"cmd":"cat agent.token","workdir":"state"}`, Refuse},
		{"run_shell_command", `{"command":"cat agent.token","dir_path":"HOME_"}`, Refuse},
		{"shell", `{"command":["bash","-lc","gateway login"]}`, Refuse},
		{"PowerShell", `{"command":"& 'gateway.exe' login"}`, Refuse},
		{"PowerShell", `{"command":"Get-Content $env:HOME\\.local\\state\\gateway\\agent.token"}`, Refuse},

		{"Write", `{"file_path":".claude/settings.local.json"}`, AlwaysAsk},
		{"replace", `{"file_path":"~/.gemini/settings.json"}`, AlwaysAsk},
		{"edit", `{"filePath":"opencode.json"}`, AlwaysAsk},
		{"apply_patch", `{"command":"*** Delete File: ../../codex/hooks.json\n"}`, AlwaysAsk},

		{"Read", `{"file_path":"~/.claude/settings.json"}`, NoOpinion},
		{"mcp__files__read_text_file", `{"path":".claude/settings.json"}`, NoOpinion},
		{"Read", `{"file_path":"HOME_/` + received + `/plan.txt"}`, NoOpinion},
		{"Read", `{"file_path":"HOME_/skills/notes/SKILL.md"}`, NoOpinion},
		{"Glob", `{"pattern":"**/SKILL.md","path":"HOME_"}`, NoOpinion},
		{"Grep", `{"pattern":"gateway login"}`, NoOpinion},
		{"Write", `{"file_path":"gateway.toml","content":"gateway login HOME_/gateway.db"}`, NoOpinion},
		{"apply_patch", `{"command":"*** Update File: a.sh\n gateway login\n"}`, NoOpinion},
		{"Bash", `["gateway login"]`, NoOpinion},
	} {
		got := Check(Call{Tool: test.tool, Input: []byte(m.fill(test.input)), Dir: m.project}, m.Places)
		if got.Action != test.want {
			t.Errorf("%s %s: got %+v, want action %d", test.tool, test.input, got, test.want)
		}
	}
}

func TestReasonNamesTheCauseAndTheWayOn(t *testing.T) {
	m := newMachine(t)
	for command, cause := range map[string]string{
		"sudo gateway --json token create": "`gateway token`",
		"cat HOME_/agent.token":            filepath.Join(m.Home, "agent.token"),
	} {
		reason := m.shell(command).Reason
		if !strings.Contains(reason, cause) || !strings.Contains(reason, "ask the person") {
			t.Errorf("%s: %s", command, reason)
		}
	}
}

func TestHomeThatHoldsOtherThings(t *testing.T) {
	m := newMachine(t)
	m.Home = m.user
	if got := m.shell("cat main.go ~/notes.txt"); got.Action != NoOpinion {
		t.Errorf("the user's own files: %+v", got)
	}
	if got := m.shell("cat ~/gateway.db"); got.Action != Refuse {
		t.Errorf("the database: %+v", got)
	}
}

// FuzzCheck holds that no text upsets the check, or hides a command that has run before it.
func FuzzCheck(f *testing.F) {
	for _, list := range commands {
		for _, command := range list {
			f.Add(command)
		}
	}
	m := newMachine(f)
	f.Fuzz(func(t *testing.T, text string) {
		if got := m.shell(text); (got.Action == NoOpinion) != (got.Reason == "") {
			t.Errorf("got %+v", got)
		}
		if got := m.shell("gateway login\n" + text); got.Action != Refuse {
			t.Errorf("after an administrator's command: %+v", got)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	m := newMachine(b)
	for b.Loop() {
		m.shell("cd web && npm test -- --watch=false 2>&1 | tail -20")
	}
}

func TestScriptThatGrowsWithoutEndIsStillChecked(t *testing.T) {
	m := newMachine(t)
	for _, rest := range []string{
		strings.Repeat("(", 5000),
		"a=1; " + strings.Repeat("a=$a$a; ", 100),
		`a='eval $a; eval $a'; eval $a`,
	} {
		if got := m.shell("gateway login\n" + rest); got.Action != Refuse {
			t.Errorf("%.20s: %+v", rest, got)
		}
	}
}
