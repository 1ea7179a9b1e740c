package card

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// isInvisible reports whether r may show as nothing or as a plain space, or may
// move the text around it. The ASCII space is not invisible.
func isInvisible(r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return r < ' ' || r == 0x7F
	case r == 0x2800, r == 0xFFFC, r == 0x1D159: // braille blank, object replacement, null notehead
		return true
	case unicode.Is(unicode.Cf, r):
		// Arabic number signs and their like are format characters with a glyph.
		return !unicode.Is(unicode.Prepended_Concatenation_Mark, r)
	}
	return unicode.In(r, unicode.Cc, unicode.Co, unicode.Z, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point)
}

// belongs reports whether ordinary text has the invisible r between prev and
// rest. Each case needs a visible neighbour, so a run of them never belongs.
func belongs(prev, r rune, rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	switch r {
	case 0x200D: // zero-width joiner
		return usesJoiners(prev) || (isEmoji(prev) || prev == 0xFE0F) && isEmoji(next)
	case 0x200C: // zero-width non-joiner
		return usesJoiners(prev)
	case 0x200B: // zero-width space, which parts the words of some scripts
		return lacksSpaces(prev) && lacksSpaces(next) && unicode.IsLetter(next)
	case 0xFE0E, 0xFE0F: // text or emoji style, also in a keycap
		return isEmoji(prev) || next == 0x20E3 && strings.ContainsRune("0123456789#*", prev)
	case 0x180B, 0x180C, 0x180D, 0x180E, 0x180F: // Mongolian letter forms
		return unicode.IsLetter(prev) && unicode.Is(unicode.Mongolian, prev)
	case 0x3000: // ideographic space
		return isCJK(prev) || isCJK(next)
	}
	return false
}

func usesJoiners(r rune) bool {
	// Arabic vowel signs belong to no one script; the range is Devanagari to Sinhala.
	return !isInvisible(r) && (r >= 0x064B && r <= 0x0655 || r >= 0x0900 && r <= 0x0DFF ||
		unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Myanmar, unicode.Khmer))
}

func lacksSpaces(r rune) bool {
	return !isInvisible(r) && unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func isCJK(r rune) bool {
	return r > 0x3000 && r <= 0x30FF && !isCombining(r) || unicode.Is(unicode.Han, r) && unicode.IsLetter(r)
}

// isEmoji is generous, so that emoji newer than Go's tables count.
func isEmoji(r rune) bool {
	return r >= 0x1F000 && r <= 0x1FAFF || strings.ContainsRune("‼⁉ℹ↔⤴⤵◻◼◽◾〰〽", r) ||
		unicode.Is(unicode.So, r) && !isInvisible(r) && r != utf8.RuneError
}

// regionFlag returns the size of the flag of England, Scotland or Wales at the
// start of text, or 0. Any other run of tag characters is hidden ASCII.
func regionFlag(text string) int {
	const gb = "\U0001F3F4\U000E0067\U000E0062"
	for _, flag := range [...]string{
		gb + "\U000E0065\U000E006E\U000E0067\U000E007F",
		gb + "\U000E0073\U000E0063\U000E0074\U000E007F",
		gb + "\U000E0077\U000E006C\U000E0073\U000E007F",
	} {
		if strings.HasPrefix(text, flag) {
			return len(flag)
		}
	}
	return 0
}

func isCombining(r rune) bool { return unicode.In(r, unicode.Mn, unicode.Me) && !isInvisible(r) }

// maxStack allows six of a script's own marks on one letter, as Hebrew, Tibetan
// and Burmese may need, or three of the general accents that pile up over other lines.
const maxStack = 6

func stackWeight(r rune) int {
	if r <= 0x036F {
		return 2
	}
	return 1
}
