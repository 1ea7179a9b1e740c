package telegram

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

// maxEntities is not published. Formatting past it is dropped without an error,
// which leaves that text open to detection.
const maxEntities = 100

var (
	// Telegram finds these by itself, and ignores them in a request.
	detectedKinds = []string{"mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number"}
	givenKinds    = []string{
		"bold", "italic", "underline", "strikethrough", "spoiler", "blockquote", "expandable_blockquote",
		"code", "pre", "text_link", "text_mention", "custom_emoji", "date_time",
	}
	timeFormat    = regexp.MustCompile(`^(?:[rR]|[tTdDwW]*)$`)
	errEntityKind = badRequest("can't parse MessageEntity: Unsupported type specified")
)

// formatted is a text as Telegram keeps it.
type formatted struct {
	text     string
	entities []Entity
	live     emulator.Live
}

// width counts UTF-16 units, the stricter reading of Telegram's "characters".
func width(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func invisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '\u2800' }

func format(text string, given []Entity) (formatted, *refusal) {
	if !utf8.ValidString(text) {
		return formatted{}, badRequest("strings must be encoded in UTF-8")
	}
	units := utf16.Encode([]rune(text))
	var entities []Entity
	for _, e := range given {
		if slices.Contains(detectedKinds, e.Type) {
			continue
		}
		if refused := e.check(units); refused != nil {
			return formatted{}, refused
		}
		entities = append(entities, e)
	}
	slices.SortStableFunc(entities, byPosition)
	units, entities = tidy(units, entities)
	entities = entities[:min(len(entities), maxEntities)]
	entities = append(entities, detect(units, entities)...)
	slices.SortStableFunc(entities, byPosition)
	return formatted{string(utf16.Decode(units)), entities, liveParts(units, entities)}, nil
}

func byPosition(a, b Entity) int { return cmp.Or(a.Offset-b.Offset, b.Length-a.Length) }

func (e Entity) end() int { return e.Offset + e.Length }

func (e Entity) check(units []uint16) *refusal {
	splits := func(at int) bool { return at < len(units) && units[at]&0xFC00 == 0xDC00 }
	switch {
	case !slices.Contains(givenKinds, e.Type):
		return errEntityKind
	case !timeFormat.MatchString(e.TimeFormat):
		return badRequest("can't parse MessageEntity: Invalid date-time format specified")
	case e.Offset < 0 || e.Offset > 1_000_000:
		return badRequest("receive an entity with incorrect offset %d", e.Offset)
	case e.Length < 0 || e.Length > 1_000_000:
		return badRequest("receive an entity with incorrect length %d", e.Length)
	case e.Offset > len(units):
		return badRequest("entity begins after the end of the text at UTF-16 offset %d", e.Offset)
	case e.end() > len(units):
		return badRequest("entity beginning at UTF-16 offset %d ends after the end of the text at UTF-16 offset %d", e.Offset, e.end())
	case splits(e.Offset):
		return badRequest("entity begins in a middle of a UTF-16 symbol")
	case splits(e.end()):
		return badRequest("entity beginning at UTF-16 offset %d ends in a middle of a UTF-16 symbol", e.Offset)
	}
	return nil
}

// tidy changes a text as Telegram does without telling: control characters, tabs
// among them, become spaces, a few characters vanish, and both ends are trimmed.
// The entities, which must be sorted, move with it; those left blank are dropped.
func tidy(units []uint16, entities []Entity) ([]uint16, []Entity) {
	blank := func(u uint16) bool { return u == ' ' || u == '\n' }
	firstEntity := len(units)
	if len(entities) > 0 {
		firstEntity = entities[0].Offset
	}
	out := make([]uint16, 0, len(units))
	moved := make([]int, len(units)+1)
	for i, u := range units {
		vanishes := u == '\r' || 0x2028 <= u && u <= 0x202E || u == 0x030A || u == 0x0333 || u == 0x033F
		if u < ' ' && u != '\n' {
			u = ' '
		}
		leads := len(out) == 0 && i < firstEntity && blank(u)
		if !vanishes && !leads {
			out = append(out, u)
		}
		moved[i+1] = len(out)
	}
	for len(out) > 0 && blank(out[len(out)-1]) {
		out = out[:len(out)-1]
	}
	var kept []Entity
	for _, e := range entities {
		from, to := min(moved[e.Offset], len(out)), min(moved[e.end()], len(out))
		if slices.ContainsFunc(out[from:to], func(u uint16) bool { return !blank(u) }) {
			e.Offset, e.Length = from, to-from
			kept = append(kept, e)
		}
	}
	return out, kept
}

// detectable errs towards finding too much: any letters pass as a top-level domain.
var detectable = regexp.MustCompile(strings.Join([]string{
	`(?P<email>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)`,
	`(?P<url>\b(?i:https?|ftp|tg|ton)://\S+|(?:[\pL\d-]+\.)+\pL{2,}(?::\d+)?(?:/\S*)?|\b\d{1,3}(?:\.\d{1,3}){3}\b)`,
	`\B(?P<mention>@\w{3,32})`,
	`\B(?P<bot_command>/\w{1,64}(?:@\w{3,32})?)`,
	`\B(?P<hashtag>#\d*[\pL_][\pL\d_]*)`,
	`\B(?P<cashtag>\$[A-Z]{1,8}\b)`,
	`\B(?P<phone_number>\+\d[\d -]{6,}\d)`,
}, "|"))

// detect finds what Telegram makes tappable in the text outside code and pre.
func detect(units []uint16, entities []Entity) (found []Entity) {
	scan := func(from, to int) {
		text := string(utf16.Decode(units[from:to]))
		if !strings.ContainsAny(text, "@/.#$+") {
			return
		}
		for _, match := range detectable.FindAllStringSubmatchIndex(text, -1) {
			for group, kind := range detectable.SubexpNames() {
				if start, end := match[2*group], match[2*group+1]; kind != "" && start >= 0 {
					found = append(found, Entity{Type: kind, Offset: from + width(text[:start]), Length: width(text[start:end])})
				}
			}
		}
	}
	at := 0
	for _, e := range entities {
		if e.Type == "code" || e.Type == "pre" || e.Type == "date_time" {
			scan(at, max(at, e.Offset))
			at = max(at, e.end())
		}
	}
	scan(at, len(units))
	return found
}

func liveParts(units []uint16, entities []Entity) (live emulator.Live) {
	for _, e := range entities {
		text := func() string { return cmp.Or(e.URL, string(utf16.Decode(units[e.Offset:e.end()]))) }
		switch e.Type {
		case "mention", "text_mention":
			live.Mentions = append(live.Mentions, text())
		case "bot_command":
			live.Commands = append(live.Commands, text())
		case "email", "hashtag", "cashtag", "phone_number":
			live.Links = append(live.Links, text())
		case "url", "text_link":
			live.Links = append(live.Links, text())
			if live.Previews == nil {
				live.Previews = []string{text()}
			}
		}
	}
	return live
}
