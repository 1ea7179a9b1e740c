package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	listKind = "grl"
	// With two buttons each, maxListed grants fill the five rows that every platform takes.
	maxListed, maxRows = 10, 5
	// maxListBytes and maxListSpans keep a list uncut on every platform, so that no button lacks its line.
	maxListBytes, maxListSpans = 1500, 110
	maxTaskTitle               = 60

	noGrants = "There are no grants: agents ask about everything."
)

// listID names the list of a workspace's grants. Each room sees in it those of its own person.
func listID(workspace string) string {
	_, unique, _ := strings.Cut(workspace, "_")
	return listKind + "_" + unique
}

// Lists is the Subject of the message that lists grants, and the chat command that brings it.
type Lists struct{}

var (
	_ mediation.Responder = Lists{}
	_ mediation.Commander = Lists{}
)

// Kind implements mediation.Subject.
func (Lists) Kind() string { return listKind }

// Render implements mediation.Subject.
func (Lists) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	if room.Closed || room.Project != "" || id != listID(room.Workspace) {
		return mediation.Unavailable(id), nil
	}
	c, err := listCard(tx, room.Person)
	return mediation.View{Card: c, Live: true}, err
}

func listCard(tx *store.Tx, viewer directory.Person) (card.Card, error) {
	c := card.Card{Heading: "🔓 What agents may do unasked", Ref: listID(viewer.Workspace)}
	grants, err := List(tx, viewer)
	if err != nil {
		return c, err
	}
	if len(grants) == 0 {
		c.Status = []card.Block{card.Sentence(noGrants)}
	}
	var lastScope card.Block
	for i, g := range grants {
		scope, err := g.scopeLine(tx)
		if err != nil {
			return c, err
		}
		lines := []card.Block{scope, g.listLine(i+1, viewer)}
		if slices.Equal(scope.Spans, lastScope.Spans) {
			lines = lines[1:]
		}
		if i == maxListed || i > 0 && !fitsList(slices.Concat(c.Status, lines)) {
			const rest = "These are the newest %d of %d grants; the web inbox has them all."
			c.Status = append(c.Status, card.Sentence(fmt.Sprintf(rest, i, len(grants))))
			break
		}
		buttons, err := g.listButtons(tx, i+1, viewer)
		if err != nil {
			return c, err
		}
		c.Status, c.Buttons, lastScope = append(c.Status, lines...), append(c.Buttons, buttons), scope
	}
	if len(c.Buttons) > maxRows {
		var rows [][]card.Button
		for pair := range slices.Chunk(c.Buttons, 2) {
			rows = append(rows, slices.Concat(pair...))
		}
		c.Buttons = rows
	}
	return c, nil
}

func fitsList(lines []card.Block) bool {
	spans := 0
	for _, line := range lines {
		spans += len(line.Spans)
	}
	return spans <= maxListSpans && len(card.PlainText(lines)) <= maxListBytes
}

// scopeLine heads the grants that have their agent, task and place in common.
func (g Grant) scopeLine(tx *store.Tx) (card.Block, error) {
	spans := []card.Span{card.Words("For "), card.Literal(g.AgentName)}
	spans = append(spans, Need{Dir: g.Need.Dir, Host: g.Need.Host}.conditions()...)
	if g.TaskID != "" {
		t, err := task.Load(tx, g.TaskID)
		if err != nil {
			return card.Block{}, err
		}
		branch, title := coding.ShortenTitle(t.Title, g.Need.Host, g.Need.Dir)
		title = cmp.Or(title, branch, t.Title)
		spans = append(spans, card.Words(", only for the task "), card.Literal(card.Brief(title, maxTaskTitle)))
	}
	return card.Line(append(spans, card.Words(":"))...), nil
}

func (g Grant) listLine(number int, viewer directory.Person) card.Block {
	need := g.Need
	need.Dir, need.Host = "", "" // its scopeLine has them
	spans := Describe(strconv.Itoa(number)+". ", []Need{need})
	if g.PersonID != viewer.ID {
		spans = append(spans, card.Words(", given by "), card.Literal(g.PersonName))
	}
	if g.ExpiresAt.IsZero() {
		return card.Line(append(spans, card.Words(", kept until it is revoked."))...)
	}
	return card.Line(append(spans, card.Dated(", until ", g.ExpiresAt, viewer.Location(), ".")...)...)
}

func (g Grant) listButtons(tx *store.Tx, number int, viewer directory.Person) ([]card.Button, error) {
	button := func(label string, verb mediation.Verb, tone card.Tone) card.Button {
		data := mediation.ButtonData(verb, listID(g.Workspace), g.ID)
		return card.Button{Label: label + " " + strconv.Itoa(number), Data: data, Tone: tone}
	}
	buttons := []card.Button{button("🗑 Revoke", verbRevoke, card.Negative)}
	keepable, err := g.keepableBy(tx, viewer)
	if keepable {
		buttons = append(buttons, button("📌 Keep", verbKeep, card.Neutral))
	}
	return buttons, err
}

// Press implements mediation.Responder. A button names its grant, so it holds however the list has changed.
func (Lists) Press(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	list := a.Subject
	a.Subject = a.Arg
	result, err := Cards{}.Press(tx, a)
	if err != nil {
		return result, err
	}
	return result, mediation.Touch(tx, list) // the grant may have expired since it was drawn
}

// Reply implements mediation.Responder.
func (Lists) Reply(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	return Cards{}.Reply(tx, a)
}

// Offer implements mediation.Responder.
func (Lists) Offer(*store.Tx, directory.Room) error { return nil }

// Commands implements mediation.Commander.
func (Lists) Commands() []mediation.Command {
	return []mediation.Command{{Name: "grants", Help: "List and revoke what agents may do unasked"}}
}

// Command implements mediation.Commander.
func (Lists) Command(tx *store.Tx, _ string, a mediation.Action, _ string) (mediation.Result, error) {
	if a.Room.Project != "" {
		return mediation.Refuse("Ask for your grants in a private chat with the bot."), nil
	}
	grants, err := List(tx, a.Person)
	if err != nil || len(grants) == 0 {
		return mediation.Say(noGrants), err
	}
	return mediation.Result{}, a.Repost(tx, listID(a.Person.Workspace))
}
