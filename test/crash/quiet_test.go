//go:build unix

package crash

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// survey is one look at every chat.
type survey struct {
	*world
	shown map[seat][]emulator.Message
	// recorded counts the sends that the audit log knows of, by subject and platform.
	recorded map[[2]string]int
	// twins are copies that the gateway never learned of, and that are out of date.
	twins []twin
	wrong findings
}

type twin struct {
	seat seat
	card emulator.Message
}

// awaitQuiet waits until every card and receipt is true, and reports those that never are.
//
// A card whose send went unanswered may have a twin, which is put right when somebody
// touches it. Only a copy that the audit log cannot account for gets that help.
func (w *world) awaitQuiet() {
	if w.ctx.Err() != nil {
		return // the stories were cut short, so there is no end state to hold the chats to
	}
	var last *survey
	touched, twinsIn := map[[2]string]time.Time{}, map[*app]int{}
	w.within(*patience, func() bool {
		last = w.survey()
		for _, t := range last.twins {
			key := [2]string{t.card.Chat, t.card.ID}
			if touched[key].IsZero() {
				twinsIn[t.seat.app]++
				w.work.add("twins put right in " + t.seat.name)
			}
			if time.Since(touched[key]) > 2*moment {
				touched[key] = time.Now()
				t.touch()
			}
		}
		for p := range last.wrong {
			if len(last.wrong[p].all()) > 0 {
				return false
			}
		}
		return true
	})
	for p := range last.wrong {
		for _, finding := range last.wrong[p].all() {
			w.findings[p].add(finding)
		}
	}
	// Slack and Discord are searched for a lost card, so only a send that outlives its sender makes a twin there.
	fired := w.fired.counts()
	for _, a := range w.apps {
		if a.name != "telegram" && twinsIn[a] > fired[gatewayKilled]+fired[databaseRestarted] {
			w.findings.add(tellsTruth, "%s has %d twins, which is more than crashes explain", a.name, twinsIn[a])
		}
	}
}

// touch does something that can no longer change the card's subject.
func (t twin) touch() {
	for _, label := range []string{"Deny", "Stop", "Recover", "Clear"} {
		if _, offered := t.card.Button(label); offered {
			t.seat.Press(t.seat.user, t.card, label)
			return
		}
	}
	t.seat.Reply(t.seat.user, t.card, "Is this still so?")
}

func (w *world) survey() *survey {
	s := &survey{world: w, shown: map[seat][]emulator.Message{}, recorded: map[[2]string]int{}}
	for _, at := range w.seats {
		s.shown[at] = at.messages()
	}
	if !s.readAudit() {
		return s
	}
	for _, r := range w.requests.all() {
		final, _ := succeed(w, r.String(), func(ctx context.Context) (client.Request, error) { return w.agent.Get(ctx, r.id) })
		if final.State == client.Pending {
			s.wrong.add(onlyEntitled, "%s has not expired", r)
		}
		s.checkCopies(r.id, headingOf(final), verdictOf(final))
	}
	for _, k := range w.tasks.all() {
		s.checkCopies(k.id, "Finished")
		s.checkReceipts(k)
	}
	return s
}

func (s *survey) readAudit() bool {
	for cursor := new(""); cursor != nil; {
		page, ok := succeed(s.world, "the audit log", func(ctx context.Context) (client.Page[client.Event], error) {
			return s.owner.Audit(ctx, *cursor)
		})
		if !ok {
			return false
		}
		for _, e := range page.Items {
			var data struct{ Platform string }
			if e.Type == "delivery.sent" && json.Unmarshal(e.Data, &data) == nil {
				s.recorded[[2]string{e.Subject, data.Platform}]++
			}
		}
		cursor = page.Next
	}
	return true
}

func headingOf(r client.Request) string {
	switch {
	case r.Run != nil:
		return map[client.RunState]string{
			client.RunPassed: "✅ Passed", client.RunFailed: "❌ Failed", client.RunBlocked: "Not started", client.RunAbandoned: "Abandoned",
		}[r.Run.State]
	case r.Voided:
		return "Approval withdrawn"
	}
	return map[client.State]string{client.Approved: "✅ Approved", client.Denied: "❌ Denied", client.Edited: "✏️ Edited"}[r.State]
}

// checkCopies holds every message that shows a settled subject to the words that it must have.
func (s *survey) checkCopies(id string, words ...string) {
	unrecorded := map[*app]int{}
	var stale []twin
	for _, a := range s.apps {
		unrecorded[a] = -s.recorded[[2]string{id, a.name}]
	}
	for at, messages := range s.shown {
		for _, m := range messages {
			if !strings.Contains(m.Text, id) {
				continue
			}
			unrecorded[at.app]++
			_, open := m.Button("Approve")
			if open || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(m.Text, word) }) {
				stale = append(stale, twin{at, m})
			}
		}
	}
	untouched := map[*app][]twin{}
	for _, t := range stale {
		s.wrong.add(tellsTruth, "for %s, message %s should say %q, and says %q", t.seat, t.card.ID, words, t.card.Text)
		if t.card.Edits == 0 {
			untouched[t.seat.app] = append(untouched[t.seat.app], t)
		}
	}
	for a, twins := range untouched {
		if len(twins) <= unrecorded[a] {
			s.twins = append(s.twins, twins...)
		}
	}
}

func (s *survey) checkReceipts(k *task) {
	got, ok := succeed(s.world, "the receipt of "+k.title, func(ctx context.Context) (client.Receipt, error) {
		return s.owner.GetReceipt(ctx, k.id, k.sent.ID)
	})
	if ok && (!k.truthful(k.title, got.Status) || k.sent.Accepted() && got.Status == "needs_manual_target") {
		s.wrong.add(tellsTruth, "the API's receipt for %s was %s, and is %s", k.title, k.sent.Status, got.Status)
	}
	for _, r := range k.replies.all() {
		var statuses []string
		for _, m := range s.shown[r.seat] {
			if status := r.statusIn(m); status != "" {
				statuses = append(statuses, status)
			}
		}
		reaction := emulator.Reaction(r.seat.Platform, r.Event)
		if reaction != "" {
			statuses = append(statuses, receiptStatus[reaction])
		}
		// A receipt's twin has no button to tap, and stays as it was sent.
		final := slices.DeleteFunc(slices.Clone(statuses), func(status string) bool { return status == "queued" })
		about := fmt.Sprintf("%q (seen %t, read %t) has the receipts %q", r.text, k.seen[r.text] != "", k.read[r.text], statuses)
		switch {
		case len(statuses) == 0 && k.seen[r.text] == "":
			if r.acked() {
				s.wrong.add(nothingLost, "the acknowledged message %s", about)
			}
		case len(final) == 0 || slices.ContainsFunc(final, func(status string) bool { return !k.truthful(r.text, status) }):
			s.wrong.add(tellsTruth, "%s", about)
		}
	}
}
