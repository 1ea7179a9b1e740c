package discord

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// Discord does not publish its grammar. These rules follow what bot authors
// report of its clients, and where they differ, the one that loses more text.
var (
	codeBlock  = regexp.MustCompile("^(?s)```(?:[A-Za-z0-9_+.#-]+\n)?\n*([^\n].*?)\n*```")
	linePrefix = regexp.MustCompile(`^(>>> |> )?(#{1,3} +|-# +| *[-*] +| *[0-9]+\. +)?`)
	maskedLink = regexp.MustCompile(`^\[([^\]]+)\]\(<?(https?://[^\s)>]+)>?\)`)
	quietLink  = regexp.MustCompile(`^<([a-z]+:/[^\s>]+|[^\s@<>]+@[^\s>]+|\+[0-9]+)>`)
	bareLink   = regexp.MustCompile(`^(https?://|discord\.gg/)[^\s<]+`)
	mention    = regexp.MustCompile(`^(<(@[!&]?|#)[0-9]+>|@everyone|@here)`)
	slashLink  = regexp.MustCompile(`^</[^:>]+:[0-9]+>`)
	picture    = regexp.MustCompile(`^(<a?:\w+:[0-9]+>|:[a-z_]+:)`)
	timestamp  = regexp.MustCompile(`^<t:(-?[0-9]+)(?::([tTdDfFR]))?>`)
	// The server pings by the raw text, whatever a client makes of it.
	pings = map[string]*regexp.Regexp{
		"users": regexp.MustCompile(`<@!?[0-9]+>`), "roles": regexp.MustCompile(`<@&[0-9]+>`), "everyone": regexp.MustCompile(`@everyone|@here`),
	}
)

// timeLayouts are the styles of a timestamp. A relative one shows in full, to stay the same.
var timeLayouts = map[string]string{
	"t": "15:04", "T": "15:04:05", "d": "02/01/2006", "D": "2 January 2006", "F": "Monday, 2 January 2006 15:04",
	"f": "2 January 2006 15:04", "": "2 January 2006 15:04", "R": "2 January 2006 15:04",
}

// display returns what a person sees of some content, and what is live in it.
func display(content string, allowed *allowedMentions, flags int, zone *time.Location) (string, emulator.Live) {
	p := page{zone: zone}
	p.parse(content, true)
	for kind, pattern := range pings {
		if allowed == nil || allowed.Parse == nil || slices.Contains(allowed.Parse, kind) {
			p.live.Mentions = append(p.live.Mentions, pattern.FindAllString(content, -1)...)
		}
	}
	slices.Sort(p.live.Mentions)
	p.live.Mentions = slices.Compact(p.live.Mentions)
	if flags&suppressEmbeds != 0 {
		p.live.Previews = nil
	}
	return p.text.String(), p.live
}

type page struct {
	zone *time.Location
	text strings.Builder
	live emulator.Live
}

func (p *page) parse(s string, lineStart bool) {
	for s != "" {
		if lineStart {
			if s = s[len(linePrefix.FindString(s)):]; s == "" {
				return
			}
		}
		lineStart = s[0] == '\n'
		s = s[p.next(s):]
	}
}

// next shows the piece that s starts with, and returns its length.
func (p *page) next(s string) int {
	if r, n := utf8.DecodeRuneInString(s[1:]); s[0] == '\\' && n > 0 && !unicode.IsSpace(r) && (r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)) {
		p.text.WriteRune(r)
		return 1 + n
	}
	var n int
	switch s[0] {
	case '`':
		n = p.code(s)
	case '*', '_', '~', '|':
		n = p.styled(s)
	case '[', '<', '@', ':', 'h', 'd':
		n = p.entity(s)
	}
	if n == 0 {
		p.text.WriteByte(s[0])
	}
	return max(n, 1)
}

func (p *page) code(s string) int {
	if m := codeBlock.FindStringSubmatch(s); m != nil {
		p.text.WriteString(m[1])
		return len(m[0])
	}
	ticks := func(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }
	for open := ticks(s); open > 0; open-- {
		for i := ticks(s); i < len(s); i += max(1, ticks(s[i:])) {
			if ticks(s[i:]) == open {
				p.text.WriteString(strings.TrimSpace(s[open:i]))
				return i + open
			}
		}
	}
	return 0
}

// styled ends a style at the next delimiter, even one that is inside code.
func (p *page) styled(s string) int {
	for _, delimiter := range []string{"**", "__", "~~", "||", "*", "_"} {
		if !strings.HasPrefix(s, delimiter) {
			continue
		}
		for i := len(delimiter); i < len(s); i++ {
			if s[i] == '\\' {
				i++
			} else if i > len(delimiter) && strings.HasPrefix(s[i:], delimiter) {
				if delimiter == "||" {
					p.text.WriteString("█")
				} else {
					p.parse(s[len(delimiter):i], false)
				}
				return i + len(delimiter)
			}
		}
	}
	return 0
}

func (p *page) entity(s string) int {
	if m := maskedLink.FindStringSubmatch(s); m != nil {
		p.live.Links, p.live.Previews = append(p.live.Links, m[2]), append(p.live.Previews, m[2])
		p.text.WriteString(m[1])
		return len(m[0])
	}
	if m := timestamp.FindStringSubmatch(s); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64)
		p.text.WriteString(time.Unix(seconds, 0).In(p.zone).Format(timeLayouts[m[2]]))
		return len(m[0])
	}
	if m := picture.FindString(s); m != "" {
		p.text.WriteString("▣")
		return len(m)
	}
	for _, rule := range []struct {
		pattern *regexp.Regexp
		found   *[]string
	}{{mention, &p.live.Mentions}, {slashLink, &p.live.Commands}, {quietLink, &p.live.Links}, {bareLink, &p.live.Links}} {
		if m := rule.pattern.FindString(s); m != "" {
			*rule.found = append(*rule.found, m)
			if rule.pattern == bareLink {
				p.live.Previews = append(p.live.Previews, m)
			}
			p.text.WriteString(strings.Trim(m, "<>"))
			return len(m)
		}
	}
	return 0
}
