package slack

import (
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/markdown"
	"github.com/gateway/gateway/internal/mediation/card"
)

// The emulator refuses what the platform would, and says what in a message is live.
func FuzzCard(f *testing.F) {
	for _, s := range []string{
		"", " ", "<!channel> @everyone <@1>", "```\n*a* \\`", "[a](https://example.com) &amp;", "\u202e\x00\xff😀", "> # a\n\n\n\n- b\t||c||",
	} {
		f.Add(s, s, uint16(0))
		f.Add("Deploy?", s, uint16(900))
	}
	f.Fuzz(func(t *testing.T, line, text string, repeats uint16) {
		r := newRig(t)
		text = strings.Repeat(text, 1+int(repeats)%(1+20_000/(1+len(text))))
		shapes := [][]card.Block{
			{card.Title(line), card.Fact("Host", line), card.Code("Command", text)},
			{card.Title(line), card.Prose("", text)},
			markdown.Blocks(text),
		}
		for _, body := range shapes {
			c, _ := card.Fit(card.Card{
				Heading: "Approval needed", Body: body, Ref: "req_1",
				Status:  []card.Block{card.Line(card.Words("Deferred by "), card.Literal(line), card.Words("."))},
				Buttons: [][]card.Button{{{Label: "Approve", Data: "yes"}}},
			}, r.bot.Fits)
			sent := r.send(r.ann.DM, c)
			if !sent.Live.None() {
				t.Fatalf("%q has %+v", sent.Text, sent.Live)
			}
			for _, b := range c.Body {
				if !strings.Contains(sent.Text, strings.TrimSpace(b.Text)) {
					t.Fatalf("%q is missing from %q", b.Text, sent.Text)
				}
			}
			if err := r.bot.Edit(t.Context(), sent.Chat, sent.ID, c); err != nil {
				t.Fatal(err)
			}
			if edited, _ := r.Message(sent.Chat, sent.ID); edited.Text != sent.Text || !edited.Live.None() {
				t.Fatalf("sent %+v, edited %+v", sent, edited)
			}
		}
	})
}
