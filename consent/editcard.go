package consent

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/mediation/card"
)

// editBlocks say who changed what the asker sent, with each value before and after.
func (c Content) editBlocks() []card.Block {
	if len(c.Edits) == 0 {
		return nil
	}
	var editors []string
	for _, edit := range c.Edits {
		if !slices.Contains(editors, edit.By.Name) {
			editors = append(editors, edit.By.Name)
		}
	}
	changes := c.Changes()
	if len(changes) == 0 {
		const undone = ", and back as it was asked."
		return []card.Block{card.Line(card.Quote("✏️ Edited by ", listNames(editors), undone)...)}
	}
	const warning = ". What the asker wrote may describe the old values."
	blocks := []card.Block{card.Line(card.Quote("✏️ Edited by ", listNames(editors), warning)...)}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		blocks = append(blocks, changeBlocks(name, c.Original[name], changes[name])...)
	}
	return blocks
}

// changeBlocks show a change on one line if its values are single words, and otherwise as a diff.
func changeBlocks(name string, before, after json.RawMessage) []card.Block {
	old, updated := valueText(before), valueText(after)
	if typeOf(before) != typeOf(after) || old == "" || updated == "" {
		old, updated = string(before), string(after) // so that "3" and 3 differ, and "" shows
	}
	if before == nil {
		old = "(absent)"
	}
	if len(old+updated) <= 80 && !strings.ContainsAny(old+updated, " \n") {
		return []card.Block{card.Fact("Changed", name+": "+old+" → "+updated)}
	}
	return []card.Block{card.Fact("Changed", name), card.Diff("Before and after", old, updated)}
}

// fieldBlocks show a request's fields.
func (c Content) fieldBlocks() (blocks []card.Block) {
	for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
		blocks = append(blocks, card.Fact("Field", name+"="+c.Fields[name]))
	}
	return blocks
}
