package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	subcommand := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	seen := 0
	var visit func(path ...string)
	visit = func(path ...string) {
		seen++
		help := m.run(append(slices.Clone(path), "--help")...)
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
