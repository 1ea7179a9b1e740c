package adaptertest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

var (
	whereTo  = client.Question{ID: "where", Text: "Where to?", Choices: client.Choices("Staging", "Production")}
	whichOf  = client.Question{ID: "parts", Text: "Which parts?", Choices: client.Choices("API", "Web", "Docs"), Multi: true}
	whatName = client.Question{ID: "name", Text: "What is it called?"}
)

func batch(questions ...client.Question) client.NewRequest {
	return client.NewRequest{Title: "About the release", Questions: questions}
}

// wantAnswers takes the locked answers as JSON, with sorted keys.
func (r *rig) wantAnswers(id string, state client.State, want string) {
	r.t.Helper()
	got, err := json.Marshal(r.wantState(id, state).Answers)
	r.check(err)
	if string(got) != want {
		r.t.Fatalf("the answers are %s, want %s", got, want)
	}
}

// ticked waits for the card to show just these choices as picked.
func (p person) ticked(id string, labels ...string) emulator.Message {
	p.r.t.Helper()
	return p.waitFor(func(m emulator.Message) bool {
		var got []string
		for _, b := range slices.Concat(m.Buttons...) {
			if label, picked := strings.CutPrefix(b.Label, "✅ "); picked {
				got = append(got, label)
			}
		}
		return isCard(m, id) && slices.Equal(got, labels)
	})
}

func oneCardAdvancesThroughEveryKindOfQuestion(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whereTo, whichOf, whatName))
	answer := r.await(request)
	first := owner.card(request.ID, "Question 1 of 3", whereTo.Text, "1. Staging", "2. Production")
	r.wantButtons(first, "Staging", "Production", "Other", "Skip", "Dismiss")
	r.wantText(owner.tap(first, "Production").Text, "Production", "2 to go")
	r.wantAnswers(request.ID, client.Pending, `{"where":"Production"}`)

	m := owner.card(request.ID, "Question 2 of 3", whichOf.Text)
	r.wantButtons(m, "API", "Web", "Docs", "Done", "Other", "Skip", "Back", "Dismiss")
	owner.tapInVain(m, "Done", "at least one")
	for _, label := range []string{"Docs", "Web", "API"} {
		owner.tap(m, label)
	}
	owner.tap(owner.ticked(request.ID, "API", "Web", "Docs"), "Web")
	r.wantAnswers(request.ID, client.Pending, `{"where":"Production"}`)
	owner.tap(owner.ticked(request.ID, "API", "Docs"), "Done")

	m = owner.card(request.ID, "Question 3 of 3", whatName.Text)
	r.wantButtons(m, "Answer", "Skip", "Back", "Dismiss")
	r.wantText(owner.fillIn(owner.startText(m, "Answer"), "Big *Bird*\nthe second"), "the last")
	if got := answer(); got.State != client.Answered || got.Decision.By.ID != owner.ID || got.Decision.Via != r.platform.Name {
		t.Errorf("the agent heard %s, %+v", got.State, got.Decision)
	}
	r.wantAnswers(request.ID, client.Answered, `{"name":"Big *Bird*\nthe second","parts":["API","Docs"],"where":"Production"}`)
	if last := owner.closedCard(request.ID, "Answered by owner", "Production", "API, Docs", "Big *Bird*"); last.ID != first.ID {
		t.Errorf("the card went from %+v to %+v", first, last)
	}
	owner.wantCards(request.ID, 1)
}

func otherTakesThePersonsOwnWords(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	for _, p := range []person{owner, room} {
		content := batch(whereTo, whichOf)
		content.To = []string{p.address()}
		request := r.Ask(content)
		late := p.startText(p.card(request.ID), "Other")
		// After Other, even a number is the person's own text.
		p.fillIn(p.startText(p.card(request.ID), "Other"), "2")
		p.tap(p.card(request.ID, "2 of 2"), "Web")
		p.fillIn(p.startText(p.ticked(request.ID, "Web"), "Other"), "the installer")
		r.wantText(p.fillIn(late, "Mars"), "Answered by")
		r.wantAnswers(request.ID, client.Answered, `{"parts":["Web","the installer"],"where":"2"}`)
	}
}

