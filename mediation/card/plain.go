package card

import "strings"

// PlainText returns blocks as text without markup and without a final newline.
// A blank line sets each block of several lines apart.
func PlainText(blocks []Block) string {
	var out strings.Builder
	for i, b := range blocks {
		if i > 0 {
			out.WriteByte('\n')
			if b.multiline() || blocks[i-1].multiline() {
				out.WriteByte('\n')
			}
		}
		switch {
		case b.Label != "" && b.multiline():
			out.WriteString(b.Label + ":\n")
		case b.Label != "":
			out.WriteString(b.Label + ": ")
		}
		out.WriteString(b.Text)
		for _, s := range b.Spans {
			out.WriteString(s.Text)
		}
	}
	return out.String()
}

func (b Block) multiline() bool {
	return b.Kind == KindProse || b.Kind == KindCode || b.Kind == KindDiff || b.Kind == KindStyled
}
