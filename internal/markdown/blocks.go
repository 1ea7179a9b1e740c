package markdown

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/gateway/gateway/mediation/card"
)

const (
	rule     = "──────────"
	quoteBar = "▎ "
	indent   = "    "
	// maxMargins is the deepest nesting that is drawn. A phone has no space for more.
	maxMargins = 6
)

// writer draws lists and quotes as text, since the platforms share no way to nest them.
type writer struct {
	source []byte
	blocks []card.Block
	// spans are the paragraph so far. A whole list or quote is one.
	spans []card.Span
	// margins start each line, one for each list item or quote that it is in.
	margins []string
	// marked says that the line has a list's marker and nothing else yet.
	marked bool
}

func (w *writer) write(text string, style card.Style) {
	w.spans = append(w.spans, card.Span{Text: text, Style: style})
}

func (w *writer) plain(text string) { w.write(text, card.Style{}) }

func (w *writer) startLine() {
	if w.marked {
		w.marked = false
		return
	}
	if len(w.spans) > 0 {
		w.plain("\n")
	}
	w.plain(strings.Join(w.margins[:min(len(w.margins), maxMargins)], ""))
}

func (w *writer) flush() {
	w.add(card.Styled(w.spans...))
	w.spans, w.marked = nil, false
}

func (w *writer) add(b card.Block) {
	if strings.TrimSpace(b.Content()) != "" {
		w.blocks = append(w.blocks, b)
	}
}

func (w *writer) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.block(n)
		if len(w.margins) == 0 {
			w.flush()
		}
	}
}

func (w *writer) within(margin string, parent ast.Node) {
	w.margins = append(w.margins, margin)
	w.children(parent)
	w.margins, w.marked = w.margins[:len(w.margins)-1], false
}

func (w *writer) block(node ast.Node) {
	switch n := node.(type) {
	case *ast.Blockquote:
		if w.marked {
			w.plain(quoteBar)
		}
		w.within(quoteBar, n)
	case *ast.List:
		w.list(n)
	case *ast.ThematicBreak:
		w.startLine()
		w.plain(rule)
	case *ast.FencedCodeBlock:
		if n.Info != nil {
			w.startLine()
			w.write(string(n.Info.Value(w.source)), card.Style{Italic: true})
		}
		w.code(string(n.Lines().Value(w.source)))
	case *ast.CodeBlock:
		w.code(string(n.Lines().Value(w.source)))
	case *gfm.Table:
		w.code(w.table(n))
	default:
		w.startLine()
		w.inlines(n, card.Style{Bold: n.Kind() == ast.KindHeading})
	}
}

func (w *writer) code(text string) {
	w.flush()
	w.add(card.Code("", strings.TrimSuffix(text, "\n")))
}

func (w *writer) list(list *ast.List) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			// An item keeps its own number, which may mean something, unless it repeats the first.
			if own, ok := w.numberOf(item); ok && own != list.Start {
				number = own
			}
			marker = strconv.Itoa(number) + ". "
			number++
		} else if isTask(item) {
			marker = ""
		}
		w.startLine()
		w.plain(marker)
		w.marked = true
		w.within(indent, item)
	}
}

func (w *writer) numberOf(item ast.Node) (int, bool) {
	line := bytes.TrimLeft(w.source[min(max(item.Pos(), 0), len(w.source)):], " \t")
	number, err := strconv.Atoi(string(line[:len(line)-len(bytes.TrimLeft(line, "0123456789"))]))
	return number, err == nil
}

func isTask(item ast.Node) bool {
	first := item.FirstChild()
	return first != nil && first.HasChildren() && first.FirstChild().Kind() == gfm.KindTaskCheckBox
}
