package policy

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/mediation/card"
)

// Describe goes on from the opening words with what a grant for the needs of one call would cover.
func Describe(opening string, needs []Need) []card.Span {
	spans := []card.Span{card.Words(opening)}
	for i, n := range needs {
		if i > 0 {
			spans = append(spans, card.Words("; "))
		}
		spans = append(spans, n.words()...)
		if n.After != "" {
			spans = append(spans, card.Words(" after "), card.Literal(n.After))
		}
	}
	return append(spans, needs[0].conditions()...)
}

// DescribeOffer is Describe for the card of the call itself, to whose command, tool and place it only points.
func DescribeOffer(opening string, needs []Need, command string) []card.Span {
	first := needs[0]
	place := ""
	if first.Dir != "" {
		place = ", in this folder"
	} else if first.Host != "" {
		place = ", on this host"
	}
	needs = slices.Clone(needs)
	needs[0].Dir, needs[0].Host = "", ""
	spans := Describe(opening, needs)
	what := slices.Index(spans, card.Literal(first.What))
	switch {
	case len(needs) > 1 || what < 0:
	case first.Reach == SameCall:
		spans[what] = card.Words("this tool")
	case first.What == echo(command):
		spans[what] = card.Words("this command")
	}
	return append(spans, card.Words(place+"."))
}

func (n Need) words() []card.Span {
	switch {
	case n.Reach == Subcommand && n.outdated():
		return []card.Span{card.Literal(n.What), card.Words(" with any plain arguments")}
	case n.Reach == Subcommand:
		_, says := findSafe(strings.Fields(n.What))
		return []card.Span{card.Literal(n.What), card.Words(" " + says)}
	case n.Reach == SameCommand:
		return []card.Span{card.Words("exactly "), card.Literal(n.What)}
	case n.Reach == Edits && n.outdated():
		return []card.Span{card.Words("adding, changing and deleting any file but hidden ones and agents' settings")}
	case n.Reach == Edits:
		return []card.Span{card.Words("adding and changing any file but hidden ones and agents' settings")}
	default:
		return []card.Span{card.Literal(n.What), card.Words(" with the very same input")}
	}
}

// conditions says what all the needs of one call have in common.
func (n Need) conditions() (spans []card.Span) {
	if n.With != "" {
		spans = append(spans, card.Words(", with "), card.Literal(n.With))
	}
	if n.Dir != "" {
		spans = append(spans, card.Words(", in "), card.Literal(card.Brief(n.Dir, maxEcho)))
	}
	if n.Host != "" {
		spans = append(spans, card.Words(" on "), card.Literal(card.Brief(n.Host, maxEcho)))
	}
	return spans
}
