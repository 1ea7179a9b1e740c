package skillfile_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/skills/skillfile"
)

const (
	guide = "---\nname: notes\ndescription: Keeps notes\n---\n# Notes\n"
	plan  = "requires:\n  - {kind: command, name: git}\nsteps:\n  - text: Café\n    command: mkdir -p \"$HOME/n\"\nverify: {text: It answers, command: true}\n"
	token = "ghp_" + "q7Zt2LmX9vKb4RwP8nHc3JdF6sYg1TuE5aVo"
)

func check(path, data string) (skillfile.Checked, error) {
	return skillfile.Check(skillfile.File{Path: path, Data: []byte(data)})
}

func utf16(order unicode.Endianness, text string) string {
	out, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return out
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func wantRefusal(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want a refusal with %q", err, word)
		}
	}
}

func TestFrontMatterIsReadAsPeopleWriteIt(t *testing.T) {
	described := func(lines string) string { return strings.Replace(guide, "description: Keeps notes", lines, 1) }
	for text, want := range map[string]string{
		"\uFEFF" + crlf(guide):                                                    "Keeps notes",
		strings.ReplaceAll(guide, "---", "--- "):                                  "Keeps notes",
		strings.TrimSuffix(guide, "\n# Notes\n"):                                  "Keeps notes",
		described("description:\tKeeps notes\nmetadata: {a: [1]}"):                "Keeps notes",
		described("description: Keeps notes\nargument-hint: [file] [line]"):       "Keeps notes",
		described("description: >\n  Keeps\n  notes\nmetadata:\n\tteam: docs"):    "Keeps notes",
		described("description: Keeps\n\tnotes"):                                  "Keeps notes",
		crlf(described("description: Use when: asked.\n  Or: not\nlicense: MIT")): "Use when: asked. Or: not",
		described("description: |\n  a\n  ---\n  b"):                              "a\n---\nb",
		described("description: " + strings.Repeat("é", 4096)):                    strings.Repeat("é", 4096),
		guide + strings.Repeat("é", 200_000-len(guide)):                           "Keeps notes",
	} {
		if c, err := check("SKILL.md", text); err != nil || *c.Front != (skillfile.Front{Name: "notes", Description: want}) {
			t.Errorf("%.90q: %+v, %v", text, c.Front, err)
		}
	}
}

func TestABadGuideIsRefusedWithWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		"# Notes\n":                                  "no front matter",
		"\n" + guide:                                 "remove the blank lines",
		"---\nname: notes\n":                         "another after them",
		utf16(unicode.LittleEndian, guide):           "save it as UTF-8",
		guide + "caf\xe9":                            "save it as UTF-8",
		strings.ReplaceAll(guide, "\n", "\r"):        "line endings",
		"---\nname: My Notes\ndescription: x\n---":   "lower-case",
		"---\nname: notes\n---":                      "needs a description",
		"---\nname: a\ndescription: \"x\n---":        "single quotes",
		"---\nname: a\nname: b\ndescription: x\n---": "already defined",
		"---\nname: a\ndescription: " + strings.Repeat("x", 4097) + "\n---": "4096",
		guide + strings.Repeat("x", 200_001-len(guide)):                     "limit is 200000",
	} {
		_, err := check("SKILL.md", text)
		wantRefusal(t, err, "SKILL.md", want)
	}
}

