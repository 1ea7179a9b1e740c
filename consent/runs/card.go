package runs

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// A card shows this much of the end of the output, which fits beside the longest Body.
const (
	shownLines = 10
	shownChars = 300
)

var outcomeHeadings = map[State]string{
	Passed:  "✅ Passed",
	Failed:  "❌ Failed",
	Ended:   "☑️ Ended",
	Blocked: "⛔ Not started",
}

// Draw implements consent.Runs.
func (*Service) Draw(tx *store.Tx, r consent.Request, zone *time.Location, c *card.Card) error {
	run, found, err := Of(tx, r)
	d := drawing{Card: c, request: r, zone: zone}
	if err != nil || !found {
		d.explainRecheck()
		return err
	}
	switch {
	case run.State == Abandoned:
		d.abandoned(run)
	case run.Outcome != nil:
		c.Heading = outcomeHeadings[run.State]
		if run.State != Passed && strings.HasPrefix(run.Outcome.Cause, executor.StopCause) {
			d.stoppedBy(run, "Stopped")
		} else {
			d.stoppedBy(run, "Told to stop") // something else may have ended it first
		}
		d.outcome(run, "")
	case !run.Watched && run.State == Unknown:
		d.say("Started %s. No result reported, and its task has ended.", d.when(run.StartedAt))
	case !run.Watched:
		d.say("Started %s.", d.when(run.StartedAt))
	case run.State == Unknown:
		d.unknown(run)
	default:
		d.live(run)
	}
	if run.Outcome == nil {
		return nil
	}
	output, err := Output(tx, r.ID)
	d.output(run, output)
	return err
}

type drawing struct {
	*card.Card
	request consent.Request
	zone    *time.Location
}

func (d drawing) say(format string, args ...any) {
	d.Status = append(d.Status, card.Sentence(fmt.Sprintf(format, args...)))
}

func (d drawing) when(t time.Time) string { return card.When(t, d.zone) }

func (d drawing) act(verb string, by *Act) {
	line := card.Quote(verb+" by ", by.Name, " "+consent.Where(by.Via)+", "+d.when(by.At)+".")
	d.Status = append(d.Status, card.Line(line...))
}

func (d drawing) stoppedBy(run Run, verb string) {
	switch by := run.StoppedBy; {
	case by == nil:
	case by.Name == "": // only a removal stops a run in nobody's name
		d.say("Its agent was removed %s, so its runner can neither report nor be stopped.", d.when(by.At))
	default:
		d.act(verb, by)
	}
}

func (d drawing) button(label string, action consent.Action, tone card.Tone) {
	data := mediation.ButtonData(action, d.request.ID, "")
	d.Buttons = append(d.Buttons, []card.Button{{Label: label, Data: data, Tone: tone}})
}

func (d drawing) live(run Run) {
	d.Heading = "⏳ Starting"
	if run.State == Running {
		d.Heading = "⏳ Running"
	}
	if !run.StartedAt.IsZero() {
		d.say("Running since %s.", d.when(run.StartedAt))
	}
	d.stoppedBy(run, "Told to stop")
	if run.StoppedBy == nil {
		d.button("🛑 Stop", Stop, card.Negative)
	}
}

func (d drawing) unknown(run Run) {
	d.Heading = "❓ Outcome unknown"
	d.stoppedBy(run, "Told to stop")
	if run.Restored {
		d.say("It was unfinished in a backup from which the gateway was restored, and may have ended since.")
		d.say("It will not be run again by itself.")
	} else {
		d.say("Its runner has been silent since %s. It will not be run again by itself.", d.when(run.SilentSince))
	}
	if run.RecoveredBy == nil {
		d.button("🩹 Recover", Recover, card.Neutral)
		return
	}
	if run.StartedAt.IsZero() && !run.Restored {
		d.say("Its runner never said that it was starting it, so it has most likely not run.")
	} else {
		d.say("It may have run in full, in part or not at all. Check its effects.")
	}
	if run.RunnerGone {
		d.say("The runner is dead, but child processes may live on.")
	} else {
		d.say("⚠️ The runner may still be alive on its host, and child processes may live on.")
	}
	d.say("Clear does not stop it and does not undo it. It only lets this be asked for again.")
	d.button("🧹 Clear", Clear, card.Negative)
}

func (d drawing) abandoned(run Run) {
	d.Heading = "🧹 Abandoned"
	d.act("Its outcome was unknown. Cleared", run.ClearedBy)
	if run.Outcome != nil {
		d.outcome(run, "Late outcome: "+string(run.Outcome.State)+". ")
	}
	d.explainRecheck()
}

// explainRecheck keeps a person from approving a new card that nothing will pick up.
func (d drawing) explainRecheck() {
	r := d.request
	offered := r.State == consent.Expired || r.Claim == consent.ClaimLapsed || r.Claim == consent.ClaimCleared
	if offered && r.SuccessorID == "" && r.Kind().MustClaim {
		d.say("After Recheck, repeat the call with its key to run it. " +
			"If it had no key, skip Recheck and just repeat it.")
	}
}

func (d drawing) outcome(run Run, prefix string) {
	o := run.Outcome
	line := []card.Span{card.Words(prefix)}
	switch {
	case o.State == Blocked:
		line = append(line, card.Words("It never started"))
	case o.Signal != "":
		line = append(line, card.Words("Ended by "), card.Literal(o.Signal))
	case o.ExitCode != nil:
		line = append(line, card.Words(fmt.Sprintf("Exit status %d", *o.ExitCode)))
	default:
		line = append(line, card.Words("It "+string(o.State)))
	}
	switch {
	case o.Duration > 0:
		line = append(line, card.Words(" after "+duration(o.Duration)))
	case o.State != Blocked && !run.StartedAt.IsZero():
		// It may have ended at any time before the report came.
		line = append(line, card.Words(", reported after "+duration(o.At.Sub(run.StartedAt))))
	}
	if o.Cause != "" {
		line = append(line, card.Words(": "), card.Literal(o.Cause))
	}
	d.Status = append(d.Status, card.Line(append(line, card.Words("."))...))
}

func duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func (d drawing) output(run Run, output string) {
	output = strings.TrimRight(strings.ReplaceAll(output, "\r\n", "\n"), "\r\n")
	if output == "" {
		return
	}
	limit := shownChars
	if run.Outcome.Cause != "" || run.State == Abandoned {
		limit /= 2
	}
	end := ending(output, limit)
	if end == output {
		d.Status = append(d.Status, card.Code("Output", end))
		return
	}
	d.Status = append(d.Status, card.Code("End of the output", end))
	if run.State != Abandoned {
		data := mediation.ButtonData(OutputVerb, d.request.ID, "")
		d.Buttons = append(d.Buttons, []card.Button{{Label: "📄 Output", Data: data, Role: card.RoleView}})
	}
}

// ending returns the last lines of output that take no more than limit once hidden
// characters are shown. A card with too much would be cut, and lose the very end.
func ending(output string, limit int) string {
	lines := strings.Split(output, "\n")
	lines = lines[max(0, len(lines)-shownLines):]
	for i, line := range lines {
		// A progress bar is drawn over and over, and only its last state is of interest.
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	all := strings.Join(lines, "\n")
	end := lastBytes(all, limit*utf8.UTFMax)
	for utf8.RuneCountInString(card.Reveal(end)) > limit {
		end = lastBytes(end, len(end)-len(end)/16-1)
	}
	if _, rest, several := strings.Cut(end, "\n"); several && !strings.HasSuffix("\n"+all, "\n"+end) {
		return rest // the first is only part of a line
	}
	return end
}
