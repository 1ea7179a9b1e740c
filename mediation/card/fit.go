package card

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	headingWidth = 40
	// minText is the shortest that a text is cut before blocks are dropped instead.
	minText = 60
	// minWords spares the gateway's own sentences and labels.
	minWords = 200
	// maxMark is the longest that a mark can be, in bytes.
	maxMark = 48
)

// Fit returns a card that satisfies fits, an adapter's measure after escaping.
//
// If the Body has to be cut, the longest texts go first and then the last
// blocks, a line says how much is omitted, and fullText is the complete Body as
// plain text, to send as a file ahead of the card. Otherwise fullText is nil. The
// cut depends on Body, Pages, Ref and Links alone, so every revision of a card gets the
// same one. A Status that outgrows the space kept for it is cut too, and says so.
//
// fits must accept a card that has only the Ref and that one line.
func Fit(c Card, fits func(Card) bool) (fitted Card, fullText []byte) {
	frame := withLargestStatus(c)
	fitsEveryPage := func(frame Card) bool {
		return fits(frame) && !slices.ContainsFunc(c.Pages, func(page []Block) bool {
			with := frame
			with.Status = slices.Concat(page, frame.Status)
			return !fits(with)
		})
	}
	least := frame
	least.Body, least.Links = start(c.Body), nil
	switch {
	case fitsEveryPage(frame):
	case len(c.Pages) == 0 || fitsEveryPage(least):
		c.Body, c.Links, fullText = fitBody(frame, fitsEveryPage)
	default:
		// Some page will be cut whatever is done, so the file has them all.
		fullText = []byte(PlainText(slices.Concat(c.Body, slices.Concat(c.Pages...))) + "\n")
		c.Body = least.Body
		c.Body[len(c.Body)-1] = Sentence("This is too long for a card. The whole is in the file sent before it.")
		c.Links = nil
	}
	if !fits(c) {
		c = fitRest(c, fits)
	}
	return c, fullText
}

// withLargestStatus returns c with stand-ins for the parts that change between revisions.
func withLargestStatus(c Card) Card {
	words, name := Words(strings.Repeat("x", 25)), Span{Text: strings.Repeat("x", 20), Literal: true}
	button := Button{Label: strings.Repeat("x", 20), Data: strings.Repeat("x", 64)}
	return Card{
		Heading: strings.Repeat("x", headingWidth),
		Body:    c.Body,
		Status:  slices.Repeat([]Block{Line(words, name, words, name)}, 5),
		Ref:     c.Ref,
		Links:   c.Links,
		Buttons: slices.Repeat([][]Button{{button, button, button}}, 3),
	}
}

func fitBody(frame Card, fits func(Card) bool) (body []Block, links []Link, fullText []byte) {
	fitsWith := func(body []Block, links []Link) bool {
		c := frame
		c.Body, c.Links = body, links
		return fits(c)
	}
	// Link buttons only repeat what the Body shows, so they yield to its start.
	least := start(frame.Body)
	links = frame.Links[:largest(0, len(frame.Links), func(n int) bool { return fitsWith(least, frame.Links[:n]) })]
	if len(links) < len(frame.Links) && fitsWith(frame.Body, links) || len(frame.Body) == 0 {
		return frame.Body, links, nil
	}
	body = shorten(frame.Body, omitted, func(body []Block) bool { return fitsWith(body, links) })
	return body, links, []byte(PlainText(frame.Body) + "\n")
}

// start returns the least of a body that is worth showing.
func start(body []Block) []Block {
	return append(clip(body[:min(3, len(body))], minText), omitted(size(body)))
}

func omitted(n int) Block {
	return Sentence(plural(n, "character") + " omitted. The whole is in the file sent before this card.")
}

func notShown(n int) Block { return Sentence(plural(n, "character") + " not shown.") }

