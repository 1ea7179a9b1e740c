// Package markdown turns an agent's Markdown into the blocks of a card.
//
// Only markup is dropped. Whatever a web page would hide, such as a link's
// address, a comment or a table's surplus cells, is shown where it was written.
package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/gateway/gateway/mediation/card"
)

// The parser's time grows with the square of these.
const (
	// maxDelimiters is for a run of lines that are not blank.
	maxDelimiters = 4000
	// maxMarkers is for the quotes and lists that one line opens.
	maxMarkers = 50
)

// grammar is GitHub's, less HTML and link references, which so stay text. A
// reference would also let a short text repeat a long address without limit.
var grammar = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(),
			parser.NewThematicBreakParser(),
			parser.NewListParser(),
			parser.NewListItemParser(),
			parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(),
			parser.NewFencedCodeBlockParser(),
			parser.NewBlockquoteParser(),
			parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			extension.NewTaskCheckBoxParser(),
			parser.NewCodeSpanParser(),
			parser.NewLinkParser(),
			parser.NewAutoLinkParser(),
			parser.NewEmphasisParser(),
			extension.NewStrikethroughParser(),
			// It keeps the underscores of a bare address from becoming emphasis.
			extension.NewLinkifyParser(),
		)...),
		parser.WithParagraphTransformers(util.Prioritized(smallTables{}, 1)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 1)),
	)
})

// inOrder ranks parsers so that they are tried in the order given.
func inOrder(parsers ...any) (ranked []util.PrioritizedValue) {
	for i, p := range parsers {
		ranked = append(ranked, util.Prioritized(p, i))
	}
	return ranked
}

// Blocks returns the text as blocks that show all of it. Text that is nothing
// but markup, or has too much of it to parse quickly, is shown as it was written.
func Blocks(markdown string) []card.Block { return render(markdown, nil) }

// Quoted is Blocks with a bar before each line, for text that stands among the gateway's own words.
func Quoted(markdown string) []card.Block { return render(markdown, []string{quoteBar}) }

func render(markdown string, margins []string) []card.Block {
	if !hasTooMuchMarkup(markdown) {
		w := writer{source: []byte(strings.ReplaceAll(markdown, "\r\n", "\n")), margins: margins}
		w.children(grammar().Parse(text.NewReader(w.source)))
		w.flush()
		if len(w.blocks) > 0 {
			return w.blocks
		}
	}
	return []card.Block{card.Prose("", markdown)}
}

func hasTooMuchMarkup(markdown string) bool {
	delimiters := 0
	for line := range strings.Lines(markdown) {
		if strings.Trim(line, " \t\r\n") == "" {
			delimiters = 0
		}
		for _, c := range line {
			if strings.ContainsRune("*_~[]`<(", c) {
				delimiters++
			}
		}
		start := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789"))]
		if delimiters > maxDelimiters || strings.Count(start, ">")+len(strings.Fields(start)) > maxMarkers {
			return true
		}
	}
	return false
}
