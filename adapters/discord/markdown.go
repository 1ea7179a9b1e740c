package discord

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/gateway/gateway/mediation/card"
)

const fence = "```"

// escape makes text show as it is outside code. A colon starts emoji and
// addresses, a slash invites, and a digit with a dot a list.
func escape(s string) string {
	var out strings.Builder
	var previous rune
	for _, r := range s {
		if strings.ContainsRune("\\*_~`|>#-[]<@:/", r) || r == '.' && unicode.IsDigit(previous) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		previous = r
	}
	return out.String()
}

// inline sets one line as code. Nothing escapes there, so backticks stay outside,
// as does space at the edges, which some clients trim. That keeps every character,
// where the usual zero-width space would add one to a command that is copied.
func inline(line string) string {
	var out strings.Builder
	for i, piece := range strings.Split(line, "`") {
		if i > 0 {
			out.WriteString("\\`")
		}
		lead := len(piece) - len(strings.TrimLeftFunc(piece, unicode.IsSpace))
		out.WriteString(piece[:lead])
		if core := strings.TrimSpace(piece); core != "" {
			out.WriteString("`" + core + "`" + piece[lead+len(core):])
		}
	}
	return out.String()
}

// styled closes every style before a space at its edge, a line's end or code,
// where clients disagree. Of two styles that touch, the second is left out, as
// their delimiters would run together.
func styled(spans []card.Span) string {
	var out strings.Builder
	closedAt := -1
	for _, s := range spans {
		for line := range strings.Lines(s.Text) {
			core := strings.TrimSpace(line)
			lead := len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace))
			out.WriteString(line[:lead])
			switch {
			case s.Style.Code:
				out.WriteString(inline(core))
			case core == "" || s.Style == card.Style{} || out.Len() == closedAt:
				out.WriteString(escape(core))
			default:
				out.WriteString(delimit(escape(core), s.Style))
				closedAt = out.Len()
			}
			out.WriteString(line[lead+len(core):])
		}
	}
	return out.String()
}

func delimit(s string, style card.Style) string {
	switch {
	case style.Bold && style.Italic:
		s = "**_" + s + "_**"
	case style.Bold:
		s = "**" + s + "**"
	case style.Italic:
		s = "*" + s + "*"
	}
	if style.Strike {
		s = "~~" + s + "~~"
	}
	return s
}

// box sets lines apart as code. A fence would end at three backticks and drop
// empty lines at either end, so such text is quoted line by line.
func box(text, language string) string {
	if !strings.Contains(text, fence) && strings.Trim(text, "\n") == text {
		return fence + language + "\n" + text + "\n" + fence
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = "> " + inline(line)
	}
	return strings.Join(lines, "\n")
}

// footer ends a card, in small print. Mentions go there so that a push notification starts with
// what is asked. Outside text is never at the start of a last line, so it cannot pose as one.
func footer(users []string, ref string) string {
	var words []string
	for _, id := range users {
		words = append(words, "<@"+id+">")
	}
	if ref != "" {
		words = append(words, "Ref "+inline(ref))
	}
	if words == nil {
		return ""
	}
	return "-# " + strings.Join(words, " ")
}

var footerRef = regexp.MustCompile("(?:^|\n)-# (?:<@[0-9]+> )*Ref `([^`\n]*)`$")

// readRef finds the ref that footer wrote.
func readRef(content string) string {
	if match := footerRef.FindStringSubmatch(content); match != nil {
		return match[1]
	}
	return ""
}
