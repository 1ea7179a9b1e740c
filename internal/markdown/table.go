package markdown

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/text/width"

	"github.com/gateway/gateway/mediation/card"
)

const (
	// maxCells matters because the parser fills every short row up with empty cells.
	maxCells = 10_000
	// maxColumn is the widest that a column is padded. A longer cell overflows it.
	maxColumn = 40
	// maxPadded is the most characters that a table may have for its columns to be padded.
	maxPadded = 64_000
)

// smallTables leaves a table of more than maxCells as a paragraph.
type smallTables struct{}

func (smallTables) Transform(p *ast.Paragraph, reader text.Reader, pc parser.Context) {
	columns := 0
	for _, line := range p.Lines().Sliced(0, p.Lines().Len()) {
		columns = max(columns, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if columns*p.Lines().Len() <= maxCells {
		extension.NewTableParagraphTransformer().Transform(p, reader, pc)
	}
}

// table returns a table as lines for a fixed-width font.
func (w *writer) table(t *gfm.Table) string {
	var rows [][]string
	widths := make([]int, len(t.Alignments))
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		cells := w.cells(row)
		for i, cell := range cells[:min(len(cells), len(widths))] {
			widths[i] = max(widths[i], min(columnsOf(cell), maxColumn))
		}
		rows = append(rows, cells)
	}
	dashes := make([]string, len(widths))
	for i, n := range widths {
		dashes[i] = strings.Repeat("-", n)
	}
	underline := strings.Join(dashes, "-+-")
	var lines []string
	for _, cells := range rows {
		if len(underline)*len(rows) <= maxPadded {
			for i := range min(len(cells), len(widths)) {
				cells[i] = pad(cells[i], widths[i], t.Alignments[i])
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
		if len(lines) == 1 {
			lines = append(lines, underline)
		}
	}
	return strings.Join(lines, "\n")
}

// cells returns the cells that a row was written with. The last holds any that have no column.
func (w *writer) cells(row ast.Node) (cells []string) {
	end := len(w.source)
	for n := row.FirstChild(); n != nil && n.Lines().Len() > 0; n = n.NextSibling() {
		cell := writer{source: w.source}
		cell.inlines(n, card.Style{})
		cells = append(cells, card.RevealLine(card.Line(cell.spans...).Content()))
		end = n.Lines().At(0).Stop
	}
	rest, _, _ := bytes.Cut(w.source[end:], []byte("\n"))
	if surplus := bytes.Trim(rest, " \t|"); len(surplus) > 0 {
		cells = append(cells, card.RevealLine(string(surplus)))
	}
	return cells
}

func pad(cell string, columns int, alignment gfm.Alignment) string {
	padding, before := max(0, columns-columnsOf(cell)), 0
	switch alignment {
	case gfm.AlignRight:
		before = padding
	case gfm.AlignCenter:
		before = padding / 2
	}
	return strings.Repeat(" ", before) + cell + strings.Repeat(" ", padding-before)
}

// columnsOf returns how wide a text is in a fixed-width font.
func columnsOf(s string) (n int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
