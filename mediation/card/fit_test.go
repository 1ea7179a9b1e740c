package card

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/gateway/gateway/internal/testkit/proptest"
)

// budget measures as an adapter would: in UTF-16 units, after escaping, with markup.
func budget(units int) func(Card) bool {
	return func(c Card) bool {
		text := c.Heading + PlainText(c.Body) + PlainText(c.Status) + c.Ref
		for _, l := range c.Links {
			text += l.URL
		}
		text = strings.ReplaceAll(text, "&", "&amp;")
		return len(utf16.Encode([]rune(text)))+8*(len(c.Body)+len(c.Status)) <= units && len(c.Body) <= 40 && len(c.Buttons) <= 5
	}
}

func TestSmallCardIsUntouchedAndCheap(t *testing.T) {
	c := Card{Heading: "Approval needed", Body: []Block{Title("Deploy"), Code("Command", "make")}, Status: []Block{Line(Words("Open"))}, Ref: "r1"}
	calls := 0
	got, whole := Fit(c, func(c Card) bool { calls++; return budget(2000)(c) })
	if !reflect.DeepEqual(got, c) || whole != nil || calls > 2 {
		t.Errorf("got %+v and %q in %d calls", got, whole, calls)
	}
}

func TestLongBodyGoesWholeAsAFileAndTheCardCountsWhatItOmits(t *testing.T) {
	script := strings.Repeat("é", 1<<19)
	c := Card{Body: []Block{Title("Deploy"), Code("Script", script), Fact("Host", "db1")}}
	measured := 0
	got, whole := Fit(c, func(c Card) bool { measured += size(c.Body); return budget(2000)(c) })

	if want := "Deploy\n\nScript:\n" + script + "\n\nHost: db1\n"; string(whole) != want {
		t.Errorf("the file has %d bytes, want %d", len(whole), len(want))
	}
	if len(got.Body) != 4 || got.Body[0].Text != "Deploy" || got.Body[2].Text != "db1" {
		t.Fatalf("the short blocks did not survive: %+v", got.Body)
	}
	shown := strings.Count(got.Body[1].Text, "é")
	want := strconv.Itoa(1<<19-shown) + " characters omitted. The whole is in the file sent before this card."
	if notice := PlainText(got.Body[3:]); notice != want || shown < 1200 {
		t.Errorf("with %d shown the notice is %q, want %q", shown, notice, want)
	}
	if measured > 1<<20 {
		t.Errorf("measured %d characters; the body should be measured whole only once", measured)
	}
	if c.Body[1].Text != script {
		t.Error("the caller's card was changed")
	}
}

func TestTooManyBlocksAreDroppedFromTheEnd(t *testing.T) {
	body := append([]Block{Title("Deploy")}, slices.Repeat([]Block{Fact("k", "v")}, 10000)...)
	got, whole := Fit(Card{Body: body}, budget(4096))
	if len(got.Body) != 40 || got.Body[0].Text != "Deploy" || whole == nil || !strings.HasPrefix(PlainText(got.Body[39:]), "19924 characters omitted") {
		t.Errorf("got %d blocks: %q", len(got.Body), PlainText(got.Body))
	}
}

func TestLongReasonIsCutWithoutTouchingTheBody(t *testing.T) {
	c := Card{Body: []Block{Title("Deploy")}, Status: []Block{Line(Words("Denied by "), Literal("Ada")), Prose("Reason", strings.Repeat("&", 32000))}}
	got, whole := Fit(c, budget(2000))
	status := PlainText(got.Status)
	want := strconv.Itoa(32000-strings.Count(status, "&")) + " characters not shown."
	if whole != nil || !reflect.DeepEqual(got.Body, c.Body) || !strings.HasPrefix(status, "Denied by Ada") || !strings.HasSuffix(status, want) {
		t.Errorf("got %q", status)
	}
}

func TestLinksYieldToTheBody(t *testing.T) {
	c := Card{Body: []Block{Title("Deploy")}, Links: []Link{{URL: "https://example.com"}, {URL: strings.Repeat("x", 3000)}}}
	if got, whole := Fit(c, budget(2000)); len(got.Links) != 1 || whole != nil || len(got.Body) != 1 {
		t.Errorf("got %d links and %+v", len(got.Links), got.Body)
	}
}

