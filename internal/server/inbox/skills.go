package inbox

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
)

const (
	libraryPageSize = 50
	briefLength     = 200
)

func skillPath(name string) string { return "/skills/" + url.PathEscape(name) }

// skillSummary is a skill's newest version, and how the skill stands on this host.
type skillSummary struct {
	Name, Description, Page string
	// Installed is 0 if no version is.
	Newest, Installed int64
	State             setup.State
	Standing          string
}

func summarise(newest skills.Version, s setup.Setup) skillSummary {
	return skillSummary{
		Name: newest.Name, Description: card.Reveal(newest.Description), Page: skillPath(newest.Name),
		Newest: newest.Number, Installed: s.Version, State: s.State, Standing: standings[s.State],
	}
}

var standings = map[setup.State]string{
	setup.NotInstalled:    "Not installed",
	setup.Installed:       "Installed",
	setup.Pending:         "Setting up",
	setup.WaitingForModel: "Waiting for model",
	setup.NeedsAttention:  "Needs attention",
	setup.Ready:           "Ready",
}

type libraryView struct {
	Skills []skillSummary
	Paging paging
}

func (v visit) libraryPage() (page, error) {
	versions, next, err := skills.List(v.tx, v.person.Workspace, v.cursor(), libraryPageSize)
	view := &libraryView{Paging: v.paging("/skills", next)}
	for _, newest := range versions {
		// The loop goes on after an error, so that store.Outside learns of every folder and reads them together.
		s, statusErr := v.Setup.Status(v.tx, newest.Workspace, newest.Name)
		if statusErr != nil {
			err = statusErr
			continue
		}
		newest.Description = card.Brief(newest.Description, briefLength)
		view.Skills = append(view.Skills, summarise(newest, s))
	}
	return page{Title: "Skills", Tab: "skills", Self: pageAt("/skills", v.cursor()), Library: view}, err
}

type skillView struct {
	skillSummary
	Host, Cause string
	// Superseded is the version of the outdated card that led here, if one did.
	Superseded int64
	// Ask is the label of the button that asks to install, if that is offered.
	// Changes leads to what it would change.
	Ask, Changes string
	Items        []itemView
	Passed       int
	Cards        []cardView
	// Modes is set for an owner, while the skill is installed.
	Modes    []modeView
	Files    []fileLink
	Versions []versionRow
	Paging   paging
	Form     form
}

type modeView struct {
	Mode          skills.Mode
	Label, Effect string
	Chosen        bool
}

func modes(chosen skills.Mode) []modeView {
	views := []modeView{
		{Mode: skills.Ask, Label: "Ask", Effect: "Each new version is offered on a card."},
		{Mode: skills.Auto, Label: "Automatic",
			Effect: "A person’s version is installed at once. An agent’s still asks."},
		{Mode: skills.Manual, Label: "On request", Effect: "Nothing is offered."},
	}
	for i := range views {
		views[i].Chosen = views[i].Mode == chosen
	}
	return views
}

func (v visit) skillPage() (page, error) {
	return v.pageOfSkill(v.http.PathValue("name"), v.shown("waiting"))
}

// pageOfSkill also draws the cards in kept, so that one which was just settled stays in place and says so.
func (v visit) pageOfSkill(name string, kept []string) (page, error) {
	newest, err := skills.Get(v.tx, v.person.Workspace, name, 0)
	if err != nil {
		return page{}, err
	}
	s, statusErr := v.Setup.Status(v.tx, newest.Workspace, name)
	asked, askedErr := v.Skills.Outstanding(v.tx, newest.Workspace, name)
	installations, err := skills.Installations(v.tx, newest.Workspace, name)
	if err := cmp.Or(statusErr, askedErr, err); err != nil {
		return page{}, err
	}
	view := &skillView{
		skillSummary: summarise(newest, s), Host: card.RevealLine(s.Host), Cause: card.Reveal(s.Cause),
		Files: fileLinks(newest), Form: v.form(skillPath(name)),
	}
	view.Items, view.Passed = progress(s)
	view.offer(v.person, asked)
	for _, i := range installations {
		if i.Host == s.Host && !i.Removing && v.person.Role == directory.Owner {
			view.Modes = modes(i.Mode)
		}
	}
	fromID := v.query("from")
	from, err := setup.Own(v.tx, v.person, fromID)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return page{}, err
	}
	if err == nil && from.Name == name && from.State == setup.Superseded {
		view.Superseded = from.Version
	}
	if view.Cards, err = v.skillCards(s, asked, kept); err != nil {
		return page{}, err
	}
	view.Versions, view.Paging, err = v.versions(name)
	self := pageAt(view.Page, v.cursor())
	if view.Superseded != 0 {
		self = view.Page + "?from=" + url.QueryEscape(fromID)
	}
	return page{Title: name, Tab: "skills", Self: self, Keeps: true, Skill: view}, err
}

// offer words the button that asks to install. There is none while its card is on the page.
func (view *skillView) offer(who directory.Person, asked []consent.Request) {
	switch {
	case view.Installed == 0:
		view.Ask = "Install"
	case view.Installed < view.Newest:
		view.Ask = "Update"
		view.Changes = versionPath(view.Name, view.Newest) + "?from=" + strconv.FormatInt(view.Installed, 10)
	case view.State == setup.NeedsAttention:
		view.Ask = "Install again"
	}
	for _, r := range asked {
		_, version, _ := skills.AskedFor(r)
		if version == view.Newest && r.Audience.Includes(who) {
			view.Ask = ""
		}
	}
}

// changeSkill turns a function that acts on a skill into a handler, which returns to the skill's page.
func (in *inbox) changeSkill(apply func(v visit, name string) (said string, err error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var said answer
		name := r.PathValue("name")
		err := in.write(r, func(v visit) (err error) {
			said.Text, err = apply(v, name)
			return err
		})
		// What is in the way can be dealt with from the skill's page.
		refusal, ok := errors.AsType[*fault.Error](err)
		if ok && refusal.Code.Status() == http.StatusConflict {
			said = answer{Text: card.RevealLine(refusal.Message), Refused: true}
		} else if err != nil {
			return err
		}
		if said.Text != "" {
			in.keepAnswer(w, r, said)
		}
		return redirect(w, r, skillPath(name))
	}
}

func (v visit) askToInstall(name string) (string, error) {
	r, _, err := v.Skills.Install(v.tx, v.caller(), name, "")
	if err != nil || r.Audience.Includes(v.person) {
		return "", err
	}
	return "The owners have been asked. Only an owner installs a skill.", nil
}

func (v visit) setMode(name string) (string, error) {
	mode := skills.Mode(v.http.PostForm.Get("mode"))
	return "The update mode is saved.", v.Skills.SetMode(v.tx, v.person, via, name, mode)
}

func (v visit) removeSkill(name string) (string, error) {
	force := v.http.PostForm.Get("force") == "true"
	return "Removed. The library keeps its versions.", v.Skills.Remove(v.tx, v.person, via, name, force)
}
