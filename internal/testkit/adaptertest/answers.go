package adaptertest

import (
	"testing"

	"github.com/gateway/gateway/client"
)

func backShowsOwnTextAndNextKeepsIt(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whichOf, whatName, whereTo))
	owner.tap(owner.card(request.ID), "API")
	owner.fillIn(owner.startText(owner.ticked(request.ID, "API"), "Other"), "the installer")
	unanswered := owner.card(request.ID, "2 of 3")
	owner.reply(unanswered, "Heron")
	owner.tap(owner.card(request.ID, "3 of 3"), "Back")

	m := owner.card(request.ID, "2 of 3", "Heron", "Tap Next")
	r.wantButtons(m, "Next", "Change", "Remove answer", "Back", "Dismiss")
	owner.tapInVain(unanswered, "Skip", "Tap Next to keep it")
	owner.tap(m, "Back")
	m = owner.card(request.ID, "1 of 3", "API, the installer")
	owner.ticked(request.ID, "API", "✏️ the installer")
	owner.tap(m, "Docs")
	owner.tap(owner.ticked(request.ID, "API", "Docs", "✏️ the installer"), "Next")
	owner.tap(owner.card(request.ID, "2 of 3", "Heron"), "Next")
	owner.tap(owner.card(request.ID, "3 of 3"), "Staging")
	r.wantAnswers(request.ID, client.Answered, `{"name":"Heron","parts":["API","Docs","the installer"],"where":"Staging"}`)
}

func answerIsErasedOnlyWhenThatIsAsked(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whatName, whereTo))
	owner.reply(owner.card(request.ID), "Heron")
	owner.tap(owner.card(request.ID, "2 of 2"), "Back")
	r.wantText(owner.reply(owner.card(request.ID, "1 of 2"), "skip").Text, "Tap Next to keep it")
	r.wantAnswers(request.ID, client.Pending, `{"name":"Heron"}`)
	owner.tap(owner.card(request.ID, "1 of 2"), "Remove answer")
	owner.card(request.ID, "1 of 2", "Tap Answer")
	r.wantAnswers(request.ID, client.Pending, `{}`)
}

func textForAQuestionThatTheCardHasLeftIsHandedBack(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whichOf, whatName))
	m := owner.card(request.ID)
	forFirst := owner.startText(m, "Other")
	owner.tap(m, "API")
	owner.tap(owner.ticked(request.ID, "API"), "Done")
	m = owner.card(request.ID, "2 of 2")
	r.wantText(owner.fillIn(forFirst, "Heron"), "Question 1 is answered", "not taken", "Heron")

	forLast, late := owner.startText(m, "Answer"), owner.startText(m, "Answer")
	owner.tap(m, "Back")
	owner.tap(owner.card(request.ID, "1 of 2"), "Web")
	r.wantText(owner.fillIn(forLast, "Egret"), "gone back to question 1", "Egret")
	owner.tap(owner.ticked(request.ID, "API", "Web"), "Dismiss")
	r.wantText(owner.fillIn(late, "Stork"), "Dismissed", "Stork")
	r.wantAnswers(request.ID, client.Denied, `{"parts":["API","Web"]}`)
}

func staleCopyNeitherSendsNorReplacesWhatAnotherPersonChose(t *testing.T, s Setup) {
	r, _ := startPaired(t, s)
	ann, bob := r.member("ann"), r.member("bob")
	content := batch(whereTo, whichOf)
	content.To = []string{ann.address(), bob.address()}
	request := r.Ask(content)
	stale := bob.card(request.ID)
	ann.tap(ann.card(request.ID), "Staging")
	bob.tapInVain(stale, "Production", "have changed")
	bob.tapInVain(stale, "Skip", "Question 1 is answered")

	bob.tap(bob.card(request.ID, "2 of 2"), "API")
	stale = bob.ticked(request.ID, "API")
	dialog := bob.startText(stale, "Other")
	ann.tap(ann.ticked(request.ID, "API"), "Web")
	bob.tapInVain(stale, "Done", "have changed")
	r.wantText(bob.fillIn(dialog, "the installer"), "check the card")
	r.wantAnswers(request.ID, client.Pending, `{"where":"Staging"}`)
	bob.tap(bob.ticked(request.ID, "API", "Web", "✏️ the installer"), "Done")
	r.wantAnswers(request.ID, client.Answered, `{"parts":["API","Web","the installer"],"where":"Staging"}`)
}

func staleCopyDoesNotReplaceAnAnswerFromTheAPI(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whichOf, whatName))
	stale := owner.card(request.ID)
	given := client.Answer{Texts: []string{"the site", "Web", "the app"}, Many: true}
	_, err := r.As(r.Owner).Answer(t.Context(), request.ID, whichOf.ID, given)
	r.check(err)
	owner.tapInVain(stale, "Done", "have changed")
	owner.tap(owner.card(request.ID, "2 of 2"), "Back")
	owner.tap(owner.ticked(request.ID, "Web", "✏️ the site, the app"), "Next")
	r.wantAnswers(request.ID, client.Pending, `{"parts":["the site","Web","the app"]}`)
}

func typedListLeavesNoTickOut(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whichOf))
	owner.tap(owner.card(request.ID), "API")
	m := owner.ticked(request.ID, "API")
	owner.catchUp()
	r.wantText(owner.reply(m, "2").Text, "leaves out something that is ticked")
	owner.reply(m, "1, 2")
	r.wantAnswers(request.ID, client.Answered, `{"parts":["API","Web"]}`)
}

func ownTextFitsBesideTenChoicesAndEveryControl(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	many := client.Question{ID: "many", Text: "Which?", Multi: true}
	many.Choices = client.Choices("A", "B", "C", "D", "E", "F", "G", "H", "I", "J")
	request := r.Ask(batch(whereTo, many, whatName))
	owner.tap(owner.card(request.ID), "Staging")
	owner.fillIn(owner.startText(owner.card(request.ID, "2 of 3"), "Other"), "Home")
	owner.tap(owner.card(request.ID, "3 of 3"), "Back")
	owner.tap(owner.ticked(request.ID, "✏️ Home"), "✅ ✏️ Home")
	m := owner.card(request.ID, "2 of 3", "tap Done")
	r.wantButtons(m, "A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "Home", "Done", "Other", "Skip", "Back", "Dismiss")
	r.wantAnswers(request.ID, client.Pending, `{"where":"Staging"}`)
}
