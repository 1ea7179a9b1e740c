package inbox

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// cardView is a card, arranged for the templates.
type cardView struct {
	ID string
	// State picks the colour. A state that the style sheet does not know is grey.
	State        string
	Heading      string
	At           moment
	Body, Status []blockView
	Links        []card.Link
	Files        []files.Attachment
	Choices      []buttonView
	Buttons      []buttonView
	Allows       []buttonView
	// Troubles are those of the Deliveries that have failed or are being retried.
	Deliveries, Troubles []mediation.Delivery
	SuccessorID          string
	Prompt               *promptView
	// Output and Proof are the addresses of those files, where they are offered.
	Output, Proof string
	// Leaving says that the card is in this place only because the browser asked to keep it.
	Leaving bool
	// Page is the address of the request's own page, unless that is where the card is.
	Page string
	// Task leads to the task that it belongs to, and Asks marks a batch of questions.
	Task *taskLink
	Asks bool
	// Question is the one that the card shows, and Other the data of its button for own text.
	Question, Other string
	// Skill and Progress lead to the page of the skill that it is about, before and after that is installed.
	Skill, Progress string
	// Agent and Latest are for its row in a list.
	Agent, Latest string
	Form          form
}

// form holds what every form sends: the proof that it is ours, and where to return.
type form struct{ Token, Back string }

func (v visit) form(back string) form { return form{v.formToken(), back} }

type blockView struct {
	card.Block
	// Shape names the template's branch.
	Shape string
	Facts []card.Block
	Lines []diffLine
}

type diffLine struct{ Change, Text string }

// buttonView is a card.Button. Ticks marks a choice that is shown as a checkbox.
type buttonView struct {
	Label, Data, Tone, Key string
	Ticks, Ticked          bool
	// Approves marks a button to which the style sheet adds "unchanged" while the box for a note is open.
	Approves bool
}

type moment struct{ Machine, Text string }

func (v visit) moment(t time.Time) moment {
	layout, local := "Mon 2 Jan 15:04", t.In(v.zone)
	if local.Year() != v.tx.Now().In(v.zone).Year() {
		layout = "2 Jan 2006 15:04"
	}
	return moment{Machine: t.UTC().Format(time.RFC3339), Text: local.Format(layout)}
}

func requestPath(id string) string { return "/requests/" + id }

// hasDeferred reports whether this person has put the request off. For anyone else it still waits.
func (v visit) hasDeferred(r consent.Request) bool {
	return r.State == consent.Pending && !r.DeferredUntil.IsZero() && r.By.ID == v.person.ID
}

func (v visit) requestCard(r consent.Request, back string) (cardView, error) {
	c, err := v.Consent.Card(v.tx, r, v.zone)
	if r.TakesReasonFrom(v.person) {
		data := mediation.ButtonData(consent.NoteVerb, r.ID, "")
		c.Buttons = append(c.Buttons, []card.Button{{Label: "Add a reason", Data: data}})
	}
	c.Buttons = slices.DeleteFunc(c.Buttons, isLink)
	view := arrange(c)
	view.ID, view.State, view.At = r.ID, string(r.State), v.moment(r.CreatedAt)
	view.Files, view.SuccessorID, view.Form = r.Content.Attachments, r.SuccessorID, v.form(back)
	if back != requestPath(r.ID) {
		view.Page = requestPath(r.ID)
	}
	if v.hasDeferred(r) {
		view.State, view.Heading = "deferred", "Deferred"
	}
	if err == nil && r.State == consent.Approved {
		err = v.addRun(&view, r)
	}
	if err == nil && r.Kind().Own {
		err = v.addSkill(&view, r)
	}
	view.Asks = r.Kind().TakesAnswers
	if err == nil && back != taskPath(r.TaskID) {
		view.Task, err = v.linkTo(r.TaskID, "Go to its task")
	}
	if err != nil {
		return view, err
	}
	deliveries, err := mediation.Deliveries(v.tx, r.ID)
	for _, d := range deliveries {
		d.Platform, d.Error = platformTitle(d.Platform), card.RevealLine(d.Error) // a platform wrote the error
		view.Deliveries = append(view.Deliveries, d)
		if d.State == mediation.Failed || d.State == mediation.Retrying {
			view.Troubles = append(view.Troubles, d)
		}
	}
	return view, err
}

// isLink recognises the buttons that are links here: to a run's output, and to a skill's page.
func isLink(row []card.Button) bool {
	return slices.ContainsFunc(row, func(b card.Button) bool { return b.Role == card.RoleView })
}

func arrange(c card.Card) cardView {
	view := cardView{
		Heading: withoutIcon(c.Heading), Body: arrangeBlocks(c.Body), Status: arrangeBlocks(c.Status), Links: c.Links,
	}
	for _, b := range slices.Concat(c.Buttons...) {
		button := buttonView{Label: withoutIcon(b.Label), Data: b.Data, Tone: toneClasses[b.Tone], Key: b.Key}
		action, _ := mediation.ParseButton(b.Data)
		button.Approves = action.Verb == consent.Approve && b.Label != consent.ApproveUnchanged
		switch b.Role {
		case card.RoleChoice, card.RoleUnticked:
			button.Label, button.Ticks = b.Label, b.Role == card.RoleUnticked // any emoji is the agent's own
			view.Choices = append(view.Choices, button)
		case card.RoleTicked:
			button.Ticks, button.Ticked = true, true
			view.Choices = append(view.Choices, button)
		case card.RoleGrant: // a row of their own, away from Approve
			view.Allows = append(view.Allows, button)
		case card.RoleOwnAnswer:
			view.Question, view.Other = b.Question, b.Data
			fallthrough
		default:
			view.Buttons = append(view.Buttons, button)
		}
	}
	return view
}

var toneClasses = map[card.Tone]string{card.Positive: "positive", card.Negative: "negative"}

// withoutIcon drops the emoji that stands in for colour in a chat.
func withoutIcon(label string) string {
	first, _ := utf8.DecodeRuneInString(label)
	_, rest, found := strings.Cut(label, " ")
	if found && unicode.Is(unicode.So, first) {
		return rest
	}
	return label
}

var shapes = map[card.Kind]string{
	card.KindLine: "line", card.KindTitle: "title", card.KindFact: "facts", card.KindProse: "prose",
	card.KindCode: "code", card.KindDiff: "diff", card.KindStyled: "styled",
}

func arrangeBlocks(blocks []card.Block) (views []blockView) {
	for _, b := range blocks {
		last := len(views) - 1
		followsFact := last >= 0 && views[last].Kind == card.KindFact
		// A tool's own values get a list apart from the gateway's facts.
		if b.Kind == card.KindFact && followsFact && views[last].LiteralLabel == b.LiteralLabel {
			views[last].Facts = append(views[last].Facts, b)
			continue
		}
		view := blockView{Block: b, Shape: shapes[b.Kind]}
		switch b.Kind {
		case card.KindDiff:
			view.Lines = diffLines(b.Text)
		case card.KindFact:
			view.Facts = []card.Block{b}
		}
		views = append(views, view)
	}
	return views
}

func diffLines(text string) (lines []diffLine) {
	for line := range strings.SplitSeq(text, "\n") {
		change := "same"
		if strings.HasPrefix(line, "+") {
			change = "added"
		} else if strings.HasPrefix(line, "-") {
			change = "removed"
		}
		lines = append(lines, diffLine{change, line})
	}
	return lines
}
