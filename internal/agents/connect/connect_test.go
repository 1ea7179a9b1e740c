package connect

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/testkit/need"
)

const (
	geminiFile = ".gemini/settings.json"
	claudeFile = ".claude/settings.json"
	codexFile  = ".codex/config.toml"

	commented = `// mine
{
    "zebra": 1.50, /* kept */
    "hooks": {
        "BeforeTool": [
            {"matcher": "x", "hooks": [{"type": "command", "command": "audit hook gemini"}]} // theirs
        ],
        "AfterTool": []
    },
    "mcpServers": {"other": {"command": "other"}},
    "apple": "\u00e9 <b> // no comment" // last
}
// end`
	tables = `# mine
model = "x" # kept
note = """
[mcp_servers.gateway]
"""

[mcp_servers.other]
command = 'other'
`
)

type tree map[string]string

func newSetup(t *testing.T, host *coding.Agent, files tree) Setup {
	t.Helper()
	s := Setup{Agent: host, Program: "/opt/bin/gateway", Home: "/var/gw", Folder: t.TempDir(), UserHome: t.TempDir(), Getenv: func(string) string { return "" }}
	for name, text := range files {
		s.put(t, name, text)
	}
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s Setup) put(t *testing.T, name, text string) {
	t.Helper()
	name = filepath.Join(s.UserHome, name)
	check(t, os.MkdirAll(filepath.Dir(name), 0o700))
	check(t, os.WriteFile(name, []byte(text), 0o600))
}

func (s Setup) tree(t *testing.T) tree {
	t.Helper()
	all := tree{}
	check(t, fs.WalkDir(os.DirFS(s.UserHome), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(s.UserHome, name))
		all[name] = string(data)
		return err
	}))
	return all
}

func apply(t *testing.T, makePlan func() (Plan, error)) []Change {
	t.Helper()
	plan, err := makePlan()
	check(t, err)
	check(t, plan.Apply())
	return plan.Changes
}

func crlf(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }

func TestConnectRepeatsAndUndoesToTheByte(t *testing.T) {
	for name, c := range map[string]struct {
		host  *coding.Agent
		files tree
	}{
		"claude, no files": {coding.ClaudeCode, nil},
		"codex, no files":  {coding.Codex, nil},
		"gemini, no files": {coding.Gemini, nil},
		"comments":         {coding.Gemini, tree{geminiFile: commented}},
		"windows":          {coding.Gemini, tree{geminiFile: crlf(commented)}},
		"one line":         {coding.Gemini, tree{geminiFile: `{"b":1,"a":{},"hooks":{}}`}},
		"minified":         {coding.Gemini, tree{geminiFile: `{"hooks":{"BeforeTool":[{"hooks":[]}]},"mcpServers":{"a":{}}}`}},
		"only a comment":   {coding.Gemini, tree{geminiFile: "{\n  // later\n}\n"}},
		"repeated key":     {coding.Gemini, tree{geminiFile: "{\n\t\"hooks\": 1,\n\t\"hooks\": {}\n}"}},
		"own rule":         {coding.ClaudeCode, tree{claudeFile: `{"permissions": {"allow": ["mcp__gateway"]}}`, ".claude.json": "{\n  \"big\": 9007199254740993\n}"}},
		"other rules":      {coding.ClaudeCode, tree{claudeFile: "{\n  \"permissions\": {\n    \"allow\": [\n      \"Bash(ls)\"\n    ]\n  }\n}\n"}},
		"tables":           {coding.Codex, tree{codexFile: tables, ".codex/hooks.json": "{}\n"}},
		"windows tables":   {coding.Codex, tree{codexFile: crlf(tables)}},
		"no last newline":  {coding.Codex, tree{codexFile: `mcp_servers.other.command = "x" # end`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSetup(t, c.host, c.files)
			for _, change := range apply(t, s.Connect) {
				name, _ := filepath.Rel(s.UserHome, change.Path)
				if backup, _ := os.ReadFile(change.Backup); string(backup) != c.files[name] {
					t.Errorf("the backup of %s is %q", name, backup)
				}
			}
			all := strings.Join(slices.Collect(maps.Values(s.tree(t))), "")
			if got := strings.Count(all, "/opt/bin/gateway hook "+c.host.Name+" --home /var/gw"); got != len(c.host.Hooks.Events) || strings.Count(all, `"--agent"`) != 1 {
				t.Errorf("wrote %d hooks:\n%s", got, all)
			}
			for name, text := range s.tree(t) {
				if strings.Contains(c.files[name], "\r") && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
					t.Errorf("%s has mixed line endings", name)
				}
			}
			if again := apply(t, s.Connect); len(again) > 0 {
				t.Errorf("a repeat changed %s", again[0].Path)
			}
			s.Program, s.Grace = "/moved/gw", "1m0s"
			apply(t, s.Connect)
			if all := strings.Join(slices.Collect(maps.Values(s.tree(t))), ""); strings.Contains(all, "/opt/bin") || strings.Count(all, "/moved/gw") != len(c.host.Hooks.Events)+1 {
				t.Errorf("after the binary moved:\n%s", all)
			}
			apply(t, s.Undo)
			if got := s.tree(t); !maps.Equal(got, c.files) {
				t.Errorf("undo left %q", got)
			}
		})
	}
}

