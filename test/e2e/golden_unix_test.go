//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation/card"
)

var updateGolden = flag.Bool("update", false, "replace the golden files in testdata/cards")

// maxCardLines is the most that the card for a one-line command may take.
const maxCardLines = 8

// gallery collects cards as each platform shows them, to compare with the golden files.
type gallery struct {
	*bintest.Everywhere
	// root is the folder whose name differs from run to run.
	root  string
	shown map[*bintest.ChatApp]string
}

// add waits for the card with the texts on each platform, and keeps it under the name.
func (g *gallery) add(name string, texts ...string) (cards []emulator.Message) {
	g.T.Helper()
	for _, a := range g.Apps() {
		m := bintest.Showing(g.T, a, a.Owner, texts...)
		cards = append(cards, m)
		g.shown[a] += fmt.Sprintf("=== %s\n%s\n%s\n", name, g.steady(m.Text), buttonLines(m))
	}
	return cards
}

// addCommand is add for a waiting card whose command is one line.
func (g *gallery) addCommand(name, command string, texts ...string) {
	g.T.Helper()
	for i, m := range g.add(name, append(texts, command)...) {
		platform := g.Apps()[i].Title
		if lines := strings.Count(m.Text, "\n") + 1; lines > maxCardLines {
			g.T.Errorf("in %s, the card of %s has %d lines:\n%s", platform, name, lines, m.Text)
		}
		for _, fact := range []string{command, "/srv/shop", "Host: laptop"} {
			if times := strings.Count(g.steady(m.Text), fact); times != 1 {
				g.T.Errorf("in %s, the card of %s shows %q %d times:\n%s", platform, name, fact, times, m.Text)
			}
		}
	}
}

// tap presses a button on Telegram's copy of the card with the texts.
func (g *gallery) tap(label string, texts ...string) {
	g.T.Helper()
	for _, a := range g.Apps() { // a card that is settled first is never sent
		bintest.Showing(g.T, a, a.Owner, texts...)
	}
	emulator.WaitToast(g.T, g.Telegram, bintest.PressOn(g.T, g.Telegram, g.Telegram.Owner, label, texts...))
}

func buttonLines(m emulator.Message) string {
	var lines strings.Builder
	for _, row := range m.Buttons {
		for _, b := range row {
			lines.WriteString("[" + b.Label + "]")
		}
		lines.WriteString("\n")
	}
	// Whether these are offered depends on the time of day.
	return strings.NewReplacer("[This evening]", "", "[Tomorrow morning]", "").Replace(lines.String())
}

// steady replaces what differs from run to run.
func (g *gallery) steady(text string) string {
	host, _ := os.Hostname()
	shortHost, _, _ := strings.Cut(host, ".")
	text = strings.ReplaceAll(text, g.root, "/srv")
	for _, r := range [][2]string{
		{`(Host: | on )(` + regexp.QuoteMeta(host) + `|` + regexp.QuoteMeta(card.Brief(shortHost, 20)) + `)([\s:,]|$)`,
			"${1}laptop$3"},
		{`\b([a-z]{3})_[0-9a-z]{20}\b`, "${1}_01k5x3m8q2h7c9d4f6ga"},
		{`\w{3} \d+ \w{3} \d\d:\d\d \S+\b`, "Mon 4 Jan 09:30 UTC"},
		{`\d+ [A-Z]\w+ \d{4} \d\d:\d\d`, "4 January 2027 09:30"},
		{`after [\d.m]+s`, "after 1.5s"},
	} {
		text = regexp.MustCompile(r[0]).ReplaceAllString(text, r[1])
	}
	return text
}

func (g *gallery) compare(t *testing.T) {
	t.Helper()
	for a, got := range g.shown {
		path := filepath.Join("testdata", "cards", strings.ToLower(a.Title)+".txt")
		if *updateGolden {
			bintest.Must(t, os.WriteFile(path, []byte(got), 0o644))
		}
		want := string(valueOf(os.ReadFile(path))(t))
		for shown := range strings.SplitSeq(got, "=== ") {
			if !strings.Contains(want+"=== ", "=== "+shown+"=== ") && shown != "" {
				t.Errorf("%s does not have this card:\n%s", path, shown)
			}
		}
		if got != want {
			t.Errorf("%s is out of date. If the cards are right, run this test with -update.", path)
		}
	}
}
