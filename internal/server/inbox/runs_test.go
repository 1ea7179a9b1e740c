package inbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

// runner reports on a command as gateway exec does.
type runner struct {
	t  *testing.T
	g  *gatewaytest.Gateway
	id string
}

var migrate = &client.Command{Argv: []string{"./migrate", "--all"}, Dir: "/srv/api", Host: "db-1"}

func askToRun(t *testing.T, g *gatewaytest.Gateway, title string) runner {
	return runner{t, g, g.Ask(client.NewRequest{Kind: "command", Title: title, Command: migrate}).ID}
}

func (r runner) approved() runner {
	must(r.g.As(r.g.Owner).Decide(r.t.Context(), r.id, client.NewDecision{Action: client.Approve}))
	return r
}

func (r runner) claim() runner {
	must(r.g.Agent.Claim(r.t.Context(), r.id, client.Claim{ClaimID: "mine", Command: migrate}))
	return r
}

func (r runner) start() runner { return r.claim().report(client.Outcome{State: client.RunRunning}) }

func (r runner) report(o client.Outcome) runner {
	o.ClaimID = "mine"
	must(r.g.Agent.Report(r.t.Context(), r.id, o))
	return r
}

func (r runner) fallSilent() {
	r.g.Advance(2 * time.Minute)
	r.g.Until(r.id, func(now client.Request) bool { return now.Run.State == client.RunUnknown })
}

func (r runner) page() string { return "/requests/" + r.id }

func TestOpenPageKeepsARunUntilItsOutcomeIsKnown(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, other := signIn(t, g, g.Owner), signIn(t, g, g.Person("elsewhere", "other"))
	r := askToRun(t, g, "Migrate?").approved().start()
	page := v.get("/").shows(t, http.StatusOK, "Running", "Migrate?", "Stop", "Nothing needs your decision")
	page.lacks(t, "data-leaving")
	page.lacks(t, "(1)")
	other.get("/").lacks(t, r.id)

	v.tap("/", "Stop").shows(t, http.StatusOK, "Told to stop by owner in the inbox")
	if !g.Get(r.id).Run.Stopped {
		t.Fatal("the runner is not told to stop")
	}
	r.fallSilent()
	v.get("/").shows(t, http.StatusOK, "(1) Inbox", "Outcome unknown", "Recover").lacks(t, "Nothing needs your decision")
	other.get("/").lacks(t, "(1)")

	r.report(client.Outcome{State: client.RunFailed, Signal: "SIGINT"})
	v.get("/").lacks(t, r.id)
	v.get("/history").shows(t, http.StatusOK, "Migrate?", "Failed", "Ended by SIGINT")
}

func TestUnknownRunIsRecoveredClearedAndRechecked(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	r := askToRun(t, g, "Migrate?").approved().start()
	v.press("clear", r.id).shows(t, http.StatusOK, "still running")
	r.fallSilent()
	v.get("/").lacks(t, ">Clear<")
	v.press("clear", r.id).shows(t, http.StatusOK, "Recover comes first")
	v.tap("/", "Recover").shows(t, http.StatusOK, "Check its effects", "may still be alive", "child processes may live on", "Clear")
	v.tap("/", "Clear").shows(t, http.StatusOK, "Abandoned", "Cleared by owner in the inbox", "Recheck")

	v.press("approve", r.id)
	v.press("clear", r.id).shows(t, http.StatusOK, "Nothing changed", "Nothing needs your decision")
	r.report(client.Outcome{State: client.RunPassed, Output: "done\n"})
	v.tap(r.page(), "Recheck").shows(t, http.StatusOK, "Abandoned", "Late outcome: passed", "Download output", "Go to the new request",
		"Timeline", "Approved by owner", "Approval used by", "Reported as running", "became unknown", "Recovery begun by owner in the inbox",
		"Cleared by owner in the inbox", "Late outcome reported", "Asked again by owner")
	v.get("/").shows(t, http.StatusOK, "Approval needed", "Migrate?").lacks(t, r.id)
}

