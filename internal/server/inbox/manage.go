package inbox

import (
	"errors"
	"net/http"
	"strings"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation/card"
)

// outcome is what a change to the team has to say, or to show once.
type outcome struct {
	said   string
	secret *secretView
}

type secretView struct {
	Heading, Text, Advice string
	Links                 []string
}

func (v visit) field(name string) string { return strings.TrimSpace(v.http.PostForm.Get(name)) }

// changeTeam turns a function that applies a form of the Team page into a handler, which returns to that page.
func (in *inbox) changeTeam(apply func(visit) (outcome, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var done outcome
		var p page
		err := in.write(r, func(v visit) (err error) {
			done, err = apply(v)
			if err == nil && done.secret != nil {
				p, err = v.framed(v.teamPage())
			}
			return err
		})
		said := answer{Text: done.said}
		refusal, refused := errors.AsType[*fault.Error](err)
		switch {
		case refused && (refusal.Code == fault.InvalidParams || refusal.Code == fault.InvalidState):
			said = answer{Text: "Nothing was changed: " + card.RevealLine(clip(refusal.Message)), Refused: true}
		case err != nil:
			return err
		case done.secret != nil:
			p.Secret = done.secret // only its hash is stored, so it cannot wait for a redirect
			return render(w, http.StatusOK, p)
		}
		in.keepAnswer(w, r, said)
		return redirect(w, r, "/team")
	}
}

// clip keeps a message that quotes a form within the size of a cookie.
func clip(message string) string {
	const most = 250
	letters := []rune(message)
	if len(letters) > most {
		return string(letters[:most]) + "…"
	}
	return message
}

// team refuses a visitor who is not an owner.
func (v visit) team() (admin.Team, error) {
	return admin.AsOwner(v.tx, v.person, via, admin.Rules(v.Rules.All()))
}

func editTeam(v visit) (outcome, error) {
	saved := outcome{said: "Saved."}
	if v.field("do") == "settings" {
		return saved, admin.SaveSettings(v.tx, v.person, via, v.field("zone"), v.field("quiet"))
	}
	team, err := v.team()
	if err != nil {
		return outcome{}, err
	}
	switch v.field("do") {
	case "add-person":
		p, err := team.AddMember(strings.TrimPrefix(v.field("name"), "@"))
		return outcome{said: "Added " + p.Name + " as a member."}, err
	case "set-person":
		aliases := strings.Split(v.field("aliases"), ",")
		return saved, team.SetRoleAndAliases(v.field("id"), directory.Role(v.field("role")), aliases)
	case "invite":
		return v.invite(team, v.field("id"))
	case "set-agent":
		return saved, setAgentOwner(team, v.field("id"), v.field("owner"))
	case "token":
		return createToken(team, v.field("name"))
	}
	return outcome{}, errNotFound
}

func (v visit) invite(team admin.Team, id string) (outcome, error) {
	p, err := team.Person(id)
	if err != nil {
		return outcome{}, err
	}
	code, err := team.Invite(p)
	secret := &secretView{
		Heading: "Pairing code for " + p.Name, Text: "pair " + code,
		Advice: "Have them send this to the bot in a private chat, within ten minutes. " +
			"Whoever uses it first decides in that name.",
	}
	for _, status := range v.Statuses() {
		link := status.Account.PairLink
		if link != "" {
			secret.Links = append(secret.Links, link+code)
		}
	}
	return outcome{secret: secret}, err
}

func setAgentOwner(team admin.Team, id, ownerID string) error {
	var owner directory.Person
	a, err := team.Agent(id)
	if err == nil && ownerID != "" {
		owner, err = team.Person(ownerID)
	}
	if err != nil {
		return err
	}
	return team.SetOwner(a, owner)
}

func createToken(team admin.Team, agent string) (outcome, error) {
	token, adopted, err := team.NewAgentToken(agent, directory.Person{})
	advice := "Copy it now: it is not shown again. The agent takes it as GATEWAY_TOKEN."
	if adopted {
		advice += " A rule bars self-approval, so the agent is yours until the administrator changes that."
	}
	secret := &secretView{Heading: "New token for " + token.Holder, Text: token.Secret, Advice: advice}
	return outcome{secret: secret}, err
}
