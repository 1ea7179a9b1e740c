package steering

import (
	"fmt"
	"unicode/utf16"

	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// maxListWidth is as many UTF-16 units as a command's answer can hold on every platform.
const maxListWidth = 1000

// fittedList shortens every task's texts alike, in place, rather than let a platform cut off the last tasks.
func fittedList(live []task.Task) mediation.Result {
	limit := maxExcerpt
	for {
		result, width := list(live), 0
		for _, span := range result.Say {
			width += len(utf16.Encode([]rune(span.Text)))
		}
		limit = limit * 3 / 4
		if width <= maxListWidth || limit < 2 {
			return result
		}
		for i := range live {
			t := &live[i]
			t.Title = card.Brief(t.Title, limit)
			t.AgentName = card.Brief(t.AgentName, limit)
			t.Latest = card.Brief(t.Latest, limit)
		}
	}
}

func list(live []task.Task) (result mediation.Result) {
	for i, t := range live[:min(len(live), maxListed)] {
		result.Say = append(result.Say,
			card.Words(fmt.Sprintf("%d. %s: ", i+1, heading(t))), excerpt(t.Title),
			card.Words(" by "), card.Literal(card.Brief(t.AgentName, 24)))
		if t.Latest != "" {
			result.Say = append(result.Say, card.Words(" — "), excerpt(t.Latest))
		}
		result.Say = append(result.Say, card.Words("\n"))
	}
	closing := "To steer one, reply to its card, or just write."
	if len(live) > maxListed {
		closing = "These are the newest; the web inbox has the rest. " + closing
	}
	result.Say = append(result.Say, card.Words(closing))
	return result
}
