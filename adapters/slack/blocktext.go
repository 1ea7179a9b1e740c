package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// node is a block of a person's message, an element of one, or a cell of a table.
type node struct {
	Type     string              `json:"type"`
	Elements []json.RawMessage   `json:"elements"`
	Rows     [][]json.RawMessage `json:"rows"`
	// Text and Style are a string in some and an object in others, and Value a string or a number.
	Text      json.RawMessage   `json:"text"`
	Style     json.RawMessage   `json:"style"`
	Value     json.RawMessage   `json:"value"`
	Fields    []json.RawMessage `json:"fields"`
	Accessory json.RawMessage   `json:"accessory"`
	Indent    int               `json:"indent"`
	Offset    int               `json:"offset"`
	Language  string            `json:"language"`
	URL       string            `json:"url"`
	Name      string            `json:"name"`
	Unicode   string            `json:"unicode"`
	Timestamp int64             `json:"timestamp"`
	User      string            `json:"user_id"`
	Group     string            `json:"usergroup_id"`
	Team      string            `json:"team_id"`
	Range     string            `json:"range"`
	Channel   string            `json:"channel_id"`
}

// maxIndent is the deepest that Slack nests a list.
const maxIndent = 8

// stringOf returns a JSON string's text, a number as it is written, and "" for anything else.
func stringOf(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	var number json.Number
	_ = json.Unmarshal(raw, &number) // which leaves it empty
	return number.String()
}

// textOf returns the text that a block or an element makes by itself. A table's empty cell is null.
func (r *reading) textOf(raw json.RawMessage) string {
	if raw == nil || string(raw) == "null" {
		return ""
	}
	n, ok := parse[struct{ Type string }](r, raw)
	if !ok {
		return ""
	}
	inner := &reading{rules: r.rules, bot: r.bot, labels: r.labels, leftOut: r.leftOut}
	inner.apply(inBlock, n.Type, raw)
	r.mentioned, r.leftOut = r.mentioned || inner.mentioned, inner.leftOut
	return inner.text.String()
}

func (r *reading) blocks(raw json.RawMessage) {
	blocks, _ := parse[[]json.RawMessage](r, raw)
	r.container(node{Elements: blocks})
}

func (r *reading) container(n node) {
	for _, part := range n.Elements {
		r.line(r.textOf(part))
	}
}

func (r *reading) section(n node) {
	r.line(r.textOf(n.Text))
	r.container(node{Elements: n.Fields})
	r.line(r.textOf(n.Accessory))
}

// paragraph puts back the marks that the app made styles of, since in "rm *a*" they were never meant as such.
func (r *reading) paragraph(n node) {
	var open []rune
	afterBot := false
	for _, raw := range n.Elements {
		element, _ := parse[node](r, raw)
		text := r.textOf(raw)
		if afterBot {
			text = strings.TrimPrefix(text, " ")
		}
		afterBot = element.Type == "user" && element.User == r.bot
		if text != "" {
			open = r.restyle(open, marksOf(element.Style))
			r.text.WriteString(text)
		}
	}
	r.restyle(open, nil)
}

// marksOf returns what is typed for a style, outermost first.
func marksOf(raw json.RawMessage) (marks []rune) {
	var style struct{ Bold, Italic, Strike, Code bool }
	_ = json.Unmarshal(raw, &style) // most text has none
	for i, on := range []bool{style.Bold, style.Italic, style.Strike, style.Code} {
		if on {
			marks = append(marks, rune("*_~`"[i]))
		}
	}
	return marks
}

// restyle closes and opens the marks in which two styles differ, and returns those that are now open.
func (r *reading) restyle(open, wanted []rune) []rune {
	kept := 0
	for kept < min(len(open), len(wanted)) && open[kept] == wanted[kept] {
		kept++
	}
	for i := len(open) - 1; i >= kept; i-- {
		r.text.WriteRune(open[i])
	}
	r.text.WriteString(string(wanted[kept:]))
	return wanted
}

// blockQuote leaves a quotation in its place, as what follows may answer just that one.
func (r *reading) blockQuote(n node) {
	r.paragraph(n)
	quoted := strings.TrimSuffix(r.text.String(), "\n")
	r.text.Reset()
	r.text.WriteString("> " + strings.ReplaceAll(quoted, "\n", "\n> "))
}

