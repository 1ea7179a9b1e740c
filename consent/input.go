package consent

import (
	"encoding/json"
	"strings"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/markdown"
	"github.com/gateway/gateway/mediation/card"
)

// toolInput is the input of a tool call, on its way to a card.
type toolInput struct {
	// Members are those that are not shown yet.
	coding.Members
	raw  json.RawMessage
	kind coding.Kind
}

func readInput(tool Tool) toolInput {
	return toolInput{coding.MembersOf(tool.Input), tool.Input, coding.ShownKind(tool.Name)}
}

// take returns a member that is a string, for the caller to show.
func (in toolInput) take(name string) string {
	text := in.Text(name)
	delete(in.Members, name)
	return text
}

// blocks shows the members that coding agents' tools have in common as a
// person would want to read them, and every other member under its own name.
func (in toolInput) blocks() (blocks []card.Block) {
	if in.raw == nil {
		return nil
	}
	if in.Members == nil {
		return []card.Block{card.Code("Input", indented(in.raw))}
	}
	show := func(name, label string, block func(label, text string) card.Block) {
		if _, ok := in.Lookup(name); ok {
			blocks = append(blocks, block(label, in.take(name)))
		}
	}
	show("file_path", "File", card.Fact)
	if in.kind == coding.Patch {
		show("command", "Change", patch)
	}
	show("command", "Command", card.Code)
	if in.kind == coding.Plan && in.Text("plan") != "" {
		blocks = append(blocks, markdown.Quoted(in.take("plan"))...)
	}
	if in.kind == coding.Edit {
		show("content", "Content", card.Contents)
	}
	blocks = append(blocks, takeChange(in.Members)...)
	blocks = append(blocks, takeEdits(in.Members)...)
	if in.kind != coding.Shell {
		return append(blocks, memberBlocks(in.raw, in.Members)...)
	}
	// A command's settings and its description are short, and share a line.
	var says []card.Block
	if in.Text("description") != "" {
		says = append(says, card.Prose("The agent says", in.take("description")))
	}
	for i, b := range append(memberBlocks(in.raw, in.Members), says...) {
		b.Beside = i > 0
		blocks = append(blocks, b)
	}
	return blocks
}

// patch shows text whose lines already start with + and -.
func patch(label, text string) card.Block {
	return card.Block{Kind: card.KindDiff, Label: label, Text: card.Reveal(text)}
}

// takeChange removes a replacement from a tool's input, and shows it as a diff.
func takeChange(m coding.Members) []card.Block {
	before, hasBefore := m.Lookup("old_string")
	after, hasAfter := m.Lookup("new_string")
	if !hasBefore || !hasAfter {
		return nil
	}
	delete(m, "old_string")
	delete(m, "new_string")
	blocks := []card.Block{card.Diff("Change", before, after)}
	if strings.Contains(before, "⟦masked") && strings.Contains(after, "⟦masked") {
		blocks = append(blocks, card.Sentence("Masked values that look alike may differ."))
	}
	return blocks
}

// takeEdits shows a list of changes as diffs, but only if they hold nothing else.
func takeEdits(m coding.Members) (blocks []card.Block) {
	var edits []coding.Members
	if json.Unmarshal(m["edits"], &edits) != nil || len(edits) == 0 {
		return nil
	}
	for _, edit := range edits {
		change := takeChange(edit)
		if change == nil || len(edit) > 0 {
			return nil
		}
		blocks = append(blocks, change...)
	}
	delete(m, "edits")
	return blocks
}