func TestCardAndTimelineTellHowARunEnded(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	ending := func(state client.RunState) func(runner) {
		return func(r runner) { r.claim().report(client.Outcome{State: state}) }
	}
	for _, c := range []struct {
		colour, heading, step string
		then                  func(runner)
	}{
		{"starting", "Starting", "Approval used", func(r runner) { r.claim() }},
		{"passed", "Passed", "Reported as passed", ending(client.RunPassed)},
		{"failed", "Failed", "Reported as failed", ending(client.RunFailed)},
		{"ended", "Ended", "Reported as ended", ending(client.RunEnded)},
		{"blocked", "Not started", "Reported as never started", ending(client.RunBlocked)},
		{"void", "Approval withdrawn", "Approval withdrawn by", func(r runner) { must(g.Agent.Cancel(t.Context(), r.id)) }},
		{"lapsed", "Not used in time", "was not used in time", func(r runner) {
			before := g.Get(r.id).Revision
			g.Advance(2 * time.Hour)
			g.Until(r.id, func(now client.Request) bool { return now.Revision > before })
		}},
	} {
		r := askToRun(t, g, "Migrate?").approved()
		c.then(r)
		page := v.get(r.page()).shows(t, http.StatusOK, c.heading, "Timeline", c.step)
		page.lacks(t, "Download output")
		if got := v.find(page, `class="card (\w+)`); got != c.colour {
			t.Errorf("%q has the colour of %s, want %s", c.heading, got, c.colour)
		}
	}
}

func TestOutputAndProofAreDownloadsForTheAudience(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, other := signIn(t, g, g.Owner), signIn(t, g, g.Person("elsewhere", "other"))
	r := askToRun(t, g, "Migrate?").approved().start()
	v.get(r.page()+"/output").shows(t, http.StatusNotFound)
	output := "<!doctype html>\n" + strings.Repeat("größe <b>ok</b>\r\n", 100)
	r.report(client.Outcome{State: client.RunPassed, Output: output})
	page := v.get(r.page()).shows(t, http.StatusOK, "End of the output", "größe <b>ok</b>")
	page.lacks(t, "<button name=")

	download := func(what, name string) string {
		path := v.find(page, `href="([^"]+)" download>Download `+what)
		other.get(path).shows(t, http.StatusNotFound)
		stranger(t, g).get(path).shows(t, http.StatusUnauthorized)
		file := v.get(path).shows(t, http.StatusOK)
		for header, want := range map[string]string{
			"Content-Type": "text/plain; charset=utf-8", "Content-Disposition": "attachment; filename=" + name,
			"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox", "Cache-Control": "no-store",
		} {
			if got := file.header.Get(header); !strings.Contains(got, want) {
				t.Errorf("the %s has %s %q, want %q", what, header, got, want)
			}
		}
		return file.body
	}
	if got := download("output", r.id+"-output.txt"); got != output {
		t.Errorf("the output is %q", got)
	}
	keys := must(json.Marshal(must(g.Agent.Keys(t.Context()))))
	demands := proof.Demands{Approvers: []string{"owner"}, MinApprovers: 1, Through: proof.Outcome}
	if _, err := proof.Verify(strings.TrimSpace(download("proof", r.id+".jws")), keys, demands); err != nil {
		t.Error(err)
	}
}

func runFollowedLive(t *testing.T, g *gatewaytest.Gateway, b tab) {
	colours := map[string]string{}
	shows := func(r runner, heading string) {
		t.Helper()
		b.untilText("#"+r.id+" .badge", heading)
		colour := eval[string](b, fmt.Sprintf(`getComputedStyle(document.querySelector("#%s .badge")).color`, r.id))
		if other, taken := colours[colour]; taken {
			t.Errorf("%q has the colour of %q", heading, other)
		}
		colours[colour] = heading
	}
	// Started by another surface's approval, it arrives as a running card.
	r := askToRun(t, g, "Migrate?").approved().start()
	shows(r, "Running")
	b.click(button("stop", r.id))
	b.untilText("#"+r.id, "Told to stop by owner")
	r.report(client.Outcome{State: client.RunFailed, Signal: "SIGINT", Output: "<b>halfway</b>\n"})
	shows(r, "Failed")
	b.untilText("#"+r.id+" .status pre", "<b>halfway</b>")

	r = askToRun(t, g, "Migrate again?")
	b.click(button("approve", r.id))
	g.Settled(r.id)
	r.start().fallSilent()
	shows(r, "Outcome unknown")
	b.until(`document.title.startsWith("(1) ")`)
	b.click(button("recover", r.id))
	b.click(button("clear", r.id))
	shows(r, "Abandoned")
	b.click(button("recheck", r.id))
	r.id = g.Until(r.id, func(now client.Request) bool { return now.SuccessorID != "" }).SuccessorID
	b.click(button("approve", r.id))
	g.Settled(r.id)
	r.start().report(client.Outcome{State: client.RunPassed, Output: "done\n"})
	shows(r, "Passed")
	b.untilText("#"+r.id, "Download output")
}
