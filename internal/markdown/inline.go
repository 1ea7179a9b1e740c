package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/gateway/gateway/mediation/card"
)

func (w *writer) inlines(parent ast.Node, style card.Style) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.inline(n, style)
	}
}

func (w *writer) inline(node ast.Node, style card.Style) {
	switch n := node.(type) {
	case *ast.Text:
		// The parser may end a node inside an entity, so those that touch are read as one.
		segment := n.Segment
		for !n.SoftLineBreak() && !n.HardLineBreak() {
			next, ok := node.NextSibling().(*ast.Text)
			if !ok || next.Segment.Start != segment.Stop {
				break
			}
			n, segment.Stop = next, next.Segment.Stop
			node.Parent().RemoveChild(node.Parent(), next)
		}
		text := string(segment.Value(w.source))
		if style.Code {
			w.write(strings.ReplaceAll(text, "\n", " "), style)
		} else {
			w.write(unescape(text), style)
		}
		// In a chat, a line ends where its writer ended it.
		if n.SoftLineBreak() || n.HardLineBreak() {
			w.startLine()
		}
	case *ast.CodeSpan:
		style.Code = true
	case *ast.Emphasis:
		if marks := w.marksInName(n); marks != "" {
			w.write(marks, style)
			w.inlines(n, style)
			w.write(marks, style)
			return
		}
		style.Italic, style.Bold = style.Italic || n.Level == 1, style.Bold || n.Level == 2
	case *gfm.Strikethrough:
		style.Strike = true
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			w.plain("☑ ")
		} else {
			w.plain("☐ ")
		}
	case *ast.AutoLink:
		w.write(string(n.Label(w.source)), card.Style{Code: true})
	case *ast.Link:
		w.link(n, n.Destination, n.Title, style)
		return
	case *ast.Image:
		w.plain("🖼 ")
		w.link(n, n.Destination, n.Title, style)
		return
	}
	w.inlines(node, style)
}

var nameGoesOn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[./][\pL\pN]`) })

// marksInName returns the marks of an emphasis that is really part of a path, such as
// __init__.py or a/*/b/*/c, which would name another file without them.
func (w *writer) marksInName(n *ast.Emphasis) string {
	var mark byte
	if after, ok := n.NextSibling().(*ast.Text); ok && nameGoesOn().Match(w.source[after.Segment.Start:]) {
		mark = w.source[after.Segment.Start-1]
	}
	if before, ok := n.PreviousSibling().(*ast.Text); ok && bytes.HasSuffix(before.Value(w.source), []byte("/")) {
		mark = w.source[before.Segment.Stop]
	}
	if mark != '*' && mark != '_' {
		return ""
	}
	return strings.Repeat(string(mark), n.Level)
}

func (w *writer) link(n ast.Node, address, title []byte, style card.Style) {
	w.inlines(n, style)
	w.plain(" (")
	w.write(unescape(string(address)), card.Style{Code: true})
	if len(title) > 0 {
		w.plain(" “" + unescape(string(title)) + "”")
	}
	w.plain(")")
}

var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\[[:punct:]]|&#?[[:alnum:]]{1,32};`) })

func unescape(text string) string {
	return escapes().ReplaceAllStringFunc(text, func(escape string) string {
		if escape[0] == '\\' {
			return escape[1:]
		}
		// A semicolon is left over where only the start was an entity, as in "&copyleft;".
		if plain := html.UnescapeString(escape); plain == ";" || !strings.HasSuffix(plain, ";") {
			return plain
		}
		return escape
	})
}