func TestAPlanIsReadAsPeopleWriteIt(t *testing.T) {
	want := skillfile.Plan{
		Requires: []skillfile.Requirement{{Kind: "command", Name: "git"}},
		Steps:    []skillfile.Step{{Text: "Café", Command: `mkdir -p "$HOME/n"`}},
		Verify:   &skillfile.Step{Text: "It answers", Command: "true"},
	}
	for _, text := range []string{
		plan, "\uFEFF" + crlf(plan), utf16(unicode.LittleEndian, crlf(plan)), utf16(unicode.BigEndian, plan), "\n---\n" + plan + "---\n",
		strings.ReplaceAll(plan, "\n", " # it's a comment\n"), strings.Replace(plan, "command: mkdir", "command: |\n      mkdir", 1),
	} {
		if got, err := skillfile.ParsePlan([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func step(command string) string { return "steps:\n  - text: a\n    command: " + command + "\n" }

func TestAPlanThatCouldBeMisreadIsRefusedWithWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		step(`echo "build #12"`):                      "line 3: YAML would drop all that follows the #",
		step(`! grep -q a b`):                         "line 3: YAML would drop the !",
		step(`[ -f a ] && b`):                         "single quotes",
		step(`"$HOME/bin/a" -v`):                      "single quotes",
		step(`echo a: b`):                             "single quotes",
		step(`[a, b]`):                                "line 3: text belongs here",
		step("|\n      a\n      b"):                   "one line",
		step("login --password=hunter2"):              "credential",
		"steps:\n  - text: Join #general\n":           "line 2: YAML would drop",
		"steps:\n\t- text: a\n":                       "line 2 is indented with a tab",
		"steps:\n  - Install it\n":                    "line 2: a step has the keys text and command",
		"steps:\n  - {text: a, command: echo b, c}\n": "with a comma",
		"steps:\n  text: a\n":                         "start each item with -",
		"step: []\n":                                  "line 1: step is not a known key; the keys are requires, steps and verify",
		"steps:\n  - command: a\n":                    "step 1: it needs a text",
		"steps:\n  - text: caf\xe9\n":                 "save it as UTF-8",
		plan + "---\n" + plan:                         "one document",
		"```yaml\n" + plan + "```\n":                  "code block",
	} {
		_, err := check("setup.yaml", text)
		wantRefusal(t, err, "setup.yaml", want)
	}
}

func TestAPlanMayReachItsLimitsAndNotPassThem(t *testing.T) {
	for limit, sized := range map[int]func(int) string{
		40:   func(n int) string { return "requires:\n" + strings.Repeat("- {kind: a, name: b}\n", n) },
		20:   func(n int) string { return "steps:\n" + strings.Repeat("- text: a\n", n) },
		1200: func(n int) string { return step(strings.Repeat("é", n)) },
	} {
		if _, err := check("setup.yaml", sized(limit)); err != nil {
			t.Error(err)
		}
		_, err := check("setup.yaml", sized(limit+1))
		wantRefusal(t, err, fmt.Sprint(limit))
		_, err = check("setup.yaml", sized(200_000))
		wantRefusal(t, err, "256 KiB")
	}
}

func TestACredentialIsFoundInAnyKindOfFile(t *testing.T) {
	for data, where := range map[string]string{
		"a\r\nb\r\nkey " + token:                    "line 3",
		utf16(unicode.LittleEndian, "key "+token):   "some text",
		utf16(unicode.BigEndian, "key "+token):      "some text",
		"\x89PNG\x00\xff" + token + "\x00\x01":      "some text",
		"caf\xe9 postgres://app:hunter2@db.example": "some text",
	} {
		_, err := check("assets/a.bin", data)
		wantRefusal(t, err, "assets/a.bin", where, "credential")
	}
	_, err := check(token+".txt", "")
	wantRefusal(t, err, "credential")
}

func TestAPlaceholderIsNoReasonToRefuseASkill(t *testing.T) {
	for _, text := range []string{
		"Authorization: Bearer eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9...",
		"System.Web, Version=4.0.0.0, PublicKeyToken=b03f5f7f11d50a3a",
		"curl -u admin:<your-token> example.com",
		"export API_KEY=YOUR_API_KEY",
	} {
		for path, data := range map[string]string{
			"notes.md":   text,
			"setup.yaml": "steps: [{text: Try it, command: '" + text + "'}]",
		} {
			if _, err := check(path, data); err != nil {
				t.Errorf("%q: %v", text, err)
			}
		}
	}
}

func manifest(paths ...string) error {
	entries := []skillfile.Entry{{Path: "SKILL.md"}}
	for _, path := range paths {
		if _, err := check(path, ""); err != nil {
			return err
		}
		entries = append(entries, skillfile.Entry{Path: path})
	}
	_, err := skillfile.NewManifest(entries)
	return err
}

func TestPathsMustWorkOnEverySystem(t *testing.T) {
	for _, paths := range [][]string{
		{"/etc/a"}, {"C:/a"}, {"../a"}, {"a/../b"}, {"./a"}, {"a//b"}, {`a\b`}, {"a."}, {"docs/NUL.txt"}, {".git/config"}, {"skill.md"},
		{"A/x", "a/y"}, {"a", "a/b"}, {"a", "a"}, {"cafe\u0301", "caf\u00e9"}, {"setup.yml"}, {"Setup.yaml"}, {"setup.yaml.txt"},
	} {
		wantRefusal(t, manifest(paths...), paths[len(paths)-1])
	}
	wantRefusal(t, manifest("a\u202eb"), "invisible")
	wantRefusal(t, manifest(strings.Repeat("a", 241)), "limit is 240")
	if err := manifest(".env.example", "資料/a b.md", "Shot 9.41\u202fAM.png", "a..b", "playbooks/setup.yml", strings.Repeat("a", 240)); err != nil {
		t.Error(err)
	}
}

func TestReadingAFolderPassesOverLitterAndRefusesLinks(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"SKILL.md", ".DS_Store", ".git/HEAD", "s/__pycache__/a.pyc"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(guide), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if files, err := skillfile.Read(dir); err != nil || !reflect.DeepEqual(files, []skillfile.File{{Path: "SKILL.md", Data: []byte(guide), Executable: true}}) {
		t.Errorf("read %+v, %v", files, err)
	}
	if err := os.Symlink("../SKILL.md", filepath.Join(dir, "s", "twin")); err != nil {
		t.Fatal(err)
	}
	_, err := skillfile.Read(dir)
	wantRefusal(t, err, "s/twin", "link")
	if err := os.Truncate(filepath.Join(dir, "SKILL.md"), 1<<33); err != nil {
		t.Fatal(err)
	}
	_, err = skillfile.Read(dir)
	wantRefusal(t, err, "SKILL.md", "10 MiB")
}

func FuzzGuide(f *testing.F) {
	f.Add(guide)
	f.Add("---\r\nname: a\ndescription: b: c\n\td\nx: [e] [f]\n---")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := check("SKILL.md", text)
		if err != nil && !fault.Is(err, fault.InvalidParams) || err == nil && (!skillfile.IsName(c.Front.Name) || c.Front.Description == "") {
			t.Fatalf("%+v, %v", c.Front, err)
		}
	})
}

func FuzzPlan(f *testing.F) {
	f.Add(plan)
	f.Add(step("! a \"b #c\"") + "verify: &v {text: a}\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := skillfile.ParsePlan([]byte(text))
		if err != nil && !fault.Is(err, fault.InvalidParams) {
			t.Fatal(err)
		}
		for _, s := range p.Steps {
			if err == nil && (s.Text == "" || strings.ContainsAny(s.Command, "\r\n\x00")) {
				t.Fatalf("accepted %+v", s)
			}
		}
	})
}

func FuzzPath(f *testing.F) {
	f.Add("scripts/run.sh")
	f.Add(`../a\b`)
	f.Fuzz(func(t *testing.T, path string) {
		if manifest(path) == nil && (!fs.ValidPath(path) || !filepath.IsLocal(path) || path == "." || strings.ContainsAny(path, "\\:\n\x00")) {
			t.Fatalf("accepted %q", path)
		}
	})
}
