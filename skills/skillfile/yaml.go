package skillfile

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

const (
	quoteIt    = "put the whole value in 'single quotes'"
	maxProblem = 200
)

// expected says what belongs where the decoder wanted one of our types.
var expected = map[string]string{
	"skillfile.Front":         "write name: and description:, each on its own line",
	"skillfile.Plan":          "the keys are requires, steps and verify",
	"skillfile.Requirement":   "a requirement has the keys kind and name",
	"skillfile.Step":          "a step has the keys text and command",
	"[]skillfile.Requirement": "requires is a list; start each item with -",
	"[]skillfile.Step":        "steps is a list; start each item with -",
	"string":                  "text belongs here; " + quoteIt,
}

// These are compiled when a file has an error, which is rare.
const (
	unknownKey = `^(line \d+): field (.*) not found in type (\S+)$`
	wrongShape = `^(line \d+): cannot unmarshal .* into (\S+)$`
	tabIndent  = `(?m)^ *\t[ \t]*[^\s#]`
)

// yamlProblem words the decoder's complaint about source so that it says what to do.
func yamlProblem(err error, source string) string {
	text, decoded := strings.CutPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:")
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	quote := func(s string) string { return card.RevealLine(card.Brief(mask.Text(s), maxProblem)) }
	if m := regexp.MustCompile(unknownKey).FindStringSubmatch(text); m != nil {
		return fmt.Sprintf("%s: %s is not a known key; %s. If it is part of a value with a comma, %s",
			m[1], quote(m[2]), expected[m[3]], quoteIt)
	}
	if m := regexp.MustCompile(wrongShape).FindStringSubmatch(text); m != nil {
		return m[1] + ": " + expected[m[2]]
	}
	if decoded {
		return quote(text)
	}
	if strings.HasPrefix(text, "control characters") {
		return "it has an invisible control character, such as a colour code; remove that"
	}
	if strings.HasPrefix(source, "```") {
		return "line 1 starts a Markdown code block; remove the lines of ```"
	}
	if at := regexp.MustCompile(tabIndent).FindStringIndex(source); at != nil {
		return fmt.Sprintf("line %d is indented with a tab; use spaces", 1+strings.Count(source[:at[0]], "\n"))
	}
	return quote(text) + "; check the indentation near there and, where a value has a colon, " +
		"a quote or a bracket, " + quoteIt
}

// checkNothingDropped refuses a value of which YAML has silently dropped the start or the end.
func checkNothingDropped(n *yaml.Node, lines []string) error {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.ScalarNode {
			if lost := lostPart(n.Content[i-1].Value, child, lines); lost != "" {
				return fmt.Errorf("line %d: YAML would drop %s; %s", child.Line, lost, quoteIt)
			}
		}
		if err := checkNothingDropped(child, lines); err != nil {
			return err
		}
	}
	return nil
}

func lostPart(key string, value *yaml.Node, lines []string) string {
	// The node has no trace of a lone !, which in a shell negates the command.
	if value.Line <= len(lines) {
		if line := []rune(lines[value.Line-1]); value.Column <= len(line) && line[value.Column-1] == '!' {
			return "the ! at its start"
		}
	}
	if value.Style != 0 || value.LineComment == "" {
		return ""
	}
	// Outside quotes a shell takes the # for a comment too. In a sentence, #general is none.
	startsWord := len(value.LineComment) > 1 && !strings.ContainsAny(value.LineComment[1:2], " \t#")
	if key == "command" && endsInQuote(value.Value) || key != "command" && startsWord {
		return "all that follows the #"
	}
	return ""
}

// endsInQuote reports whether a shell would still be inside a quoted string at the command's end.
func endsInQuote(command string) bool {
	var open byte
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '\'' || c == '"'):
			open = c
		}
	}
	return open != 0
}
