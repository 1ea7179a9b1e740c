package inbox_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

var approval = client.NewDecision{Action: client.Approve}

type remover func(*gatewaytest.Gateway, directory.Person)

// eitherWay runs a test with removal on the Team page, and again with removal as the command does it.
func eitherWay(t *testing.T, test func(*testing.T, remover)) {
	t.Run("inbox", func(t *testing.T) {
		test(t, func(g *gatewaytest.Gateway, p directory.Person) {
			signIn(t, g, g.Owner).end("remove-person", p.ID).shows(t, 200, "Removed")
		})
	})
	t.Run("command", func(t *testing.T) {
		test(t, func(g *gatewaytest.Gateway, p directory.Person) {
			g.Write(func(tx *store.Tx) error { return admin.AsAdministrator(tx, p.Workspace).RemovePerson(p) })
		})
	})
}

// agentsOwner adds a member and gives them the gateway's Agent.
func agentsOwner(g *gatewaytest.Gateway, name string) directory.Person {
	p := g.Person("default", name)
	g.Write(func(tx *store.Tx) error {
		return directory.SetOwner(tx, must(directory.FindAgent(tx, p.Workspace, "cli")), p)
	})
	return p
}

func wantRequest(t *testing.T, g *gatewaytest.Gateway, id string, state client.State, approvals int) {
	t.Helper()
	if r := g.Get(id); r.State != state || len(r.Approvals) != approvals {
		t.Fatalf("%q is %s with %+v, want %s with %d approvals", r.Title, r.State, r.Approvals, state, approvals)
	}
}

func TestTheOwnersGetTheTasksAndRunsOfAPersonWhoIsRemoved(t *testing.T) {
	eitherWay(t, func(t *testing.T, remove remover) {
		g, chat := withChat(t)
		owner, ann := pair(t, g, chat, g.Owner), agentsOwner(g, "ann")
		parent, parentPage := startTask(t, g, "Migrate", "")
		child, childPage := startTask(t, g, "Copy", parent)
		running, unclaimed := askToRun(t, g, "Run now?"), askToRun(t, g, "Run later?")
		must(g.As(ann).Decide(t.Context(), running.id, approval))
		must(g.As(ann).Decide(t.Context(), unclaimed.id, approval))
		running.start()
		remove(g, ann)

		v := signIn(t, g, g.Owner)
		v.get(parentPage).shows(t, 200, "Migrate")
		v.get(childPage).shows(t, 200, "Copy")
		owner.sees("Migrate", parent)
		asked := g.Ask(client.NewRequest{Title: "Drop the old table?", TaskID: child}).ID
		owner.press(owner.sees("Drop the old table?"), "Approve")
		wantRequest(t, g, asked, client.Approved, 1)

		unclaimed.start().fallSilent()
		running.fallSilent()
		v.get("/").shows(t, 200, "Run later?", "Run now?")
		owner.sees("Run now?", "unknown")
	})
}

func TestAStartHandsOverWhatAnEarlierRemovalStranded(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	ann := agentsOwner(g, "ann")
	_, page := startTask(t, g, "Migrate", "")
	g.Write(func(tx *store.Tx) error { return directory.RemovePerson(tx, ann) })
	g.Restart()
	signIn(t, g, g.Owner).get(page).shows(t, 200, "Migrate")
}

func TestARemovalLeavesWhatARoomCanStillDecide(t *testing.T) {
	eitherWay(t, func(t *testing.T, remove remover) {
		g, chat := withChat(t)
		room := pair(t, g, chat, g.Owner).bind("ops")
		ann, bob := agentsOwner(g, "ann"), pair(t, g, chat, g.Person("default", "bob"))
		open := g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"room:ops"}}).ID
		onlyShown := g.Ask(client.NewRequest{Title: "Roll back?", To: []string{"room:ops", "ann"}}).ID
		shown := bob.seesIn(room, "Deploy?")
		bob.seesIn(room, "Roll back?")
		remove(g, ann)

		wantRequest(t, g, open, client.Pending, 0)
		bob.press(shown, "Approve")
		wantRequest(t, g, open, client.Approved, 1)
		wantRequest(t, g, onlyShown, client.Cancelled, 0)
		bob.seesIn(room, "Roll back?", "ann was removed, so nobody is left who may approve it")
	})
}

