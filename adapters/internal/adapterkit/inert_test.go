package adapterkit

import (
	"strings"
	"testing"

	"github.com/gateway/gateway/mediation/card"
)

func TestOnlyWordsThatCouldComeToLifeBecomeCode(t *testing.T) {
	// A bar starts a span of another style, and braces are around what must be code.
	for _, want := range []string{
		"Plain prose, e.g. and/or C# at 3.14 for $5 (see #12) on 2026-01-02 10:00. Done.",
		"Ask {@ann}, ({ann@example.com}) or {/stop}.",
		"See {https://example.com/a?b=c}. Or {main.go}, {10.0.0.1}, {#tag}, {$USD}, {+1 555 0100}, {4111 1111 1111 1111}!",
		"Call {+12345678}",
		"请看{https://example.com}。然后",
		"a {@|an|n} b {example|.com}",
	} {
		var spans []card.Span
		for i, text := range strings.Split(strings.NewReplacer("{", "", "}", "").Replace(want), "|") {
			spans = append(spans, card.Span{Text: text, Style: card.Style{Bold: i%2 == 1}})
		}
		var got strings.Builder
		for _, s := range Inert(spans) {
			if s.Style.Code {
				s.Text = "{" + s.Text + "}"
			}
			got.WriteString(s.Text)
		}
		if want = strings.ReplaceAll(want, "|", ""); got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
}
