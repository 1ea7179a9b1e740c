package telegram

import (
	"strings"
	"unicode"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// A diff or a file that is longer than either of these is folded.
	maxOpenLines = 12
	maxOpenWidth = 800
	maxName      = 32
)

// Fits implements mediation.Adapter.
func (*Bot) Fits(c card.Card) bool { return fits(c, render(c)) }

func fits(c card.Card, t *text) bool {
	return t.width <= maxText && len(t.entities) <= maxEntities &&
		!adapterkit.Blank(t.String()) && buttonsFit(c.Buttons)
}

// render starts with what is asked, since a notification shows only the start.
func render(c card.Card) *text {
	c = adapterkit.Compact(c)
	t := &text{}
	t.styled(card.Span{Text: c.Heading, Style: card.Style{Bold: true}})
	endsInSentence := false
	for b, breaks := range adapterkit.Spaced(c.Body, 1) {
		t.gap(breaks)
		t.block(b)
		endsInSentence = b.Kind == card.KindLine
	}
	for i, person := range c.Notify {
		if i == 0 {
			t.gap(1)
		} else {
			t.write(", ")
		}
		t.mention(person)
		endsInSentence = true
	}
	if c.Ref == "" {
		return t
	}
	if endsInSentence {
		t.write(card.Separator)
	} else {
		t.gap(1)
	}
	t.ref(c.Ref)
	return t
}

func (t *text) block(b card.Block) {
	p := adapterkit.NewParagraph(b)
	for _, s := range p.Spans {
		t.styled(s)
	}
	if !p.Boxed {
		return
	}
	t.gap(min(len(p.Spans), 1)) // a label has a line of its own
	// Only the pre keeps the text inert, so a fold goes around it.
	box := []models.MessageEntity{{Type: models.MessageEntityTypePre, Language: p.Language}}
	isLong := strings.Count(p.Box, "\n") >= maxOpenLines || adapterkit.Width(p.Box) > maxOpenWidth
	if isLong && (b.Kind == card.KindDiff || b.Folds) {
		box = []models.MessageEntity{{Type: models.MessageEntityTypeExpandableBlockquote}, box[0]}
	}
	t.mark(p.Box, box...)
}

// mention notifies a person. The name cannot be set as code, so it loses all that might become tappable.
func (t *text) mention(person card.Mention) {
	words := strings.FieldsFunc(person.Name, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark) })
	name := adapterkit.Shorten(strings.Join(words, " "), maxName)
	if name == "" {
		name = "Approver"
	}
	user := &models.User{ID: parseUserID(person.User), FirstName: name}
	t.mark(name, models.MessageEntity{Type: models.MessageEntityTypeTextMention, User: user})
}