// fitRest cuts the parts that change. Only Status is expected to need it.
func fitRest(c Card, fits func(Card) bool) Card {
	status := c.Status
	c.Status = nil
	if !fits(c) {
		c.Heading = cut(c.Heading, headingWidth-1)
		for len(c.Buttons) > 0 && !fits(c) {
			c.Buttons = c.Buttons[:len(c.Buttons)-1]
		}
		if !fits(c) {
			c.Heading, c.Input = "", nil
		}
	}
	fitsWith := func(status []Block) bool {
		with := c
		with.Status = status
		return fits(with)
	}
	if !fitsWith(status) {
		status = shorten(status, notShown, fitsWith)
	}
	if fitsWith(status) {
		c.Status = status
	}
	return c
}

// shorten keeps as many blocks as fit with every text at its shortest, then
// lets the texts grow together, and ends with a notice of what is missing.
func shorten(blocks []Block, notice func(missing int) Block, fits func([]Block) bool) []Block {
	total := size(blocks)
	build := func(count, limit int) []Block {
		kept := clip(blocks[:count], limit)
		return append(kept, notice(total-size(kept)+cuts(blocks, kept)))
	}
	count := largest(0, len(blocks), func(n int) bool { return fits(build(n, minText)) })
	return build(count, largest(minText, total, func(limit int) bool { return fits(build(count, limit)) }))
}

// largest returns the highest n up to high that ok accepts, or low. It climbs
// from low, so that a huge text is never measured whole.
func largest(low, high int, ok func(n int) bool) int {
	for step := 1; low < high; step *= 4 {
		n := min(low+step, high)
		if !ok(n) {
			high = n - 1
			break
		}
		low = n
	}
	for low < high {
		if n := (low + high + 1) / 2; ok(n) {
			low = n
		} else {
			high = n - 1
		}
	}
	return low
}

// clip returns a copy of blocks with each text cut to limit characters.
func clip(blocks []Block, limit int) []Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		b := &blocks[i]
		if b.Kind == KindStyled {
			// Its spans are one text, and may each be short.
			if text := b.Content(); cut(text, limit) != text {
				*b = b.slice(0, len(cut(text, limit))-len("…"))
				b.Spans = append(b.Spans, Span{Text: "…", Literal: true})
			}
			continue
		}
		b.Label, b.Text, b.Spans = cut(b.Label, max(limit, minWords)), cut(b.Text, limit), slices.Clone(b.Spans)
		for j, s := range b.Spans {
			if s.Literal {
				b.Spans[j].Text = cut(s.Text, limit)
			} else {
				b.Spans[j].Text = cut(s.Text, max(limit, minWords))
			}
		}
	}
	return blocks
}

// cut returns text if it has at most limit characters, or else its start and an ellipsis.
func cut(text string, limit int) string {
	end := 0
	for ; limit > 0 && end < len(text); limit-- {
		_, n := utf8.DecodeRuneInString(text[end:])
		end += n
	}
	// An ellipsis in place of one character would save nothing.
	if _, n := utf8.DecodeRuneInString(text[end:]); end+n == len(text) {
		return text
	}
	// Half an emoji would end in a joiner, and after a newline the ellipsis
	// would be a line of a diff that has no sign.
	return strings.TrimRightFunc(text[:outsideMark(text, end)], isInvisible) + "…"
}

// size counts the characters in blocks.
func size(blocks []Block) int {
	n := 0
	for _, b := range blocks {
		n += utf8.RuneCountInString(b.Label) + utf8.RuneCountInString(b.Content())
	}
	return n
}

// cuts counts the ellipses that clip added to kept.
func cuts(original, kept []Block) int {
	n := 0
	count := func(before, after string) {
		if before != after {
			n++
		}
	}
	for i, b := range kept {
		if b.Kind == KindStyled {
			count(original[i].Content(), b.Content())
			continue
		}
		count(original[i].Label, b.Label)
		count(original[i].Text, b.Text)
		for j, s := range b.Spans {
			count(original[i].Spans[j].Text, s.Text)
		}
	}
	return n
}