func backReplacesAnAnswerAndSkipGivesNone(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whereTo, whichOf, whatName))
	owner.tap(owner.card(request.ID), "Staging")
	owner.tap(owner.card(request.ID, "2 of 3"), "Back")
	m := owner.card(request.ID, "1 of 3", "Answer 1")
	r.wantAnswers(request.ID, client.Pending, `{"where":"Staging"}`)
	owner.tap(m, "Production")
	r.wantText(owner.tap(owner.card(request.ID, "2 of 3"), "Skip").Text, "skipped", "1 to go")
	owner.tap(owner.card(request.ID, "3 of 3"), "Skip")
	r.wantAnswers(request.ID, client.Answered, `{"name":null,"parts":null,"where":"Production"}`)
	owner.closedCard(request.ID, "Answered by", "(skipped)")
}

func lockedAnswersOutliveEveryEnding(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	for _, ending := range []struct {
		state client.State
		shown string
		act   func(id string)
	}{
		{client.Denied, "Dismissed", func(id string) { owner.tap(owner.card(id), "Dismiss") }},
		{client.Cancelled, "Withdrawn", r.cancel},
		{client.Expired, "Expired", func(string) { r.Advance(25 * time.Hour) }},
	} {
		for _, want := range []string{`{}`, `{"where":"Staging"}`} {
			request := r.Ask(batch(whereTo, whatName))
			m := owner.card(request.ID)
			if want != `{}` {
				owner.tap(m, "Staging")
				owner.card(request.ID, "2 of 2")
				r.restart()
			}
			ending.act(request.ID)
			owner.card(request.ID, ending.shown, "no answer")
			owner.tapInVain(m, "Production", ending.shown)
			r.wantAnswers(request.ID, ending.state, want)
		}
	}
}

func doubleOrLaggingTapNeverAnswersTheNextQuestion(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	again := whereTo
	again.ID, again.Text = "then", "And then?"
	request := r.Ask(batch(whereTo, whichOf, again))
	first := owner.card(request.ID)
	for _, label := range []string{"Skip", "Skip", "Staging", "Staging"} {
		r.wantText(owner.tap(first, label).Text, "Answer 1", "2 to go")
	}
	second := owner.card(request.ID, "2 of 3")
	for _, label := range []string{"API", "API", "Done", "Done"} {
		owner.tap(second, label)
	}
	owner.tapInVain(second, "Web", "Question 2 is answered")
	r.wantAnswers(request.ID, client.Pending, `{"parts":["API"],"where":"Staging"}`)

	press := r.chat.Press(owner.user, first, "Skip")
	emulator.WaitToast(t, r.chat, press)
	owner.tap(first, "Production")
	emulator.WaitAcked(t, r.chat, r.chat.Redeliver(press))
	owner.tap(owner.card(request.ID, "3 of 3"), "Staging")
	owner.tapInVain(first, "Staging", "Answered by")
	r.wantAnswers(request.ID, client.Answered, `{"parts":["API"],"then":"Staging","where":"Production"}`)
}

func replyToALaggingCardIsNotTaken(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task, content := owner.startTask("Release"), batch(whereTo, whichOf)
	content.TaskID = task.ID
	request := r.Ask(content)
	m := owner.card(request.ID)
	release := r.chat.Inject(emulator.Fault{Op: emulator.OpEdit, Kind: emulator.Hang})
	owner.tap(m, "Staging")
	r.chat.Reply(owner.user, m, "2")
	// Prose still steers. A chat's messages are handled in order, so it shows that the first reply was.
	r.chat.Reply(owner.user, m, "Wait, ask Ann first")
	r.wantMail(task, "Wait, ask Ann first")
	release()
	owner.sees("your reply was not taken")
	r.wantAnswers(request.ID, client.Pending, `{"where":"Staging"}`)
	owner.reply(owner.card(request.ID, "2 of 2"), "2")
	r.wantAnswers(request.ID, client.Answered, `{"parts":["Web"],"where":"Staging"}`)
}

func fileIsNoAnswer(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task, content := owner.startTask("Release"), batch(whatName)
	alone := r.Ask(content)
	content.TaskID = task.ID
	ofTask := r.Ask(content)
	for _, request := range []client.Request{alone, ofTask} {
		m := owner.card(request.ID)
		r.chat.Upload(owner.user, owner.at, &m, "Heron", document)
	}
	owner.sees("An answer is text only")
	r.wantFile(r.wantMail(task, "Heron")[0], document)
	r.wantAnswers(alone.ID, client.Pending, `{}`)
	r.wantAnswers(ofTask.ID, client.Pending, `{}`)
}