func TestEntriesHaveTheShapeThatClaudeCodeDocuments(t *testing.T) {
	s := newSetup(t, coding.ClaudeCode, nil)
	apply(t, s.Connect)
	var settings struct {
		Hooks       map[string][]hookGroup
		Permissions struct{ Allow []string }
		MCPServers  map[string]serverEntry
	}
	for _, text := range s.tree(t) {
		check(t, json.Unmarshal([]byte(text), &settings))
	}
	if got := settings.Hooks["PermissionRequest"][0].Hooks[0]; got != (hookEntry{"command", "/opt/bin/gateway hook claude-code --home /var/gw", 86400}) {
		t.Errorf("the hook is %+v", got)
	}
	if got := strings.Join(settings.MCPServers["gateway"].words(), " "); got != "/opt/bin/gateway mcp --agent claude-code --home /var/gw" || !slices.Equal(settings.Permissions.Allow, []string{"mcp__gateway"}) {
		t.Errorf("the server is %q, allowed by %q", got, settings.Permissions.Allow)
	}
}

func TestUndoKeepsWhatWasAddedSince(t *testing.T) {
	s := newSetup(t, coding.Codex, nil)
	apply(t, s.Connect)
	const theirs = `{"type": "command", "command": "/opt/bin/gateway hook codex --home /elsewhere"}`
	files := s.tree(t)
	s.put(t, ".codex/hooks.json", strings.Replace(files[".codex/hooks.json"], `"hooks": [`, `"hooks": [`+theirs+",", 1))
	s.put(t, codexFile, files[codexFile]+"[mcp_servers.gateway.env]\nA = 'b'\n# trusted\n[hooks.state]\nx = 1\n")
	apply(t, s.Undo)
	files = s.tree(t)
	if got := files[".codex/hooks.json"]; !strings.Contains(got, theirs) || strings.Count(got, `"hooks"`) != 2 || !json.Valid([]byte(got)) {
		t.Errorf("the hooks are %s", got)
	}
	if got := files[codexFile]; got != "# trusted\n[hooks.state]\nx = 1\n" {
		t.Errorf("the settings are %q", got)
	}
}

func TestHookWrittenByHandIsReplacedAndNotDoubled(t *testing.T) {
	const byHand = `{"hooks": [{"type": "command", "command": "gateway hook gemini"}]}`
	s := newSetup(t, coding.Gemini, tree{geminiFile: `{"hooks": {"AfterTool": [` + byHand + `, ` + byHand + `]}}`})
	apply(t, s.Connect)
	if got := s.tree(t)[geminiFile]; strings.Count(got, "hook gemini") != len(coding.Gemini.Hooks.Events) || strings.Contains(got, `"gateway hook`) {
		t.Error(got)
	}
}

func TestFileThatCannotBeEditedStopsEverything(t *testing.T) {
	for _, c := range []struct {
		host             *coding.Agent
		name, text, want string
	}{
		{coding.ClaudeCode, ".claude.json", `{"a": `, "line 2"},
		{coding.ClaudeCode, claudeFile, "{\n// note\n}", "line 2: this file takes plain JSON"},
		{coding.ClaudeCode, claudeFile, `{"permissions": {"allow": "all"}}`, "permissions.allow should"},
		{coding.Gemini, geminiFile, "{\n\"a\": 1,\n}", "line 2: JSON allows no comma"},
		{coding.Gemini, geminiFile, `[]`, "not a JSON object"},
		{coding.Gemini, geminiFile, `{"hooks": null}`, "hooks should"},
		{coding.Gemini, geminiFile, "\xff\xfe{\x00}\x00", "not UTF-8"},
		{coding.Gemini, geminiFile, `{"mcpServers": {"gateway": {"url": "http://localhost"}}}`, "another MCP server"},
		{coding.Codex, codexFile, "a = 1\n[b\n", "line 2"},
		{coding.Codex, codexFile, "mcp_servers = {}\n", "inline"},
		{coding.Codex, codexFile, "[mcp_servers.'gateway']\ncommand = 'docker'\nargs = ['mcp', 'gateway']\n", "another MCP server"},
	} {
		s := newSetup(t, c.host, tree{c.name: c.text})
		if _, err := s.Connect(); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.name) {
			t.Errorf("%q gave %v, want %q", c.text, err, c.want)
		}
		if got := s.tree(t); !maps.Equal(got, tree{c.name: c.text}) {
			t.Errorf("%q became %q", c.text, got)
		}
	}
}

func TestChangeByAnotherProgramIsNotOverwritten(t *testing.T) {
	s := newSetup(t, coding.ClaudeCode, tree{claudeFile: "{}"})
	plan, err := s.Connect()
	check(t, err)
	s.put(t, ".claude.json", `{"new": 1}`)
	if err := plan.Apply(); err == nil || !maps.Equal(s.tree(t), tree{claudeFile: "{}", ".claude.json": `{"new": 1}`}) {
		t.Errorf("got %v and %q", err, s.tree(t))
	}
}

