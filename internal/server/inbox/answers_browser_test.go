package inbox_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

// answering is a person at a batch of questions, in a browser that may have no script.
type answering struct {
	tab
	g        *gatewaytest.Gateway
	id       string
	scripted bool
}

// press clicks the card's control with that label, and waits for the page to show the text.
func (a answering) press(label, thenShows string) {
	a.t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll(".card button, .card .button")].find(b => b.textContent == %q)`, label)
	a.until(`!document.querySelector("[aria-busy]") && ` + find)
	if a.scripted {
		eval[bool](a.tab, find+`.click() ?? true`)
	} else {
		eval[bool](a.tab, find+`.focus() ?? true`)
		must(chromedp.RunResponse(a.ctx, chromedp.KeyEvent("\r")))
	}
	a.untilText("body", thenShows)
	a.until(`!document.querySelector("[aria-busy]")`)
}

// tick presses a choice, and waits until so many are ticked.
func (a answering) tick(label string, ticks int) {
	a.t.Helper()
	a.press(label, "")
	a.until(fmt.Sprintf(`document.querySelectorAll("[aria-pressed=true]").length == %d`, ticks))
}

func (a answering) write(button, text string) {
	a.t.Helper()
	a.press(button, "Your answer")
	eval[bool](a.tab, `document.querySelector("textarea").focus() ?? true`)
	a.do(chromedp.KeyEvent(text))
}

func (a answering) wantBox(text string) {
	a.t.Helper()
	a.until(fmt.Sprintf(`(document.querySelector("textarea")?.value ?? "no box") == %q`, text))
}

func TestTheAskerGetsWhatTheCardShowsInChromium(t *testing.T) {
	browser := startChromium(t)
	questions := []client.Question{
		{ID: "checks", Text: "Which checks?", Choices: client.Choices("lint", "unit", "load"), Multi: true},
		{ID: "name", Text: "What is it called?"},
		{ID: "where", Text: "Where to?", Choices: client.Choices("staging", "production")},
	}
	for name, journey := range map[string]func(answering){
		"own text outlives Back":           ownTextOutlivesBack,
		"changed ticks are what is sent":   changedTicksAreSent,
		"no button drops the typed text":   typedTextIsNeverDropped,
		"Back shows a text and Next keeps": backShowsTheText,
	} {
		for _, scripted := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, script %t", name, scripted), func(t *testing.T) {
				g := gatewaytest.Start(t, nil)
				a := answering{tab: openTab(browser, t, g), g: g, scripted: scripted}
				a.id = g.Ask(client.NewRequest{Title: "Before I deploy", Questions: questions}).ID
				off := emulation.SetScriptExecutionDisabledParams{Value: !scripted}
				must(chromedp.Call(a.ctx, emulation.SetScriptExecutionDisabled, off))
				a.do(chromedp.Navigate(g.URL))
				journey(a)
			})
		}
	}
}

func ownTextOutlivesBack(a answering) {
	a.tick("lint", 1)
	a.write("Other", "security scan")
	a.press("Send", "Question 2 of 3")
	a.press("Back", "Tap Next")
	a.untilText(".status", "lint, security scan")
	a.untilText("[aria-pressed=true]:last-child", "security scan")
	a.press("Next", "Question 2 of 3")
	a.press("Skip", "Question 3 of 3")
	a.press("staging", "the agent has your answers")
	wantAnswers(a.t, a.g.Get(a.id), "lint,security scan", "", "staging")
}

func changedTicksAreSent(a answering) {
	a.tick("lint", 1)
	a.press("Done", "Question 2 of 3")
	a.press("Skip", "Question 3 of 3")
	a.write("Other", "canary")
	a.press("Back", "Question 2 of 3")
	a.press("Back", "Question 1 of 3")
	a.tick("unit", 2)
	a.tick("lint", 1)
	a.press("Send", "gone back to question 1")
	a.press("Next", "Question 2 of 3")
	a.press("Next", "Question 3 of 3")
	a.wantBox("canary")
	a.press("Send", "the agent has your answers")
	wantAnswers(a.t, a.g.Get(a.id), "unit", "", "canary")
}

func typedTextIsNeverDropped(a answering) {
	a.write("Other", "security scan")
	a.tick("load", 1)
	a.wantBox("security scan")
	a.press("Done", "Question 2 of 3")
	a.wantBox("no box")
	a.write("Answer", "Otter")
	for _, button := range []string{"Skip", "Dismiss"} {
		a.press(button, "would lose the text")
		a.wantBox("Otter")
	}
	a.press("Send", "Question 3 of 3")
	a.write("Other", "canary")
	a.press("staging", "would lose the text")
	a.press("Cancel", "Question 3 of 3")
	a.press("staging", "the agent has your answers")
	wantAnswers(a.t, a.g.Get(a.id), "load,security scan", "Otter", "staging")
}

func backShowsTheText(a answering) {
	a.write("Other", "")
	a.press("Skip", "Question 2 of 3")
	a.wantBox("no box")
	a.write("Answer", "Otter")
	a.press("Send", "Question 3 of 3")
	a.press("Back", "Tap Next")
	a.untilText(".status", "Otter")
	a.until(`!document.querySelector(".actions").innerText.includes("Skip")`)
	a.press("Next", "Question 3 of 3")
	a.press("production", "the agent has your answers")
	wantAnswers(a.t, a.g.Get(a.id), "", "Otter", "production")
}