func oneViewerStartsAndAnotherFinishes(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	ann, bob := r.member("ann"), r.member("bob")
	content := batch(whereTo, whatName)
	content.To = []string{ann.address(), bob.address(), room.address()}
	request := r.Ask(content)
	m := room.card(request.ID)
	for _, outsider := range []person{room, r.stranger("eve"), r.pair(r.Person("other", "owner"))} {
		for _, button := range []string{"Staging", "Other", "Skip", "Dismiss"} {
			outsider.tapInVain(m, button, notFound)
		}
	}
	r.wantText(room.reply(m, "1").Text, notFound)
	approve := r.chat.PressData(ann.user, ann.card(request.ID), mediation.ButtonData(consent.Approve, request.ID, ""))
	if toast := emulator.WaitToast(t, r.chat, approve); !r.reads(toast, refused) {
		t.Errorf("an approval of questions was told %+v", toast)
	}
	r.wantAnswers(request.ID, client.Pending, `{}`)

	ann.tap(ann.card(request.ID), "Staging")
	// What Bob was typing as the card moved on was meant for the first question.
	r.wantText(bob.reply(bob.card(request.ID, "2 of 2"), "2").Text, "your reply was not taken")
	r.Advance(time.Minute)
	bob.reply(bob.card(request.ID, "2 of 2"), "Heron")
	r.wantAnswers(request.ID, client.Answered, `{"name":"Heron","where":"Staging"}`)
	for _, p := range []person{ann, bob, room} {
		p.closedCard(request.ID, "Answered by bob")
	}
}

func answerElsewhereAdvancesTheCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(batch(whereTo, whatName))
	owner.card(request.ID, "1 of 2")
	for _, step := range []struct{ question, shown string }{{"where", "2 of 2"}, {"name", "Answered by owner through the API"}} {
		_, err := r.As(r.Owner).Answer(t.Context(), request.ID, step.question, client.Answer{Texts: []string{"Moon"}})
		r.check(err)
		owner.card(request.ID, step.shown, "Moon")
	}
	owner.closedCard(request.ID)
}

func tenChoicesFitBesideEveryControl(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	var labels []string
	for i := range 10 {
		labels = append(labels, fmt.Sprintf("Region %c", 'A'+i))
	}
	one := client.Question{ID: "one", Text: "Which first?", Choices: client.Choices(labels...)}
	many := client.Question{ID: "many", Text: "Which next?", Choices: one.Choices, Multi: true}
	content := batch(one, many)
	content.Links = []string{"https://example.com/map", "https://example.org/prices"}
	request := r.Ask(content)
	m := owner.card(request.ID, content.Links...)
	r.wantButtons(m, slices.Concat(labels, []string{"Other", "Skip", "Dismiss"})...)
	owner.tap(m, labels[9])
	m = owner.card(request.ID, "2 of 2")
	r.wantButtons(m, slices.Concat(labels, []string{"Done", "Other", "Skip", "Back", "Dismiss"})...)
	for _, label := range labels {
		owner.tap(m, label)
	}
	owner.fillIn(owner.startText(owner.ticked(request.ID, labels...), "Other"), "Home")
	r.wantAnswers(request.ID, client.Answered, `{"many":["`+strings.Join(labels, `","`)+`","Home"],"one":"Region J"}`)
}

func choiceTooLongForAButtonIsShownWhole(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	common := strings.Repeat("Copy the tables to the new cluster, ", 4)
	choices := []client.Choice{
		{Value: "keep", Label: common + "and keep the old one", Description: "Costs more"},
		{Value: "drop", Label: common + "and drop the old one"},
	}
	request := r.Ask(batch(client.Question{ID: "how", Text: "How?", Choices: choices}))
	m := owner.card(request.ID, "1. "+choices[0].Label, "Costs more", "2. "+choices[1].Label)
	second := slices.Concat(m.Buttons...)[1].Label
	if !strings.HasPrefix(second, "2. Copy") {
		t.Errorf("the buttons cannot be told apart: %+v", m.Buttons)
	}
	owner.tap(m, second)
	r.wantAnswers(request.ID, client.Answered, `{"how":"drop"}`)
}

