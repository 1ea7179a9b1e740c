package slack

import (
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

var (
	control  = regexp.MustCompile(`<([^<>\s][^<>]*)>`)
	address  = regexp.MustCompile(`https?://[^\s<>|]+|[\w.+-]+@[\w-]+(\.[\w-]+)+|\b[\w-]+\.(com|org|net|io|dev)\b`)
	bareName = regexp.MustCompile(`\B[@#][\w.-]+`)
	emphasis = regexp.MustCompile("\\*([^*\n]+)\\*|\\b_([^_\n]+)_\\b|~([^~\n]+)~|```([^`]+)```|`([^`\n]+)`")
	emoji    = regexp.MustCompile(`:[a-z][a-z0-9_+-]*:`)
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// width counts UTF-16 units, the strictest reading of Slack's "characters".
func width(s string) int { return len(utf16.Encode([]rune(s))) }

// parsing says what Slack looks for in a text, besides what is in angle brackets.
type parsing struct{ links, names, markup bool }

// parse returns a text as a person sees it, and adds what came to life.
func (p parsing) parse(text string, live *emulator.Live) string {
	bare := control.ReplaceAllString(text, " ")
	if p.links {
		live.Links = append(live.Links, address.FindAllString(bare, -1)...)
	}
	if p.names {
		live.Mentions = append(live.Mentions, bareName.FindAllString(bare, -1)...)
	}
	text = control.ReplaceAllStringFunc(text, func(sequence string) string {
		target, label, labelled := strings.Cut(sequence[1:len(sequence)-1], "|")
		if strings.IndexAny(target, "@#!") == 0 {
			live.Mentions = append(live.Mentions, target)
		} else {
			live.Links = append(live.Links, target)
		}
		if labelled {
			return label
		}
		return target
	})
	if p.markup {
		text = withEmoji(emphasis.ReplaceAllString(text, "$1$2$3$4$5"))
	}
	return unescape.Replace(text)
}

// withEmoji stands one picture in for every emoji name.
func withEmoji(text string) string { return emoji.ReplaceAllString(text, "🙂") }

// typed returns what Slack makes of a text that a person types.
func typed(text string) string {
	var out strings.Builder
	end := 0
	for _, at := range address.FindAllStringIndex(text, -1) {
		out.WriteString(escape.Replace(text[end:at[0]]))
		switch found := escape.Replace(text[at[0]:at[1]]); {
		case strings.Contains(found, "://"):
			out.WriteString("<" + found + ">")
		case strings.Contains(found, "@"):
			out.WriteString("<mailto:" + found + "|" + found + ">")
		default:
			out.WriteString("<http://" + found + "|" + found + ">")
		}
		end = at[1]
	}
	return out.String() + escape.Replace(text[end:])
}
