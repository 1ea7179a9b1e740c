package skills

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gateway/gateway/consent"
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
		c.Status = append(c.Status, card.Sentence("Nothing has been run."))
	case p.state == placementFailed:
		c.Heading = "⛔ Not " + done
		c.Status = append(c.Status, card.Prose("", p.cause))
	case r.Unspent():
		c.Status = append(c.Status, card.Sentence("The files are being put in place."))
	}
	return err
}

// body shows the files that would be installed or, for an update, how they would change.
func body(tx *store.Tx, r consent.Request, t target) ([]card.Block, error) {
	v, err := Get(tx, r.Workspace, t.Skill, t.Version)
	if err != nil {
		return nil, err
	}
	asker := cmp.Or(r.Content.RequestedBy, r.AgentName)
	title := card.Quote("Install the skill ", t.Skill, fmt.Sprintf(", version %d", t.Version))
	if t.updates() {
		title = card.Quote("Update the skill ", t.Skill, fmt.Sprintf(" from version %d to %d", t.Replaces, t.Version))
	}
	facts := card.Row(
		card.Fact("Host", t.Host),
		card.Fact("Asked by", asker),
		card.Fact("Written by", fmt.Sprintf("%s (%s)", v.AuthorName, v.AuthorType)),
	)
	blocks := append([]card.Block{card.Action(title...)}, facts...)
	if !t.updates() {
		var files []string
		for _, e := range v.Files {
			about := card.Bytes(e.Size)
			if e.Executable {
				about += ", executable"
			}
			files = append(files, e.Path+" ("+about+")")
		}
		about := card.Prose("Description", v.Description)
		return append(blocks, about, card.Code("Files", strings.Join(files, "\n"))), nil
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
		blocks = append(blocks, card.Fact("File", d.Path+" ("+summary+")"))
		if d.Hunks != "" {
			blocks = append(blocks, card.Unified("", d.Hunks))
		}
	}
	if len(blocks) == 0 {
		return []card.Block{card.Sentence("The files are the same.")}
	}
	return blocks
}
