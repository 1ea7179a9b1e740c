package telegram

import (
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation/card"
)

const (
	maxText = 4096
	// Telegram silently drops entities past 100, which would make outside text
	// tappable. The other ten are for those that it finds in the gateway's own words.
	maxEntities = 90
	refLabel    = "Ref"
	// timeFormat is the weekday, a short date and a short time.
	timeFormat = "wdt"
)

// text builds a message and its entities. There is no markup, so nothing to escape.
type text struct {
	plain    strings.Builder
	width    int
	entities []models.MessageEntity
}

func (t *text) String() string { return t.plain.String() }

// Telegram narrows a tab to one space and deletes these three combining marks.
var unaltered = strings.NewReplacer("\t", "    ", "\u030A", "⟦U+030A⟧", "\u0333", "⟦U+0333⟧", "\u033F", "⟦U+033F⟧")

// displayable replaces what Telegram would refuse, or change without a trace.
func displayable(s string) string { return unaltered.Replace(strings.ToValidUTF8(s, "\uFFFD")) }

func (t *text) write(s string) {
	s = displayable(s)
	t.plain.WriteString(s)
	t.width += adapterkit.Width(s)
}

func (t *text) mark(s string, entities ...models.MessageEntity) {
	start := t.width
	t.write(s)
	if adapterkit.Blank(s) {
		return
	}
	for _, e := range entities {
		e.Offset, e.Length = start, t.width-start
		t.entities = append(t.entities, e)
	}
}

func (t *text) code(s string) { t.mark(s, models.MessageEntity{Type: models.MessageEntityTypeCode}) }

func (t *text) pre(s, language string) {
	t.mark(s, models.MessageEntity{Type: models.MessageEntityTypePre, Language: language})
}

func (t *text) styled(s card.Span) {
	if s.Unix != 0 && !s.Style.Code {
		t.mark(s.Text, models.MessageEntity{
			Type: models.MessageEntityTypeDateTime, UnixTime: int(s.Unix), DateTimeFormat: timeFormat,
		})
		return
	}
	var entities []models.MessageEntity
	add := func(wanted bool, kind models.MessageEntityType) {
		if wanted {
			entities = append(entities, models.MessageEntity{Type: kind})
		}
	}
	add(s.Style.Bold, models.MessageEntityTypeBold)
	// Telegram joins entities that touch, so even a piece of the label stays upright.
	add(s.Style.Italic && !strings.Contains(refLabel, strings.TrimSpace(s.Text)), models.MessageEntityTypeItalic)
	add(s.Style.Strike, models.MessageEntityTypeStrikethrough)
	add(s.Style.Code, models.MessageEntityTypeCode)
	t.mark(s.Text, entities...)
}

// gap ends the line, unless there is none yet. Two breaks leave a blank line.
func (t *text) gap(breaks int) {
	if t.width > 0 {
		t.write(strings.Repeat("\n", breaks))
	}
}

// ref ends the text with a card's Ref. Outside text never gets that label in
// italics, so it cannot pose as a Ref.
func (t *text) ref(ref string) {
	t.mark(refLabel, models.MessageEntity{Type: models.MessageEntityTypeItalic})
	t.write(" ")
	t.code(ref)
}

// readRef finds what ref wrote.
func readRef(s string, entities []models.MessageEntity) string {
	if len(entities) < 2 {
		return ""
	}
	units := utf16.Encode([]rune(s))
	label, ref := entities[len(entities)-2], entities[len(entities)-1]
	if label.Type != models.MessageEntityTypeItalic || covered(units, label) != refLabel ||
		ref.Type != models.MessageEntityTypeCode || ref.Offset+ref.Length != len(units) {
		return ""
	}
	return covered(units, ref)
}
