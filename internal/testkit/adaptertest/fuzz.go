package adaptertest

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/markdown"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// FuzzCard checks that a card with any text is accepted, loses nothing and is inert, when
// it is sent and when it is edited. It is for a platform whose bot may write first.
func FuzzCard[P emulator.Platform, A mediation.Adapter](f *testing.F, connect func(testing.TB, *slog.Logger) (P, A)) {
	for _, s := range []string{
		"", " ", "<!channel> @everyone <@1>", "```\n*a* \\`", "[a](https://example.com) &amp;", "\u202e\x00\xff😀", "> # a\n\n\n\n- b\t||c||",
	} {
		f.Add(s, s, uint16(0))
		f.Add("Deploy?", s, uint16(900))
	}
	f.Fuzz(func(t *testing.T, line, text string, repeats uint16) {
		chat, adapter := connect(t, slog.New(slog.DiscardHandler))
		to := mediation.Destination{Chat: chat.NewUser("ann").DM.Chat}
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
			}, adapter.Fits)
			id, err := adapter.Send(t.Context(), to, c)
			sent, found := chat.Message(to.Chat, id)
			if err != nil || !found {
				t.Fatalf("the card was not posted: %v", err)
			}
			if !sent.Live.None() {
				t.Fatalf("%q has %+v", sent.Text, sent.Live)
			}
			for _, b := range c.Body {
				if !strings.Contains(sent.Text, strings.TrimSpace(b.Text)) {
					t.Fatalf("%q is missing from %q", b.Text, sent.Text)
				}
			}
			if err := adapter.Edit(t.Context(), to.Chat, id, c); err != nil {
				t.Fatal(err)
			}
			if edited, _ := chat.Message(to.Chat, id); edited.Text != sent.Text || !edited.Live.None() {
				t.Fatalf("sent %+v, edited %+v", sent, edited)
			}
		}
	})
}
