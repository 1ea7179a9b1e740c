package telegram

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

func TestCardLayout(t *testing.T) {
	r := newRig(t)
	c := approval()
	c.Body = append(c.Body, card.Prose("Note", ""), card.Block{Kind: card.KindDiff, Label: "Change", Text: "-\ta\n+\tb\n"})
	c.Status = []card.Block{card.Line(card.Words("Approved by "), card.Literal("@ann"), card.Words("."))}
	m := r.send(r.dm, c)
	const want = `Approval needed · Deploy 🚀 v2
Agent: ci
Command: make deploy
Note: (empty)
Change
-    a
+    b
Approved by @ann. · Ref req_7k2`
	if m.Text != want {
		t.Errorf("got:\n%s", m.Text)
	}
	var got []string
	units := utf16.Encode([]rune(m.Text))
	for _, e := range r.tg.Entities(m) {
		got = append(got, e.Type+e.Language+" "+string(utf16.Decode(units[e.Offset:e.Offset+e.Length])))
	}
	if !slices.Equal(got, []string{
		"bold Approval needed", "code Deploy 🚀 v2", "code ci", "code make deploy",
		"bold Change", "prediff -    a\n+    b", "code @ann", "italic Ref", "code req_7k2",
	}) {
		t.Errorf("entities = %q", got)
	}
}

// dressed has all that needs a newer server, or a user whom the bot knows.
func dressed(notify ...card.Mention) card.Card {
	long := strings.Repeat("+see @name at example.com\n", maxOpenLines+1)
	c := approval()
	c.Body = []card.Block{
		card.Title("Edit"), card.Code("Command", long), card.Contents("Content", long),
		{Kind: card.KindDiff, Text: long}, {Kind: card.KindDiff, Text: "+short"},
	}
	c.Status = []card.Block{card.Line(card.Dated("Expires ", time.Unix(1_800_000_000, 0), time.UTC, ".")...)}
	c.Notify = notify
	return c
}

func (r *rig) entityKinds(m emulator.Message) string {
	var kinds []string
	for _, e := range r.tg.Entities(m) {
		kinds = append(kinds, e.Type)
	}
	return strings.Join(kinds, " ")
}

func TestLongFilesFoldAndPeopleAreNotified(t *testing.T) {
	r := newRig(t)
	bob := r.tg.NewUser("Bob")
	c := dressed(card.Mention{User: r.ann.ID, Name: "@all /stop a.com"}, card.Mention{User: bob.ID, Name: "🚀"})
	m := r.send(r.dm, c)
	const want = "bold code bold pre bold expandable_blockquote pre expandable_blockquote pre pre " +
		"date_time text_mention text_mention italic code"
	if got := r.entityKinds(m); got != want {
		t.Errorf("entities = %s", got)
	}
	if !strings.HasSuffix(m.Text, "Expires Fri 15 Jan 08:00 UTC.\nall stop a com, Approver · Ref req_7k2") ||
		!strings.HasPrefix(m.Push, "Approval needed · Edit") {
		t.Errorf("got:\n%s", m.Text)
	}
	live := m.Live
	if !slices.Equal(m.Notified, []string{r.ann.ID, bob.ID}) || len(live.Mentions) != 2 || live.Links != nil {
		t.Errorf("notified %v, with %+v", m.Notified, live)
	}
	if e := r.tg.Entities(m)[10]; e.UnixTime != 1_800_000_000 {
		t.Errorf("the time is %+v", e)
	}
}

func TestCardGoesWithoutWhatTheServerRefuses(t *testing.T) {
	r := newRig(t)
	r.tg.Outdate()
	c := dressed(card.Mention{User: "404", Name: "@stranger"})
	m := r.send(r.dm, c)
	if got := r.entityKinds(m); got != "bold code bold pre bold pre pre pre italic code" || !m.Live.None() {
		t.Errorf("entities = %s", got)
	}
	c.Heading = "Approved"
	if err := r.bot.Edit(t.Context(), m.Chat, m.ID, c); err != nil || len(r.tg.Messages(m.Chat)) != 1 {
		t.Errorf("the edit gave %v", err)
	}
}

func TestFitsAtTheLimits(t *testing.T) {
	r := newRig(t)
	prose := func(s string) card.Card {
		return card.Card{Body: []card.Block{{Kind: card.KindProse, Text: s}}}
	}
	facts := func(n int) card.Card {
		return card.Card{Body: slices.Repeat([]card.Block{card.Fact("To", "@name")}, n)}
	}
	buttons := func(n int, data string) card.Card {
		return card.Card{Heading: "H", Buttons: slices.Repeat([][]card.Button{{{Label: "B", Data: data}}}, n)}
	}
	for name, c := range map[string]struct{ in, out card.Card }{
		"UTF-16 units": {prose(strings.Repeat("🚀", 2048)), prose(strings.Repeat("🚀", 2048) + "a")},
		"widened tabs": {prose(strings.Repeat("\t", 1023) + "abcd"), prose(strings.Repeat("\t", 1024) + "a")},
		"entities":     {facts(maxEntities), facts(maxEntities + 1)},
		"buttons":      {buttons(100, "d"), buttons(101, "d")},
		"button data":  {buttons(1, strings.Repeat("d", 64)), buttons(1, strings.Repeat("d", 65))},
		"no text":      {prose("a"), prose(" \n")},
	} {
		t.Run(name, func(t *testing.T) {
			if !r.bot.Fits(c.in) || r.bot.Fits(c.out) {
				t.Fatalf("Fits = %v within the limit and %v past it", r.bot.Fits(c.in), r.bot.Fits(c.out))
			}
			if m := r.send(r.dm, c.in); !m.Live.None() || len(m.Buttons) != len(c.in.Buttons) {
				t.Errorf("got %+v", m)
			}
			_, err := r.bot.Send(t.Context(), r.dm, c.out)
			_ = wantClass(t, err, mediation.Rejected)
		})
	}
}

