package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	subcommand := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	seen := 0
	var visit func(path ...string)
	visit = func(path ...string) {
		seen++
		help := m.Run(append([]string{"help"}, path...)...)
		if !strings.Contains(help, "Examples:") {
			t.Errorf("gateway %s has no example", strings.Join(path, " "))
		}
		for _, match := range subcommand.FindAllStringSubmatch(help, -1) {
			if name := match[1]; name != "help" && name != "completion" {
				visit(append(slices.Clone(path), name)...)
			}
		}
	}
	visit()
	if seen < 20 {
		t.Errorf("found only %d commands", seen)
	}
}

func TestHelpNeverPassesForConsent(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	for line, status := range map[string]int{
		"ask -h": 2, "ask --help": 2, "ask -h --to lead": 2, "ask Deploy? -h": 2, "wait -h": 2, "exec -h": 125,
		"verify -h": 2, "audit verify -h": 2, "skills install -h": 2,
		"help ask": 0, "--help": 0, "serve --help": 0,
	} {
		m.WantSaid(status, "Examples:", strings.Fields(line)...)
	}
}
