package inbox_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/internal/testkit/need"
)

// startChromium returns a context from which tabs are opened.
func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(need.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute),
		// A headless browser otherwise says that it has no mouse.
		chromedp.Flag("blink-settings", "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"),
	)
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// tab is a page that fails its test on a script error or a breach of the content policy.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(browser context.Context, t *testing.T, g *gatewaytest.Gateway) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 4*patience)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1000, 900))
	var listening sync.WaitGroup
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			text := fmt.Sprintf("%+v", message)
			if err == nil && !strings.Contains(text, "Failed to load resource") && !strings.Contains(text, "Autofocus") {
				t.Errorf("the console says: %s", text)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		cancel()
		listening.Wait()
	})
	must(chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Europe/Berlin"}))
	must(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: steadyHand}))
	b.do(chromedp.Navigate(g.LoginURL(g.Owner)))
	b.until(`document.activeElement.textContent == "Sign in"`)
	must(chromedp.RunResponse(ctx, chromedp.KeyEvent("\r")))
	b.until(`document.getElementById("items")`)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func eval[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// until waits for a page to meet a condition, and to have loaded: before its style sheet has come, its controls
// are elsewhere. It asks from outside, since the page's policy forbids the eval that polling inside it needs.
func (b tab) until(condition string) {
	b.t.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for giveUp := time.After(patience); ; {
		// An error here is a page that is being replaced.
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(`+condition+")")); met {
			return
		}
		select {
		case <-tick.C:
		case <-giveUp:
			b.t.Fatalf("gave up on %s in:\n%s", condition, eval[string](b, "document.body.innerText"))
		}
	}
}

func (b tab) untilText(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, text))
}

func button(verb, id string) string { return fmt.Sprintf(`button[value="1:%s:%s:"]`, verb, id) }

type point struct{ X, Y float64 }

func (b tab) centre(selector string) point {
	b.t.Helper()
	return eval[point](b, fmt.Sprintf(`(r => ({X: r.x + r.width/2, Y: r.y + r.height/2}))(document.querySelector(%q).getBoundingClientRect())`, selector))
}

// steadyHand runs ahead of each page's own script. The page ignores a tap on a button that has
// just moved, and its timers can move one at any moment. So hand.hold, once it finds a control
// ready and uncovered, keeps the page from showing what it reads until the next click or hand.release.
const steadyHand = `{
	const arms = [], set = setTimeout, text = Response.prototype.text;
	let holding;
	window.setTimeout = (fn, ...rest) => (fn.name == "arm" && arms.push(fn), set(fn, ...rest));
	Response.prototype.text = async function () {
		const read = await text.call(this);
		await holding?.promise;
		return read;
	};
	window.hand = {
		hold(selector) {
			arms.splice(0).forEach(arm => arm()); // waiting for each would be most of these tests' time
			const control = document.querySelector(selector), box = control?.getBoundingClientRect();
			if (!control || document.querySelector(".unarmed, [aria-busy]")) return false;
			return control.contains(document.elementFromPoint(box.x + box.width/2, box.y + box.height/2)) && (holding = Promise.withResolvers());
		},
		release: () => !holding?.resolve(),
	};
	addEventListener("click", () => holding && set(holding.resolve), true); // once the click has had its effect
}`

func (b tab) moveTo(at point) {
	b.t.Helper()
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y))
}

// hold waits for a control to take taps, holds the page still, and moves the mouse to it.
func (b tab) hold(selector string) point {
	b.t.Helper()
	b.moveTo(point{1, 1})
	b.until(fmt.Sprintf("hand.hold(%q)", selector))
	at := b.centre(selector)
	b.moveTo(at)
	return at
}

// aim rests the mouse on a control.
func (b tab) aim(selector string) point {
	b.t.Helper()
	at := b.hold(selector)
	eval[bool](b, "hand.release()")
	return at
}

func (b tab) click(selector string) {
	b.t.Helper()
	at := b.hold(selector)
	b.do(chromedp.MouseClickXY(at.X, at.Y))
}

// tabTo presses Tab until a control has the focus.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	b.until(`!document.querySelector("[aria-busy]")`) // a card can change before its press is answered, and takes no other until then
	for range 30 {
		b.do(chromedp.KeyEvent("\t"))
		if eval[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
	}
	b.t.Fatalf("the Tab key does not reach %s", selector)
}

func (b tab) scheme(name string) {
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}},
	}))
}
