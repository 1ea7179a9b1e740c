package card

import "strings"

// diffLine is a line without its newline. unended is set only where it tells the sides apart.
type diffLine struct {
	text    string
	unended bool
}

// Diff returns a change as a block that holds every line of both sides. Lines
// that the sides share at their start and end are context. A final newline or a
// CR is marked unless the sides agree on it.
func Diff(label, before, after string) Block {
	oneSided := before == "" || after == ""
	crlf := allCRLF(before) && allCRLF(after) &&
		(oneSided || strings.Contains(before, "\n") == strings.Contains(after, "\n"))
	markEnd := !oneSided && strings.HasSuffix(before, "\n") != strings.HasSuffix(after, "\n")
	old, updated := diffLines(before, crlf, markEnd), diffLines(after, crlf, markEnd)

	shared := min(len(old), len(updated))
	head, tail := 0, 0
	for head < shared && old[head] == updated[head] {
		head++
	}
	for head+tail < shared && old[len(old)-1-tail] == updated[len(updated)-1-tail] {
		tail++
	}
	var out strings.Builder
	writeDiff(&out, ' ', old[:head])
	writeDiff(&out, '-', old[head:len(old)-tail])
	writeDiff(&out, '+', updated[head:len(updated)-tail])
	writeDiff(&out, ' ', old[len(old)-tail:])
	return Block{Kind: KindDiff, Label: label, Text: strings.TrimSuffix(out.String(), "\n")}
}

// Unified returns the hunks of a unified diff as a block. A CR is marked unless every line ends in one.
func Unified(label, hunks string) Block {
	crlf := true
	for line := range strings.Lines(hunks) {
		crlf = crlf && (strings.HasSuffix(line, "\r\n") || !strings.ContainsRune("+- ", rune(line[0])))
	}
	var out strings.Builder
	for line := range strings.Lines(hunks) {
		if !strings.ContainsRune("+- ", rune(line[0])) {
			line = " " + line
		}
		writeDiff(&out, line[0], diffLines(line[1:], crlf, false))
	}
	return Block{Kind: KindDiff, Label: label, Text: strings.TrimSuffix(out.String(), "\n")}
}

func allCRLF(text string) bool { return strings.Count(text, "\n") == strings.Count(text, "\r\n") }

func diffLines(text string, crlf, markEnd bool) []diffLine {
	var lines []diffLine
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if ended && crlf {
			line = trimCR(line)
		}
		lines = append(lines, diffLine{line, markEnd && !ended})
	}
	return lines
}

func writeDiff(out *strings.Builder, sign byte, lines []diffLine) {
	for len(lines) > 0 {
		blank := 0
		for blank < len(lines) && !lines[blank].unended && strings.Trim(lines[blank].text, " \t") == "" {
			blank++
		}
		out.WriteByte(sign)
		if blank > maxBlankLines {
			out.WriteString(mark("%d blank lines", blank))
			lines = lines[blank:]
		} else {
			revealTo(out, lines[0].text, false)
			if lines[0].unended {
				out.WriteString(mark("no final newline"))
			}
			lines = lines[1:]
		}
		out.WriteByte('\n')
	}
}
