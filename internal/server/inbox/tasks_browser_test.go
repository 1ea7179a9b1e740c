package inbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func steeredLive(t *testing.T, g *gatewaytest.Gateway, b tab) {
	const draft = `document.querySelector("#reply textarea").value`
	id, path := startTask(t, g, "Migrate", "")
	b.do(chromedp.Navigate(g.URL + path))
	b.click("#reply textarea")
	b.do(chromedp.KeyEvent("use staging "))
	update(t, g, id, strings.Repeat("A long report.\n\n", 40))
	b.untilText(".entry", "A long report.")
	b.do(chromedp.KeyEvent("instead\t\r"))
	b.untilText(".mine", "Queued for")
	b.until(draft + ` == "" && document.querySelector(".mine").getBoundingClientRect().bottom < innerHeight`)

	m := must(g.Agent.Mailbox(t.Context(), id, 0)).Items[0]
	if m.Text != "use staging instead" {
		t.Fatalf("the agent got %q", m.Text)
	}
	must(g.Agent.Acknowledge(t.Context(), id, m.ID))
	b.untilText(".mine", "Read by")
	asked := g.Ask(client.NewRequest{Title: "Drop the table?", TaskID: id}).ID
	b.click(button("approve", asked))
	b.untilText("#"+asked, "Approved by owner")

	b.click("#reply textarea")
	b.do(chromedp.KeyEvent("one more"))
	must(g.Agent.FinishTask(t.Context(), id, client.Finish{}))
	b.untilText("#"+id, "Finished")
	b.do(chromedp.KeyEvent("\t\r"))
	b.untilText("#toast", "the task has ended")
	if text := eval[string](b, draft); text != "one more" {
		t.Fatalf("the draft is %q", text)
	}
}

func answeredInPlace(t *testing.T, g *gatewaytest.Gateway, b tab) {
	id := g.Ask(threeQuestions("")).ID
	on := func(verb, arg string) string { return fmt.Sprintf(`button[value^="1:%s:%s:%s"]`, verb, id, arg) }
	b.click(on("pick", "0.0"))
	b.click(on("back", "0"))
	b.click(on("other", "0"))
	b.until(`document.activeElement.matches("textarea")`)
	b.do(chromedp.KeyEvent("canary\t\r"))
	b.click(on("tick", "1.0"))
	// A tick keeps the focus and moves no button, so the next can follow at once.
	b.until(`document.activeElement.ariaPressed == "true"`)
	if eval[bool](b, `Boolean(document.querySelector(".unarmed"))`) {
		t.Error("a tick disarmed a button")
	}
	b.click(on("tick", "1.2"))
	b.until(`document.querySelectorAll("[aria-pressed=true]").length == 2`)
	b.click(on("done", "1"))
	b.click(on("skip", "2"))
	b.untilText("#"+id, "Answered by owner")
	wantAnswers(t, g.Get(id), "canary", "lint,load", "")
}
