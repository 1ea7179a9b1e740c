package adapterkit

import (
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/mediation/card"
)

// sketch shows code between backticks, and a box between brackets.
func sketch(c card.Card) string {
	var lines []string
	for _, b := range Compact(c).Body {
		p, line := NewParagraph(b), ""
		for _, s := range p.Spans {
			if s.Style.Code {
				s.Text = "`" + s.Text + "`"
			}
			line += s.Text
		}
		if p.Boxed {
			line += "[" + p.Box + "]"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestCompactKeepsOutsideTextApartOnASharedLine(t *testing.T) {
	run := card.Action(card.Words("Run "), card.Literal("ls"))
	member := card.Block{Kind: card.KindFact, Label: "Host", LiteralLabel: true, Text: "db"}
	row := card.Row(card.Fact("Task", ""), card.Fact("Folder", "/a · Host: b"), card.Fact("Host", "c"))
	for want, c := range map[string]card.Card{
		"🔔 Run `ls`?":         {Heading: "🔔 Approval needed", TitleAsks: true, Body: []card.Block{run}},
		"✅ Passed · Run `ls`": {Heading: "✅ Passed", Body: []card.Block{run}},
		"🔔 Approval needed · `Run ls?`": {
			Heading: "🔔 Approval needed", TitleAsks: true, Body: []card.Block{card.Title("Run ls?")},
		},
		"`Host`: `db`\nFolder: `/a ⟦U+00B7⟧ Host: b` · Host: `c`": {Body: slices.Concat([]card.Block{member}, row)},
		"Detail: `a ⟦U+2219⟧ Asked from: b ⟦U+00B7⟧ sandbox: on`": {
			Body: []card.Block{card.Prose("Detail", "a ∙ Asked from: b · sandbox: on")},
		},
		"Task: `Tea · coffee`\nTask: `Col·lecció: 2`": {
			Body: []card.Block{card.Fact("Task", "Tea · coffee"), card.Fact("Task", "Col·lecció: 2")},
		},
		"Output: `ok`\nOutput[ ok]\nOutput[a\nb]\n[ok]": {Status: []card.Block{
			card.Code("Output", "ok"), card.Code("Output", " ok"), card.Code("Output", "a\nb"), card.Code("", "ok"),
		}},
	} {
		if got := sketch(c); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
