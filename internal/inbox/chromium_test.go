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
	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/internal/gatewaytest"
	"github.com/gateway/gateway/internal/need"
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
	ctx, cancel := context.WithTimeout(ctx, 90*time.Second)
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

// until asks from outside, since the page's policy forbids the eval that polling inside it needs.
func (b tab) until(condition string) {
	b.t.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for giveUp := time.After(30 * time.Second); ; {
		// An error here is a page that is being replaced.
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); met {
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

// aim waits for a control to take taps, and moves the mouse to it.
func (b tab) aim(selector string) point {
	b.t.Helper()
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 1, 1))
	b.until(fmt.Sprintf(`document.readyState == "complete" && document.querySelector(%q) && !document.querySelector(".unarmed, [aria-busy]")`, selector))
	// A page that has just arrived drops input until it has been painted.
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for tries := 0; ; tries++ {
		at := b.centre(selector)
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y))
		if tries == 100 || eval[bool](b, fmt.Sprintf(`document.querySelector(%q).matches(":hover")`, selector)) {
			return at
		}
		<-tick.C
	}
}

func (b tab) click(selector string) {
	b.t.Helper()
	at := b.aim(selector)
	b.do(chromedp.MouseClickXY(at.X, at.Y))
}

// tabTo presses Tab until a control has the focus.
func (b tab) tabTo(selector string) {
	b.t.Helper()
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
