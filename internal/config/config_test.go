package config

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
)

var platforms = []Platform{{"chat", []string{"bot_token", "api_url"}}}

type env map[string]string

func (e env) get(name string) string { return e[name] }

func load(t *testing.T, file string, variables env) (Config, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, settingsFile), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(home, variables.get, platforms)
}

func TestDefaultsNeedNoHomeAndCreateNone(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	got, err := Load(home, env{}.get, platforms)
	want := Config{Home: home, Listen: "127.0.0.1:8787", DeliveryPace: true, PendingLimit: 1000, platform: map[key]string{}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := os.Stat(home); !os.IsNotExist(err) {
		t.Errorf("the home was created: %v", err)
	}
}

func TestWhereTheHomeIs(t *testing.T) {
	user, other := t.TempDir(), t.TempDir()
	t.Chdir(other)
	for _, c := range []struct {
		flag      string
		variables env
		want      string
	}{
		{"flag", env{"GATEWAY_HOME": user}, filepath.Join(other, "flag")},
		{"", env{"GATEWAY_HOME": "~/gw", "HOME": user, "USERPROFILE": user}, filepath.Join(user, "gw")},
		{"", env{"XDG_STATE_HOME": other, "HOME": user}, filepath.Join(other, "gateway")},
		{"", env{}, ""},
	} {
		if got, err := Load(c.flag, c.variables.get, nil); got.Home != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q, %v: got %q, %v; want %q", c.flag, c.variables, got.Home, err, c.want)
		}
	}
	for goos, want := range map[string]string{"linux": "~/.local/state", "darwin": "~/Library/Application Support", "windows": "local"} {
		if got := stateFolder(goos, env{"XDG_STATE_HOME": "relative", "LOCALAPPDATA": "local"}.get); filepath.ToSlash(got) != want {
			t.Errorf("%s: got %q, want %q", goos, got, want)
		}
	}
}

