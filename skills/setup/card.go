package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/store"
)

const (
	// StatusVerb is on the Status button, which a page replaces with a link.
	StatusVerb  mediation.Verb = "status"
	verbRetry   mediation.Verb = "retry"
	verbCommand mediation.Verb = "command"
	verbDismiss mediation.Verb = "dismiss"
)

const superseded = "This version is superseded: the skill has since been updated, installed again or removed."

func (s Setup) button(label string, verb mediation.Verb) card.Button {
	return card.Button{Label: label, Data: mediation.ButtonData(verb, s.ID, "")}
}

func statusButton(subject string) []card.Button {
	return []card.Button{{Label: "📋 Status", Data: mediation.ButtonData(StatusVerb, subject, ""), Role: card.RoleView}}
}

// DismissButton takes a stuck setup out of StuckOf.
func (s Setup) DismissButton() card.Button { return s.button("🔕 Dismiss", verbDismiss) }

// drawInstall leads from an installation's card to its setup, once it has one.
func drawInstall(tx *store.Tx, r consent.Request, c *card.Card) error {
	if err := skills.InstallKind.Draw(tx, r, c); err != nil {
		return err
	}
	s, found, err := OfRequest(tx, r)
	if err != nil || !found {
		return err
	}
	c.Buttons = append(c.Buttons, statusButton(r.ID))
	if len(s.Items) == 0 && !s.Unreadable {
		c.Status = append(c.Status, card.Sentence("It has no setup, so nothing was verified."))
	}
	return nil
}

func drawStep(tx *store.Tx, r consent.Request, c *card.Card) error {
	s, found, err := OfRequest(tx, r)
	if err != nil || !found {
		return err
	}
	if s.State == Superseded && (r.State == consent.Stale || r.State == consent.Expired) {
		c.Buttons = nil // Recheck could only be refused
	}
	c.Buttons = append(c.Buttons, statusButton(r.ID))
	item := s.Items[s.positionOf(r)]
	step := card.Fact("Setup", strings.ToLower(s.Label(item)))
	if item.Phase == Prerequisite {
		facts := card.Row(step, card.Fact("Kind", item.Kind), card.Fact("Host", s.Host))
		c.Body = append(s.asks("confirm that you have ", item.Text, card.Prose), facts...)
		consent.NameApproval(c, r, "✅ Confirm prerequisite", "🧰 Prerequisite")
		return nil
	}
	c.Body = slices.Concat(
		s.asks("run ", commandOf(r), card.Code),
		[]card.Block{card.Prose("Purpose", item.Text)},
		card.Row(step, card.Fact("Folder", r.Content.Command.Dir), card.Fact("Host", s.Host)),
	)
	if proposer := r.Content.RequestedBy; proposer != "" {
		c.Body = append(c.Body, card.Fact("Proposed by", proposer))
		if item.Command != "" && item.Command != commandOf(r) {
			c.Body = append(c.Body, card.Code("In place of the skill's own", item.Command))
		}
	}
	if r.Content.Detail != "" {
		c.Body = append(c.Body, card.Prose("Explanation", r.Content.Detail))
	}
	consent.NameApproval(c, r, "▶️ Run this step", "🧰 Setup step")
	return nil
}

// asks starts the card of a step. A text that is too long for the title follows it, in a box.
func (s Setup) asks(verb, text string, box func(label, text string) card.Block) []card.Block {
	title := card.Quote("Set up ", s.title(), ": "+verb)
	if card.FitsTitle(text) {
		return []card.Block{card.Action(append(title, card.Literal(text))...)}
	}
	return []card.Block{card.Action(append(title, card.Words("what is below"))...), box("", text)}
}

func (s Setup) title() string { return fmt.Sprintf("%s, version %d", s.Name, s.Version) }

// Card returns a setup's own card, for the states in which it waits for no request.
func (s Setup) Card() card.Card {
	c := card.Card{Heading: s.heading(), Ref: s.ID}
	c.Body = []card.Block{card.Title(s.title()), card.Fact("Host", s.Host)}
	if s.Cause != "" {
		c.Status = append(c.Status, card.Prose("", s.Cause))
	} else {
		c.Status = append(c.Status, card.Sentence(s.summary()))
	}
	var row []card.Button
	if s.State == NeedsAttention && s.Cause != unknownOutcome && !s.Unreadable {
		row = append(row, s.button("🔄 Try again", verbRetry))
	}
	if s.takesCommand() {
		item := s.Items[s.next()]
		c.Status = append(c.Status, card.Prose(s.Label(item), item.Text))
		row = append(row, s.button("⌨️ Give a command", verbCommand))
	}
	if len(row) > 0 {
		c.Buttons = append(c.Buttons, row)
	}
	c.Buttons = append(c.Buttons, statusButton(s.ID))
	return c
}

func (s Setup) takesCommand() bool {
	stuck := s.State == WaitingForModel || s.State == NeedsAttention && s.Cause != unknownOutcome
	return stuck && s.next() >= 0 && s.Items[s.next()].Phase != Prerequisite
}

// wording has each state's heading, and a summary that is in the gateway's own words and so leaves out the cause.
var wording = map[State]struct{ heading, summary string }{
	Pending:   {"🧰 Setup under way", "Its setup is under way."},
	Ready:     {"✅ Ready", "Its verification passed."},
	Installed: {"📦 Installed", "Its files are in place. It has no verification, so nothing was verified."},
	WaitingForModel: {"⏸️ Setup waiting for model", "Its next step has no command, and there is no model " +
		"to propose one. Setup goes on when the gateway starts with GATEWAY_MODEL_URL set."},
	NeedsAttention: {"⚠️ Setup needs attention", "Its setup needs attention."},
	Superseded:     {"📦 Superseded", superseded},
}

func (s Setup) heading() string { return wording[s.State].heading }
func (s Setup) summary() string { return wording[s.State].summary }

// Kind implements mediation.Subject.
func (Cards) Kind() string { return Kind }

// Render implements mediation.Subject.
func (Cards) Render(tx *store.Tx, id string, room directory.Room) (mediation.View, error) {
	s, err := load(tx, id)
	if err != nil || !s.audience().Reaches(room) {
		return mediation.Unavailable(id), err
	}
	// With no setup.yaml, the card that installed it has said all that there is.
	live := s.State != Pending && s.State != Superseded && (len(s.Items) > 0 || s.State != Installed)
	c := s.Card()
	if s.takesCommand() { // only a chat has replies
		hint := card.Sentence("You can reply with a command for this. You will be asked before it runs.")
		c.Status = append(c.Status, hint)
	}
	return mediation.View{Card: c, Live: live}, nil
}
