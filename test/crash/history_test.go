//go:build unix

package crash

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/gateway/gateway/client"
)

// clock orders calls and answers. It counts them, so no check rests on real time.
var clock atomic.Int64

func now() int64 { return clock.Add(1) }

// A verdict is written as a card words it, such as "Denied by owner in Slack", or is one of these.
const (
	undecided = ""
	withdrawn = "Withdrawn by the asker"
	expired   = "Expired"
	edited    = "Edited by owner through the API"
)

var verdictInText = regexp.MustCompile(`(Approved|Denied|Edited) by \w+ (in \w+|through the API)|` + withdrawn)

func verdictBy(approve bool, name, via string) string {
	verb, where := "Denied", "through the API"
	if approve {
		verb = "Approved"
	}
	if via != "api" {
		where = "in " + strings.ToUpper(via[:1]) + via[1:]
	}
	return verb + " by " + name + " " + where
}

func verdictOf(r client.Request) string {
	switch {
	case r.State == client.Pending:
		return undecided
	case r.State == client.Cancelled:
		return withdrawn
	case r.State == client.Expired:
		return expired
	case r.State == client.Edited:
		return edited
	case r.Decision == nil:
		return string(r.State) + " by nobody"
	}
	return verdictBy(r.State == client.Approved, r.Decision.By.Name, r.Decision.Via)
}

func approves(verdict string) bool { return strings.HasPrefix(verdict, "Approved") }

type verb string

const (
	read   verb = "read"
	tap    verb = "tap"
	decide verb = "decide"
	edit   verb = "edit"
	cancel verb = "cancel"
	claim  verb = "claim"
)

// call is something done to a request. The argument is a verdict, or a claim's id.
type call struct {
	verb     verb
	argument string
}

// answer is what its caller learned.
type answer struct {
	// unknown means that the call may take effect at any later time, or never.
	unknown bool
	// refusal is the API's code.
	refusal string
	// verdict is what a read or a toast said. A tap may be acknowledged with no toast.
	verdict         string
	voided, claimed bool
}

type operation struct {
	call
	answer
	began, ended int64
}

// state is the specification of a request: one verdict, and at most one use of an approval.
type state struct {
	verdict string
	voided  bool
	holder  string
}

// apply returns the next state, and the refusal that the API must give.
func (s state) apply(c call) (_ state, refusal string) {
	usable := approves(s.verdict) && !s.voided
	switch {
	case c.verb == read:
	case c.verb == claim && !usable:
		return s, "not_approved"
	case c.verb == claim && s.holder != "" && s.holder != c.argument:
		return s, "already_claimed"
	case c.verb == claim:
		s.holder = c.argument
	case c.verb == cancel && (s.verdict == undecided || s.verdict == withdrawn):
		s.verdict = withdrawn
	case c.verb == cancel && approves(s.verdict) && s.holder == "":
		s.voided = true
	case s.verdict != undecided:
		return s, "already_decided"
	default:
		s.verdict = c.argument
	}
	return s, ""
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, output any) (bool, any) {
		c, a := input.(call), output.(answer)
		s, refusal := before.(state).apply(c)
		switch {
		case a.unknown:
			return true, s
		case c.verb == read:
			return a == answer{verdict: s.verdict, voided: s.voided, claimed: s.holder != ""}, s
		case c.verb == tap:
			return a.verdict == "" || a.verdict == s.verdict, s
		}
		return a.refusal == refusal, s
	},
}

// linearizable reports whether one order of the calls, each between its start and its answer, explains every answer.
func linearizable(history []operation) bool {
	var operations []porcupine.Operation
	open := map[call]bool{}
	for _, op := range inOrder(history) {
		if op.unknown {
			// No call has an effect twice, so the first that is left open stands for its repeats.
			if open[op.call] {
				continue
			}
			open[op.call], op.ended = true, math.MaxInt64
		}
		operations = append(operations, porcupine.Operation{Input: op.call, Call: op.began, Output: op.answer, Return: op.ended})
	}
	return porcupine.CheckOperationsTimeout(model, operations, *patience) == porcupine.Ok
}

func inOrder(history []operation) []operation {
	return slices.SortedFunc(slices.Values(history), func(a, b operation) int { return cmp.Compare(a.began, b.began) })
}

func describe(history []operation) string {
	var lines strings.Builder
	for _, op := range inOrder(history) {
		fmt.Fprintf(&lines, "\n  %d-%d %s %s: %+v", op.began, op.ended, op.verb, op.argument, op.answer)
	}
	return lines.String()
}

func TestModelTellsSoundHistoriesFromBrokenOnes(t *testing.T) {
	yes, no := verdictBy(true, "owner", "slack"), verdictBy(false, "owner", "api")
	approved, unanswered := operation{call: call{tap, yes}}, operation{call: call{tap, yes}, answer: answer{unknown: true}}
	reads := func(verdict string) operation {
		return operation{call: call{verb: read}, answer: answer{verdict: verdict}}
	}
	edits := operation{call: call{edit, edited}}
	wins := func(id string) operation { return operation{call: call{claim, id}} }
	for name, c := range map[string]struct {
		sound   bool
		history []operation
	}{
		"an unanswered tap lands late":  {true, []operation{unanswered, reads(undecided), reads(yes)}},
		"an unanswered tap never lands": {true, []operation{unanswered, {call: call{decide, no}}, reads(no)}},
		"a claim is repeated":           {true, []operation{approved, wins("a"), wins("a")}},
		"an acknowledged tap is lost":   {false, []operation{approved, reads(undecided)}},
		"a verdict changes":             {false, []operation{unanswered, {call: call{decide, no}}, reads(yes)}},
		"two edits win":                 {false, []operation{edits, edits}},
		"an approval is edited":         {false, []operation{approved, edits}},
		"an edit is claimed":            {false, []operation{edits, wins("a")}},
		"an old button approves":        {false, []operation{edits, approved, reads(yes)}},
		"an old button is tapped":       {true, []operation{edits, approved, reads(edited)}},
		"two claims win":                {false, []operation{approved, wins("a"), wins("b")}},
		"a void approval is claimed":    {false, []operation{approved, {call: call{verb: cancel}}, wins("a")}},
	} {
		for i := range c.history {
			c.history[i].began, c.history[i].ended = now(), now()
		}
		if linearizable(c.history) != c.sound {
			t.Errorf("%s: want linearizable = %t", name, c.sound)
		}
	}
}
