package card

import "strings"

// PlainText returns blocks as text without markup and without a final newline.
// A blank line sets each block of several lines apart.
func PlainText(blocks []Block) string {
	var out strings.Builder
	for i, b := range blocks {
		if i > 0 {
			out.WriteByte('\n')
			if b.Multiline() || blocks[i-1].Multiline() {
				out.WriteByte('\n')
			}
		}
		switch {
		case b.Label != "" && b.Multiline():
			out.WriteString(b.Label + ":\n")
		case b.Label != "":
			out.WriteString(b.Label + ": ")
		}
		out.WriteString(b.Content())
	}
	return out.String()
}

// Multiline reports whether a block's kind may have several lines.
func (b Block) Multiline() bool {
	return b.Kind != KindLine && b.Kind != KindTitle && b.Kind != KindFact
}
