package inbox_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
)

// patience only ends a test that would otherwise hang.
const patience = 45 * time.Second

// visitor is a browser with no script.
type visitor struct {
	t     *testing.T
	base  string
	http  *http.Client
	token string
}

type reply struct {
	status int
	header http.Header
	body   string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func stranger(t *testing.T, g *gatewaytest.Gateway) *visitor {
	return &visitor{t: t, base: g.URL, http: &http.Client{Jar: must(cookiejar.New(nil))}}
}

func signIn(t *testing.T, g *gatewaytest.Gateway, p directory.Person) *visitor {
	t.Helper()
	v := stranger(t, g)
	v.token = v.find(v.post(loginPath(g, p), nil), `name="token" value="(\w+)"`)
	return v
}

func loginPath(g *gatewaytest.Gateway, p directory.Person) string {
	return strings.TrimPrefix(g.LoginURL(p), g.URL)
}

// do takes headers as names and values in turn.
func (v *visitor) do(method, path, body string, headers ...string) reply {
	r := must(http.NewRequestWithContext(v.t.Context(), method, v.base+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := v.http.Do(r)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (v *visitor) get(path string) reply { return v.do(http.MethodGet, path, "") }

func (v *visitor) post(path string, form url.Values, headers ...string) reply {
	return v.do(http.MethodPost, path, form.Encode()+"&token="+v.token, headers...)
}

func (v *visitor) press(verb, id string) reply {
	return v.post("/press", url.Values{"button": {mediation.ButtonData(mediation.Verb(verb), id, "")}})
}

func (v *visitor) note(id, text string) reply {
	return v.post("/reply", url.Values{"button": {mediation.ButtonData("note", id, "add")}, "text": {text}, "back": {"/requests/" + id}})
}

// tap presses the button with the label, as the page drew it.
func (v *visitor) tap(path, label string) reply {
	v.t.Helper()
	data := v.find(v.get(path), `value="([^"]+)" class="\w*">`+label+`<`)
	return v.post("/press", url.Values{"button": {data}, "back": {path}})
}

func (v *visitor) find(r reply, pattern string) string {
	v.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.body)
	if match == nil {
		v.t.Fatalf("no %s in:\n%s", pattern, r.body)
	}
	return html.UnescapeString(match[1])
}

var tags = regexp.MustCompile(`<[^>]*>`)

func (r reply) text() string { return html.UnescapeString(tags.ReplaceAllString(r.body, "")) }

// shows checks the status, and that the texts can be read in this order.
func (r reply) shows(t *testing.T, status int, texts ...string) reply {
	t.Helper()
	rest := r.text()
	if r.status != status {
		t.Fatalf("status %d, want %d:\n%s", r.status, status, rest)
	}
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("no %q in its place in:\n%s", text, r.text())
		}
	}
	return r
}

func (r reply) lacks(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(r.body, text) {
		t.Fatalf("found %q in:\n%s", text, r.body)
	}
}

// withChat starts a gateway on which one platform is on and one is off.
func withChat(t *testing.T, rules ...rule.Rule) (*gatewaytest.Gateway, *tgemu.Server) {
	chat := tgemu.New(t)
	bot := must(telegram.New(telegram.Config{Token: chat.Token(), APIURL: chat.URL()}))
	listening := make(chan struct{}, 1)
	g := gatewaytest.Start(t, []mediation.Adapter{bot}, func(o *server.Options) {
		for _, r := range rules {
			r.Workspace, r.Action = directory.DefaultWorkspace, rule.Route
			o.Config.Rules = append(o.Config.Rules, r)
		}
		o.Platforms = append(o.Platforms, mediation.Platform{Name: "pager", Title: "Pager"})
		o.OnStatus = func(s mediation.Status) {
			if s.Problem == "" && len(listening) == 0 {
				listening <- struct{}{}
			}
		}
	})
	<-listening
	return g, chat
}

// account is someone in a chat app.
type account struct {
	t    *testing.T
	chat *tgemu.Server
	emulator.User
}

func pair(t *testing.T, g *gatewaytest.Gateway, chat *tgemu.Server, p directory.Person) account {
	t.Helper()
	a := account{t, chat, chat.NewUser(p.Name)}
	a.says("pair "+g.PairingCode(p), "Paired as")
	return a
}

func (a account) says(text, answer string) emulator.Message {
	a.t.Helper()
	a.chat.Say(a.User, a.DM, text)
	return a.sees(answer)
}

func (a account) sees(texts ...string) emulator.Message {
	a.t.Helper()
	return a.seesIn(a.DM.Chat, texts...)
}

func (a account) seesIn(chat string, texts ...string) emulator.Message {
	a.t.Helper()
	return emulator.WaitMessage(a.t, a.chat, chat, func(m emulator.Message) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
	})
}

// press returns the answer to the press.
func (a account) press(m emulator.Message, label string) string {
	a.t.Helper()
	return emulator.WaitToast(a.t, a.chat, a.chat.Press(a.User, m, label)).Text
}

// bind makes a project room, and returns its chat.
func (a account) bind(name string) string {
	a.t.Helper()
	group := a.chat.NewGroup(name)
	a.chat.Say(a.User, emulator.Place{Chat: group}, "/bind "+name)
	a.seesIn(group, name)
	return group
}
