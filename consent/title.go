package consent

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

// commandStart is how much a title shows of a command that it cannot hold whole.
const commandStart = 40

// runTitle returns the blocks that start a card about running a command.
func runTitle(command string) []card.Block {
	if card.FitsTitle(command) {
		return []card.Block{card.Action(card.Words("Run "), card.Literal(command))}
	}
	// The words keep a harmless start from passing for the whole.
	first, _, _ := strings.Cut(strings.TrimSpace(command), "\n")
	start := card.Literal(card.Brief(strings.TrimSpace(first), commandStart))
	title := card.Action(card.Words("Run the command below, which starts "), start)
	return []card.Block{title, card.Code("Command", command)}
}

// subject shows what is asked: the title, and then the command or the tool's input. Where the asker's
// title only repeats those, the gateway words its own from them. It reports whether that names the tool.
func (c Content) subject() (blocks []card.Block, namesTool bool) {
	tool := c.Tool
	if tool == nil {
		tool = &Tool{}
	}
	input := readInput(*tool)
	switch {
	case c.Command != nil:
		blocks = c.commandTitle()
	case input.kind == coding.Shell && c.onlyRepeatsCommand(input):
		blocks = runTitle(input.take("command"))
	case input.kind == coding.Edit && onlyRepeatsFile(c.Title, input.Text("file_path")):
		blocks = []card.Block{card.Action(card.Words("Change "), card.Literal(input.take("file_path")))}
	case input.kind == coding.Patch && c.Title == "Change "+patchedNames(input)+"?":
		blocks = []card.Block{card.Action(card.Words("Change "), card.Literal(patchedNames(input)))}
	case input.kind == coding.Plan && c.Title == coding.PlanTitle:
		blocks = []card.Block{card.Action(card.Words("Go ahead with this plan"))}
	case c.Tool != nil && c.Title == "Use "+tool.Name+"?":
		blocks, namesTool = []card.Block{card.Action(card.Words("Use "), card.Literal(tool.Name))}, true
	default:
		blocks = []card.Block{card.Title(c.Title)}
	}
	blocks = append(blocks, input.blocks()...)
	if len(blocks) > 1 && blocks[1].Kind == card.KindDiff && blocks[1].Text != "" {
		blocks[1].Label = "" // under the title, a diff explains itself
	}
	return blocks, namesTool
}

func (c Content) commandTitle() []card.Block {
	argv := c.Command.Argv
	program := path.Base(strings.ReplaceAll(argv[0], `\`, "/"))
	named := strings.Join(append([]string{program}, argv[1:]...), " ")
	if repeatsCommand(c.Title, named) || repeatsCommand(c.Title, shellWords(argv)) {
		return runTitle(shellWords(argv))
	}
	return []card.Block{card.Title(c.Title), card.Code("Command", shellWords(argv))}
}

func (c Content) onlyRepeatsCommand(input toolInput) bool {
	command := input.Text("command")
	namesShell := c.Title == "Use "+c.Tool.Name+"?" || strings.EqualFold(c.Title, c.Tool.Name)
	// After an edit, the title is still about what the asker sent.
	asked := cmp.Or(coding.Members(c.Original).Text("command"), command)
	return command != "" && (repeatsCommand(c.Title, asked) || namesShell || c.Title == input.Text("description"))
}

// repeatsCommand reports whether a title is a command's first words, perhaps put as "Run …?".
func repeatsCommand(title, command string) bool {
	start := strings.Trim(strings.TrimSuffix(strings.TrimPrefix(title, "Run "), "?"), "`")
	start, isCut := strings.CutSuffix(start, "…")
	if !isCut {
		start += " "
	}
	return strings.HasPrefix(oneLine(command)+" ", start)
}

// onlyRepeatsFile reports whether a title is the end of a file's path, perhaps after a word for changing it.
func onlyRepeatsFile(title, file string) bool {
	name := title
	verb, rest, _ := strings.Cut(title, " ")
	if slices.Contains([]string{"Change", "Edit", "Write"}, verb) {
		name = rest
	}
	name = strings.Trim(strings.TrimSuffix(name, "?"), "`")
	return file != "" && (file == name || strings.HasSuffix(file, "/"+name) || strings.HasSuffix(file, `\`+name))
}

func patchedNames(input toolInput) string {
	var names []string
	for _, file := range coding.PatchFiles(input.Text("command")) {
		names = append(names, path.Base(file))
	}
	return strings.Join(names, ", ")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
