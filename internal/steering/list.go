package steering

import (
	"unicode/utf16"

	"github.com/gateway/gateway/internal/mediation"
	"github.com/gateway/gateway/internal/mediation/card"
	"github.com/gateway/gateway/internal/steering/task"
)

// maxListWidth is as many UTF-16 units as a command's answer can hold on every platform.
const maxListWidth = 1000

// fittedList shortens every task's texts alike, in place, rather than let a platform cut off the last tasks.
func fittedList(live []task.Task) mediation.Result {
	for limit := maxTitleEcho; ; {
		result, width := list(live), 0
		for _, span := range result.Say {
			width += len(utf16.Encode([]rune(span.Text)))
		}
		if limit = limit * 3 / 4; width <= maxListWidth || limit < 2 {
			return result
		}
		for i := range live {
			t := &live[i]
			t.Title, t.AgentName, t.Latest = card.Brief(t.Title, limit), card.Brief(t.AgentName, limit), card.Brief(t.Latest, limit)
		}
	}
}
