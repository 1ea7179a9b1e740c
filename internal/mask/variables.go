package mask

import (
	"slices"
	"strings"
)

// use is what a text does with a variable.
type use struct {
	// need is how secret its value must look. After TOKEN=prod, "dropdb $TOKEN" makes it what the command acts on.
	need evidence
	// reparsed is set if a second shell may read the value, as in: ssh host "mysql -p$PW".
	reparsed bool
}

var (
	// expansion is $name, ${name}, $env:name, %name% or printenv's argument, after the form in which PowerShell
	// sets a variable.
	expansion = lazy(`\$env:\w+ ?=|(?:\$[{!]*(?:env:)?|\B%|printenv )(\w+)`)
	// urlPassword is a variable that stands for the password in an address, and urlUser one for the user.
	urlPassword = lazy(`://[\w.%${}-]*:(\$)\{?\w+\}?@`)
	urlUser     = lazy(`://(\$)\{?\w+\}?(?::[\w${}-]*)?@`)
	// readsEnvironment gets at variables without naming them.
	readsEnvironment = lazy("\\b(?:env|printenv) *[|)`>]|environ\\b")
)

func (m *masker) useOf(name string) use {
	if m.uses == nil {
		m.uses = findUses(m.whole)
		m.readsEnvironment = strings.Contains(m.whole, "env") && readsEnvironment.matches(m.whole)
	}
	u := m.uses[name]
	u.reparsed = u.reparsed || m.readsEnvironment
	return u
}

func findUses(text string) map[string]use {
	uses := map[string]use{}
	if !strings.ContainsAny(text, "$%") && !strings.Contains(text, "printenv") {
		return uses
	}
	expansions := expansion().FindAllStringSubmatchIndex(text, -1)
	s := newScript(text)
	for _, match := range expansions {
		s.hints = append(s.hints, match[0])
	}
	s.readAll()

	// places has each place where a secret belongs, as in "Bearer $TOKEN" and PGPASSWORD=$PW.
	places := map[int]candidate{}
	for _, c := range s.candidates {
		if c.need <= withDigit {
			places[c.start] = candidate{name: c.name}
		}
	}
	// What comes before the '@' is no target, even where the address is one.
	for need, userinfo := range map[evidence]pattern{anyWord: urlPassword, opaqueOnly: urlUser} {
		for _, match := range userinfo().FindAllStringSubmatchIndex(text, -1) {
			places[match[2]] = candidate{need: need}
			if s.floor[match[2]] != never {
				s.floor[match[2]] = need
			}
		}
	}

	// From the end, so that what becomes of A is known at A=$B.
	for _, match := range slices.Backward(expansions) {
		if match[2] < 0 {
			continue
		}
		name, floor := text[match[2]:match[3]], s.floor[match[0]]
		here := use{need: max(opaqueOnly, floor)}
		place, isPlace := places[match[0]]
		if isPlace && floor < mixedOnly {
			here = uses[place.name]
			here.need = max(here.need, place.need)
		} else if strings.EqualFold(name, "token") { // it may be any kind of token, such as a currency
			here.need = max(here.need, randomOnly)
		}
		before := uses[name]
		uses[name] = use{max(before.need, here.need), before.reparsed || here.reparsed || s.reparsed[match[0]]}
	}
	return uses
}
