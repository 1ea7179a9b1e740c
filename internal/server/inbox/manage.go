package inbox

import (
	"errors"
	"net/http"
	"slices"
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

// changeTeam applies a form of the Team page in the visitor's name, and returns to that page.
func (in *inbox) changeTeam(w http.ResponseWriter, r *http.Request, apply func(visit) (outcome, error)) error {
	var (
		done outcome
		p    page
	)
	err := in.write(r, func(v visit) error {
		err := v.tx.AdministerAs(v.person.Actor(via), func() (err error) {
			done, err = apply(v)
			return err
		})
		if err != nil || done.secret == nil {
			return err
		}
		if p, err = in.teamPage(v); err != nil {
			return err
		}
		return v.frame(&p)
	})
	said := answer{Text: done.said}
	switch refusal, refused := errors.AsType[*fault.Error](err); {
	case refused && slices.Contains([]fault.Code{fault.InvalidParams, fault.InvalidState}, refusal.Code):
		said = answer{Text: "Nothing was changed: " + card.RevealLine(clip(refusal.Message)), Refused: true}
	case err != nil:
		return err
	case done.secret != nil:
		p.Secret = done.secret // only its hash is stored, so it cannot wait for a redirect
		return render(w, http.StatusOK, p)
	}
	in.keepAnswer(w, r, said)
	http.Redirect(w, r, "/team", http.StatusSeeOther)
	return nil
}

// clip keeps a message that quotes a form within the size of a cookie.
func clip(message string) string {
	const most = 250
	if letters := []rune(message); len(letters) > most {
		return string(letters[:most]) + "…"
	}
	return message
}

func (in *inbox) editTeam(w http.ResponseWriter, r *http.Request) error {
	return in.changeTeam(w, r, func(v visit) (outcome, error) {
		safeguards, err := in.Rules.Safeguards(v.tx, v.person.Workspace)
		if err != nil {
			return outcome{}, err
		}
		switch do := v.field("do"); {
		case do == "settings":
			return v.saveSettings()
		case !v.manages():
			return outcome{}, errOwnersOnly
		case do == "add-person":
			return v.addPerson(safeguards)
		case do == "set-person":
			return v.setPerson(safeguards)
		case do == "invite":
			return in.invite(v)
		case do == "set-agent":
			return v.setAgent(safeguards)
		case do == "token":
			return v.createToken(safeguards)
		}
		return outcome{}, errNotFound
	})
}

func (v visit) save(p directory.Person) (outcome, error) {
	return outcome{said: "Saved."}, admin.UpdatePerson(v.tx, p, v.person.Actor(via))
}

func (v visit) saveSettings() (outcome, error) {
	p := v.person
	p.TimeZone = v.field("zone")
	if err := p.SetQuietHours(v.field("quiet")); err != nil {
		return outcome{}, err
	}
	return v.save(p)
}

func (v visit) addPerson(safeguards directory.Safeguards) (outcome, error) {
	name := strings.TrimPrefix(v.field("name"), "@")
	if name == "" {
		return outcome{}, fault.Invalid("name", "a name cannot be empty")
	}
	if p, err := directory.FindPerson(v.tx, v.person.Workspace, name); err == nil {
		return outcome{}, fault.New(fault.InvalidState, "%s is here already.", p.Name)
	}
	if err := safeguards.CheckNewName(); err != nil {
		return outcome{}, err
	}
	p, err := directory.EnsurePerson(v.tx, v.person.Workspace, name, directory.Member)
	return outcome{said: "Added " + p.Name + " as a member."}, err
}

// setPerson does not rename: rules name people, so an owner could take another's place in them.
func (v visit) setPerson(safeguards directory.Safeguards) (outcome, error) {
	p, err := v.colleague(v.field("id"))
	if err != nil {
		return outcome{}, err
	}
	before := p
	p.Role = directory.Role(v.field("role"))
	if err := p.SetAliases(strings.Split(v.field("aliases"), ",")); err != nil {
		return outcome{}, err
	}
	if err := safeguards.CheckChange(before, p); err != nil {
		return outcome{}, err
	}
	return v.save(p)
}

func (in *inbox) invite(v visit) (outcome, error) {
	p, err := v.colleague(v.field("id"))
	if err != nil {
		return outcome{}, err
	}
	if strings.HasPrefix(p.Name, "@") { // Invite would take it for another name
		return outcome{}, fault.New(fault.InvalidState, "for a name that starts with @, run `gateway pair` on the gateway’s machine.")
	}
	_, code, err := directory.Invite(v.tx, v.person, via, p.Name, in.Rules)
	secret := &secretView{
		Heading: "Pairing code for " + p.Name, Text: "pair " + code,
		Advice: "Have them send this to the bot in a private chat, within ten minutes. Whoever uses it first decides in that name.",
	}
	for _, status := range in.Statuses() {
		if link := status.Account.PairLink; link != "" {
			secret.Links = append(secret.Links, link+code)
		}
	}
	return outcome{secret: secret}, err
}

func (v visit) setAgent(safeguards directory.Safeguards) (outcome, error) {
	var owner directory.Person
	a, err := v.agent(v.field("id"))
	if id := v.field("owner"); err == nil && id != "" {
		owner, err = v.colleague(id)
	}
	if err != nil {
		return outcome{}, err
	}
	if err := safeguards.CheckAgentOwner(a, owner); err != nil {
		return outcome{}, err
	}
	return outcome{said: "Saved."}, directory.SetOwner(v.tx, a, owner)
}

// createToken makes only agents' tokens, since a person's would decide in their name.
func (v visit) createToken(safeguards directory.Safeguards) (outcome, error) {
	name := v.field("name")
	_, err := directory.FindAgent(v.tx, v.person.Workspace, name)
	isNew := fault.Is(err, fault.NotFound)
	a, err := directory.EnsureAgent(v.tx, v.person.Workspace, name)
	if err != nil {
		return outcome{}, err
	}
	advice := "Copy it now: it is not shown again. The agent takes it as GATEWAY_TOKEN."
	// Otherwise an owner could remove their agent, add it again as nobody's, and approve what it asks.
	if isNew && safeguards.SelfApprovalRule != "" {
		if err := directory.SetOwner(v.tx, a, v.person); err != nil {
			return outcome{}, err
		}
		advice += " A rule bars self-approval, so the agent is yours until the administrator changes that."
	}
	token, err := directory.NewAgentToken(v.tx, a)
	return outcome{secret: &secretView{Heading: "New token for " + a.Name, Text: token.Secret, Advice: advice}}, err
}
