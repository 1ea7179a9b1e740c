package inbox

import (
	"net/http"
	"slices"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
)

var errOwnersOnly = fault.New(fault.Forbidden, "Only an owner manages the team. Nothing was changed.")

// ending is a change to the team that cannot be undone, and so is confirmed first.
type ending struct {
	Question, Effect, Button string
	done                     string
	apply                    func() error
}

func (v visit) ending(what, id string) (ending, error) {
	if !v.manages() {
		return ending{}, errOwnersOnly
	}
	switch what {
	case "remove-person":
		p, err := v.colleague(id)
		return ending{
			Question: "Remove " + p.Name + "?", Button: "Remove", done: "Removed " + p.Name + ".",
			Effect: "Their chat accounts, tokens, sessions and grants end at once. " +
				"Requests that cannot pass without them are withdrawn. Their agents and open tasks go to the owners.",
			apply: func() error { return admin.RemovePerson(v.tx, p) },
		}, err
	case "unpair":
		p, err := v.colleague(id)
		return ending{
			Question: "Unpair " + p.Name + "?", Button: "Unpair", done: "Unpaired " + p.Name + ".",
			Effect: "Their chat accounts lose their say at once, and their grants end. To pair again they need their own inbox, or a code from the gateway’s machine.",
			apply: func() error {
				_, err := admin.Unpair(v.tx, p, "")
				return err
			},
		}, err
	case "remove-agent":
		a, err := v.agent(id)
		return ending{
			Question: "Remove the agent " + a.Name + "?", Button: "Remove", done: "Removed " + a.Name + ".",
			Effect: "Its tokens are revoked, its pending requests withdrawn and its unused approvals voided. Its grants, tasks and webhook end. Its history stays.",
			apply:  func() error { return admin.RemoveAgent(v.tx, a) },
		}, err
	case "revoke":
		tokens, err := directory.Tokens(v.tx, v.person.Workspace)
		t, err := pick(tokens, err, func(t directory.Token) bool { return t.ID == id })
		noun := "token"
		if t.Kind == "session" {
			noun = "inbox session"
		}
		return ending{
			Question: "Revoke this " + noun + " of " + t.Holder + "?", Button: "Revoke", done: "Revoked " + t.ID + ".",
			Effect: t.ID + " was made on " + v.moment(t.CreatedAt).Text + ". It stops working at once, also where it is waiting.",
			apply:  func() error { return admin.RevokeToken(v.tx, v.person.Workspace, t.ID) },
		}, err
	case "unbind":
		rooms, err := directory.ProjectRooms(v.tx, v.person.Workspace, id)
		r, err := pick(rooms, err, func(r directory.Room) bool { return r.ID == id })
		return ending{
			Question: "Unbind " + r.Name() + " in " + platformTitle(r.Platform) + "?", Button: "Unbind", done: "Unbound " + r.Name() + ".",
			Effect: "That chat gets no more cards, and the buttons there stop working. An owner can bind it again from inside the chat.",
			apply:  func() error { return admin.Unbind(v.tx, r) },
		}, err
	}
	return ending{}, errNotFound
}

func (in *inbox) end(w http.ResponseWriter, r *http.Request) error {
	return in.changeTeam(w, r, func(v visit) (outcome, error) {
		e, err := v.ending(r.PathValue("what"), v.field("id"))
		if err != nil {
			return outcome{}, err
		}
		return outcome{said: e.done}, e.apply()
	})
}

// colleague and agent look only in the visitor's workspace.
func (v visit) colleague(id string) (directory.Person, error) {
	people, err := directory.People(v.tx, v.person.Workspace)
	return pick(people, err, func(p directory.Person) bool { return p.ID == id })
}

func (v visit) agent(id string) (directory.Agent, error) {
	agents, err := directory.Agents(v.tx, v.person.Workspace)
	return pick(agents, err, func(a directory.Agent) bool { return a.ID == id })
}

func pick[T any](all []T, err error, match func(T) bool) (none T, _ error) {
	if err != nil {
		return none, err
	}
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], nil
	}
	return none, errNotFound
}
