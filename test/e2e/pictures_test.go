package e2e

import (
	"context"
	"flag"
	"html/template"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/need"
)

var keepPictures = flag.Bool("pictures", false, "replace the README's pictures in docs")

// chatPage draws a message in the general manner of a chat app. A span's classes are Telegram's entity types.
var chatPage = template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8">
<style>
  body { margin: 0; height: 100vh; display: grid; place-items: center; background: #dde5ee; }
  main { width: 370px; font: 15px/1.35 Inter, sans-serif; color: #16181d; }
  p { margin: 0; padding: 12px 14px; border-radius: 14px 14px 14px 4px; background: white; white-space: pre-wrap; }
  .bold { font-weight: 600; }
  .italic { font-style: italic; }
  .code, .pre { font: 13.5px monospace; color: #24598f; }
  .pre { display: inline-block; box-sizing: border-box; width: 100%; padding: 6px 8px; background: #eef3f8; }
  div { display: flex; gap: 4px; margin-top: 4px; }
  div span { flex: 1; padding: 9px 0; border-radius: 8px; background: #5d7288; color: white; text-align: center; }
</style>
<main>
  <p>{{range .Spans}}<span class="{{.Classes}}">{{.Text}}</span>{{end}}</p>
  {{range .Buttons}}<div>{{range .}}<span>{{.Label}}</span>{{end}}</div>{{end}}
</main>`))

type styledSpan struct{ Classes, Text string }

// styledSpans cuts a message's text wherever its formatting changes. Telegram counts in UTF-16 units.
func styledSpans(text string, entities []telegram.Entity) []styledSpan {
	var spans []styledSpan
	offset := 0
	for _, r := range text {
		var types []string
		for _, e := range entities {
			if e.Offset <= offset && offset < e.Offset+e.Length {
				types = append(types, e.Type)
			}
		}
		classes := strings.Join(types, " ")
		if len(spans) == 0 || spans[len(spans)-1].Classes != classes {
			spans = append(spans, styledSpan{Classes: classes})
		}
		spans[len(spans)-1].Text += string(r)
		offset += utf16.RuneLen(r)
	}
	return spans
}

// The README's pictures show one real request, as the built binary sends it to the emulator and serves it in the inbox.
func TestReadmePictures(t *testing.T) {
	chromium := need.Program(t, "chromium", "chromium-browser", "google-chrome")
	m, server, tg, user := bintest.Paired(t)
	link := server.Stdout.Await(t, `(http://\S+/login/\S+)\n`)
	address, _, _ := strings.Cut(link, "/login/")
	agent := &client.Client{URL: address, Token: m.Run("token", "create", "--agent", "coder")}
	valueOf(agent.Create(t.Context(), client.NewRequest{
		Title:  "Run go test ./...?",
		Origin: &client.Origin{Host: "laptop", Dir: "/srv/api"},
		Tool:   &client.Tool{Name: "Bash", Input: []byte(`{"command": "go test ./...", "description": "Check the fix"}`)},
	}, ""))(t)

	card := bintest.Offering(t, tg, user, "Approve", "go test ./...")
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		spans := styledSpans(card.Text, tg.Entities(card))
		if err := chatPage.Execute(w, map[string]any{"Spans": spans, "Buttons": card.Buttons}); err != nil {
			t.Error(err)
		}
	}))
	defer chat.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true),
	)...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()

	photograph := func(name string, width int64) {
		bintest.Must(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 620, chromedp.EmulateScale(1.5))))
		text := valueOf(chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText")))(t)
		if !strings.Contains(text, "go test ./...") || !strings.Contains(text, "Approve") {
			t.Fatalf("%s would not show the request:\n%s", name, text)
		}
		picture := valueOf(chromedp.Run(ctx, chromedp.CaptureScreenshot()))(t)
		if *keepPictures {
			bintest.Must(t, os.WriteFile(filepath.Join("../../docs", name), picture, 0o644))
		}
	}
	bintest.Must(t, chromedp.Do(ctx, chromedp.Navigate(chat.URL)))
	photograph("chat-card.png", 420)
	bintest.Must(t, chromedp.Do(ctx, chromedp.Navigate(link)))
	valueOf(chromedp.RunResponse(ctx, chromedp.Click("button.primary")))(t)
	photograph("inbox.png", 860)
}
