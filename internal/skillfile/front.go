package skillfile

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxGuide       = 200_000
	maxName        = 64
	maxDescription = 1024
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
	matter, found := frontMatter(strings.TrimPrefix(string(data), "\uFEFF"))
	if !found {
		return nil, refuse(Guide, "has no front matter; start it with a name and a description, between two lines of ---")
	}
	var front Front
	if err := yaml.Unmarshal([]byte(matter), &front); err != nil {
		return nil, refuse(Guide, "its front matter is not valid: %s", yamlProblem(err))
	}
	front.Description = strings.TrimSpace(front.Description)
	switch n := utf8.RuneCountInString(front.Description); {
	case !IsName(front.Name):
		return nil, refuse(Guide, "its front matter needs a name of 1 to %d lower-case letters, digits and single hyphens", maxName)
	case n == 0 || n > maxDescription:
		return nil, refuse(Guide, "its front matter needs a description of 1 to %d characters, and has one of %d", maxDescription, n)
	}
	return &front, nil
}

// frontMatter keeps the opening line, so that YAML's line numbers are the file's.
func frontMatter(text string) (string, bool) {
	end := 0
	for line := range strings.Lines(text) {
		if isRule := strings.TrimSpace(line) == "---" && line[0] == '-'; isRule && end > 0 {
			return text[:end], true
		} else if !isRule && end == 0 {
			break
		}
		end += len(line)
	}
	return "", false
}

func yamlProblem(err error) string {
	text := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:")
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	first, _, _ = strings.Cut(first, " in type ")
	return first
}
