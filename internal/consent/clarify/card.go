package clarify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/store"
)

// The verbs of a batch's buttons. Each takes the question's index, and the first three a choice's too.
const (
	VerbPick  = "pick"
	VerbTick  = "tick"
	VerbClear = "untick"
	verbDone  = "done"
	verbOther = "other"
	verbSkip  = "skip"
	verbBack  = "back"
)

const (
	// maxLabel is about what a phone shows of a button that has a row to itself.
	maxLabel = 32
	// maxRows and perRow are what the strictest platform takes.
	maxRows, perRow = 5, 3
	// maxRecap keeps the list of earlier answers short beside the open question.
	maxRecap = 40
)

// Extension adds questions to consent.
type Extension struct{}

var _ consent.Extension = Extension{}

// Draw implements consent.Extension.
func (Extension) Draw(tx *store.Tx, r consent.Request, _ *time.Location, c *card.Card) error {
	if r.Content.Kind != consent.KindQuestions {
		return nil
	}
	b, err := load(tx, r)
	if err != nil {
		return err
	}
	for i := range b.questions() {
		c.Pages = append(c.Pages, b.page(i))
	}
	if r.State != consent.Pending {
		if r.State == consent.Denied {
			c.Heading = "🚫 Dismissed"
		}
		c.Status = append(c.Status, b.outcome()...)
		return nil
	}
	i := b.current()
	if c.Heading = "❓ Question"; len(b.questions()) > 1 {
		c.Heading = fmt.Sprintf("❓ Question %d of %d", i+1, len(b.questions()))
	}
	c.Status, c.Buttons = slices.Concat(c.Pages[i], c.Status, b.recap(i)), b.buttons(i)
	return nil
}

// numbered reports whether choices go by number, which they cannot if one is a number itself.
func numbered(q consent.Question) bool {
	return !slices.ContainsFunc(q.Choices, func(c consent.Choice) bool {
		_, err := strconv.Atoi(strings.TrimSpace(c.Text()))
		return err == nil
	})
}

// page shows a question with each of its choices whole.
func (b batch) page(index int) (blocks []card.Block) {
	q := b.questions()[index]
	if q.Text != b.Content.Title || len(b.questions()) > 1 {
		blocks = append(blocks, card.Prose("", q.Text))
	}
	for i, c := range q.Choices {
		line := []card.Span{card.Words("• "), card.Literal(c.Text())}
		if numbered(q) {
			line[0] = card.Words(fmt.Sprintf("%d. ", i+1))
		}
		if c.Description != "" {
			line = append(line, card.Words(" — "), card.Literal(c.Description))
		}
		blocks = append(blocks, card.Line(line...))
	}
	switch {
	case q.Multi:
		return append(blocks, card.Line(card.Words("Pick any, and then tap Done.")))
	case len(q.Choices) == 0:
		return append(blocks, card.Line(card.Words("Tap Answer, or reply to this card.")))
	}
	return blocks
}

// shown words an answer as its person saw it. It is masked: cards are no place for a secret.
func shown(q consent.Question, a Answer) string {
	if len(a.Texts) == 0 {
		return "(skipped)"
	}
	texts := slices.Clone(a.Texts)
	for i, text := range texts {
		if at := slices.IndexFunc(q.Choices, func(c consent.Choice) bool { return c.Value == text }); at >= 0 {
			texts[i] = q.Choices[at].Text()
		}
	}
	return mask.Text(strings.Join(texts, ", "))
}

// recap says what the open question was answered with before, or else the one ahead of it.
func (b batch) recap(index int) []card.Block {
	for i := index; i >= max(index-1, 0); i-- {
		if a, locked := b.Answers[b.questions()[i].ID]; locked {
			return []card.Block{card.Fact(fmt.Sprintf("Answer %d", i+1), card.Brief(shown(b.questions()[i], a), maxRecap))}
		}
	}
	return nil
}

func (b batch) outcome() (blocks []card.Block) {
	for _, q := range b.questions() {
		a, locked := b.Answers[q.ID]
		answer := card.Words("no answer")
		if locked {
			answer = card.Literal(shown(q, a))
		}
		blocks = append(blocks, card.Line(card.Literal(q.Text), card.Words(" → "), answer))
	}
	return blocks
}

func (b batch) buttons(index int) [][]card.Button {
	q, at := b.questions()[index], strconv.Itoa(index)
	button := func(label, verb, arg string) card.Button {
		return card.Button{Label: label, Data: mediation.ButtonData(verb, b.ID, arg)}
	}
	var choices []card.Button
	for i, c := range q.Choices {
		label, verb := strings.TrimSpace(card.RevealLine(c.Text())), VerbPick
		if short := card.Brief(label, maxLabel); short != label && numbered(q) {
			label = card.Brief(fmt.Sprintf("%d. %s", i+1, label), maxLabel)
		} else {
			label = short
		}
		if q.Multi {
			if verb = VerbTick; slices.Contains(b.Picks[index], i) {
				label, verb = "✅ "+label, VerbClear
			}
		}
		choices = append(choices, button(label, verb, at+"."+strconv.Itoa(i)))
	}
	controls := []card.Button{button("✏️ Other", verbOther, at), button("⏭️ Skip", verbSkip, at)}
	if len(q.Choices) == 0 {
		controls[0].Label, controls[0].Tone = "✏️ Answer", card.Positive
	}
	if q.Multi {
		done := button("☑️ Done", verbDone, at)
		done.Tone = card.Positive
		controls = slices.Insert(controls, 0, done)
	}
	if index > 0 {
		controls = append(controls, button("⬅️ Back", verbBack, strconv.Itoa(index-1)))
	}
	return arrange(choices, append(controls, button("🚫 Dismiss", string(consent.Deny), "")))
}

// arrange gives the choices as much width as the rows allow.
func arrange(choices, controls []card.Button) [][]card.Button {
	for width := 1; width <= perRow; width++ {
		rows := slices.AppendSeq(slices.Collect(slices.Chunk(choices, width)), slices.Chunk(controls, perRow))
		if len(rows) <= maxRows {
			return rows
		}
	}
	return slices.Collect(slices.Chunk(slices.Concat(choices, controls), perRow))
}