func TestARemovalRecountsEachQuorum(t *testing.T) {
	eitherWay(t, func(t *testing.T, remove remover) {
		g, chat := withChat(t)
		ann, bob := g.Person("default", "ann"), pair(t, g, chat, g.Person("default", "bob"))
		cat := g.As(g.Person("default", "cat"))
		ofTwo := g.Ask(client.NewRequest{Title: "Of two?", To: []string{"ann", "bob"}, Quorum: 2}).ID
		ofThree := g.Ask(client.NewRequest{Title: "Of three?", To: []string{"ann", "bob", "cat"}, Quorum: 2}).ID
		must(g.As(ann).Decide(t.Context(), ofThree, approval))
		bob.sees("Of two?")
		bob.sees("Of three?", "1 of 2 approvals")
		remove(g, ann)

		wantRequest(t, g, ofTwo, client.Cancelled, 0)
		bob.sees("Of two?", "ann was removed, so it can get only 1 of the 2 approvals")
		wantRequest(t, g, ofThree, client.Pending, 0)
		bob.press(bob.sees("Of three?", "It needs 2 people", "May still approve: bob, cat."), "Approve")
		must(cat.Decide(t.Context(), ofThree, approval))
		wantRequest(t, g, ofThree, client.Approved, 2)
	})
}

func TestADemotedOwnersApprovalStopsCounting(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, ann := signIn(t, g, g.Owner), g.Person("default", "ann")
	v.manage("set-person", "id", ann.ID, "role", "owner").shows(t, 200, "Saved")
	asked := g.Ask(client.NewRequest{Title: "Deploy?", Quorum: 2}).ID
	must(g.As(ann).Decide(t.Context(), asked, approval))
	v.manage("set-person", "id", ann.ID, "role", "member").shows(t, 200, "Saved")
	wantRequest(t, g, asked, client.Cancelled, 0)
	v.get("/requests/"+asked).shows(t, 200, "ann is no longer an owner")
}

func TestWhatAClosedRoomWasAskedGoesToItsPeople(t *testing.T) {
	g, chat := withChat(t)
	owner := pair(t, g, chat, g.Owner)
	room := owner.bind("ops")
	asked := g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"room:ops"}}).ID
	owner.seesIn(room, "Deploy?")
	chat.Say(owner.User, emulator.Place{Chat: room}, "/unbind")
	owner.press(owner.sees("Deploy?"), "Approve")
	wantRequest(t, g, asked, client.Approved, 1)
}

func TestARemovedAgentIsNotSaidToHaveCancelledItsWork(t *testing.T) {
	g, chat := withChat(t)
	owner, v := pair(t, g, chat, g.Owner), signIn(t, g, g.Owner)
	expired := g.Ask(client.NewRequest{Title: "Too late?"})
	g.Advance(expired.ExpiresAt.Sub(g.Now()) + time.Second)
	g.Settled(expired.ID)
	parent, _ := startTask(t, g, "Migrate", "")
	_, childPage := startTask(t, g, "Copy", parent)
	approved := askToRun(t, g, "Run?").approved()
	owner.sees("Migrate", parent)
	v.end("remove-agent", v.idOf("agt", "cli")).shows(t, 200, "Removed cli")

	if text := owner.sees("Migrate", "Cancelled").Text; !strings.Contains(text, "its agent was removed") {
		t.Errorf("the task's card says %q", text)
	}
	v.get(childPage).shows(t, 200, "its agent was removed").lacks(t, "by its agent")
	v.get(approved.page()).shows(t, 200, "no longer holds: its agent was removed")
	recheck := url.Values{"button": {v.find(v.get("/requests/"+expired.ID), `value="([^"]+)" class="\w*">Recheck<`)}}
	v.post("/press", recheck).shows(t, 200, "its agent was removed")
}
