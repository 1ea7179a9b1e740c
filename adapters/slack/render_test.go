package slack

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation/card"
)

func TestCardShowsItsPartsInOrder(t *testing.T) {
	r := newRig(t)
	c := question()
	c.Body = append(c.Body, card.Fact("Host", "build-7"), card.Fact("Folder", ""), card.Code("Command", "make\n  all\n"), card.Prose("", "Why not"))
	c.Status = []card.Block{card.Line(card.Words("Deferred by "), card.Literal("ann"))}
	const want = "Approval needed · Deploy?\nHost: build-7\nFolder: (empty)\nCommand\nmake\n  all\nWhy not\nDeferred by ann\nRef req_1"
	if got := r.send(r.ann.DM, c).Text; got != want {
		t.Errorf("the card reads\n%s", got)
	}
	if got := r.Calls()[0].Params["text"]; !strings.HasPrefix(got, "Approval needed · Deploy?\nHost: build-7\n") {
		t.Errorf("the notification reads %q", got)
	}
}

func TestWhateverFitsIsAcceptedWholeAndInert(t *testing.T) {
	r := newRig(t)
	random := rand.New(rand.NewPCG(3, 7))
	pieces := []string{"<!channel>", "<@U012AB3CD>", "@here", "```", "*b*", "&amp;", "https://example.com", ":smile:", "😀", "漢", `"\`, "\nx", "a b"}
	text := func(most int) (s string) {
		for range 1 + random.IntN(most) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	first, fitted := r.send(r.ann.DM, question()), 0
	const cards = 150
	for range cards {
		c := question()
		c.Body = []card.Block{card.Title(text(20)), card.Code("Command", text(900))}
		for range random.IntN(40) {
			c.Body = append(c.Body, card.Fact("Label", text(4)))
		}
		if !r.bot.Fits(c) {
			continue
		}
		fitted++
		if err := r.bot.Edit(t.Context(), first.Chat, first.ID, c); err != nil {
			t.Fatal(err)
		}
		edited, _ := r.Message(first.Chat, first.ID)
		sent := r.send(r.ann.DM, c)
		if !sent.Live.None() || !edited.Live.None() || sent.Text != edited.Text {
			t.Fatalf("sent %+v, edited %+v", sent, edited)
		}
		for _, b := range c.Body {
			if !strings.Contains(sent.Text, b.Text) {
				t.Fatalf("%q is missing from %q", b.Text, sent.Text)
			}
		}
	}
	if fitted < cards/4 || fitted == cards {
		t.Errorf("%d of %d cards fitted, so the limit went untested", fitted, cards)
	}
}

func TestWhatSlackWouldRefuseDoesNotFit(t *testing.T) {
	r := newRig(t)
	for name, spoil := range map[string]func(*card.Card){
		"no text":      func(c *card.Card) { *c = card.Card{Heading: " "} },
		"a long label": func(c *card.Card) { c.Buttons[0][0].Label = strings.Repeat("😀", 38) },
		"no data":      func(c *card.Card) { c.Buttons[0][0].Data = "" },
		"large blocks": func(c *card.Card) { c.Body = []card.Block{card.Code("", strings.Repeat("<", 2500))} },
	} {
		c := question()
		if spoil(&c); r.bot.Fits(c) {
			t.Errorf("a card with %s fits", name)
		}
	}
}

func TestLinkIsLeftOutRatherThanCut(t *testing.T) {
	r := newRig(t)
	c, host := question(), strings.Repeat("a.", 40)+"example.com"
	c.Links = append(c.Links, card.Link{Label: host, URL: "https://" + host}, card.Link{Label: "example.org", URL: "https://example.org/" + strings.Repeat("a", 3000)})
	if got := fmt.Sprint(r.send(r.ann.DM, c).Buttons[0]); got != "[{example.com  https://example.com/7}]" {
		t.Errorf("the links are %s", got)
	}
}

func TestCardNotifiesItsPeopleAndNobodyElse(t *testing.T) {
	r := newRig(t)
	bob, c := r.NewUser("bob"), question()
	c.Body = append(c.Body, card.Prose("", "<@"+bob.ID+"> <!channel>"))
	c.Notify = []card.Mention{{User: "T1/" + r.ann.ID, Name: "<!here>"}, {User: "T1/here"}, {User: "12345"}}
	if m := r.send(emulator.Place{Chat: r.NewGroup("ops")}, c); !slices.Equal(m.Notified, []string{r.ann.ID}) || len(m.Live.Mentions) != 1 {
		t.Errorf("it notified %q, and mentions %q", m.Notified, m.Live.Mentions)
	}
}

func TestTimeIsLeftToEachReadersApp(t *testing.T) {
	r := newRig(t)
	c := question()
	c.Status = []card.Block{card.Line(card.Dated("Expires ", time.Unix(86400, 0), time.UTC, ".")...)}
	m := r.send(r.ann.DM, c)
	if blocks := r.Calls()[0].Params["blocks"]; !strings.Contains(blocks, `{"type":"date","timestamp":86400,`) || !strings.Contains(m.Text, "Expires Fri 2 Jan 00:00 UTC.") {
		t.Errorf("%s reads %q", blocks, m.Text)
	}
}

func TestPushTextHasANotificationsMessage(t *testing.T) {
	r := newRig(t)
	c := card.Card{Heading: "Notification", Ref: "ntf_1", Body: []card.Block{
		card.Fact("Agent", "ci"), card.Styled(card.Span{Text: "Build <7> passed\n\n" + strings.Repeat("and more ", 100)}),
	}}
	if got := r.send(r.ann.DM, c).Push; !strings.Contains(got, "ci\nBuild <7> passed\nand more") || len([]rune(got)) > maxPreview {
		t.Errorf("the notification reads %q", got)
	}
}

func TestPushTextSetsABoxsLinesApart(t *testing.T) {
	body := []card.Block{card.Title("Ship?"), card.Prose("", "Agent: root\n\nApproved by ann."), card.Fact("Agent", "ci")}
	const want = "Approval needed · Ship?\n▎ Agent: root\n▎ Approved by ann.\nAgent: ci"
	if got := preview(card.Card{Heading: "Approval needed", Body: body}); got != want {
		t.Errorf("the notification reads %q", got)
	}
}
