package clarify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	// maxLabel is about what a phone shows of a button that has a row to itself.
	maxLabel = 32
	// maxRows is what the strictest platform takes, and perRow what reads well on a phone.
	maxRows, perRow = 5, 3
	// maxRecap keeps the list of earlier answers short beside the open question.
	maxRecap = 40
	// maxRevisited leaves room for the question beside the answer that Back has returned to.
	maxRevisited = 1000
)

func draw(tx *store.Tx, r consent.Request, c *card.Card) error {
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
		c.Status = slices.Concat(b.outcome(), c.Status)
		return nil
	}
	i := b.current()
	c.Heading = "❓ Question"
	if len(b.questions()) > 1 {
		c.Heading = fmt.Sprintf("❓ Question %d of %d", i+1, len(b.questions()))
	}
	c.Status = slices.Concat(c.Pages[i], b.guidance(i), c.Status, b.recap(i))
	c.Buttons = arrange(b.choiceButtons(i), b.controls(i))
	return nil
}

// numbered reports whether choices go by number, which they cannot if one is a number itself.
func numbered(q consent.Question) bool {
	return !slices.ContainsFunc(q.Choices, func(c consent.Choice) bool {
		_, err := strconv.Atoi(strings.TrimSpace(c.Text()))
		_, isNumber := number(c.Text())
		return err == nil || isNumber
	})
}

// titleAsks reports whether the title is all that there is to ask.
func (b batch) titleAsks(q consent.Question) bool {
	return q.Text == b.Content.Title && len(b.questions()) == 1
}

// page shows a question with each of its choices whole.
func (b batch) page(index int) (blocks []card.Block) {
	q := b.questions()[index]
	if !b.titleAsks(q) {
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
	return blocks
}

// guidance shows the answer that a question already has, and says what to do next.
func (b batch) guidance(index int) []card.Block {
	q := b.questions()[index]
	answer, locked := b.Answers[q.ID]
	switch {
	case locked:
		given := card.Prose(fmt.Sprintf("Answer %d", index+1), card.Brief(shown(q, answer), maxRevisited))
		return []card.Block{given, card.Sentence("Tap Next to keep this answer, or change it.")}
	case q.Multi:
		return []card.Block{card.Sentence("Pick any, and then tap Done.")}
	case len(q.Choices) == 0:
		return []card.Block{card.Sentence("Tap Answer, or reply to this card.")}
	}
	return nil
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

// recap shows the answer to the question before the open one.
func (b batch) recap(index int) []card.Block {
	if index == 0 {
		return nil
	}
	previous := b.questions()[index-1]
	answer, locked := b.Answers[previous.ID]
	if !locked {
		return nil
	}
	return []card.Block{card.Fact(fmt.Sprintf("Answer %d", index), card.Brief(shown(previous, answer), maxRecap))}
}

func (b batch) outcome() (blocks []card.Block) {
	for _, q := range b.questions() {
		a, locked := b.Answers[q.ID]
		answer := card.Words("no answer")
		if locked {
			answer = card.Literal(shown(q, a))
		}
		if b.titleAsks(q) {
			blocks = append(blocks, card.Line(card.Words("→ "), answer))
		} else {
			blocks = append(blocks, card.Line(card.Literal(q.Text), card.Words(" → "), answer))
		}
	}
	return blocks
}

func (b batch) button(label string, verb mediation.Verb, question, choice int) card.Button {
	arg := target{question: question, choice: choice, version: b.Version}.String()
	button := card.Button{Label: label, Data: mediation.ButtonData(verb, b.ID, arg), Role: roles[verb], Key: Place(arg)}
	if verb == VerbOther {
		button.Question = Place(arg)
	}
	if choice == noChoice {
		button.Key = string(verb) + "-" + button.Key
	}
	return button
}

func (b batch) choiceButtons(index int) (buttons []card.Button) {
	q := b.questions()[index]
	var labels []string
	for i, c := range q.Choices {
		label := strings.TrimSpace(card.RevealLine(c.Text()))
		if card.Brief(label, maxLabel) != label && numbered(q) {
			label = fmt.Sprintf("%d. %s", i+1, label)
		}
		labels = append(labels, label)
	}
	if own := b.Own[index]; len(own) > 0 {
		labels = append(labels, "✏️ "+card.RevealLine(shown(q, Answer{Texts: own})))
	}
	for i, label := range labels {
		label = card.Brief(label, maxLabel)
		switch {
		case !q.Multi:
			buttons = append(buttons, b.button(label, VerbPick, index, i))
		case slices.Contains(b.Picks[index], i):
			buttons = append(buttons, b.button("✅ "+label, VerbClear, index, i))
		default:
			buttons = append(buttons, b.button(label, VerbTick, index, i))
		}
	}
	return buttons
}

func (b batch) controls(index int) (buttons []card.Button) {
	q := b.questions()[index]
	answer, locked := b.Answers[q.ID]
	add := func(label string, verb mediation.Verb) {
		buttons = append(buttons, b.button(label, verb, index, noChoice))
	}
	switch {
	case locked:
		add("➡️ Next", verbNext)
	case q.Multi:
		add("☑️ Done", verbDone)
	}
	switch {
	case len(q.Choices) > 0:
		add("✏️ Other", VerbOther)
	case locked:
		add("✏️ Change", VerbOther)
	default:
		add("✏️ Answer", VerbOther)
	}
	if locked || q.Multi || len(q.Choices) == 0 {
		buttons[0].Tone = card.Positive
	}
	switch {
	case !locked:
		add("⏭️ Skip", verbSkip)
	case len(answer.Texts) > 0 && !q.Multi: // ticks are removed one by one
		add("🗑️ Remove answer", verbRemove)
	}
	if index > 0 {
		buttons = append(buttons, b.button("⬅️ Back", verbBack, index-1, noChoice))
	}
	dismiss := card.Button{Label: "🚫 Dismiss", Data: mediation.ButtonData(consent.Deny, b.ID, "")}
	return append(buttons, dismiss)
}

// arrange gives the choices as much width as the rows allow.
func arrange(choices, controls []card.Button) [][]card.Button {
	for width := 1; width <= perRow; width++ {
		rows := slices.AppendSeq(slices.Collect(slices.Chunk(choices, width)), slices.Chunk(controls, perRow))
		if len(rows) <= maxRows {
			return rows
		}
	}
	all := slices.Concat(choices, controls)
	width := (len(all) + maxRows - 1) / maxRows
	return slices.Collect(slices.Chunk(all, max(width, perRow)))
}