func TestEveryCardFitsAndIsCutAlikeInEveryRevision(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(proptest.Joined("a", "&", "😀", "\u202E", "\n", "é").Draw(t, "unit"), rapid.SampledFrom([]int{1, 1, 10, 200}).Draw(t, "times"))
	})
	blocks := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Block {
		s := text.Draw(t, "text")
		return rapid.SampledFrom([]Block{Title(s), Fact("Host", s), Code("Command", s), Diff("Edit", "", s), Line(Words("By "), Literal(s))}).Draw(t, "block")
	}), 0, 12)
	rapid.Check(t, func(t *rapid.T) {
		fits := budget(rapid.IntRange(2000, 4096).Draw(t, "budget"))
		first := Card{Body: blocks.Draw(t, "body"), Ref: "r1"}
		later := first
		later.Heading, later.Status = text.Draw(t, "heading"), blocks.Draw(t, "status")
		later.Buttons = make([][]Button, rapid.IntRange(0, 7).Draw(t, "rows"))

		a, wholeA := Fit(first, fits)
		b, wholeB := Fit(later, fits)
		if !fits(a) || !fits(b) {
			t.Fatal("the result does not fit")
		}
		if !reflect.DeepEqual(a.Body, b.Body) || string(wholeA) != string(wholeB) {
			t.Fatal("the cut depends on what changes")
		}
		if (wholeA == nil) != reflect.DeepEqual(a.Body, first.Body) {
			t.Fatal("a file must go exactly when the body is cut")
		}
		shown := PlainText(b.Body) + PlainText(b.Status)
		if !utf8.ValidString(shown) || strings.Count(shown, markOpen) != strings.Count(shown, markClose) {
			t.Fatalf("cut inside a character or a mark: %q", shown)
		}
	})
}

func TestStyledTextIsCutAsOneTextAndCounted(t *testing.T) {
	long := Styled(slices.Repeat([]Span{{Text: "é"}, {Text: "é", Style: Style{Bold: true}}}, 2000)...)
	got, _ := Fit(Card{Status: []Block{long}}, budget(1000))
	status := PlainText(got.Status)
	shown := strings.Count(status, "é")
	if shown < 900 || !strings.HasSuffix(status, "é…\n\n"+strconv.Itoa(4000-shown)+" characters not shown.") {
		t.Errorf("got %q", status)
	}
}

func TestBodyIsCutAlikeOnEveryPageAndTheFileHasWhatAnyPageLacks(t *testing.T) {
	for name, c := range map[string]struct {
		body, page           int
		bodyFiled, pageFiled bool
	}{
		"all fits":               {body: 300, page: 300},
		"the body yields":        {body: 900, page: 900, bodyFiled: true},
		"a page can never fit":   {body: 10, page: 3000, bodyFiled: true, pageFiled: true},
		"neither of the two fit": {body: 3000, page: 3000, bodyFiled: true, pageFiled: true},
	} {
		body, long := strings.Repeat("ß", c.body), strings.Repeat("é", c.page)
		pages := [][]Block{{Prose("", "short")}, {Prose("", long)}}
		first, file := Fit(Card{Body: []Block{Prose("", body)}, Pages: pages, Status: pages[0]}, budget(2000))
		second, sameFile := Fit(Card{Body: []Block{Prose("", body)}, Pages: pages, Status: pages[1]}, budget(2000))
		if !budget(2000)(first) || !budget(2000)(second) || !reflect.DeepEqual(first.Body, second.Body) || !slices.Equal(file, sameFile) {
			t.Errorf("%s: the cards do not fit, or are cut differently", name)
		}
		if strings.Contains(string(file), body) != c.bodyFiled || strings.Contains(string(file), long) != c.pageFiled ||
			strings.Contains(PlainText(first.Body), "in the file") != c.bodyFiled {
			t.Errorf("%s: the file has %d bytes, and the card says %q", name, len(file), PlainText(first.Body))
		}
		if strings.Contains(PlainText(second.Status), long) == c.pageFiled {
			t.Errorf("%s: the long page shows as %q", name, PlainText(second.Status))
		}
	}
}