func questionsTooLongForACardArriveWhole(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	long := func(name string) string { return name + strings.Repeat(" <&𝕏*", 790) + " end of " + name }
	huge := client.Question{ID: "huge", Text: long("question"), Multi: true}
	whole := []string{huge.Text}
	for i := range 10 {
		choice := client.Choice{Value: long(fmt.Sprint("choice", i)), Description: long(fmt.Sprint("about", i))}
		huge.Choices, whole = append(huge.Choices, choice), append(whole, choice.Value, choice.Description)
	}
	request := r.Ask(batch(whereTo, huge))
	owner.tap(owner.card(request.ID, "1 of 2", whereTo.Text), "Staging")
	m := owner.card(request.ID, "2 of 2", "too long for a card")
	r.wantText(owner.everything(), whole...)
	owner.tap(m, slices.Concat(m.Buttons...)[9].Label)
	owner.fillIn(owner.startText(m, "Other"), "More")
	if got := r.wantState(request.ID, client.Answered).Answers["huge"].Texts; !slices.Equal(got, []string{huge.Choices[9].Value, "More"}) {
		t.Errorf("the answer is %.50q", got)
	}
	owner.closedCard(request.ID, "Answered by")
	owner.wantInert()
}

func typedReplyAnswersTheOpenQuestion(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	ports := client.Question{ID: "port", Text: "Which port?", Choices: client.Choices("2", "1", "443")}
	for _, c := range []struct {
		question    client.Question
		typed, want string
	}{
		{whereTo, "2", `"Production"`},
		{whereTo, "sTAGING", `"Staging"`},
		{whereTo, "Skip", `null`},
		{whichOf, "1, 3", `["API","Docs"]`},
		{whichOf, "docs, web", `["Web","Docs"]`},
		{ports, "1", `"1"`},
		{whatName, "1, then *two*", `"1, then *two*"`},
		{whatName, "skip", `null`},
	} {
		request := r.Ask(batch(c.question))
		r.wantText(owner.reply(owner.card(request.ID), c.typed).Text, "the agent has your answers")
		r.wantAnswers(request.ID, client.Answered, fmt.Sprintf(`{%q:%s}`, c.question.ID, c.want))
	}
	request := r.Ask(batch(whereTo))
	for typed, want := range map[string]string{"3": "no choice 3", "1, 2": "takes one choice", "the moon": "none of the choices"} {
		r.wantText(owner.reply(owner.card(request.ID), typed).Text, want)
	}
	r.wantAnswers(request.ID, client.Pending, `{}`)
}

func proseAndPlainMessagesSteerInsteadOfAnswering(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task := owner.startTask("Release")
	content := batch(whereTo, whatName)
	content.TaskID = task.ID
	request := r.Ask(content)
	m := owner.card(request.ID)
	r.wantText(owner.reply(m, "Not production, ask Ann first").Text, queued)
	r.wantText(owner.say("Staging").Text, queued)
	r.wantAnswers(request.ID, client.Pending, `{}`)

	owner.tap(m, "Staging")
	m = owner.card(request.ID, "2 of 2")
	owner.startText(m, "Answer")
	r.wantText(owner.say("Heron").Text, queued)
	r.wantText(owner.reply(owner.card(task.ID), "Egret").Text, queued)
	r.wantAnswers(request.ID, client.Pending, `{"where":"Staging"}`)

	owner.reply(m, "Stork")
	r.wantText(owner.reply(m, "No, Crane").Text, queued)
	r.wantAnswers(request.ID, client.Answered, `{"name":"Stork","where":"Staging"}`)
	r.wantMail(task, "Not production, ask Ann first", "Staging", "Heron", "Egret", "No, Crane")
}

func questionsAndTasksStayText(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	for _, text := range nasty {
		question := client.Question{ID: "q", Text: text + " 1.", Choices: []client.Choice{{Value: text + " 2.", Description: text + " 3."}}}
		request := r.Ask(batch(question, whatName))
		m := owner.card(request.ID, text+" 1.", text+" 2.", text+" 3.")
		owner.startText(m, "Other")
		owner.tap(m, m.Buttons[0][0].Label)
		m = owner.card(request.ID, "2 of 2")
		owner.wantInert()
		owner.reply(m, text+" 4.")
		owner.closedCard(request.ID, text+" 2.", text+" 4.")

		task := owner.startTask(text + " 5.")
		r.start(client.NewTask{Title: text, ParentID: task.ID})
		owner.reply(owner.card(task.ID, text+" 5.", "↳"), text)
		r.wantMail(task, text)
		r.update(task, client.NewUpdate{Text: "Ready", Post: true})
		owner.sees("💬", text+" 5.")
	}
	owner.command("tasks")
	r.wantText(owner.say("Hurry").Text, "Which task")
	owner.wantInert()
}
