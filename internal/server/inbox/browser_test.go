package inbox_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func TestInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, *gatewaytest.Gateway, tab){
		"a card arrives live, also after a restart, and is approved": arrivesLive,
		"the keyboard alone defers and denies with a note":           byKeyboard,
		"a resting mouse keeps its button":                           restingMouse,
		"a tap on a button that has just moved is ignored":           tapOnMovedButton,
		"a half-typed note outlives updates":                         halfTypedNote,
		"a note goes with Approve, and an edit leads to its card":    notedAndEdited,
		"a task is steered live, and keeps a draft":                  steeredLive,
		"questions advance in place":                                 answeredInPlace,
		"a run is followed, stopped, recovered and asked for again":  runFollowedLive,
		"a grant is made and revoked, and the away switch follows":   grantedLive,
		"a skill goes from Install to Ready, and fits a phone":       setUpLive,
		"a token is made, revoked and found in the audit log":        managedLive,
		"a hidden tab lets its stream go":                            hiddenTab,
		"awkward content fits a phone, light and dark":               fitsAPhone,
	} {
		t.Run(name, func(t *testing.T) {
			g := gatewaytest.Start(t, nil)
			test(t, g, openTab(browser, t, g))
		})
	}
	t.Run("a pairing code stays until it is used", func(t *testing.T) {
		g, chat := withChat(t)
		b, user := openTab(browser, t, g), chat.NewUser("Owner")
		b.click("#pair-telegram")
		b.untilText(".pairing", "works once")
		g.Ask(client.NewRequest{Title: "Deploy?"})
		b.until(`document.title.startsWith("(1) ")`)
		chat.Say(user, user.DM, eval[string](b, `document.querySelector(".pairing pre").textContent`))
		b.untilText("#platform-telegram", "is paired")
		b.until(`!document.querySelector(".pairing")`)
	})
}

func arrive(g *gatewaytest.Gateway, b tab, title string) string {
	b.t.Helper()
	id := g.Ask(client.NewRequest{Title: title}).ID
	b.untilText("#"+id, title)
	return id
}

func arrivesLive(t *testing.T, g *gatewaytest.Gateway, b tab) {
	if zone := zoneOfOwner(t, g); zone != "Europe/Berlin" {
		t.Errorf("the zone is %q", zone)
	}
	b.untilText("#items", "Nothing needs your decision")
	withdrawn := arrive(g, b, "First?")
	must(g.Agent.Cancel(t.Context(), withdrawn))
	b.untilText("#"+withdrawn, "Withdrawn by the asker")
	b.until(`!document.querySelector(".card button")`)

	eval[bool](b, `Boolean(Date.now = (now => () => now() + 60000)(Date.now))`)
	g.Restart()
	id := arrive(g, b, "Second?")
	b.until(fmt.Sprintf("!document.getElementById(%q)", withdrawn))
	b.until(`document.title.startsWith("(1) ")`)
	b.click(button("approve", id))
	b.untilText("#"+id, "Approved by owner in the inbox")
	b.until(`document.title.startsWith("Inbox")`)
	if state := g.Get(id).State; state != client.Approved {
		t.Errorf("the request is %s", state)
	}
	b.click(".who button")
	b.untilText("main", "gateway login")
}

func byKeyboard(t *testing.T, g *gatewaytest.Gateway, b tab) {
	id := arrive(g, b, "Deploy?")
	b.tabTo(button("defer", id))
	b.do(chromedp.KeyEvent("\r"))
	b.untilText("#"+id, "Tomorrow morning")
	if g.Get(id).DeferredUntil.IsZero() || eval[string](b, "document.activeElement.id") != id {
		t.Fatal("want a deferred request whose card has the focus")
	}
	b.tabTo(button("note", id))
	b.do(chromedp.KeyEvent("\r"))
	b.until(`document.activeElement.matches("textarea")`)
	b.do(chromedp.KeyEvent("Not today\t\r"))
	b.untilText("#"+id, "Approve unchanged")
	b.tabTo(button("deny", id))
	b.do(chromedp.KeyEvent("\r"))
	if got := g.Settled(id); got.State != client.Denied || got.Decision.Reason != "Not today" {
		t.Fatalf("got %s, %+v", got.State, got.Decision)
	}
	b.untilText("#"+id, "Add a reason")
}

func restingMouse(t *testing.T, g *gatewaytest.Gateway, b tab) {
	meant, above := arrive(g, b, "Meant?"), arrive(g, b, "Above?")
	at := b.aim(button("approve", meant))
	must(g.Agent.Cancel(t.Context(), above))
	newer := g.Ask(client.NewRequest{Title: "Newer?"}).ID
	b.untilText("#"+above, "Withdrawn")
	b.until(`!document.getElementById("held").hidden`)
	if now := b.centre(button("approve", meant)); now != at {
		t.Fatalf("the button moved from %v to %v", at, now)
	}
	b.do(chromedp.MouseClickXY(at.X, at.Y))
	if state := g.Settled(meant).State; state != client.Approved {
		t.Fatalf("the request is %s", state)
	}
	b.aim(".brand")
	b.untilText("#"+newer, "Newer?")
}

