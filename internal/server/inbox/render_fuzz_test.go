package inbox_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation/card"
)

// parsed returns what a browser makes of a page: its elements with their attributes' names, and its text.
func parsed(page string) (markup, text string) {
	var elements, words strings.Builder
	for node := range must(html.Parse(strings.NewReader(page))).Descendants() {
		if node.Type == html.TextNode {
			words.WriteString(node.Data)
			continue
		}
		elements.WriteString("<" + node.Data)
		for _, attribute := range node.Attr {
			elements.WriteString(" " + attribute.Key)
		}
	}
	return elements.String(), words.String()
}

func FuzzAnAskersTextIsShownAndMakesNoMarkup(f *testing.F) {
	for _, s := range []string{
		"</title><script>a()</script>", `" onfocus="a()`, "<!-- &amp; &#60", "</code></pre><a href=//example.com>", "\u202e\x00\r\n\n\n\n😀", "{{.Token}}",
	} {
		f.Add(s)
	}
	g := gatewaytest.Start(f, nil)
	login := loginPath(g, g.Owner)
	var (
		owner *visitor
		plain []string
	)
	show := func(t *testing.T, s string) (markup, text string) {
		r, err := g.Agent.Create(t.Context(), client.NewRequest{
			Title: s, Detail: s, Labels: map[string]string{"env": s}, Origin: &client.Origin{Host: s},
			Tool: &client.Tool{Name: "Bash", Input: must(json.Marshal(map[string]string{"command": s}))},
			// A grant's buttons depend on the command.
			AlwaysAsk: true,
		}, "")
		if err != nil {
			t.Fatal(err)
		}
		page := owner.get("/requests/"+r.ID).shows(t, http.StatusOK)
		must(g.Agent.Cancel(t.Context(), r.ID))
		return parsed(page.body)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if owner == nil {
			owner = stranger(t, g)
			owner.post(login, nil)
			// A command is in the title, below a title that starts it, or below the asker's own.
			for _, harmless := range []string{"Plain", strings.Repeat("x", 190), "Two\nlines"} {
				markup, _ := show(t, harmless)
				plain = append(plain, markup)
			}
		}
		owner.t = t
		runes := []rune(s)
		s = "a " + string(runes[:min(len(runes), 190)]) + " z"
		markup, text := show(t, s)
		if !slices.Contains(plain, markup) {
			t.Errorf("%q turns the page\n%s\ninto\n%s", s, plain, markup)
		}
		if want := card.Reveal(mask.Text(s)); !strings.Contains(text, want) {
			t.Errorf("%q is missing from %q", want, text)
		}
	})
}
