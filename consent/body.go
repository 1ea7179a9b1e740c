package consent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

// body shows all of the content but its metadata. What matters most comes first,
// because a card that is too long loses its end.
func (r Request) body() (blocks []card.Block, links []card.Link) {
	c := r.Content
	fact := func(label, text string) {
		if text != "" {
			blocks = append(blocks, card.Fact(label, text))
		}
	}
	blocks = append(blocks, card.Title(c.Title))
	blocks = append(blocks, c.editBlocks()...)
	if c.Command != nil && c.Command.StdinPiped {
		const warning = "⚠️ Its stdin is piped. Approval covers neither that input nor the environment."
		blocks = append(blocks, card.Sentence(warning))
	}
	fact("Agent", r.AgentName)
	fact("Task", r.TaskTitle)
	fact("Requested by", c.RequestedBy)
	from, command := cmp.Or(c.Origin, &Origin{}), cmp.Or(c.Command, &Command{})
	if c.Command == nil {
		fact("Host", from.Host)
		fact("Folder", from.Dir)
	} else {
		// The digest does not cover the origin, so it must not pass for where the command runs.
		fact("Host", command.Host)
		fact("Folder", command.Dir)
		if *from != (Origin{Host: command.Host, Dir: command.Dir}) {
			fact("Asked from", strings.TrimSpace(from.Host+" "+from.Dir))
		}
		fact("Program", command.Path)
		blocks = append(blocks, card.Code("Command", shellWords(command.Argv)))
	}
	blocks = append(blocks, c.fieldBlocks()...)
	if c.Tool != nil {
		fact("Tool", c.Tool.Name)
		blocks = append(blocks, toolInput(c.Tool.Name, c.Tool.Input)...)
	}
	if c.Detail != "" {
		blocks = append(blocks, card.Prose("", c.Detail))
	}
	for _, address := range c.Links {
		fact("Link", address)
		// A link that held a credential no longer leads anywhere, and gets no button.
		if link, err := card.NewLink(address); err == nil {
			links = append(links, link)
		}
	}
	for _, file := range c.Attachments {
		fact("File", fmt.Sprintf("%s (%s)", file.Name, card.Bytes(file.Size)))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
		fact("Label", name+"="+c.Labels[name])
	}
	return blocks, links
}

// shellWords quotes so that a reader can tell where each argument ends.
func shellWords(argv []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%"
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = arg
		if arg == "" || strings.Trim(arg, plain) != "" || i == 0 && strings.Contains(arg, "=") {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// toolInput shows the members that coding agents' tools have in common as a
// person would want to read them, and every other member as JSON.
func toolInput(tool string, input json.RawMessage) (blocks []card.Block) {
	if input == nil {
		return nil
	}
	rest := coding.MembersOf(input) // what is not shown yet
	if len(rest) == 0 {
		return []card.Block{card.Code("Input", indented(input))}
	}
	show := func(name, label string, block func(label, text string) card.Block) {
		if text, ok := rest.Lookup(name); ok {
			blocks = append(blocks, block(label, text))
			delete(rest, name)
		}
	}
	show("file_path", "File", card.Fact)
	if coding.FindTool(tool).Kind == coding.Patch {
		show("command", "Change", patch)
	}
	show("command", "Command", card.Code)
	show("plan", "Plan", card.Prose)
	show("content", "Content", card.Code)
	blocks = append(blocks, takeChange(rest)...)
	blocks = append(blocks, takeEdits(rest)...)
	show("description", "The agent says", card.Prose)
	if len(rest) == 0 {
		return blocks
	}
	label := "Input"
	if len(blocks) > 0 {
		label = "Other input"
		input, _ = json.Marshal(rest) // it was read from JSON
	}
	return append(blocks, card.Code(label, indented(input)))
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

func indented(raw json.RawMessage) string {
	value := jsontext.Value(raw).Clone()
	if value.Format(jsontext.WithIndent("  ")) != nil {
		return string(raw)
	}
	return string(value)
}
