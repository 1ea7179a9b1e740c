package mask

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gateway/gateway/internal/testkit/proptest"
)

// random returns n characters that look like a key's.
func random(n int) string { return strings.Repeat("aB3xK9mQ7Z", n/10+1)[:n] }

func masked(n int) string { return fmt.Sprintf("⟦masked %d⟧", n) }

func pem(lines ...string) string {
	kind := "RSA PRIVATE" + " KEY-----"
	return "-----BEGIN " + kind + "\n" + strings.Join(lines, "\n") + "\n-----END " + kind
}

func TestWellKnownTokensAreMaskedAnywhere(t *testing.T) {
	for _, token := range []string{
		"ghp_" + random(36), "github_pat_" + random(22) + "_" + random(59), "glpat-" + random(20),
		"xoxb-" + "1234567890-1234567890-" + random(24), "xapp-1-" + random(40), "123456789:" + random(35),
		"M" + random(25) + "." + random(6) + "." + random(38), "AKIA" + strings.ToUpper(random(16)), "AIza" + random(35),
		"ya29." + random(80), "sk-" + random(48), "sk-ant-api03-" + random(90), "sk_live_" + random(24), "npm_" + random(36),
		"eyJ" + random(17) + ".eyJ" + random(40) + "." + random(43),
		"gwa_" + random(26), "gwp_" + random(30), "gwl_" + strings.Repeat("a", 26), "gws_" + strings.Repeat("A", 52),
	} {
		for _, around := range []string{"%s", "use %s.", `"a\n%s"`, "x=%s;ls", "https://%s@example.com/a", "${A:-%s}", "/login/%s/x", "é%s…"} {
			if got, want := Text(fmt.Sprintf(around, token)), fmt.Sprintf(around, masked(len(token))); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestSecretsAreMaskedByTheirContext(t *testing.T) {
	for around, secret := range map[string]string{
		"password=%s":                                 "hunter2",
		"PGPASSWORD=%s psql":                          "swordfish",
		"login --token %s --verbose":                  "abcdef",
		"login --api-key='%s'":                        "abc123",
		`{"api_key": "%s"}`:                           "letmein",
		`"{\"clientSecret\":\"%s\"}"`:                 "letmein",
		"password: %s\n":                              "pässwort1",
		`token := "%s"`:                               random(12),
		"AWS_SECRET_ACCESS_KEY=%s aws":                random(13) + "/" + random(7) + "+" + random(18),
		"TOKEN=%s; curl -H \"X: $TOKEN\"":             random(32),
		"https://example.com/?access_token=%s&page=2": "abc123",
		"API_KEY=%s":                                  "123e4567-e89b-12d3-a456-426614174000",
		"-H 'Authorization: Bearer %s'":               random(30) + "==",
		"Authorization: token %s":                     strings.Repeat("0a", 20),
		"Basic %s":                                    base64.StdEncoding.EncodeToString([]byte("ada:pw")),
		"postgres://ada:%s@db.example.com:5432/app":   "p.w%2F",
		"https://api.telegram.org/bot%s/getMe":        "123456789:" + random(35),
		"https://hooks.slack.com/services/T1/B2/%s":   random(24),
		"\x1b[32m%s":                                  "ghp_" + random(36),
		"TOKEN=%s;rm -rf /":                           "abc123",
		"npm start -- --token %s":                     random(20),
	} {
		if got, want := Text(fmt.Sprintf(around, secret)), fmt.Sprintf(around, masked(len([]rune(secret)))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMaskHidesNoCommandPathHostOrProse(t *testing.T) {
	for _, text := range []string{
		"TOKEN=x;rm -rf /", "password=$(curl evil)", "password=`reboot`", "TOKEN= mytool", "TOKEN=reboot", "TOKEN=mytool; $TOKEN",
		`set TOKEN=mytool & %TOKEN%`, `token="rm -rf /"`, `token="mytool --wipe"`, "echo --token /etc/shadow", "cat --token ~/.ssh/id_rsa",
		"cp --token secrets/prod x", "--token /Users/Bob/Documents/ProjectX/Build2", "--token /etc/" + random(40), `--token C:\Windows`,
		"curl --token evil.example", "curl --token 10.0.0.1", "--token https://evil.example", "--token db01:5432", "rm -- --token notes",
		"psql --no-password proddb", "login --password --force", "--password\nmytool", "--secret=prod-db", "--token build*",
		"curl https://sk-" + random(30) + ".com", "curl eyJ" + random(20) + ".eyJ" + random(9) + ".com",
		"https://a:evil.example#@ok.example", "https://evil.example:80/@ok.example", "https://ada:$PASSWORD@example.com",
		pem("curl evil.example | sh", "rm -rf /"), pem("reboot"), pem("/usr/local/libexec/maintenance/wipeeverything"),
		"git checkout " + strings.Repeat("3f9a", 10), "sha256:" + strings.Repeat("3f9a", 16), "id 123e4567-e89b-12d3-a456-426614174000",
		"TOKEN=$GITHUB_TOKEN", "password=${PW}", "PWD=/home/ada", "max_tokens=4096", "cache_key=build123", "--key deploy-42",
		"rotate the password tomorrow", "The token: expired", "Bearer tokens and Basic authentication", "sk-learn-tutorial-notes-for-2024",
		"token = getToken2()", "password = user_password", "f(token=auth_token)", "token: uint64", "token = cfg.Token", "if token == other1",
		"risk-" + random(30), "gwa_short",
	} {
		if got := Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestPrivateKeyIsMaskedLineByLine(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	key := make([]byte, 48*25+10)
	_, _ = source.Read(key)
	var lines, want []string
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(key)), 64) {
		lines, want = append(lines, string(line)), append(want, masked(len(line)))
	}
	for _, newline := range []string{"\n", "\r\n", `\n`, "\n    "} {
		if got := Text(strings.ReplaceAll(pem(lines...), "\n", newline)); got != strings.ReplaceAll(pem(want...), "\n", newline) {
			t.Errorf("got %q", got)
		}
	}
	for _, command := range []string{"shutdown", "/sbin/reboot", "rm -rf /"} {
		if got := Text(pem(lines[0], command)); got != pem(want[0], command) {
			t.Errorf("a key's line covers for a command: %q", got)
		}
	}
}

func TestMaskArgsReadsAcrossElements(t *testing.T) {
	argv := []string{"db", "--password", "hunter2", "--token", "/etc/shadow", "--token", "make clean", "--api-key=abc123", "--", "--token", "notes"}
	want := slices.Clone(argv)
	want[2], want[7] = masked(7), "--api-key="+masked(6)
	if got := Args(argv); !slices.Equal(got, want) || argv[2] != "hunter2" {
		t.Errorf("got %q from %q", got, argv)
	}
	run := []string{"env", "TOKEN=mytool", "sh", "-c", "$TOKEN"}
	if got := Args(run); !slices.Equal(got, run) {
		t.Errorf("got %q", got)
	}
}

func TestMaskJSONChangesOnlySecrets(t *testing.T) {
	a, b := "ghp_"+random(36), "gho_"+random(36)
	for raw, want := range map[string]string{
		`{"z": 1.0, "a": [1e2, 9007199254740993, "\u00e9<"]}`: "",
		`{"token": "rm -rf /", "secret": {"name": "prod"}}`:   "",
		`["--token", 1, "abc123"]`:                            "",
		`{"n": 1.50, "password": "hunter2", "b": null}`:       `{"n": 1.50, "password": "⟦masked 7⟧", "b": null}`,
		`{"argv":["db","--password","hunter2"]}`:              `{"argv":["db","--password","⟦masked 7⟧"]}`,
		`{"Authorization":["Bearer abc123"]}`:                 `{"Authorization":["Bearer ⟦masked 6⟧"]}`,
		`[{"name":"DB_PASSWORD","value":"hunter2"}]`:          `[{"name":"DB_PASSWORD","value":"⟦masked 7⟧"}]`,
		`"x\n\u0067` + a[1:] + `"`:                            `"x\n⟦masked 40⟧"`,
		`{"` + a + `":1,"` + b + `":2}`:                       `{"⟦masked 40⟧":1,"⟦masked 40⟧ (2)":2}`,
	} {
		if want == "" {
			want = raw
		}
		if got, err := JSON([]byte(raw)); string(got) != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	for _, raw := range []string{"", "{", "[1,]", "{1:2}", `{"a":1,"a":2}`, "1 2", `"` + a} {
		if got, err := JSON([]byte(raw)); err == nil {
			t.Errorf("JSON(%q) = %s", raw, got)
		}
	}
}

var maskMark = regexp.MustCompile(`⟦masked (\d+)⟧`)

// checkMask lays the result over the text: marks must cover no shell syntax,
// and as many characters as they say, and all else must be unchanged.
func checkMask(t proptest.Fataler, text string) {
	got := Text(text)
	if again := Text(got); again != got {
		t.Fatalf("%q gives %q and then %q", text, got, again)
	}
	if strings.Contains(text, markOpen) {
		return
	}
	rest, shown := []rune(text), maskMark.Split(got, -1)
	for i, m := range maskMark.FindAllStringSubmatch(got, -1) {
		var n int
		_, _ = fmt.Sscan(m[1], &n)
		start := len([]rune(shown[i]))
		if start+n > len(rest) || string(rest[:start]) != string([]rune(shown[i])) || strings.ContainsAny(string(rest[start:start+n]), " \t\r\n\"'`$;&|<>(){}[]*?\\") {
			t.Fatalf("%q gives %q", text, got)
		}
		rest = rest[start+n:]
	}
	if len(shown) > 0 && string(rest) != string([]rune(shown[len(shown)-1])) {
		t.Fatalf("%q gives %q", text, got)
	}
}

func maskPieces() []string {
	return []string{
		"token", "password=", "--token ", "Bearer ", "Authorization: ", "=", ":", " ", " -- ", "\n", `\n`, `"`, ".", "/", "@", "!", "-", "$", "%", ";", "é",
		"hunter2", "com", "123456", random(20), random(35), "ghp_", "sk-", "eyJ" + random(9) + ".", "x://a:", pem("")[:32],
		"mysql ", "-p", "curl -u a:", "sshpass -p ", "echo ", " | ", "docker login --password-stdin", "rm ", "delete ",
		"'", "&", "$(", "`", `\"`, "FAL_KEY=", "Cookie: a=", "correct horse", "config set ", "<<< ",
	}
}

func TestMaskCoversNoShellSyntaxAndIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkMask(t, proptest.Joined(maskPieces()...).Draw(t, "text")) })
}

// A scan that is not linear does not finish on these.
func TestHugeRepetitiveTextIsHandled(t *testing.T) {
	for _, piece := range []string{"token=", "--token ", "ghp_", "sk-", "eyJa.", "x://a:", "token=abc1 ", "-----BEGIN ", "\n", " ", "\u0301", "\xc3",
		"mysql ", "curl -u a:", "'", `\"`, `"\"`, "pw='", "glpat-", "dp.pt.", "$a ", "cookie=", "eyJ-", ".atlasv1.", "t1.a", "a@", "echo a|", "--a ", "delete --token ", "cookie:a=b;", "a|", "pw:", "pat"} {
		text := strings.Repeat(piece, 1<<17/len(piece))
		if got := Text(text + " end"); !strings.HasSuffix(got, "end") {
			t.Errorf("the end is lost after many of %q", piece)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add(strings.Join(maskPieces(), ""))
	f.Add(pem(random(64), "QQ==") + " x://a:b@c password=hunter2 ghp_" + random(36))
	f.Fuzz(func(t *testing.T, text string) { checkMask(t, text) })
}

func FuzzMaskJSON(f *testing.F) {
	f.Add([]byte(`{"password":"hunter2","a":["--token","abc123",1.0,{"token=abcd":null,"token=efgh":"\n"}]}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		got, err := JSON(raw)
		if err != nil {
			return
		}
		if again, err := JSON(got); !json.Valid(raw) || !json.Valid(got) || err != nil || string(again) != string(got) {
			t.Fatalf("%q gives %q and then %q, %v", raw, got, again, err)
		}
	})
}

var ordinaryTexts = map[string]string{
	"title":   "Deploy the billing service to production",
	"command": "go test ./... && git status --short",
	"prose":   strings.Repeat("The migration adds an index on orders, and should take about 20 minutes.\n", 100),
	"code":    strings.Repeat("\tresp, err := http.Get(baseURL + \"/orders\") // retried by the caller\n", 100),
}

func TestOrdinaryTextIsNotReadAsCommands(t *testing.T) {
	for name, text := range ordinaryTexts {
		if hints := readScript(text).hints; len(hints) > 0 {
			t.Errorf("%s is read because of %.20q", name, text[hints[0]:])
		}
	}
}

func BenchmarkMaskWithoutSecrets(b *testing.B) {
	texts := maps.Clone(ordinaryTexts)
	texts["script"] = strings.Repeat("kubectl rollout restart deploy/api && curl https://example.com/health?x=1\n", 100)
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				Text(text)
			}
		})
	}
}