const sample = `listen = "9000" # café
public_url = "https://Gateway.example.com/"
url = "http://127.0.0.1:9000/"
token = "t"
[delivery]
pace = false
[limits]
pending = 2_000
[log]
level = "debug"
[chat]
bot_token = "abc"
`

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, file := range map[string]string{
		"plain":             sample,
		"BOM and CRLF":      "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":            inUTF16("\uFEFF"+sample, binary.LittleEndian),
		"UTF-16 big-endian": inUTF16("\uFEFF"+sample, binary.BigEndian),
		"Latin-1 comment":   strings.ReplaceAll(sample, "é", "\xe9"),
		"other types":       strings.NewReplacer(`"9000"`, "9000", "false", `"False"`, "2_000", `"2000"`, "debug", "DEBUG").Replace(sample),
		"pasted token":      strings.ReplaceAll(sample, `"abc"`, `" “abc” "`),
		"dotted and inline": strings.NewReplacer("[delivery]\n", "delivery.", "[limits]\n", "limits.", "[log]\nlevel = \"debug\"", `log = {level = "debug"}`).Replace(sample),
	} {
		got, err := load(t, file, nil)
		want := Config{
			Home: got.Home, Listen: "127.0.0.1:9000", PublicURL: "https://gateway.example.com", URL: "http://127.0.0.1:9000", Token: "t",
			PendingLimit: 2000, LogLevel: slog.LevelDebug, platform: map[key]string{{"chat", "bot_token"}: "abc"},
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestVariableBeatsFileUnlessEmpty(t *testing.T) {
	got, err := load(t, sample, env{"GATEWAY_LISTEN": ":1", "GATEWAY_DELIVERY_PACE": "true\r", "GATEWAY_TOKEN": ` "v" `, "GATEWAY_LIMITS_PENDING": ""})
	if err != nil || got.Listen != ":1" || !got.DeliveryPace || got.Token != "v" || got.PendingLimit != 2000 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOrderOfPlatformSettings(t *testing.T) {
	home, variables := t.TempDir(), env{}
	expect := func(want string, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		c, err := Load(home, variables.get, platforms)
		if got := c.PlatformSetting("chat", "bot_token"); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	expect("saved", Config{Home: home}.SaveCredential("chat", "bot_token", "'saved'\n"))
	expect("saved", WriteFile(filepath.Join(home, settingsFile), []byte(`chat.bot_token = ""`)))
	expect("file", WriteFile(filepath.Join(home, settingsFile), []byte(`chat.bot_token = "file"`)))
	variables["GATEWAY_CHAT_BOT_TOKEN"] = "prefixed"
	expect("prefixed", nil)
	variables["CHAT_BOT_TOKEN"] = "bare"
	expect("bare", nil)
}

func TestMistakesAreNamedWithTheirPlaceAndNoValue(t *testing.T) {
	for _, c := range []struct {
		file      string
		variables env
		want      string
	}{
		{"\n\nlisen = 'hush'", nil, "gateway.toml:3: unknown key lisen; did you mean listen?"},
		{"a = 1\r\n[limit]\r\npending = 1", nil, "gateway.toml:3: unknown key [limit] pending; did you mean [limits] pending?"},
		{"[chat]\ntoken = 'hush'", nil, "did you mean [chat] bot_token?"},
		{"CHAT_BOT_TOKEN = 'hush'", nil, "did you mean [chat] bot_token?"},
		{"[log]\nlisten = 1", nil, "did you mean listen, above the first [section]?"},
		{"[chat]\nlisten = 1", nil, "did you mean listen, above"},
		{"colour = 'hush'", nil, "the keys are listen, public_url"},
		{"hush1234 = 1", nil, "gateway.toml:1: unknown key"},
		{"\ntoken = hush", nil, "gateway.toml:2: not valid TOML"},
		{"token = “hush”", nil, "straight quotes"},
		{"token =\u00A0'hush'", nil, "non-breaking space"},
		{"token = 'hush\xe9'", nil, "UTF-8"},
		{inUTF16("token = 'hush'", binary.LittleEndian), nil, "save the file as UTF-8"},
		{"token = 'hush'\ntoken = 'hush'", nil, "gateway.toml:2: not valid TOML: this key or section is already"},
		{"token = ['hush']", nil, "token: want one value"},
		{"[limits]\npending = 1.000", nil, "gateway.toml:2: [limits] pending: want a whole number"},
		{"[log]\nlevel = 'hush'", env{"GATEWAY_LOG_LEVEL": "info"}, "[log] level: want debug"},
		{"[database]\nurl = 'mysql://a:hush@db'", nil, "[database] url: want"},
		{"", env{"GATEWAY_DATABASE_URL": "a:hush@db"}, "GATEWAY_DATABASE_URL: want"},
		{"", env{"GATEWAY_URL": "https://a:hush@example.com"}, "GATEWAY_URL: want"},
		{"", env{"GATEWAY_DELIVERY_PACE": "hush"}, "GATEWAY_DELIVERY_PACE: want true or false"},
		{"", env{"GATEWAY_LIMITS_PENDING": "0"}, "GATEWAY_LIMITS_PENDING: want"},
	} {
		_, err := load(t, c.file, c.variables)
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "hush") {
			t.Errorf("%q, %v: got %v, want %q", c.file, c.variables, err, c.want)
		}
	}
}

func TestCredentialsSavedAtOnceAreAllKeptAndPrivate(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a", "home")
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if err := (Config{Home: home}).SaveCredential("chat", fmt.Sprint("key", i), `a"\b`); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	c, err := Load(home, env{}.get, platforms)
	if err != nil || len(c.platform) != 8 || c.PlatformSetting("chat", "key7") != `a"\b` {
		t.Errorf("got %v, %v", c.platform, err)
	}
	for path, want := range map[string]os.FileMode{home: 0o700, filepath.Join(home, credentialsFile): 0o600} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestUnreadableCredentialsAreNotOverwritten(t *testing.T) {
	c := Config{Home: t.TempDir()}
	path := filepath.Join(c.Home, credentialsFile)
	if err := WriteFile(path, []byte("[chat")); err != nil {
		t.Fatal(err)
	}
	err := c.SaveCredential("chat", "bot_token", "x")
	if data, _ := os.ReadFile(path); err == nil || string(data) != "[chat" {
		t.Errorf("the file holds %q after %v", data, err)
	}
}

func TestFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	taken := filepath.Join(dir, "taken")
	if err := os.Mkdir(taken, 0o700); err != nil {
		t.Fatal(err)
	}
	err := WriteFile(taken, []byte("x"))
	if files, _ := os.ReadDir(dir); err == nil || len(files) != 1 {
		t.Errorf("got %v and %v", err, files)
	}
}

func FuzzSettingsFile(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(ruleSample))
	f.Add([]byte("a.b = {c = [1], d = {e = 2020-01-01}}\n[[x]]\n'' = 1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := decodeText(data)
		entries, _ := parseEntries(text)
		c := Config{platform: map[key]string{}}
		for _, e := range entries {
			if e.line < 1 || e.line > 1+strings.Count(string(text), "\n") {
				t.Fatalf("%+v is outside %q", e, text)
			}
			if !e.aboutRules() {
				_ = e.apply(c.settings(platforms))
			}
		}
		rules, problems := readRules(entries)
		for _, r := range rules {
			unconditional := len(r.Agents)+len(r.Tools)+len(r.Commands)+len(r.Labels) == 0
			if len(problems) == 0 && (r.Action == "" || r.Action == "allow" && unconditional) {
				t.Fatalf("%q gives %+v", text, r)
			}
		}
	})
}

func TestTaskSilenceIsADurationOfAtLeastATenthOfASecond(t *testing.T) {
	const file = "[tasks]\nsilence = '2h'"
	for variable, want := range map[string]time.Duration{"": 2 * time.Hour, "90s": 90 * time.Second, "100ms": 100 * time.Millisecond} {
		if got, err := load(t, file, env{"GATEWAY_TASKS_SILENCE": variable}); err != nil || got.TaskSilence != want {
			t.Errorf("%q: got %s, %v", variable, got.TaskSilence, err)
		}
	}
	for _, variable := range []string{"0", "99ms", "-1h", "soon"} {
		if _, err := load(t, file, env{"GATEWAY_TASKS_SILENCE": variable}); err == nil || !strings.Contains(err.Error(), "GATEWAY_TASKS_SILENCE") {
			t.Errorf("%q: got %v", variable, err)
		}
	}
}

func TestSpeechModelNeedsAnAddressAndNoChatModel(t *testing.T) {
	got, err := load(t, "[model]\nurl = \"http://127.0.0.1:1/v1\"\ntranscribe = \"whisper-1\"", nil)
	if err != nil || got.ModelTranscribe != "whisper-1" {
		t.Errorf("got %q, %v", got.ModelTranscribe, err)
	}
	_, err = load(t, "[model]\ntranscribe = \"whisper-1\"", nil)
	if err == nil || !strings.Contains(err.Error(), "([model] url) is needed too") {
		t.Errorf("got %v", err)
	}
}
