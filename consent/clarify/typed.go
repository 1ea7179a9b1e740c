package clarify

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/keyboard"
)

// typed is what a reply to a question's card turned out to be: an answer, a
// failed attempt at one, or neither.
type typed struct {
	isAnswer bool
	texts    []string
	mistake  string
}

// maxItems is the longest list that may be one of choices. A longer one is pasted data.
const maxItems = 4 * maxChoices

var (
	// numberForm has no sign, because "+1" means agreement, and not the first choice.
	numberForm = regexp.MustCompile(`^(?:# ?)?([0-9]+)\)?$|^\(([0-9]+)\)$|^\[([0-9]+)\]$`)
	// lineForm is a choice as the card lists it: "2. Production".
	lineForm = regexp.MustCompile(`^\(?([0-9]+)[.)] ?(\D.*)$`)
	// commaNumber is "1,5", which may be one number or two.
	commaNumber = regexp.MustCompile(`^[0-9]+,[0-9]+$`)
	// touchingDigits finds keycaps or circled digits side by side, which may be one number or two.
	touchingDigits = regexp.MustCompile(`\pN\p{No}|[\x{20e3}\p{No}🔟]\pN`)
)

// parse reads a choice's text or number, a list of those, or "skip". A choice's
// own text comes first, so that a choice named "skip" can be given.
func parse(q consent.Question, reply string) typed {
	if exact := matching(q, strings.TrimSpace, reply); len(exact) == 1 {
		return typed{isAnswer: true, texts: values(q, exact)}
	}
	list := []string{reply}
	if len(byText(q, reply)) == 0 {
		switch {
		case keyboard.Bare(reply) == "skip":
			return typed{isAnswer: true}
		case len(q.Choices) == 0:
			return typed{isAnswer: true, texts: []string{reply}}
		}
		if !isOneItem(q, reply) {
			list = items(q, reply)
		}
	}
	var (
		picks   []int
		mistake string
	)
	for _, item := range list {
		i, problem := pick(q, item)
		switch {
		case problem != "":
			mistake = problem
		case i < 0:
			return typed{}
		}
		picks = append(picks, i)
	}
	slices.Sort(picks)
	picks = slices.Compact(picks)
	switch {
	case len(picks) == 0:
		return typed{}
	case touchingDigits.MatchString(reply), isOneNumberWithAComma(q, reply):
		return typed{mistake: "That could be one number or two. " +
			"Write a choice as the card does, and put a comma and a space between two."}
	case mistake != "":
		return typed{mistake: mistake}
	case len(picks) > 1 && !q.Multi:
		return typed{mistake: "This question takes one choice."}
	}
	return typed{isAnswer: true, texts: values(q, picks)}
}

// pick finds the choice that one item names. It returns -1 and no problem for text that tries to name none.
func pick(q consent.Question, item string) (choice int, problem string) {
	found := byText(q, item)
	n, isNumber := number(item)
	line := lineForm.FindStringSubmatch(keyboard.Plain(item))
	switch {
	case len(found) > 0:
	case isNumber && !numbered(q):
		for i, c := range q.Choices {
			if own, ok := number(c.Text()); ok && own == n {
				found = append(found, i)
			}
		}
	case isNumber && n >= 1 && n <= len(q.Choices):
		found = []int{n - 1}
	case line != nil && numbered(q):
		found = byText(q, line[2])
		listed, _ := number(line[1])
		if slices.Contains(found, listed-1) {
			return listed - 1, ""
		}
		if len(found) > 0 {
			return -1, "That number and that text are not the same choice. Reply with one of the two."
		}
	}
	switch {
	case len(found) == 1:
		return found[0], ""
	case len(found) > 1:
		return -1, "That fits more than one choice, as they are written almost alike. Tap the one that you mean."
	case isNumber:
		return -1, fmt.Sprintf("There is no choice %d. Pick one from the card, or tap Other.", n)
	}
	return -1, ""
}

// isOneItem keeps a choice that has a comma or a space in it from being split, as in "3. Yes, later".
func isOneItem(q consent.Question, reply string) bool {
	choice, problem := pick(q, reply)
	return choice >= 0 || problem != ""
}

// number reads "2", "2.", "2)", "#2" or "(2)", in any script's digits.
func number(text string) (int, bool) {
	match := numberForm.FindStringSubmatch(keyboard.Bare(text))
	if match == nil {
		return 0, false
	}
	n, err := strconv.ParseUint(strings.Join(match[1:], ""), 10, 16)
	return int(n), err == nil
}

// isOneNumberWithAComma reports whether a reply such as "1,5" may mean the choice 1.5, or "1,000" the choice 1000.
func isOneNumberWithAComma(q consent.Question, reply string) bool {
	text := keyboard.Bare(reply)
	if !commaNumber.MatchString(text) || len(byText(q, reply)) > 0 {
		return false
	}
	whole, rest, _ := strings.Cut(text, ",")
	return len(byText(q, whole+"."+rest)) > 0 || len(rest) == len("000") && len(byText(q, whole+rest)) > 0
}

// items splits a list at its commas, and a run of numbers at its spaces too.
func items(q consent.Question, reply string) (all []string) {
	isComma := func(r rune) bool { return strings.ContainsRune(",;\n\r\u2028\u2029", r) }
	isAnd := func(word string) bool { return strings.EqualFold(word, "and") || word == "&" }
	notNumber := func(word string) bool {
		_, isNumber := number(word)
		return !isNumber
	}
	pieces := strings.FieldsFunc(keyboard.Plain(reply), isComma)
	if len(pieces) > maxItems {
		return nil
	}
	for _, item := range pieces {
		words := slices.DeleteFunc(strings.Fields(item), isAnd)
		if len(byText(q, item)) == 0 && !slices.ContainsFunc(words, notNumber) {
			all = append(all, words...)
		} else {
			all = append(all, item)
		}
	}
	if len(all) > maxItems {
		return nil
	}
	return all
}

// byText finds the choices that a text is closest to, by what the card shows.
func byText(q consent.Question, text string) []int {
	for _, form := range []func(string) string{keyboard.Plain, keyboard.Fold, keyboard.Bare} {
		if found := matching(q, form, text); len(found) > 0 && form(text) != "" {
			return found
		}
	}
	return nil
}

// matching lists the choices that equal a text once both are in some form.
func matching(q consent.Question, form func(string) string, text string) (found []int) {
	want := form(text)
	for i, c := range q.Choices {
		if form(c.Text()) == want {
			found = append(found, i)
		}
	}
	return found
}
