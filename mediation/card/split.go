package card

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Split returns cards that each satisfy fits and that together show all of c's
// Body, in order. It cuts between blocks where it can, or else after a line, a
// word or, lastly, a character, and the pieces of a block keep its kind. The
// first card has the Heading, and each has the Ref.
//
// It is for a card with nothing else. fits must accept one with any one character.
func Split(c Card, fits func(Card) bool) (parts []Card) {
	for rest := c.Body; len(rest) > 0; {
		part := Card{Ref: c.Ref}
		if len(parts) == 0 {
			part.Heading = c.Heading
		}
		part.Body, rest = splitter(func(body []Block) bool {
			with := part
			with.Body = body
			// A platform refuses a blank message, but text may yet follow.
			return blank(body) || fits(with)
		}).take(rest)
		if !blank(part.Body) {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return []Card{c}
	}
	return parts
}

func blank(blocks []Block) bool {
	return !slices.ContainsFunc(blocks, func(b Block) bool { return strings.TrimSpace(b.Label+b.Content()) != "" })
}

// splitter reports whether a body fits one part.
type splitter func([]Block) bool

// take returns the body of the next part, which is never empty, and what is left.
func (fits splitter) take(blocks []Block) (body, rest []Block) {
	n, alone := 0, fits.reach(nil, blocks[0])
	if alone == len(blocks[0].Content()) {
		n = largest(1, len(blocks), func(n int) bool { return fits(blocks[:n]) })
		if n == len(blocks) {
			return blocks, nil
		}
		alone = fits.reach(nil, blocks[n])
	}
	body, next, text := blocks[:n:n], blocks[n], blocks[n].Content()
	// A block is cut here only as finely as it would be in a part of its own.
	var end int
	switch {
	case alone == len(text):
	case strings.Contains(strings.TrimLeft(text[:alone], "\n"), "\n"):
		end = fits.cut(body, next, alone, afterLine)
	case strings.Contains(strings.TrimSpace(text[:alone]), " "):
		end = fits.cut(body, next, alone, afterWord)
	}
	if end == 0 && n > 0 {
		return body, blocks[n:]
	}
	if end == 0 {
		_, least := utf8.DecodeRuneInString(text)
		end = max(least, fits.cut(nil, next, alone, afterCharacter))
	}
	return append(body, next.slice(0, end)), slices.Concat([]Block{next.slice(end, len(text))}, blocks[n+1:])
}

// reach returns how many bytes of b's content fit after body.
func (fits splitter) reach(body []Block, b Block) int {
	text := b.Content()
	return runeStart(text, largest(0, len(text), func(n int) bool {
		return fits(append(body, b.slice(0, runeStart(text, n))))
	}))
}

// cut returns the last boundary in b up to which it fits after body, or 0.
// alone is b's reach in a part of its own.
func (fits splitter) cut(body []Block, b Block, alone int, boundary func(text string, limit int) int) int {
	text, limit := b.Content(), alone
	if len(body) > 0 {
		limit = fits.reach(body, b)
	}
	end := boundary(text, limit)
	// Less text can take more space, when it needs other markup.
	for end > 0 && !fits(append(body, b.slice(0, end))) {
		end = boundary(text, runeStart(text, end-1))
	}
	return end
}

func runeStart(text string, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

func afterLine(text string, limit int) int { return strings.LastIndexByte(text[:limit], '\n') + 1 }

func afterWord(text string, limit int) int {
	return outsideMark(text, strings.LastIndexByte(text[:limit], ' ')+1)
}

// afterCharacter keeps accents and the parts of an emoji together, unless that leaves nothing.
func afterCharacter(text string, limit int) int {
	for end := outsideMark(text, limit); end > 0; end = runeStart(text, end-1) {
		before, _ := utf8.DecodeLastRuneInString(text[:end])
		after, _ := utf8.DecodeRuneInString(text[end:])
		isSkinTone := after >= 0x1F3FB && after <= 0x1F3FF
		if before != 0x200D && !isSkinTone && !isCombining(after) && !isInvisible(after) {
			return end
		}
	}
	return limit
}

// outsideMark moves a cut that is inside a mark to the mark's start.
func outsideMark(text string, end int) int {
	from := max(0, end-maxMark)
	open := strings.LastIndex(text[from:end], markOpen)
	if open >= 0 && !strings.Contains(text[from+open:end], markClose) {
		return from + open
	}
	return end
}

// Content returns all of a block's text but its label.
func (b Block) Content() string {
	if len(b.Spans) == 0 {
		return b.Text
	}
	var text strings.Builder
	for _, s := range b.Spans {
		text.WriteString(s.Text)
	}
	return text.String()
}

// slice returns the block that has these bytes of b's content. The label stays with the start.
func (b Block) slice(from, to int) Block {
	piece := Block{Kind: b.Kind, Folds: b.Folds}
	if from == 0 {
		piece.Label, piece.LiteralLabel = b.Label, b.LiteralLabel
	}
	if len(b.Spans) == 0 {
		piece.Text = b.Text[from:to]
	}
	for _, s := range b.Spans {
		if to <= 0 {
			break
		}
		n := len(s.Text)
		if from < n {
			s.Text = s.Text[max(from, 0):min(to, n)]
			piece.Spans = append(piece.Spans, s)
		}
		from, to = from-n, to-n
	}
	return piece
}