func tapOnMovedButton(t *testing.T, g *gatewaytest.Gateway, b tab) {
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateTouch))
	meant := arrive(g, b, "Meant?")
	b.until(`!document.querySelector(".unarmed")`)
	at := b.centre(button("approve", meant))
	// With the page's longer timers stopped, the tap comes just after the move however slow this machine is.
	eval[bool](b, `Boolean(window.setTimeout = (set => (fn, ms) => ms < 500 && set(fn, ms))(setTimeout))`)
	newer := arrive(g, b, "Newer?")
	if now := b.centre(button("approve", newer)); now != at {
		t.Fatalf("the new button is at %v, not under the finger at %v", now, at)
	}
	b.do(chromedp.MouseClickXY(at.X, at.Y)) // a touch would become a long press, and no click, on a machine that stalls
	b.untilText("#toast", "the tap was ignored")
	if state := g.Get(newer).State; state != client.Pending {
		t.Fatalf("the newer request is %s", state)
	}
}

func halfTypedNote(t *testing.T, g *gatewaytest.Gateway, b tab) {
	id := arrive(g, b, "Deploy?")
	b.click(button("note", id))
	b.until(`document.activeElement.matches("textarea")`)
	b.aim(".brand")
	b.do(chromedp.KeyEvent("Half "))
	arrive(g, b, "Newer?")
	must(g.As(g.Owner).Decide(t.Context(), id, client.NewDecision{Action: client.Approve}))
	b.untilText("#"+id, "Approved by owner through the API")
	b.do(chromedp.KeyEvent("typed\t\r"))
	b.untilText("#toast", "not passed on")
	if text := eval[string](b, `document.querySelector("textarea").value`); text != "Half typed" {
		t.Fatalf("the note is %q", text)
	}
}

func hiddenTab(t *testing.T, g *gatewaytest.Gateway, b tab) {
	// A headless tab is never hidden, so the page is told that it is.
	setHidden := func(hidden bool) {
		eval[bool](b, fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %t, configurable: true}).dispatchEvent(new Event("visibilitychange"))`, hidden))
	}
	eval[bool](b, `window.streams = []; Boolean(window.EventSource = class extends EventSource { constructor(url) { super(url); streams.push(this) } })`)
	setHidden(false)
	b.until(`streams[0].readyState == EventSource.OPEN`)
	setHidden(true)
	if !eval[bool](b, `streams.every(s => s.readyState == EventSource.CLOSED)`) {
		t.Fatal("a stream is still open")
	}
	id := g.Ask(client.NewRequest{Title: "Meanwhile?"}).ID
	setHidden(false)
	b.untilText("#"+id, "Meanwhile?")
}

func fitsAPhone(t *testing.T, g *gatewaytest.Gateway, b tab) {
	wide := strings.Repeat("W", 190)
	file := must(g.Agent.Upload(t.Context(), wide+".txt", []byte("x")))
	awkward := client.NewRequest{
		Title: wide, Detail: "<script>alert(1)</script>\u202e" + wide + strings.Repeat(" ", 300) + "x", RequestedBy: wide,
		Command: &client.Command{Argv: []string{wide, wide}, Dir: wide, Host: wide},
		Tool:    &client.Tool{Name: "Edit", Input: json.RawMessage(`{"old_string":"\t\t` + wide + `","new_string":"b"}`)},
		Links:   []string{"https://" + strings.Repeat(wide[:60]+".", 3) + "example/" + wide}, Attachments: []string{file.ID},
	}
	denied := g.Ask(awkward).ID
	g.Ask(awkward)
	must(g.As(g.Owner).Decide(t.Context(), denied, client.NewDecision{Action: client.Deny, Reason: wide}))
	must(g.Agent.Notify(t.Context(), client.NewNotification{Text: wide}, ""))
	failed := askToRun(t, g, wide).approved().start().report(client.Outcome{State: client.RunFailed, Reason: wide, Output: wide})
	task, taskPage := startTask(t, g, wide, "")
	startTask(t, g, wide, task)
	update(t, g, task, wide+"\n\n```\n"+wide+"\n```")
	must(g.As(g.Owner).Send(t.Context(), task, client.NewMessage{Text: wide}, ""))
	g.Ask(client.NewRequest{Title: wide, TaskID: task, Questions: []client.Question{{ID: "q", Text: wide + "?", Choices: client.Choices(wide), Multi: true}}})

	allowed := toolCall("", "python "+strings.Repeat("a", 300))
	must(g.As(g.Owner).Decide(t.Context(), g.Ask(allowed).ID, client.NewDecision{Action: client.Approve, Grant: "hour"}))
	g.Ask(toolCall("", "git status"))
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	for _, path := range []string{"/", "/grants", "/history", "/notifications", "/connect", "/requests/" + denied, failed.page(), "/tasks", taskPage, "/team", "/audit"} {
		b.fits(g, path)
	}
	for scheme, wantDark := range map[string]bool{"dark": true, "light": false} {
		b.scheme(scheme)
		red := func(property string) int {
			return eval[int](b, `+getComputedStyle(document.body).`+property+`.match(/\d+/)[0]`)
		}
		if paper, ink := red("backgroundColor"), red("color"); (paper < 60) != wantDark || (ink > 200) != wantDark {
			t.Errorf("the %s scheme has paper %d and ink %d", scheme, paper, ink)
		}
	}
}

// fits checks that nothing on a page is wider than a phone.
func (b tab) fits(g *gatewaytest.Gateway, path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(g.URL + path))
	const outside = `[...document.querySelectorAll("body *")].filter(e => e.getBoundingClientRect().right > 360.5 ||
			e.matches(".body *") && e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 0).map(e => e.outerHTML.slice(0, 60))`
	if over := eval[[]string](b, outside); len(over) > 0 || eval[int](b, "document.documentElement.scrollWidth") > 360 {
		b.t.Errorf("%s overflows: %q", path, over)
	}
}
