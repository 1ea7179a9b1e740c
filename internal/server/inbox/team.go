package inbox

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// teamView is the visitor's own settings and, for an owner, the whole workspace.
type teamView struct {
	Token, Zone, QuietHours string

	Manages bool
	People  []personView
	Agents  []admin.AgentSummary
	Tokens  []tokenView
	Rooms   []roomView
}

type personView struct {
	ID, Name, Aliases string
	Role              directory.Role
	Accounts          []string
	You, Newcomer     bool
	Invitable         bool
}

type tokenView struct {
	ID, Kind, Holder string
	At               moment
}

type roomView struct {
	ID, Name, Platform, Problem string
	Project                     bool
}

var tokenKinds = map[string]string{"agent": "Agent’s token", "person": "Person’s token", "session": "Inbox session"}

func (v visit) manages() bool { return v.person.Role == directory.Owner }

func platformTitle(name string) string { return strings.TrimPrefix(consent.Where(name), "in ") }

func (v visit) teamPage() (p page, err error) {
	view := &teamView{
		Token: v.formToken(), Zone: v.person.TimeZone, QuietHours: v.person.QuietHours(), Manages: v.manages(),
	}
	p = page{Title: "Settings", Tab: "team", Self: "/team", Team: view}
	if !view.Manages {
		return p, nil
	}
	p.Title = "Team"
	team, err := v.team()
	if err != nil {
		return p, err
	}
	if view.People, err = v.people(team); err != nil {
		return p, err
	}
	view.Agents, err = team.Agents()
	if err != nil {
		return p, err
	}
	tokens, err := team.Tokens()
	if err != nil {
		return p, err
	}
	for _, t := range tokens {
		view.Tokens = append(view.Tokens, tokenView{
			ID: t.ID, Kind: tokenKinds[t.Kind], Holder: t.Holder, At: v.moment(t.CreatedAt),
		})
	}
	rooms, err := team.Rooms(v.platformProblem)
	for _, r := range rooms {
		view.Rooms = append(view.Rooms, roomView{
			ID: r.ID, Name: r.Name(), Platform: platformTitle(r.Platform), Problem: card.RevealLine(r.Problem),
			Project: r.Project != "",
		})
	}
	return p, err
}

func (v visit) people(team admin.Team) ([]personView, error) {
	people, err := directory.People(v.tx, v.person.Workspace)
	views := make([]personView, len(people))
	for i, p := range people {
		identities, err := directory.IdentitiesOf(v.tx, p.ID)
		if err != nil {
			return nil, err
		}
		views[i] = personView{
			ID: p.ID, Name: p.Name, Role: p.Role, Aliases: strings.Join(p.Aliases(), ", "), You: p.ID == v.person.ID,
		}
		for _, who := range identities {
			account := platformTitle(who.Platform) + " (" + card.RevealLine(cmp.Or(who.UserName, who.User)) + ")"
			if who.InvitedBy != "" {
				account += " invited by " + who.InvitedBy
			}
			views[i].Accounts = append(views[i].Accounts, account)
		}
		if views[i].Newcomer, err = directory.IsNewcomer(v.tx, p); err != nil {
			return nil, err
		}
		views[i].Invitable = views[i].Newcomer && team.MayInvite(p)
	}
	return views, err
}

// platformStatus reports false for a platform that is off.
func (v visit) platformStatus(name string) (mediation.Status, bool) {
	for _, status := range v.Statuses() {
		if status.Platform.Name == name {
			return status, true
		}
	}
	return mediation.Status{}, false
}

func (v visit) platformProblem(name string) string {
	status, on := v.platformStatus(name)
	if !on {
		return "Its platform is off."
	}
	return status.Problem
}

type confirmView struct {
	ending
	Token, Path, ID string
}

// confirmPage says what an ending would do, and offers the one button that does it.
func (v visit) confirmPage() (page, error) {
	what, id := v.http.PathValue("what"), v.query("id")
	e, err := v.ending(what, id)
	view := &confirmView{ending: e, Token: v.formToken(), Path: "/team/" + what, ID: id}
	return page{Title: e.Button, Tab: "team", Self: view.Path + "?id=" + url.QueryEscape(id), Confirm: view}, err
}
