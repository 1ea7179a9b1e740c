package inbox

// ending is a change to the team that cannot be undone, and so is confirmed first.
type ending struct {
	Question, Effect, Button string
	done                     string
	apply                    func() error
}

func (v visit) ending(what, id string) (ending, error) {
	team, err := v.team()
	if err != nil {
		return ending{}, err
	}
	switch what {
	case "remove-person":
		p, err := team.Person(id)
		return ending{
			Question: "Remove " + p.Name + "?", Button: "Remove", done: "Removed " + p.Name + ".",
			Effect: "Their chat accounts, tokens, sessions and grants end at once. " +
				"Requests that cannot pass without them are withdrawn. Their agents and open tasks go to the owners.",
			apply: func() error { return team.RemovePerson(p) },
		}, err
	case "unpair":
		p, err := team.Person(id)
		return ending{
			Question: "Unpair " + p.Name + "?", Button: "Unpair", done: "Unpaired " + p.Name + ".",
			Effect: "Their chat accounts lose their say at once, and their grants end. " +
				"To pair again they need their own inbox, or a code from the gateway’s machine.",
			apply: func() error {
				_, err := team.Unpair(p, "")
				return err
			},
		}, err
	case "remove-agent":
		a, err := team.Agent(id)
		return ending{
			Question: "Remove the agent " + a.Name + "?", Button: "Remove", done: "Removed " + a.Name + ".",
			Effect: "Its tokens are revoked, its pending requests withdrawn and its unused approvals voided. " +
				"Its grants, tasks and webhook end. Its history stays.",
			apply: func() error { return team.RemoveAgent(a) },
		}, err
	case "revoke":
		t, err := team.Token(id)
		noun := "token"
		if t.Kind == "session" {
			noun = "inbox session"
		}
		return ending{
			Question: "Revoke this " + noun + " of " + t.Holder + "?", Button: "Revoke", done: "Revoked " + t.ID + ".",
			Effect: t.ID + " was made on " + v.moment(t.CreatedAt).Text +
				". It stops working at once, also where it is waiting.",
			apply: func() error { return team.RevokeToken(t.ID) },
		}, err
	case "unbind":
		r, err := team.ProjectRoom(id)
		return ending{
			Question: "Unbind " + r.Name() + " in " + platformTitle(r.Platform) + "?", Button: "Unbind",
			done: "Unbound " + r.Name() + ".",
			Effect: "That chat gets no more cards, and the buttons there stop working. " +
				"An owner can bind it again from inside the chat.",
			apply: func() error {
				_, err := team.Unbind(r.ID)
				return err
			},
		}, err
	}
	return ending{}, errNotFound
}

func applyEnding(v visit) (outcome, error) {
	e, err := v.ending(v.http.PathValue("what"), v.field("id"))
	if err != nil {
		return outcome{}, err
	}
	return outcome{said: e.done}, e.apply()
}
