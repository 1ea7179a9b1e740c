package adaptertest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

func editable(input, schema string, names ...string) client.NewRequest {
	r := client.NewRequest{Title: "Scale?", Tool: &client.Tool{Name: "scale", Input: []byte(input)}, Editable: names}
	if schema != "" {
		r.Schema = []byte(schema)
	}
	return r
}

// editor is an edit that is under way: a dialog, or else the message that came last.
type editor struct {
	person
	form   emulator.Form
	prompt emulator.Message
}

// startEdit taps Edit and, unless that opens a dialog, the field.
func (p person) startEdit(m emulator.Message, field string) *editor {
	p.r.t.Helper()
	e := &editor{person: p, prompt: m}
	e.follow("Edit")
	if e.form.ID == "" && strings.Contains(e.prompt.Text, "Pick what to change") {
		e.follow(e.find(field + ": "))
	}
	return e
}

// follow taps a button that brings a dialog or another message.
func (e *editor) follow(label string) {
	e.r.t.Helper()
	news := e.news(e.at.Chat)
	press := e.chat.Press(e.user, e.prompt, label)
	emulator.Wait(e.r.t, e.chat, "what "+label+" brings", func() (open bool) {
		forms, hasForms := e.chat.(emulator.FormPlatform)
		if hasForms {
			e.form, open = forms.Form(press)
		}
		return open || len(news()) > 0
	})
	if e.form.ID == "" {
		e.prompt = news()[0]
	}
	if !e.form.Live.None() || e.form.ID == "" && !e.prompt.Live.None() {
		e.r.t.Fatalf("%s brought %+v, %+v", label, e.form, e.prompt)
	}
}

// find turns pages until a button starts with the text, and returns its label.
func (e *editor) find(start string) string {
	e.r.t.Helper()
	for {
		for _, b := range slices.Concat(e.prompt.Buttons...) {
			if strings.HasPrefix(b.Label, start) {
				return b.Label
			}
		}
		e.follow("More")
	}
}

// set gives the field a value, and returns the answer.
func (e *editor) set(field, value string) emulator.Toast {
	e.r.t.Helper()
	switch {
	case e.form.ID != "":
		return e.fill(map[string]string{field: value})
	case len(e.prompt.Buttons) > 0:
		label := e.find(value)
		return e.tap(e.prompt, label)
	}
	event := e.chat.Reply(e.user, e.prompt, value)
	return emulator.Toast{Text: e.waitFor(func(m emulator.Message) bool { return m.ReplyTo == event.ID }).Text}
}

func (e *editor) fill(changes map[string]string) emulator.Toast {
	e.r.t.Helper()
	return emulator.WaitToast(e.r.t, e.chat, e.chat.(emulator.FormPlatform).Fill(e.user, e.form, changes))
}

// wantEdited checks all that has been changed by now, and returns the successor's id.
func (r *rig) wantEdited(id, changes string) string {
	r.t.Helper()
	next := r.wantState(r.wantState(id, client.Edited).SuccessorID, client.Pending)
	got, _ := json.Marshal(next.Changes) // it was read from JSON
	if string(got) != changes {
		r.t.Fatalf("the changes are %.200s, want %s", got, changes)
	}
	return next.ID
}

