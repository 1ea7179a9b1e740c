package clarify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gateway/gateway/consent"
)

// typed is what a reply to a question's card turned out to be: an answer, a
// failed attempt at one, or neither.
type typed struct {
	isAnswer bool
	texts    []string
	mistake  string
}

// parse reads a choice's text or number, a list of those, or "skip". A choice's
// own text comes first, so that a choice named "skip" can be given.
func parse(q consent.Question, reply string) typed {
	if i := byText(q, reply); i >= 0 {
		return typed{isAnswer: true, texts: values(q, []int{i})}
	}
	if strings.EqualFold(bare(reply), "skip") {
		return typed{isAnswer: true}
	}
	if len(q.Choices) == 0 {
		return typed{isAnswer: true, texts: []string{reply}}
	}
	var (
		picks   []int
		mistake string
	)
	for _, item := range items(q, reply) {
		i := byText(q, item)
		// Unsigned, because "+1" means agreement, and not the first choice.
		switch n, err := strconv.ParseUint(bare(item), 10, 16); {
		case i >= 0:
			picks = append(picks, i)
		case err != nil:
			return typed{}
		case numbered(q) && n >= 1 && int(n) <= len(q.Choices):
			picks = append(picks, int(n)-1)
		default:
			mistake = fmt.Sprintf("There is no choice %d. Pick one from the card, or tap Other.", n)
		}
	}
	if mistake != "" {
		return typed{mistake: mistake}
	}
	slices.Sort(picks)
	picks = slices.Compact(picks)
	if len(picks) > 1 && !q.Multi {
		return typed{mistake: "This question takes one choice."}
	}
	return typed{isAnswer: len(picks) > 0, texts: values(q, picks)}
}

// items splits a list at its commas, and a run of numbers at its spaces too.
func items(q consent.Question, reply string) (all []string) {
	isComma := func(r rune) bool { return strings.ContainsRune(",;\n，、", r) }
	isAnd := func(word string) bool { return strings.EqualFold(word, "and") || word == "&" }
	notNumber := func(word string) bool { return strings.Trim(bare(word), "0123456789") != "" }
	for item := range strings.FieldsFuncSeq(reply, isComma) {
		words := slices.DeleteFunc(strings.Fields(item), isAnd)
		if byText(q, item) < 0 && !slices.ContainsFunc(words, notNumber) {
			all = append(all, words...)
		} else {
			all = append(all, item)
		}
	}
	return all
}

// byText finds a choice by what the card shows, exactly if it can, and else in any letter case.
func byText(q consent.Question, text string) int {
	for _, same := range []func(a, b string) bool{
		func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) },
		func(a, b string) bool { return bare(a) != "" && strings.EqualFold(bare(a), bare(b)) },
	} {
		matches := func(c consent.Choice) bool { return same(c.Text(), text) }
		if i := slices.IndexFunc(q.Choices, matches); i >= 0 && !slices.ContainsFunc(q.Choices[i+1:], matches) {
			return i
		}
	}
	return -1
}

// bare drops what a phone's keyboard adds around a word.
func bare(text string) string {
	return strings.TrimRight(strings.TrimFunc(text, unicode.IsSpace), ".")
}
