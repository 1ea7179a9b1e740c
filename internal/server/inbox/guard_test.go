package inbox_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

func lastEvent(t *testing.T, g *gatewaytest.Gateway) int64 {
	return must(store.Fetch(t.Context(), g.DB(), func(tx *store.Tx) (int64, error) { return store.LastEvent(tx, g.Owner.Workspace) }))
}

func zoneOfOwner(t *testing.T, g *gatewaytest.Gateway) string {
	return must(store.Fetch(t.Context(), g.DB(), func(tx *store.Tx) (directory.Person, error) {
		return directory.FindPerson(tx, g.Owner.Workspace, "")
	})).TimeZone
}

func TestALoginLinkIsSpentOnceAndOnlyByItsButton(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	link, late, v := loginPath(g, g.Owner), loginPath(g, g.Owner), stranger(t, g)
	v.get(link).shows(t, 200, "owner", "Sign in")
	v.get("/").shows(t, 401, "gateway login")
	v.post(link, nil, "Sec-Fetch-Site", "cross-site").shows(t, 403)
	v.post(link, nil).shows(t, 200, "Sign out")
	v.get(link).shows(t, 200, "Sign out")
	stranger(t, g).post(link, nil).shows(t, 401, "already used", "gateway login")
	g.Advance(time.Hour)
	stranger(t, g).get(late).shows(t, 401, "expired")
}

func TestTheBrowsersZoneIsTakenOnlyIfThePersonHasNone(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	for _, c := range [][2]string{{"Not/A_Zone", ""}, {"Asia/Tokyo", "Asia/Tokyo"}, {"Europe/Berlin", "Asia/Tokyo"}} {
		stranger(t, g).post(loginPath(g, g.Owner), url.Values{"zone": {c[0]}}).shows(t, 200)
		if got := zoneOfOwner(t, g); got != c[1] {
			t.Fatalf("after %s the zone is %q, want %q", c[0], got, c[1])
		}
	}
}

func TestRefusedCallsAndEveryGetChangeNothing(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	r := g.Ask(client.NewRequest{Title: "Deploy?"})
	v, wrongToken, out := signIn(t, g, g.Owner), signIn(t, g, g.Owner), stranger(t, g)
	wrongToken.token = v.token
	form := url.Values{"button": {"1:approve:" + r.ID + ":"}, "text": {"no"}}
	before := lastEvent(t, g)

	for _, path := range []string{"/press", "/reply", "/test-card", "/connect", "/logout", "/skills/notes/install", "/skills/notes/mode", "/skills/notes/remove"} {
		v.get(path + "?" + form.Encode() + "&token=" + v.token)
		out.post(path, form).shows(t, 401, "gateway login")
		wrongToken.post(path, form).shows(t, 403, "out of date")
		v.post(path, form, "Sec-Fetch-Site", "same-site").shows(t, 403, "another site")
		v.post(path, form, "Origin", "http://127.0.0.1:1").shows(t, 403, "another site")
		v.do(http.MethodPost, path, "text=%zz").shows(t, 400)
	}
	v.note(r.ID, strings.Repeat("a", 513<<10)).shows(t, 413, "512 KiB")
	for _, path := range []string{"/", "/history", "/notifications", "/connect", "/requests/" + r.ID} {
		page := v.get(path).shows(t, 200)
		if policy := page.header.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
		out.get(path).shows(t, 401, "gateway login").lacks(t, "Deploy?")
	}
	out.get("/live").shows(t, 401)
	if after := lastEvent(t, g); after != before {
		t.Fatalf("the log grew from %d to %d", before, after)
	}
}

func TestWhatAPersonMayNotSeeLooksLikeWhatDoesNotExist(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	file := must(g.Agent.Upload(t.Context(), "plan.txt", []byte("plan")))
	r := g.Ask(client.NewRequest{Title: "Deploy?", Attachments: []string{file.ID}})
	for _, p := range []directory.Person{g.Person("default", "member"), g.Person("other", "owner")} {
		v := signIn(t, g, p)
		want := v.get("/requests/"+ids.New("req")).shows(t, 404)
		for i, got := range []reply{
			v.get("/requests/" + r.ID), v.get("/files/" + file.ID), v.get("/nowhere"),
			v.press("approve", r.ID), v.press("note", r.ID), v.note(r.ID, "no"), v.press("approve", "nonsense"),
		} {
			if got.status != want.status || got.body != want.body {
				t.Errorf("call %d gave %d:\n%s", i, got.status, got.text())
			}
		}
		v.get("/?waiting="+r.ID).shows(t, 200).lacks(t, "Deploy?")
	}
	if state := g.Get(r.ID).State; state != client.Pending {
		t.Fatalf("the request is %s", state)
	}
}

func TestACopiedCookieDiesWithItsSession(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	r, v, copied := g.Ask(client.NewRequest{Title: "Deploy?"}), signIn(t, g, g.Owner), stranger(t, g)
	home := must(url.Parse(g.URL))
	copied.token = v.token
	copied.http.Jar.SetCookies(home, v.http.Jar.Cookies(home))
	copied.get("/").shows(t, 200)
	v.post("/logout", nil).shows(t, 401, "signed out")
	copied.press("approve", r.ID).shows(t, 401)
}

func TestTwoGatewaysOnOneHostKeepTheirOwnSessions(t *testing.T) {
	a, b := gatewaytest.Start(t, nil), gatewaytest.Start(t, nil)
	v := signIn(t, a, a.Owner)
	second := &visitor{t: t, base: b.URL, http: v.http}
	second.post(loginPath(b, b.Owner), nil).shows(t, 200)
	v.get("/").shows(t, 200)
}

func TestHostsCookiesAndRedirectsBehindAProxy(t *testing.T) {
	const public = "https://gateway.example"
	g := gatewaytest.Start(t, nil, func(o *server.Options) { o.Config.PublicURL = public })
	v := stranger(t, g)
	for _, host := range []string{"gateway.example", "Gateway.Example:443", "localhost:1", "[::1]:1", "192.0.2.1"} {
		v.do(http.MethodGet, "/", "", "Host", host).shows(t, 401)
	}
	for _, host := range []string{"other.example", "gateway.example.other.example", "127.0.0.1.other.example"} {
		v.do(http.MethodGet, "/", "", "Host", host).shows(t, 421, "GATEWAY_PUBLIC_URL")
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	v.http.CheckRedirect = stay
	for origin, secure := range map[string]bool{public: true, g.URL: false} {
		c := must(http.ParseSetCookie(v.post(loginPath(g, g.Owner), nil, "Origin", origin).header.Get("Set-Cookie")))
		if c.Secure != secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode {
			t.Errorf("from %s the cookie is %+v", origin, c)
		}
	}

	v = stranger(t, g)
	v.token = v.find(v.post(loginPath(g, g.Owner), nil, "Origin", g.URL), `name="token" value="(\w+)"`)
	v.http.CheckRedirect = stay
	id := g.Ask(client.NewRequest{Title: "Deploy?"}).ID
	for _, back := range []string{"//other.example", "https://other.example/", `/\other.example`, "/skills/..//other.example", "%"} {
		if to := v.post("/press", url.Values{"button": {"1:defer:" + id + ":"}, "back": {back}}).header.Get("Location"); to != "/" {
			t.Errorf("back=%s leads to %q", back, to)
		}
	}
}
