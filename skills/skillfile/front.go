package skillfile

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/gateway/gateway/internal/textenc"
)

const (
	maxGuide = 200_000
	maxName  = 64
	// maxDescription is above the format's 1,024, which published skills exceed.
	maxDescription = 4096
)

// Front is what the gateway reads of SKILL.md's front matter. Other keys are the agents' business.
type Front struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
}

var skillName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`) })

// IsName reports whether a skill could have the name.
func IsName(name string) bool { return len(name) <= maxName && skillName().MatchString(name) }

func parseFront(data []byte) (*Front, error) {
	if !IsText(data) {
		return nil, refuse(Guide, "is not UTF-8 text; save it as UTF-8")
	}
	if n := utf8.RuneCount(data); n > maxGuide {
		return nil, refuse(Guide, "has %d characters; the limit is %d", n, maxGuide)
	}
	text := string(textenc.Decode(data))
	matter, found := frontMatter(text)
	if !found {
		return nil, refuse(Guide, "has no front matter; %s", frontMatterAdvice(text))
	}
	var front Front
	if err := yaml.Unmarshal([]byte(matter), &front); err != nil {
		front, found = readLoosely(matter)
		if !found {
			return nil, refuse(Guide, "its front matter is not valid: %s", yamlProblem(err, matter))
		}
	}
	front.Description = strings.TrimSpace(front.Description)
	n := utf8.RuneCountInString(front.Description)
	switch {
	case !IsName(front.Name):
		return nil, refuse(Guide,
			"its front matter needs a name of 1 to %d lower-case letters, digits and single hyphens", maxName)
	case n == 0 || n > maxDescription:
		return nil, refuse(Guide,
			"its front matter needs a description of 1 to %d characters, and has one of %d", maxDescription, n)
	}
	return &front, nil
}

// frontMatter keeps the opening line, so that YAML's line numbers are the file's.
func frontMatter(text string) (string, bool) {
	end := 0
	for line := range strings.Lines(text) {
		isRule := strings.TrimSpace(line) == "---" && line[0] == '-'
		if isRule && end > 0 {
			return text[:end], true
		}
		if !isRule && end == 0 {
			break
		}
		end += len(line)
	}
	return "", false
}

// frontMatterAdvice covers near misses. They are refused since the file is installed as it is, for agents to read.
func frontMatterAdvice(text string) string {
	switch trimmed := strings.TrimSpace(text); {
	case !strings.HasPrefix(trimmed, "---"):
		return "start it with a name and a description, between two lines of ---"
	case !strings.HasPrefix(text, "---"):
		return "remove the blank lines or spaces before the first ---, since agents look for it at the very start"
	case !strings.Contains(text, "\n") && strings.Contains(text, "\r"):
		return "save it with LF or CRLF line endings"
	}
	return "it needs a line of only --- before the name and description, and another after them"
}

// readLoosely reads front matter that is not quite YAML, such as a description
// with a colon in it, or another key's value in brackets. People write those by hand.
func readLoosely(matter string) (front Front, ok bool) {
	var entries []string
	start, end := 0, 0
	for line := range strings.Lines(matter) {
		if !strings.ContainsAny(line[:1], " \t\r\n") {
			entries, start = append(entries, matter[start:end]), end
		}
		end += len(line)
	}
	for _, entry := range append(entries, matter[start:]) {
		key, value, _ := strings.Cut(entry, ":")
		field := &front.Name
		if key == "description" {
			field = &front.Description
		} else if key != "name" {
			continue
		}
		if *field != "" {
			return front, false
		}
		if yaml.Unmarshal([]byte(entry), &front) != nil {
			*field = strings.Join(strings.Fields(value), " ")
			if strings.IndexAny(*field, `"'|>[{`) == 0 {
				return front, false
			}
		}
	}
	return front, front.Name != "" && front.Description != ""
}
