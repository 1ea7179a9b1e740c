package skillfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/textenc"
)

const (
	maxPlanBytes    = 256 << 10
	maxRequirements = 40
	maxSteps        = 20
	maxCommand      = 1200
	maxStepText     = 1000
)

// The kinds of requirement that are checked. A person confirms any other.
const (
	NeedsCommand  = "command"
	NeedsVariable = "env_var"
)

// Plan is a skill's setup.yaml.
type Plan struct {
	Requires []Requirement `yaml:"requires"`
	Steps    []Step        `yaml:"steps"`
	Verify   *Step         `yaml:"verify"`
}

// Requirement is something that must be there before the steps.
type Requirement struct {
	Kind string `yaml:"kind"`
	Name string `yaml:"name"`
}

// Step is something to do. Without a Command, one must be proposed.
type Step struct {
	Text    string `yaml:"text"`
	Command string `yaml:"command"`
}

// ParsePlan reads a setup.yaml. An unknown key is an error, since a misspelt one would skip a step.
func ParsePlan(data []byte) (p Plan, err error) {
	if len(data) > maxPlanBytes {
		return p, refuse(Setup, "has %d bytes; the limit is 256 KiB", len(data))
	}
	text := textenc.Decode(data)
	if !IsText(text) {
		return p, refuse(Setup, "is not UTF-8 text; save it as UTF-8")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&p); err != nil && !errors.Is(err, io.EOF) {
		return p, refuse(Setup, "is not valid: %s", yamlProblem(err, string(text)))
	}
	var more *Plan
	if err := decoder.Decode(&more); more != nil || err != nil && !errors.Is(err, io.EOF) {
		return p, refuse(Setup, "goes on after a line of ---; write it as one document")
	}
	// Once the limits have passed, there are few nodes to look at.
	var root yaml.Node
	err = p.check()
	if err == nil {
		err = yaml.Unmarshal(text, &root)
	}
	if err == nil {
		err = checkNothingDropped(&root, strings.Split(string(text), "\n"))
	}
	if err != nil {
		return p, refuse(Setup, "%s", err)
	}
	return p, nil
}

func (p Plan) check() error {
	if len(p.Requires) > maxRequirements || len(p.Steps) > maxSteps {
		return fmt.Errorf("has %d requirements and %d steps; the limits are %d and %d",
			len(p.Requires), len(p.Steps), maxRequirements, maxSteps)
	}
	for i, r := range p.Requires {
		if !fits(r.Kind, maxName) || !fits(r.Name, maxStepText) {
			return fmt.Errorf("requirement %d needs a kind of up to %d characters and a name of up to %d",
				i+1, maxName, maxStepText)
		}
	}
	for i := range p.Steps {
		if err := p.Steps[i].normalize(); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if p.Verify != nil {
		if err := p.Verify.normalize(); err != nil {
			return fmt.Errorf("verify: %w", err)
		}
	}
	return nil
}

func fits(text string, limit int) bool {
	return strings.TrimSpace(text) != "" && utf8.RuneCountInString(text) <= limit
}

// normalize drops the line break that YAML's block styles leave, and checks the step.
func (s *Step) normalize() error {
	s.Text, s.Command = strings.TrimSpace(s.Text), strings.TrimSpace(s.Command)
	if !fits(s.Text, maxStepText) {
		return fmt.Errorf("it needs a text of up to %d characters", maxStepText)
	}
	if s.Command == "" {
		return nil
	}
	return CheckCommand(s.Command)
}

// CheckCommand refuses a setup command that a card could not show exactly.
func CheckCommand(command string) error {
	switch {
	case mask.Text(command) != command:
		return errors.New("the command looks as if it holds a credential; name an environment variable instead")
	case !fits(command, maxCommand):
		return fmt.Errorf("the command has %d characters, and must have 1 to %d",
			utf8.RuneCountInString(command), maxCommand)
	case strings.ContainsAny(command, "\r\n\x00"):
		return errors.New("the command must be one line; join several with &&")
	}
	return nil
}