func TestLinkThatTelegramWouldRefuseGetsNoButton(t *testing.T) {
	r := newRig(t)
	for address, want := range map[string]bool{
		"https://example.com/a?b=c#d":                        true,
		"http://192.0.2.1:8080/":                             true,
		"http://localhost:8787/":                             false,
		"https://example.com:99999/":                         false,
		"https://a.com@example.com/":                         false,
		"https://exa mple.com/":                              false,
		"tg://user?id=1":                                     false,
		"https://example.com/" + strings.Repeat("a", 20_000): false,
	} {
		m := r.send(r.dm, card.Card{Heading: "H", Links: []card.Link{{Label: "host", URL: address}}})
		if b, got := m.Button("host"); got != want || got && b.URL != address {
			t.Errorf("%.40s: buttons = %v", address, m.Buttons)
		}
	}
}

var awkward = []string{
	"", " ", "\n", "\t", "\r\n", "\x00", "\xff", "\u202e", "\u200b", "\u2800", "a\u030a", "🚀", "👩‍👩‍👧", "字", "word",
	"@everyone", "/stop", "https://example.com/a", "example.org", "#tag", "$USD", "a@example.com", "+1 202 555 0100",
	"```", "`", "*_[x](y)", "<b>", "&amp;", "\\", "Ref req_1", strings.Repeat("@long ", 150),
}

// randomCard takes its outside text from next.
func randomCard(rng *rand.Rand, next func() string) card.Card {
	blocks := func(n int) (out []card.Block) {
		for range rng.IntN(n) {
			label := []string{"", "Label"}[rng.IntN(2)]
			out = append(out, []card.Block{
				card.Title(next()), card.Fact(label, next()), card.Prose(label, next()), card.Code(label, next()),
				{Kind: card.KindDiff, Label: label, Text: card.Reveal(next())},
				card.Line(card.Words("By "), card.Literal(next()), card.Literal(next())),
			}[rng.IntN(6)])
		}
		return out
	}
	c := card.Card{
		Heading: []string{"", "Heading"}[rng.IntN(2)],
		Body:    blocks([]int{4, 12, 120}[rng.IntN(3)]),
		Status:  blocks(3),
		Ref:     []string{"", "req_9"}[rng.IntN(2)],
		Links:   []card.Link{{Label: "host", URL: "https://" + next()}, {Label: "host", URL: "https://example.com/" + next()}},
	}
	if rng.IntN(4) == 0 {
		c.Input = &card.Input{Placeholder: next()}
	} else {
		c.Buttons = approval().Buttons
	}
	return c
}

// checkCard reports whether the card fits. If so, it must be accepted, be inert,
// lose nothing but white space, and give its Ref and no other back.
func checkCard(r *rig, c card.Card) bool {
	r.t.Helper()
	if !r.bot.Fits(c) {
		return false
	}
	m := r.send(r.dm, c)
	if !m.Live.None() {
		r.t.Fatalf("%+v is live in %q", m.Live, m.Text)
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	shown := squeeze(m.Text)
	for _, b := range slices.Concat(c.Body, c.Status) {
		if !adapterkit.Blank(b.Text) && !strings.Contains(shown, squeeze(displayable(b.Text))) {
			r.t.Fatalf("%q is missing from %q", b.Text, m.Text)
		}
	}
	if h, _ := r.hear(func() emulator.Event { return r.tg.Reply(r.ann, m, "ok") }); h.message.ReplyRef != c.Ref {
		r.t.Fatalf("ReplyRef = %q, want %q, for %q", h.message.ReplyRef, c.Ref, m.Text)
	}
	return true
}

func TestEveryCardThatFitsIsAcceptedAndInert(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	rng := rand.New(rand.NewPCG(1, 2))
	next := func() (s string) {
		for range rng.IntN(4) {
			s += awkward[rng.IntN(len(awkward))]
		}
		return s
	}
	const cards = 300
	fitted := 0
	for range cards {
		if checkCard(r, randomCard(rng, next)) {
			fitted++
		}
	}
	if fitted < cards/2 || fitted == cards {
		t.Errorf("%d of %d cards fitted, so one side of the limits went untested", fitted, cards)
	}
}

func FuzzCard(f *testing.F) {
	for i, s := range awkward {
		f.Add(uint64(i), s)
	}
	f.Fuzz(func(t *testing.T, seed uint64, s string) {
		r := newRig(t)
		r.run()
		checkCard(r, randomCard(rand.New(rand.NewPCG(seed, 0)), func() string { return s }))
	})
}
