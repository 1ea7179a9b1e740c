package runs

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/coding"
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
		if run.State == Passed && !d.isCommand(run) {
			c.Heading = "✅ Done"
		}
		if run.State != Passed && strings.HasPrefix(run.Outcome.Cause, executor.StopCause) {
			d.stoppedBy(run, "Stopped")
			if run.State == Failed && run.StoppedBy != nil {
				c.Heading = "🛑 Stopped"
			}
		} else {
			d.stoppedBy(run, "Told to stop") // something else may have ended it first
		}
		d.outcome(run, "")
	case !run.Watched && run.State == Unknown:
		d.sayWhen("Started ", run.StartedAt, ". No result reported, and its task has ended.")
	case !run.Watched:
		d.sayWhen("Started ", run.StartedAt, ".")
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

func (d drawing) say(text string) { d.Status = append(d.Status, card.Sentence(text)) }

func (d drawing) sayWhen(before string, t time.Time, after string) {
	d.Status = append(d.Status, card.Line(card.Dated(before, t, d.zone, after)...))
}

func (d drawing) act(verb string, by *Act) {
	line := card.Quote(verb+" by ", by.Name, " "+consent.Where(by.Via))
	d.Status = append(d.Status, card.Line(append(line, card.Dated(", ", by.At, d.zone, ".")...)...))
}

func (d drawing) stoppedBy(run Run, verb string) {
	switch by := run.StoppedBy; {
	case by == nil:
	case by.Name == "": // only a removal stops a run in nobody's name
		d.sayWhen("Its agent was removed ", by.At, ", so its runner can neither report nor be stopped.")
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
		d.sayWhen("Running since ", run.StartedAt, ".")
	}
	d.stoppedBy(run, "Told to stop")
	if run.StoppedBy == nil {
		d.button("🛑 Stop", Stop, card.Negative)
	}
}

func (d drawing) unknown(run Run) {
	d.Heading = "❓ Outcome unknown"
	d.stoppedBy(run, "Told to stop")
	switch {
	case run.Restored:
		d.say("It was unfinished in a backup from which the gateway was restored, and may have ended since. " +
			"It will not be run again by itself.")
	case run.OutOfReach:
		d.sayWhen("Its runner lost touch with it ", run.SilentSince, ". It will not be run again by itself.")
	default:
		d.sayWhen("Its runner has been silent since ", run.SilentSince, ". It will not be run again by itself.")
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

// isCommand tells a command, which passes or fails in some time, from a call such as a refund, which is just done.
func (d drawing) isCommand(run Run) bool {
	content := d.request.Content
	if content.Command != nil || run.Outcome.ExitCode != nil || run.Outcome.Signal != "" {
		return true
	}
	return content.Tool != nil && coding.ShownKind(content.Tool.Name) == coding.Shell
}

func (d drawing) outcome(run Run, prefix string) {
	o := run.Outcome
	// How long a refund took is of no interest, unless it was long.
	isTimed := d.isCommand(run) || o.Duration >= time.Minute
	hasNews := o.ExitCode != nil || o.Signal != "" || o.Cause != "" || isTimed && o.Duration > 0
	if !hasNews && prefix == "" && (o.State == Passed || o.State == Failed) {
		return // the heading says all that there is
	}
	line := []card.Span{card.Words(prefix)}
	switch {
	case o.State == Blocked:
		line = append(line, card.Words("It never started"))
	case o.Signal != "":
		line = append(line, card.Words("Ended by "), card.Literal(o.Signal))
	case o.ExitCode != nil:
		line = append(line, card.Words(fmt.Sprintf("Exit status %d", *o.ExitCode)))
	case o.State == Passed:
		line = append(line, card.Words("It finished"))
	default:
		line = append(line, card.Words("It "+string(o.State)))
	}
	switch {
	case !isTimed:
	case o.Duration > 0:
		line = append(line, card.Words(" after "+duration(o.Duration)))
	case o.State != Blocked && !run.StartedAt.IsZero():
		// It may have ended at any time before the report came.
		line = append(line, card.Words(", reported after "+duration(o.At.Sub(run.StartedAt))))
	}
	switch {
	case o.Cause == executor.StopCause && run.StoppedBy != nil && prefix == "":
		// The line before says who stopped it.
	case o.Cause != "":
		line = append(line, card.Words(": "), card.Literal(o.Cause))
	case o.State == Ended:
		line = append(line, card.Words(", with no word on whether it worked"))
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