func editMakesASuccessorThatNeedsItsOwnTap(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.Ask(editable(`{"name":"@everyone example.com","replicas":10}`, "", "name", "replicas"))
	m := owner.card(request.ID)
	r.wantButtons(m, "Approve", "Deny", "Defer", "Add a note", "Edit")
	owner.openNote(m)("Fewer, please")
	e, late := owner.startEdit(m, "replicas"), owner.startEdit(m, "replicas")

	if !r.platform.Forms {
		r.wantText(e.prompt.Text, "replicas", "10")
	}
	refusal := e.set("replicas", "three")
	r.wantText(refusal.Text, "replicas: must be a number")
	if r.platform.Forms && refusal.Under != "replicas" && !strings.Contains(refusal.Text, "three") {
		t.Errorf("what was typed is lost: %+v", refusal)
	}
	token := "ghp_" + newSecret()
	refusal = owner.startEdit(m, "name").set("name", token)
	r.wantText(refusal.Text, "name: looks like a credential")
	if strings.Contains(refusal.Text, token) {
		t.Errorf("the refusal repeats the credential: %s", refusal.Text)
	}
	r.wantState(request.ID, client.Pending)

	r.wantText(e.set("replicas", "3").Text, "Edited", "a new card")
	next := r.wantEdited(request.ID, `{"replicas":3}`)
	r.wantText(late.set("replicas", "4").Text, "Nothing changed", "edited by "+owner.Name)
	owner.tap(m, "Approve")
	r.wantEdited(request.ID, `{"replicas":3}`)
	owner.closedCard(request.ID, "Edited by")

	owner.tap(owner.card(next, "10 → 3", "Fewer, please"), "Approve unchanged")
	r.wantText(r.wantState(next, client.Approved).Decision.Reason, "Fewer, please")
}

func choicesAndBooleansArePicked(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	var zones []string
	for i := range 20 {
		zones = append(zones, fmt.Sprintf("zone%02d", i))
	}
	schema := `{"properties":{"zone":{"enum":["` + strings.Join(zones, `","`) + `"]}}}`
	id := r.Ask(editable(`{"dry":true,"zone":"zone03"}`, schema, "dry", "zone")).ID
	for _, c := range []struct{ field, value, changes string }{
		{"dry", "false", `{"dry":false}`}, {"zone", "zone19", `{"dry":false,"zone":"zone19"}`},
	} {
		e := owner.startEdit(owner.card(id), c.field)
		typed := func(in emulator.Input) bool { return in.Choices == nil || in.Value == "" }
		if slices.ContainsFunc(e.form.Inputs, typed) || e.form.ID == "" && len(e.prompt.Buttons) == 0 {
			t.Fatalf("%s is not picked from its present value: %+v, %+v", c.field, e.form, e.prompt)
		}
		e.set(c.field, c.value)
		id = r.wantEdited(id, c.changes)
	}
}

func untouchedAndOverlongValuesAreNoChange(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	input := r.json(map[string]string{"script": " a\r\nb\rc \n", "long": strings.Repeat("😀", 2001), "empty": "", "to": "x"})
	request := r.Ask(editable(string(input), "", "script", "long", "empty", "to"))
	e := owner.startEdit(owner.card(request.ID), "to")
	r.wantText(e.set("to", "x").Text, "no value differs")
	if r.platform.Forms && (e.form.Inputs[1].Value != "" || !strings.Contains(e.form.Text, "Too long")) {
		t.Errorf("the dialog is %+v", e.form)
	}
	e.set("to", "y")
	next := r.wantEdited(request.ID, `{"to":"y"}`)
	owner.startEdit(owner.card(next), "long").set("long", "short")
	r.wantEdited(next, `{"long":"short","to":"y"}`)
}

func manyFieldsAreAllWithinReach(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	for _, count := range []int{1, 5, 6, 50} {
		fields := map[string]string{}
		for i := range count {
			fields[fmt.Sprintf("f%02d", i)] = "1"
		}
		last := fmt.Sprintf("f%02d", count-1)
		request := r.Ask(client.NewRequest{Title: "Set?", Fields: fields})
		owner.startEdit(owner.card(request.ID), last).set(last, "2")
		owner.card(r.wantEdited(request.ID, `{"`+last+`":"2"}`))
	}
}

func editInARoomIsOnlyItsOpenersToMake(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	ann := r.member("ann").beside(room)
	ask := editable(`{"dry":true}`, "", "dry")
	ask.To = []string{room.address()}
	request := r.Ask(ask)
	e := ann.startEdit(room.card(request.ID), "dry")
	if e.form.ID == "" { // nobody else is shown a dialog
		room.tapInVain(e.prompt, "false", notFound)
	}
	e.set("dry", "false")
	room.card(r.wantEdited(request.ID, `{"dry":false}`), "Edited by ann")
}
