package mask

import (
	"slices"
	"strings"
)

// expansion is $name, ${name}, $env:name or %name%, after the form in which PowerShell sets a variable.
var expansion = lazy(`\$env:\w+ ?=|(?:\$[{!]*(?:env:)?|\B%)(\w+)`)

// variableEvidence says how secret the value of a variable must look, given what the text does with it.
// After TOKEN=prod, "dropdb $TOKEN" makes it what the command acts on.
func (m *masker) variableEvidence(name string) evidence {
	if m.uses == nil {
		m.uses = findUses(m.whole)
	}
	return m.uses[name]
}

func findUses(text string) map[string]evidence {
	uses := map[string]evidence{}
	if !strings.ContainsAny(text, "$%") {
		return uses
	}
	s := readScript(text)
	s.findNamed()
	// places has the name of each place where a secret belongs, as in "Bearer $TOKEN" and PGPASSWORD=$PW.
	places := map[int]string{}
	for _, c := range s.candidates {
		if c.need <= withDigit {
			places[c.start] = c.name
		}
	}
	// From the end, so that what becomes of A is known at A=$B.
	for _, match := range slices.Backward(expansion().FindAllStringSubmatchIndex(text, -1)) {
		if match[2] < 0 {
			continue
		}
		name, need := text[match[2]:match[3]], randomOnly
		if place, ok := places[match[0]]; ok {
			need = uses[place]
		}
		if s.floor[match[0]] >= mixedOnly {
			need = never
		}
		uses[name] = max(uses[name], need)
	}
	return uses
}
