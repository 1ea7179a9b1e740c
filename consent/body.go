package consent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

// body shows all of the content but its metadata. What matters most comes first,
// because a card that is too long loses its end.
func (r Request) body() (blocks []card.Block, links []card.Link) {
	c := r.Content
	blocks, namesTool := c.subject()
	blocks = slices.Insert(blocks, 1, c.editBlocks()...)
	blocks = append(blocks, card.Row(c.fieldBlocks()...)...)
	if c.Command != nil && c.Command.StdinPiped {
		const warning = "⚠️ Its stdin is piped. Approval covers neither that input nor the environment."
		blocks = append(blocks, card.Sentence(warning))
	}
	blocks = append(blocks, c.detail()...)
	blocks = append(blocks, r.whereAndWho(namesTool)...)
	for _, address := range c.Links {
		blocks = append(blocks, card.Fact("Link", address))
		// A link that held a credential no longer leads anywhere, and gets no button.
		if link, err := card.NewLink(address); err == nil {
			links = append(links, link)
		}
	}
	for _, file := range c.Attachments {
		blocks = append(blocks, card.Fact("File", fmt.Sprintf("%s (%s)", file.Name, card.Bytes(file.Size))))
	}
	var labels []card.Block
	for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
		labels = append(labels, card.Fact("Label", name+"="+c.Labels[name]))
	}
	return append(blocks, card.Row(labels...)...), links
}

func (c Content) detail() []card.Block {
	switch {
	case c.Detail == "":
		return nil
	case c.Command == nil && c.Tool == nil:
		return []card.Block{card.Prose("", c.Detail)}
	case c.Tool != nil && c.Tool.hasText(c.Detail):
		return nil
	}
	// Without a label it could pass for the command.
	return []card.Block{card.Prose("Detail", c.Detail)}
}

// hasText reports whether the input says the text too, as an ACP agent's does for its description or plan.
func (t Tool) hasText(text string) bool {
	input := coding.MembersOf(t.Input)
	return text == input.Text("description") || text == input.Text("plan")
}

// whereAndWho returns a line that says where the request comes from or would run, and one that says who asks.
func (r Request) whereAndWho(titleNamesTool bool) []card.Block {
	c := r.Content
	place, program, askedFrom, tool := *cmp.Or(c.Origin, &Origin{}), "", "", ""
	if c.Command != nil {
		// The digest does not cover the origin, so it must not pass for where the command runs.
		runsAt := Origin{Host: c.Command.Host, Dir: c.Command.Dir}
		if place != runsAt {
			askedFrom = strings.TrimSpace(place.Host + " " + place.Dir)
		}
		place = runsAt
		if c.Command.Path != c.Command.Argv[0] {
			program = c.Command.Path
		}
	}
	if c.Tool != nil && !titleNamesTool {
		tool = c.Tool.Name
	}
	branch, task := coding.ShortenTitle(r.TaskTitle, place.Host, place.Dir)
	where := card.Row(
		card.Fact("Folder", place.Dir),
		card.Fact("Branch", branch),
		card.Fact("Host", place.Host),
		card.Fact("Program", program),
	)
	who := card.Row(
		card.Fact("Agent", r.AgentName),
		card.Fact("Tool", tool),
		card.Fact("Task", task),
		card.Fact("Requested by", c.RequestedBy),
		card.Fact("Asked from", askedFrom),
	)
	return append(where, who...)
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
