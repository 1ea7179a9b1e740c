package adaptertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
)

func onePersonsDeferLeavesASharedCardWaiting(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ann := r.member("ann")
	shared, own := r.ask("Deploy?", owner, ann), r.ask("Migrate?", owner)
	ann.card(shared.ID)
	owner.tap(owner.card(shared.ID), "Defer")
	ann.card(shared.ID, "Approval needed · Deploy?", "Deferred by owner", "Others can still decide")
	ann.approve(shared.ID)

	owner.tap(owner.card(own.ID), "Defer")
	owner.card(own.ID, "Deferred · Migrate?")
}

// Lines that are short fill the buttons, and those that are long fill the text.
func everyButtonOfALongListOfGrantsHasItsLine(t *testing.T, s Setup) {
	for name, folder := range map[string]func(i int) string{
		"one folder":    func(int) string { return "/srv/shop" },
		"short folders": func(i int) string { return fmt.Sprint("/", i) },
		"long folders":  func(i int) string { return fmt.Sprint("/", i, strings.Repeat("_long", 30)) },
	} {
		parallel(t, name, func(t *testing.T) {
			r, owner := startPaired(t, s)
			for i := range 11 {
				tool := &client.Tool{Name: "Bash", Input: fmt.Appendf(nil, `{"command":"./job %d"}`, i)}
				origin := &client.Origin{Host: "laptop", Dir: folder(i)}
				request := r.Ask(client.NewRequest{Title: "Run ./job?", Tool: tool, Origin: origin})
				owner.tap(owner.card(request.ID), "Allow for an hour")
			}
			r.chat.Command(owner.user, owner.at, "grants")
			list := owner.sees("may do unasked", "of 11 grants")
			listed := strings.Count(list.Text, "exactly ./job")
			_, hasLast := list.Button(fmt.Sprint("Revoke ", listed))
			_, hasMore := list.Button(fmt.Sprint("Revoke ", listed+1))
			if listed < 5 || !hasLast || hasMore || strings.Contains(list.Text, "not shown") {
				t.Errorf("the list has %v under\n%s", list.Buttons, list.Text)
			}
		})
	}
}
