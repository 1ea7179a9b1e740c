package inbox_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/store"
)

func TestAnOwnerGetsNoCodeForAnApproverWhomARuleNames(t *testing.T) {
	g, chat := withChat(t, rule.Rule{
		Name: "two", To: []string{"owner", "Ann", "bob"}, Quorum: 2, EscalateTo: []string{"cat"},
	})
	v, owner, ann := signIn(t, g, g.Owner), pair(t, g, chat, g.Owner), g.Person("default", "ann")
	refused := func(name string) {
		t.Helper()
		v.manage("invite", "id", v.idOf("per", name)).shows(t, 200, "named as an approver").lacks(t, "Pairing code for")
	}
	v.get("/team").lacks(t, "Get a pairing code")
	refused("ann")
	owner.says("/invite @ANN", "ann is named as an approver")
	owner.says("/invite cat", "cat is named as an approver")
	v.get("/team").lacks(t, "<bdi>cat<")

	v.end("remove-person", ann.ID).shows(t, 200, "Removed")
	v.manage("add-person", "name", "ann").shows(t, 200, "Added")
	refused("ann")

	// The administrator's rename frees a name that the rule still has.
	bob := g.Person("default", "bob")
	g.As(bob)
	bob.Name = "robert"
	g.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, bob, directory.Admin()) })
	owner.says("/invite bob", "bob is named as an approver")

	dan := account{t, chat, chat.NewUser("Dan")}
	dan.says(codeIn(owner.says("/invite dan", "\npair ").Text), "Paired as")
	v.get("/team").shows(t, 200, "dan", "invited by owner")
	pair(t, g, chat, g.Person("default", "ann"))
}

func codeIn(text string) string { return regexp.MustCompile(`(?m)^pair \S+`).FindString(text) }

func TestAnInvitationIsCheckedAgainWhenItIsUsed(t *testing.T) {
	g, chat := withChat(t)
	v, owner := signIn(t, g, g.Owner), pair(t, g, chat, g.Owner)
	invite := func(name string) string {
		return v.find(v.manage("invite", "id", g.Person("default", name).ID), `>(pair \w+)<`)
	}
	anns, bobs := invite("ann"), invite("bob")
	g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"owner", "ann"}, Quorum: 2})
	account{t, chat, chat.NewUser("Second")}.says(anns, "named as an approver")

	v.end("unpair", g.Owner.ID).shows(t, 200, "Unpaired")
	owner.says(bobs, "cannot take an invitation")
}

func TestAnOwnerAddsNobodyWhomAQuorumWouldCount(t *testing.T) {
	t.Run("of owners", func(t *testing.T) {
		g, _ := withChat(t, rule.Rule{Name: "two owners", Quorum: 2})
		signIn(t, g, g.Owner).manage("set-person", "id", g.Person("default", "ann").ID, "role", "owner").
			shows(t, 200, "Nothing was changed", "two owners")
	})
	t.Run("of a room", func(t *testing.T) {
		g, chat := withChat(t, rule.Rule{Name: "two in ops", To: []string{"room:ops"}, Quorum: 2})
		pair(t, g, chat, g.Owner).says("/invite ann", "counts anyone in its room")
	})
}

func TestAnOwnerCannotDodgeTheBarOnSelfApproval(t *testing.T) {
	g, chat := withChat(t, rule.Rule{Name: "peer", To: []string{"owner", "ann", "bob"}, NoSelfApproval: true})
	ann, _ := g.Person("default", "ann"), g.Person("default", "bob")
	me := agentsOwner(g, "owner")
	g.Write(func(tx *store.Tx) error {
		if err := me.SetAliases([]string{"octocat"}); err != nil {
			return err
		}
		return directory.UpdatePerson(tx, me, directory.Admin())
	})
	v := signIn(t, g, me)
	cli := v.idOf("agt", "cli")
	for _, refusal := range []reply{
		v.manage("set-person", "id", me.ID, "role", "owner", "aliases", ""),
		v.manage("set-person", "id", ann.ID, "role", "member", "aliases", "me-at-work"),
		v.manage("add-person", "name", "me-at-work"),
		v.manage("set-agent", "id", cli, "owner", ""),
		v.manage("set-agent", "id", cli, "owner", ann.ID),
	} {
		refusal.shows(t, 200, "Nothing was changed", "peer")
	}
	v.manage("set-person", "id", me.ID, "role", "owner", "aliases", "@Octocat").shows(t, 200, "Saved")
	owner := pair(t, g, chat, me)
	owner.says("/invite me-at-work", "only the administrator adds people")
	owner.says("/invite "+g.Person("default", "dan").Name, "\npair ")

	v.end("remove-agent", cli).shows(t, 200, "Removed")
	again := &client.Client{URL: g.URL, Token: v.find(v.manage("token", "name", "cli"), `>(gwa_\w+)<`)}
	asked := must(again.Create(t.Context(), client.NewRequest{Title: "Deploy?", RequestedBy: "ann"}, "")).ID
	if _, err := g.As(me).Decide(t.Context(), asked, approval); statusOf(err) != http.StatusForbidden {
		t.Errorf("approving for the agent that they added again gave %v", err)
	}
}
