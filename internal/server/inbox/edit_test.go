package inbox_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func scaling() client.NewRequest {
	const input = `{"replicas":10,"zone":"eu","dry_run":false,"script":"\n<b>drain</b> \r\nscale\u0000\n"}`
	return client.NewRequest{
		Title: "Scale the API?", Tool: &client.Tool{Name: "scale", Input: []byte(input)},
		Editable: []string{"replicas", "zone", "dry_run", "script"},
		Schema:   []byte(`{"properties":{"replicas":{"type":"integer","maximum":20},"zone":{"enum":["eu","us","ap"]}}}`),
	}
}

func wantChanges(t *testing.T, g *gatewaytest.Gateway, id, want string) client.Request {
	t.Helper()
	next := g.Get(g.Settled(id).SuccessorID)
	if got := string(must(json.Marshal(next.Changes))); got != want || next.State != client.Pending {
		t.Fatalf("the successor is %s with %s, want %s", next.State, got, want)
	}
	return next
}

func TestEditKeepsWhatWasTypedUntilItIsTaken(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, id := signIn(t, g, g.Owner), g.Ask(scaling()).ID
	path := "/requests/" + id + "/edit"
	v.beside(id, "edit", "", "Fewer").shows(t, 200, "Your note is on the card", "Fewer", "Save as a new card").
		lacks(t, "1:approve:")

	refused := v.post(path, url.Values{"typed-0": {"21"}, "picked-1": {"2"}, "typed-3": {"my text"}})
	refused.shows(t, 200, "replicas: must be at most 20", "my text")
	v.find(refused, `(value="21") aria-invalid`)
	v.find(refused, `(name="picked-1" value="2" checked)`)
	v.post(path, url.Values{"typed-3": {"\xff"}}).shows(t, 200, "script: is not valid Unicode")
	v.post(path, url.Values{"picked-1": {"9"}, "typed-7": {"x"}}).shows(t, 200, "no value differs")
	signIn(t, g, g.Person("default", "other")).post(path, url.Values{"typed-0": {"1"}}).shows(t, 404)

	v.post(path, url.Values{"typed-0": {"3"}}).shows(t, 200, "Nothing is approved yet", "10 → 3", "Approve unchanged")
	wantChanges(t, g, id, `{"replicas":3}`)
	v.post(path, url.Values{"typed-3": {"too late"}}).shows(t, 200, "was edited by owner", "too late")
	v.get(path).lacks(t, "Save as a new card")

	plain := g.Ask(client.NewRequest{Title: "Deploy?"}).ID
	v.get("/requests/"+plain).lacks(t, "1:edit:")
	v.press("edit", plain).shows(t, 404)
}

func notedAndEdited(t *testing.T, g *gatewaytest.Gateway, b tab) {
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	id := g.Ask(scaling()).ID
	b.untilText("#"+id, "Scale the API?")
	click := func(selector string) {
		b.until(fmt.Sprintf(`(e => e && (e.scrollIntoView({block: "center"}), true))(document.querySelector(%q))`, selector))
		b.click(selector)
	}
	write := func(id, text string) {
		click(button("note", id))
		b.until(`document.activeElement.matches("textarea")`)
		b.do(chromedp.KeyEvent(text))
	}
	write(id, "Fewer")
	b.until(`getComputedStyle(document.querySelector("[data-approves]"), "::after").content.includes("unchanged")`)
	click(button("edit", id))
	b.untilText("#edit", "Save as a new card")
	b.fits(g, "/requests/"+id+"/edit")
	retype := func(text string) {
		eval[bool](b, `(input => (input.select(), input.focus(), true))(document.querySelector("[name=typed-0]"))`)
		b.do(chromedp.KeyEvent(text))
	}
	click(`[name=picked-2][value="0"]`)
	retype("many\r")
	b.untilText("#edit .trouble", "replicas: must be a whole number")
	retype("3")
	g.Note(g.Owner, id, "From the phone")
	b.untilText("#"+id, "From the phone")
	click("#edit .primary")

	next := wantChanges(t, g, id, `{"dry_run":true,"replicas":3}`).ID
	b.untilText("#"+next, "10 → 3")
	write(next, "Go")
	click(button("approve", next))
	if got := g.Settled(next); got.State != client.Approved || !strings.HasSuffix(got.Decision.Reason, "phone\n\nGo") {
		t.Fatalf("got %s, %+v", got.State, got.Decision)
	}
	b.until(`!document.querySelector("textarea")`)
}
