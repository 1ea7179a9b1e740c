package card

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// Separator goes between the things that share a line.
const Separator = " · "

// spacedDot matches a space and a dot that looks like the Separator's.
var spacedDot = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\pZ[\x{B7}\x{387}\x{1427}\x{16EB}\x{2022}\x{2027}\x{2219}\x{22C5}\x{2E31}` +
		`\x{30FB}\x{A78F}\x{FF65}]`)
})

// RevealSeparators marks each dot in a value that could pass for the start of another fact,
// as in "/a · Host: b". Only its type would tell them apart, and a notification has none.
func RevealSeparators(value string) string {
	end := strings.LastIndexAny(value, ":꞉∶：﹕")
	if end < 0 {
		return value
	}
	return spacedDot().ReplaceAllStringFunc(value[:end], func(match string) string {
		dot, size := utf8.DecodeLastRuneInString(match)
		return match[:len(match)-size] + mark("%U", dot)
	}) + value[end:]
}

// HasTitle reports whether the Body starts with a title.
func (c Card) HasTitle() bool { return len(c.Body) > 0 && c.Body[0].Kind == KindTitle }

// FirstLine returns the Heading and the title as one line, which starts a message and is its notification.
func (c Card) FirstLine() []Span {
	bold := func(text string) Span { return Span{Text: text, Style: Style{Bold: true}} }
	if !c.HasTitle() {
		return []Span{bold(c.Heading)}
	}
	title := c.Body[0].Spans
	if len(title) == 0 {
		title = []Span{{Text: c.Body[0].Text, Literal: true}}
	}
	switch {
	case c.Heading == "":
		return title
	case c.TitleAsks && !title[0].Literal:
		icon, _, _ := strings.Cut(c.Heading, " ")
		line := append([]Span{bold(icon + " " + title[0].Text)}, title[1:]...)
		return append(line, Words("?"))
	}
	return append([]Span{bold(c.Heading), Words(Separator)}, title...)
}

// maxTitle is about what a notification shows.
const maxTitle = 160

// FitsTitle reports whether a title can show a text whole and exactly.
func FitsTitle(text string) bool {
	isOneLine := text != "" && strings.TrimSpace(text) == text && !strings.Contains(text, "\n")
	return isOneLine && Brief(text, maxTitle) == text
}

// Lead returns a title and, if there is more, prose, so that a card starts with what a text says.
func Lead(text string) []Block {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	first = strings.TrimSpace(first)
	switch {
	case !FitsTitle(first):
		return []Block{Title(Brief(first, minText)), Prose("", text)}
	case rest == "":
		return []Block{Title(first)}
	}
	return []Block{Title(first), Prose("", strings.TrimLeft(rest, "\r\n"))}
}