func (r *reading) codeBlock(n node) {
	r.text.WriteString("```" + n.Language + "\n")
	for _, element := range n.Elements {
		r.text.WriteString(r.textOf(element))
	}
	r.line("```")
}

func (r *reading) list(n node) {
	indent := strings.Repeat("  ", min(max(n.Indent, 0), maxIndent))
	for i, item := range n.Elements {
		bullet := "- "
		if stringOf(n.Style) == "ordered" {
			bullet = fmt.Sprint(n.Offset+i+1, ". ")
		}
		r.line(indent + bullet + r.textOf(item))
	}
}

// table writes a row to a line. Slack does not say whether the first is a heading, so nothing here does.
func (r *reading) table(n node) {
	oneCell := strings.NewReplacer("|", `\|`, "\n", "<br>")
	for _, row := range n.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneCell.Replace(r.textOf(cell))
		}
		r.line("| " + strings.Join(cells, " | ") + " |")
	}
}

func (r *reading) literal(n node) {
	text, value := stringOf(n.Text), stringOf(n.Value)
	r.text.WriteString(cmp.Or(text, value))
}

func (r *reading) markedUp(n node) { r.markup(stringOf(n.Text)) }

// emoji gives the name of one that the workspace made itself.
func (r *reading) emoji(n node) {
	var picture []rune
	for point := range strings.SplitSeq(n.Unicode, "-") {
		code, err := strconv.ParseInt(point, 16, 32)
		if err != nil {
			r.text.WriteString(":" + n.Name + ":")
			return
		}
		picture = append(picture, rune(code))
	}
	r.text.WriteString(string(picture))
}

func (r *reading) date(n node) {
	r.text.WriteString(time.Unix(n.Timestamp, 0).UTC().Format("2006-01-02 15:04 UTC"))
}

func (r *reading) mention(n node) {
	id := cmp.Or(n.User, n.Group, n.Channel, n.Range, n.Team)
	switch {
	case n.Type == "user" && id == r.bot:
		r.mentioned = true
	case n.Type == "channel":
		r.text.WriteString("#" + cmp.Or(r.labels[id], id))
	default:
		r.text.WriteString("@" + cmp.Or(r.labels[id], id))
	}
}

func (r *reading) link(n node) {
	if n.URL == "" {
		r.leave("a link to something in Slack")
	}
	r.text.WriteString(labelled(stringOf(n.Text), n.URL))
}

// labelled returns a link with its address, unless Slack only made that up from what was typed.
func labelled(label, address string) string {
	_, unschemed, _ := strings.Cut(address, ":")
	switch {
	case label == "":
		return address
	case address == "", label == address, label == strings.TrimPrefix(unschemed, "//"):
		return label
	}
	return label + " (" + address + ")"
}

var namedMention = regexp.MustCompile(`<(?:[#@]|!subteam\^)(\w+)\|@?([^<>]+)>`)

func labelsIn(text string) map[string]string {
	labels := map[string]string{}
	for _, match := range namedMention.FindAllStringSubmatch(text, -1) {
		labels[match[1]] = unescape(match[2])
	}
	return labels
}

func unescape(s string) string {
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(s)
}

// typedText undoes what Slack does to a person's text, and takes out mentions of the bot.
func typedText(text, bot string) (typed string, mention bool) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<")
		sequence, after, closed := strings.Cut(rest, ">")
		if !closed {
			out.WriteString(text)
			break
		}
		out.WriteString(before)
		text = after
		target, label, _ := strings.Cut(sequence, "|")
		switch {
		case bot != "" && target == "@"+bot:
			mention, text = true, strings.TrimPrefix(text, " ")
		case strings.HasPrefix(target, "!"):
			out.WriteString(cmp.Or(label, "@"+target[1:]))
		case label != "" && strings.IndexAny(target, "@#") == 0:
			out.WriteString(target[:1] + label)
		default:
			out.WriteString(labelled(label, target))
		}
	}
	return unescape(out.String()), mention
}