func TestLinkStaysALinkAndKeepsItsMode(t *testing.T) {
	s := newSetup(t, coding.Gemini, tree{"dotfiles/gemini.json": "{}"})
	link, target := filepath.Join(s.UserHome, geminiFile), filepath.Join(s.UserHome, "dotfiles/gemini.json")
	check(t, os.Chmod(target, 0o640))
	check(t, os.Mkdir(filepath.Dir(link), 0o700))
	check(t, os.Symlink("../dotfiles/gemini.json", link))
	apply(t, s.Connect)
	info, err := os.Stat(target)
	check(t, err)
	if _, err := os.Readlink(link); err != nil || info.Mode().Perm() != 0o640 || !strings.Contains(s.tree(t)["dotfiles/gemini.json"], "hook gemini") {
		t.Errorf("the link gives %v, and its target has mode %v", err, info.Mode())
	}
}

func TestVariablesMoveTheSettings(t *testing.T) {
	for host, c := range map[*coding.Agent]struct{ variable, want string }{
		coding.ClaudeCode: {"CLAUDE_CONFIG_DIR", "moved/.claude.json moved/settings.json"},
		coding.Codex:      {"CODEX_HOME", "moved/config.toml moved/hooks.json"},
		coding.Gemini:     {"GEMINI_CLI_HOME", "moved/.gemini/settings.json"},
	} {
		s := newSetup(t, host, nil)
		moved := s
		moved.Getenv = func(name string) string { return tree{c.variable: filepath.Join(s.UserHome, "moved")}[name] }
		apply(t, moved.Connect)
		if got := strings.Join(slices.Sorted(maps.Keys(s.tree(t))), " "); got != c.want {
			t.Errorf("%s: wrote %s", host.Name, got)
		}
		if apply(t, s.Undo); len(s.tree(t)) > 0 {
			t.Errorf("%s: undo without the variable left %q", host.Name, s.tree(t))
		}
	}
}

func TestShellReadsBackAnyPath(t *testing.T) {
	s := newSetup(t, coding.Codex, nil)
	s.Program, s.Home = `/it's a "bin"/gw`, "/h ome/$USER/`x`;é*~\\"
	apply(t, s.Connect)
	var settings struct{ Hooks map[string][]hookGroup }
	check(t, json.Unmarshal([]byte(s.tree(t)[".codex/hooks.json"]), &settings))
	out, err := exec.Command(need.Program(t, "sh"), "-c", `printf '%s|' `+settings.Hooks["Stop"][0].Hooks[0].Command).Output()
	if want := s.Program + "|hook|codex|--home|" + s.Home + "|"; err != nil || string(out) != want {
		t.Errorf("the shell read %q (%v), want %q", out, err, want)
	}
	if apply(t, s.Undo); len(s.tree(t)) > 0 {
		t.Errorf("undo left %q", s.tree(t))
	}
}

// Whatever is accepted can be repeated, and undoing it changes nothing but blank space.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{commented, tables, `{"hooks":{"AfterTool":[1 // c` + "\n]}}", "a.b = [1,\n2]"} {
		f.Add(seed)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, text string) {
		s := Setup{Agent: coding.Gemini, Program: "/bin/gw", Home: "/gw", Getenv: func(string) string { return "" }}
		for _, settings := range []file{{File: coding.File{Path: "a.json", Hooks: true, Server: true}}, {File: coding.File{Path: "a.toml"}}} {
			added, err := s.add(&settings, text)
			if err != nil || squeeze(text) == "" || strings.Contains(text, " hook ") || strings.Contains(text, `"mcp"`) {
				continue
			}
			if again, err := s.add(&settings, added); err != nil || again != added {
				t.Fatalf("a repeat made %q of %q: %v", again, added, err)
			}
			if undone, err := s.remove(&settings, added); err != nil || squeeze(undone) != squeeze(text) {
				t.Fatalf("undo made %q of %q: %v", undone, text, err)
			}
		}
	})
}

func TestHookThatSkipsSomeCallsIsReplacedByOneThatSeesAll(t *testing.T) {
	const (
		ours   = `{"type": "command", "command": "gateway hook claude-code"`
		theirs = `{"type": "command", "command": "audit"}`
	)
	for _, group := range []string{
		`{"matcher": "Bash", "hooks": [` + theirs + `, ` + ours + `}]}`,
		`{"hooks": [` + theirs + `, ` + ours + `, "async": true}]}`,
	} {
		s := newSetup(t, coding.ClaudeCode, tree{claudeFile: `{"hooks": {"PreToolUse": [` + group + `]}}`})
		apply(t, s.Connect)
		var settings struct{ Hooks map[string][]hookGroup }
		text := s.tree(t)[claudeFile]
		check(t, json.Unmarshal([]byte(text), &settings))
		groups := settings.Hooks["PreToolUse"]
		if len(groups) != 2 || len(groups[0].Hooks) != 1 || groups[0].Hooks[0].Command != "audit" {
			t.Errorf("the settings are %s", text)
		}
	}
}
