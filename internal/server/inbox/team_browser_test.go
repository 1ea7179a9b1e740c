package inbox_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func managedLive(t *testing.T, g *gatewaytest.Gateway, b tab) {
	b.click(`nav a[href="/team"]`)
	b.click("#add-token label")
	b.do(chromedp.KeyEvent("ci\r"))
	b.untilText("#secret", "New token for ci")
	ci := &client.Client{URL: g.URL, Token: eval[string](b, `document.querySelector("#secret pre").textContent`)}
	asked := must(ci.Create(t.Context(), client.NewRequest{Title: "Deploy?"}, "")).ID
	b.untilText("#"+g.Person("default", "newcomer").ID, "No way in yet")
	b.untilText("#secret", ci.Token) // an update does not take it away

	b.do(chromedp.Navigate(g.URL + "/team"))
	eval[bool](b, `!document.querySelector("#token-list").scrollIntoView()`)
	b.click("#token-list li:last-child a")
	b.untilText("#confirm", "Revoke this token of ci?")
	// A form that was replaced between a press and its release would lose the click.
	eval[bool](b, `Boolean(window.shown = document.querySelector("#confirm"))`)
	must(ci.Create(t.Context(), client.NewRequest{Title: "Still valid?"}, ""))
	b.until(`document.title.startsWith("(2) ")`)
	if !eval[bool](b, "shown.isConnected") {
		t.Fatal("an update replaced a form that had not changed")
	}
	b.click("#confirm button")
	b.untilText(".said", "Revoked")
	if _, err := ci.Get(t.Context(), asked); statusOf(err) != http.StatusUnauthorized {
		t.Fatalf("a revoked token got %v", err)
	}

	b.click(`nav a[href="/audit"]`)
	b.click(`#search [name="type"]`)
	b.do(chromedp.KeyEvent("token.revoked\r"))
	b.until(`document.querySelectorAll(".row").length == 1`)
	b.untilText(".row", "by owner in the inbox")

	other := signIn(t, g, g.Owner)
	other.end("revoke", other.idOf("tok", "owner")) // the older session is the tab's
	b.untilText("main", "You are signed out")
}
