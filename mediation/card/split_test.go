package card

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/gateway/gateway/internal/testkit/proptest"
)

func TestSplitCutsAtTheCoarsestBoundary(t *testing.T) {
	prose := func(texts ...string) (blocks []Block) {
		for _, text := range texts {
			blocks = append(blocks, Styled(Span{Text: text}))
		}
		return blocks
	}
	for name, c := range map[string]struct {
		body []Block
		want []string
	}{
		"nowhere":    {prose("ab", "cd"), []string{"ab\n\ncd"}},
		"blocks":     {prose("ab", "cd ef\ngh ij"), []string{"ab", "cd ef\ngh ij"}},
		"lines":      {prose("ab", "cd\nef gh ij\nkl mn"), []string{"ab\n\ncd\n", "ef gh ij\n", "kl mn"}},
		"words":      {prose("ab", "cd ef ghi jklm nop"), []string{"ab\n\ncd ef ", "ghi jklm nop"}},
		"characters": {prose("😀bcdefghijk😀😀😀"), []string{"😀bcdefghijk😀", "😀😀"}},
		"a mark":     {prose("abcdefgh\u202ei"), []string{"abcdefgh", "⟦U+202E⟧i"}},
		"an emoji":   {prose("abcdefghij👩\u200d👧"), []string{"abcdefghij", "👩\u200d👧"}},
		"an accent":  {prose("abcdefghijke\u0301"), []string{"abcdefghijk", "e\u0301"}},
	} {
		var got []string
		for _, part := range Split(Card{Body: c.body}, func(c Card) bool { return utf8.RuneCountInString(PlainText(c.Body)) <= 12 }) {
			got = append(got, PlainText(part.Body))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// glyph is a visible character and how it is set.
type glyph struct {
	r     rune
	kind  Kind
	style Style
}

func glyphs(blocks []Block) (all []glyph) {
	for _, b := range blocks {
		for _, s := range append([]Span{{Text: b.Label + b.Text}}, b.Spans...) {
			for _, r := range strings.Join(strings.Fields(s.Text), "") {
				all = append(all, glyph{r, b.Kind, s.Style})
			}
		}
	}
	return all
}

func TestSplitKeepsEveryCharacterWithItsKindAndStyle(t *testing.T) {
	text := proptest.Joined("a", "word ", "&", "😀", "\u202E", "\n", "é", strings.Repeat("x", 40))
	blocks := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Block {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		return rapid.SampledFrom([]Block{Code("Log", a), Line(Words("By "), Literal(a)), Styled(Span{Text: a}, Span{Text: b, Style: Style{Code: true}})}).Draw(t, "block")
	}), 1, 8)
	rapid.Check(t, func(t *rapid.T) {
		c, fits := Card{Heading: "H", Body: blocks.Draw(t, "body"), Ref: "r1"}, budget(rapid.IntRange(40, 400).Draw(t, "budget"))
		before, parts := glyphs(c.Body), Split(c, fits)
		var shown []Block
		for i, part := range parts {
			if !fits(part) || part.Ref != c.Ref || (part.Heading == c.Heading) != (i == 0) {
				t.Fatalf("part %d is %+v", i, part)
			}
			shown = append(shown, part.Body...)
		}
		if !slices.Equal(glyphs(shown), before) || !reflect.DeepEqual(Split(c, fits), parts) {
			t.Fatalf("the parts are %+v", parts)
		}
	})
}
