package card

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A mark stands in for text that cannot be shown as it is.
const (
	markOpen  = "⟦"
	markClose = "⟧"
)

const (
	// maxBlankLines is what style guides put between definitions.
	maxBlankLines = 2
	// maxGap is the widest run of spaces that is left alone; a tab counts as four.
	maxGap = 48
)

func mark(format string, args ...any) string {
	return markOpen + fmt.Sprintf(format, args...) + markClose
}

// Reveal replaces what a reader would not see with marks such as ⟦U+202E⟧,
// ⟦U+200B ×40⟧ and ⟦12 blank lines⟧. Joiners and selectors stay where a script
// or an emoji needs them, and CRLF becomes a newline. The result is valid UTF-8.
func Reveal(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		if n, rest := blankLines(text); n > maxBlankLines {
			out.WriteString(mark("%d blank lines", n) + "\n")
			text = rest
			continue
		}
		line, rest, ended := strings.Cut(text, "\n")
		if ended {
			revealTo(&out, trimCR(line), false)
			out.WriteByte('\n')
		} else {
			revealTo(&out, line, false)
		}
		text = rest
	}
	return out.String()
}

// RevealLine is Reveal for text that must stay on one line: it marks newlines and tabs too.
func RevealLine(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	revealTo(&out, text, true)
	return out.String()
}

// blankLines counts the whole blank lines at the start of text.
func blankLines(text string) (n int, rest string) {
	for {
		after, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimLeft(text, " \t"), "\r"), "\n")
		if !ok {
			return n, text
		}
		n, text = n+1, after
	}
}

// trimCR drops the CR of a CRLF, except after a backslash: there it makes a
// shell run the next line, which looks like a mere continuation.
func trimCR(line string) string {
	if strings.HasSuffix(strings.TrimRight(line, "\r"), `\`) {
		return line
	}
	return strings.TrimSuffix(line, "\r")
}

func revealTo(out *strings.Builder, text string, markTabs bool) {
	gapChars := " \t"
	if markTabs {
		gapChars = " "
	}
	var (
		prev  rune // the last character if it was shown as itself, or else 0
		stack int  // the weight of the combining marks on the last base character
	)
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		var shown string // a mark, if text[:size] needs one
		switch {
		case r > ' ' && r <= '~':
			stack = 0
		case r == ' ' || r == '\t' && !markTabs:
			size, stack = len(text)-len(strings.TrimLeft(text, gapChars)), 0
			// Like a CR, a space after a final backslash undoes a continuation.
			shown = gapMark(text[:size], !markTabs && prev == '\\' && size == len(text))
		case r == utf8.RuneError && size == 1:
			size, shown = badByteMark(text)
		case isInvisible(r):
			if rest := text[size:]; !belongs(prev, r, rest) {
				size, shown = repeatMark(text[:size], text, runeName(r))
			}
		case isCombining(r):
			stack += stackWeight(r)
			if stack > maxStack {
				size = len(text) - len(strings.TrimLeftFunc(text, isCombining))
				shown = mark("%s", plural(utf8.RuneCountInString(text[:size]), "combining mark"))
			}
		default:
			size, stack = max(size, regionFlag(text)), 0
		}
		if shown != "" {
			out.WriteString(shown)
			prev, stack = 0, 0
		} else {
			out.WriteString(text[:size])
			prev = r
		}
		text = text[size:]
	}
}

func gapMark(gap string, always bool) string {
	tabs := strings.Count(gap, "\t")
	switch {
	case len(gap)+3*tabs <= maxGap && !always:
		return ""
	case tabs == 0:
		return mark("%s", plural(len(gap), "space"))
	case tabs == len(gap):
		return mark("%s", plural(tabs, "tab"))
	}
	return mark("%d spaces and tabs", len(gap))
}

// repeatMark folds every copy of unit at the start of text into one mark.
func repeatMark(unit, text, name string) (size int, shown string) {
	for strings.HasPrefix(text[size:], unit) {
		size += len(unit)
	}
	return size, countedMark(name, size/len(unit))
}

func badByteMark(text string) (size int, shown string) {
	for size < len(text) && text[size] == text[0] {
		// The last of several lead bytes may start a valid character.
		if _, n := utf8.DecodeRuneInString(text[size:]); n > 1 {
			break
		}
		size++
	}
	return size, countedMark(fmt.Sprintf("0x%02X", text[0]), size)
}

func countedMark(name string, n int) string {
	if n == 1 {
		return markOpen + name + markClose
	}
	return mark("%s ×%d", name, n)
}

func runeName(r rune) string {
	switch r {
	case '\n':
		return "newline"
	case '\t':
		return "tab"
	}
	return fmt.Sprintf("%U", r)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
