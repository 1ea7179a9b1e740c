package card

import "strings"

// Style says how a span is set. A renderer may leave out a style, but no text.
type Style struct {
	Bold, Italic, Strike, Code bool
}

// Styled returns a paragraph of text from outside. Its spans may hold newlines.
func Styled(spans ...Span) Block {
	b := Block{Kind: KindStyled}
	for len(spans) > 0 {
		// Spans of one style are revealed together, as a character may depend on its neighbours.
		var text strings.Builder
		style := spans[0].Style
		for ; len(spans) > 0 && (spans[0].Style == style || spans[0].Text == ""); spans = spans[1:] {
			text.WriteString(spans[0].Text)
		}
		if text.Len() > 0 {
			b.Spans = append(b.Spans, Span{Text: Reveal(text.String()), Literal: true, Style: style})
		}
	}
	return b
}
