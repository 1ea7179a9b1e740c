package skills

import (
	"fmt"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// RequestKind names the requests to install a skill.
const RequestKind = "install"

// InstallKind is their kind. Package setup registers it, after adding the button that leads to the skill's setup.
var InstallKind = consent.Kind{
	Name: RequestKind, Own: true, Draw: draw, Outdated: outdated,
	// The host's worker finds the request by its placement, which one made by Recheck does not have yet.
	Approved: placement{state: placementOpen}.save,
}

func draw(tx *store.Tx, r consent.Request, c *card.Card) (err error) {
	t, _ := targetOf(r)
	if c.Body, err = body(tx, r, t); err != nil {
		return err
	}
	verb, done := "Install", "installed"
	if t.updates() {
		verb, done = "Update", "updated"
	}
	consent.NameApproval(c, r, "📦 "+verb, "📦 "+verb+" a skill?")
	p, err := placementOf(tx, r.ID)
	switch {
	case p.state == placementDone:
		c.Heading = "✅ Files " + done
		c.Status = append(c.Status, card.Line(card.Words("Nothing has been run.")))
	case p.state == placementFailed:
		c.Heading = "⛔ Not " + done
		c.Status = append(c.Status, card.Prose("", p.cause))
	case r.Unspent():
		c.Status = append(c.Status, card.Line(card.Words("The files are being put in place.")))
	}
	return err
}

// body shows the files that would be installed or, for an update, how they would change.
func body(tx *store.Tx, r consent.Request, t target) ([]card.Block, error) {
	v, err := Get(tx, r.Workspace, t.Skill, t.Version)
	if err != nil {
		return nil, err
	}
	asker := r.AgentName
	if r.Content.RequestedBy != "" {
		asker = r.Content.RequestedBy
	}
	blocks := []card.Block{
		card.Title(r.Content.Title), card.Fact("Host", t.Host), card.Fact("Asked by", asker),
		card.Fact("Written by", fmt.Sprintf("%s (%s)", v.AuthorName, v.AuthorType)),
	}
	if !t.updates() {
		var list strings.Builder
		for _, e := range v.Files {
			if fmt.Fprintf(&list, "\n%s (%s", e.Path, card.Bytes(e.Size)); e.Executable {
				list.WriteString(", executable")
			}
			list.WriteString(")")
		}
		return append(blocks, card.Prose("", v.Description), card.Code("Files", list.String()[1:])), nil
	}
	differences, err := Compare(tx, r.Workspace, t.Skill, t.Replaces, t.Version)
	return append(blocks, changeBlocks(differences)...), err
}

func changeBlocks(differences []Difference) (blocks []card.Block) {
	for _, d := range differences {
		summary := d.Summary()
		if d.Binary && d.After != nil {
			summary += "; not text, " + card.Bytes(d.After.Size)
		}
		if blocks = append(blocks, card.Fact("File", d.Path+" ("+summary+")")); d.Hunks != "" {
			blocks = append(blocks, card.Unified("", d.Hunks))
		}
	}
	if len(blocks) == 0 {
		return []card.Block{card.Line(card.Words("The files are the same."))}
	}
	return blocks
}

// Muting has the chat commands that silence offers.
type Muting struct{}

// Commands implements mediation.Commander.
func (Muting) Commands() []mediation.Command {
	return []mediation.Command{{Name: "mute", Help: "Stop offers of new versions of skills"}, {Name: "unmute", Help: "Get those offers again"}}
}

// Command implements mediation.Commander.
func (Muting) Command(tx *store.Tx, name string, a mediation.Action, _ string) (mediation.Result, error) {
	statement, eventType := insertMute, store.PersonMuted
	said := "🔕 New versions of skills will not be offered to you. Cards that someone asks for still come. The command unmute undoes this."
	if name == "unmute" || strings.EqualFold(a.Text, "off") {
		statement, eventType, said = deleteMute, store.PersonUnmuted, "🔔 New versions of skills will be offered to you again."
	}
	changed, err := tx.Changed(statement, a.Person.ID, a.Person.Workspace)
	if tx.Notify(workTopic); changed {
		err = store.Record(tx, store.Event{Workspace: a.Person.Workspace, Type: eventType, Subject: a.Person.ID, Actor: a.Person.Actor(a.Via)}, struct{}{})
	}
	return mediation.Say(said), err
}
