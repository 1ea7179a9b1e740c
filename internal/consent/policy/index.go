package policy

import (
	"slices"
	"strings"
)

// clue is something that a request must have if it is to meet a rule.
type clue struct{ condition, name, text string }

// Index finds the first rule that a request meets, without trying those that a request has no clue for.
type Index struct {
	rules  Rules
	byClue map[clue][]int
	// always lists the rules that have no clue.
	always []int
}

// NewIndex returns an index of the rules. The zero Index has none.
func NewIndex(rules Rules) Index {
	x := Index{rules: rules, byClue: map[clue][]int{}}
	for i, r := range rules {
		clues := r.clues()
		for _, c := range clues {
			x.byClue[c] = append(x.byClue[c], i)
		}
		if clues == nil {
			x.always = append(x.always, i)
		}
	}
	return x
}

// clues returns things of which any request that meets the rule has one, or nil if there are no such.
func (r Rule) clues() (clues []clue) {
	isWild := func(pattern string) bool { return strings.Contains(pattern, "*") }
	for name, pattern := range r.Labels {
		if !isWild(pattern) {
			return []clue{{"labels", name, pattern}, {condition: "labelled", name: name}}
		}
	}
	for _, pattern := range r.Commands {
		if _, rest, _ := strings.Cut(pattern, " "); rest != "" {
			if word, _, _ := strings.Cut(rest, " "); !isWild(word) {
				clues = append(clues, clue{condition: "command", text: word})
			}
		}
	}
	if len(clues) > 0 && len(clues) == len(r.Commands) {
		return clues
	}
	condition, patterns := "tool", r.Tools
	if clues = nil; len(patterns) == 0 {
		condition, patterns = "agent", r.Agents
	}
	for _, pattern := range patterns {
		start, _, _ := strings.Cut(pattern, "*")
		clues = append(clues, clue{condition: condition, text: start})
	}
	return clues
}

// Match returns the first rule that the sample meets, or nil.
func (x Index) Match(s Sample) *Rule {
	t := newTrial(s)
	candidates := slices.Clone(x.always)
	look := func(c clue) { candidates = append(candidates, x.byClue[c]...) }
	for name, value := range s.Labels {
		if strings.Contains(value, maskMark) { // it may stand for any value
			look(clue{condition: "labelled", name: name})
		}
		look(clue{"labels", name, value})
	}
	for end := range len(t.agent) + 1 {
		look(clue{condition: "agent", text: t.agent[:end]})
	}
	for end := range len(s.Tool) + 1 {
		look(clue{condition: "tool", text: s.Tool[:end]})
	}
	words := slices.Concat(t.command.words, slices.Concat(t.command.certain...))
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		look(clue{condition: "command", text: word})
	}
	slices.Sort(candidates)
	for _, i := range slices.Compact(candidates) {
		if t.miss(&x.rules[i]) == "" {
			return &x.rules[i]
		}
	}
	return nil
}
