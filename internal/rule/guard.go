package rule

import (
	"slices"
	"strings"
)

// Guards reports whether the rule applies before every call of a hooked agent. It does if it denies or
// routes, and looks at the call itself. Any other sees only what is asked, or each read would raise a card.
func (r Rule) Guards() bool { return r.Action != Allow && (r.namesCall() || r.When.readsCall()) }

func (r Rule) namesCall() bool { return namesSomething(r.Tools) || namesSomething(r.Commands) }

func namesSomething(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return strings.Trim(pattern, "* ") != "" })
}

// ForHooks returns what an agent's hooks need to tell which calls to hold: the rules that guard,
// and those ahead of them that allow. A rule that wants labels is left out, since such a call has none.
//
// So is one that denies or routes everything. It must not let a call pass that a later rule names,
// and it still decides that call once the gateway is asked.
func (rules List) ForHooks(agent string) List {
	agent = strings.ToLower(agent)
	var needed List
	end := 0
	for _, r := range rules {
		if !anyGlob(r.Agents, agent) || len(r.Labels) > 0 {
			continue
		}
		if r.Action == Allow {
			needed = append(needed, r)
		} else if r.Guards() {
			needed = append(needed, r)
			end = len(needed)
		}
	}
	return needed[:end]
}
