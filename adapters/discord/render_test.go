package discord

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func hostile(rng *rand.Rand, breaks ...string) string {
	pieces := append([]string{"`", "``", "```", "\\", "*", "**", "_", "||", "~~", " ", "  ", "> ", "# ", "-# ", "- ", "1. ", "x", "go", "😀",
		"@everyone", "<@1>", "<t:1>", ":smile:", "[a](https://example.com)", "https://example.com", "discord.gg/a", footer(nil, "req_9")}, breaks...)
	var text strings.Builder
	for range 1 + rng.IntN(8) {
		text.WriteString(pieces[rng.IntN(len(pieces))])
	}
	return text.String()
}

func TestEveryCharacterOfACardIsShownAndInert(t *testing.T) {
	r := newRig(t)
	rng := rand.New(rand.NewPCG(3, 7))
	for range 400 {
		title, first, second, words := hostile(rng), hostile(rng), hostile(rng), hostile(rng)
		code := card.Code("Command", hostile(rng, "\n", "\n", "\n\n", "\t"))
		if adapterkit.Blank(title) || adapterkit.Blank(code.Text) {
			continue
		}
		c := card.Card{Heading: "Heading", Ref: "req_1", Body: []card.Block{
			card.Title(title), code, card.Line(card.Literal(first), card.Literal(second), card.Words(words+".")),
		}}
		label := "Command: "
		if adapterkit.Compact(c).Body[1].Multiline() {
			label = "Command\n"
		}
		want := fmt.Sprintf("Heading · %s\n%s%s\n%s%s%s.\nRef req_1", title, label, strings.TrimSuffix(code.Text, "\n"), first, second, words)
		if _, m := r.send(r.ann.DM, c); m.Text != want || !m.Live.None() || readRef(render(c)) != c.Ref {
			t.Fatalf("%q\nshows as %q\n    want %q\nwith %+v", render(c), m.Text, want, m.Live)
		}
		c.Ref, c.Body = "", c.Body[:1+rng.IntN(2)]
		if got := readRef(render(c)); got != "" {
			t.Fatalf("%q poses as the card of %q", render(c), got)
		}
	}
}

func TestLongestAnswersAndFormsAreAcceptedAndInert(t *testing.T) {
	r := newRig(t)
	long := strings.Repeat("`*\n@everyone ```", 400)
	form := &mediation.Form{Title: "Note", Label: "Why", About: long, Placeholder: long, Data: "data"}
	r.in.answer = mediation.Answer{Toast: long, Form: form}
	r.listen()
	_, m := r.send(r.ann.DM, sample("req_1"))
	press := r.dc.Press(r.ann, m, "Deny")
	emulator.WaitAcked(t, r.dc, press)
	shown, _ := r.dc.Form(press)
	if !strings.HasPrefix(shown.Text, long[:100]) || !shown.Live.None() {
		t.Fatalf("the form is %+v", shown)
	}
	// A submission cannot be answered with another form.
	if toast := emulator.WaitToast(t, r.dc, r.dc.Submit(r.ann, shown, "No")); !strings.HasPrefix(toast.Text, long[:900]) || !strings.HasSuffix(toast.Text, "…") {
		t.Errorf("the answer is %q", toast.Text)
	}
}

func TestFitsCountsUnitsAfterEscaping(t *testing.T) {
	var b Bot
	for text, want := range map[string]bool{
		strings.Repeat("a", 1998): true, strings.Repeat("a", 1999): false,
		strings.Repeat("😀", 999): true, strings.Repeat("😀", 1000): false,
		strings.Repeat("`", 1000): true, strings.Repeat("`", 1001): false, " ": false,
	} {
		if got := b.Fits(card.Card{Body: []card.Block{{Kind: card.KindTitle, Text: text}}}); got != want {
			t.Errorf("%d bytes of %.1q: fits is %t", len(text), text, got)
		}
	}
}

func TestLinksTakeOnlyTheRoomThatButtonsLeave(t *testing.T) {
	r := newRig(t)
	c := sample("req_1")
	c.Links = nil
	for _, address := range []string{"http://localhost:8787/", "https://a_b.example/", "https://example.com:0/", "https://example.com/" + strings.Repeat("a", maxLink)} {
		c.Links = append(c.Links, card.Link{Label: "refused", URL: address})
	}
	for i := range 30 {
		c.Links = append(c.Links, card.Link{Label: "example.com", URL: fmt.Sprint("https://example.com/", i)})
	}
	_, m := r.send(r.ann.DM, c)
	if _, refused := m.Button("refused"); refused || len(m.Buttons) != maxRows || m.Buttons[maxRows-1][0].Data != "yes" {
		t.Errorf("the buttons are %+v", m.Buttons)
	}
}
