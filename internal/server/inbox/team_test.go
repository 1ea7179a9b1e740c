package inbox_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

// manage sends a form of the Team page, with fields as names and values in turn.
func (v *visitor) manage(do string, fields ...string) reply {
	form := url.Values{"do": {do}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return v.post("/team", form)
}

func (v *visitor) end(what, id string) reply { return v.post("/team/"+what, url.Values{"id": {id}}) }

// idOf finds the row of the Team page that has an id of the kind and starts with the name.
func (v *visitor) idOf(kind, name string) string {
	v.t.Helper()
	return v.find(v.get("/team"), `id="(`+kind+`_\w+)">\s*<\w+>\s*<span class="what"><bdi>`+name+`<`)
}

func TestAnOwnerManagesPeopleAgentsAndRoomsInTheirOwnName(t *testing.T) {
	g, chat := withChat(t)
	v := signIn(t, g, g.Owner)
	before := lastEvent(t, g)
	v.manage("add-person", "name", " reviewer ").shows(t, 200, "Added reviewer", "reviewer", "No way in yet")
	v.manage("add-person", "name", "Reviewer").shows(t, 200, "reviewer is here already")
	v.manage("add-person", "name", "<b>").shows(t, 200, "Nothing was changed", "letters, digits")
	reviewer, user := v.idOf("per", "reviewer"), chat.NewUser("Reviewer")
	spare := v.find(v.manage("invite", "id", reviewer), `>(pair \w+)<`)
	code := v.find(v.manage("invite", "id", reviewer), `>(pair \w+)<`)
	says := func(at emulator.Place, text, answer string) {
		t.Helper()
		chat.Say(user, at, text)
		emulator.WaitMessage(t, chat, at.Chat, func(m emulator.Message) bool { return strings.Contains(m.Text, answer) })
	}
	says(user.DM, spare, "wrong, used")
	says(user.DM, code, "Paired as")
	v.manage("set-person", "id", reviewer, "role", "owner", "aliases", "@Rev, rv").shows(t, 200, "Saved", "reviewer", "owner", "Telegram", "also rev, rv")
	group := emulator.Place{Chat: chat.NewGroup("Ops")}
	says(group, "/bind ops", "ops")
	v.get("/team").shows(t, 200, "Rooms", "reviewer", "Working", "room:ops", "Working")
	v.end("unbind", v.idOf("rom", "room:ops")).shows(t, 200, "Unbound room:ops").lacks(t, "Project room")

	secret := v.find(v.manage("token", "name", "ci"), `>(gwa_\w+)<`)
	v.get("/team").lacks(t, secret)
	v.manage("set-agent", "id", v.idOf("agt", "ci"), "owner", reviewer).shows(t, 200, "ci", "Asks reviewer")
	ci := &client.Client{URL: g.URL, Token: secret}
	asked := must(ci.Create(t.Context(), client.NewRequest{Title: "Deploy?"}, "")).ID
	v.get("/team/remove-person?id="+reviewer).shows(t, 200, "Remove reviewer?")
	if r := must(ci.Get(t.Context(), asked)); r.State != client.Pending {
		t.Fatalf("before the confirmation it is %s", r.State)
	}
	v.end("unpair", reviewer).shows(t, 200, "Unpaired reviewer", "No rooms yet")
	v.end("remove-person", reviewer).shows(t, 200, "Removed reviewer", "ci", "Asks the owners")
	if r := must(ci.Get(t.Context(), asked)); r.State != client.Cancelled {
		t.Errorf("a request that nobody can decide is %s", r.State)
	}
	v.end("remove-person", g.Owner.ID).shows(t, 200, "only owner")

	byOwner := map[string]bool{}
	for _, e := range must(store.Fetch(t.Context(), g.DB(), func(tx *store.Tx) ([]store.Event, error) {
		return store.EventsAfter(tx, g.Owner.Workspace, before, 1000)
	})) {
		byOwner[string(e.Type)] = e.Actor == g.Owner.Actor("inbox")
	}
	for kind := range strings.FieldsSeq(`person.created pairing.offered person.updated room.unbound agent.created token.created
		agent.updated person.unpaired person.removed request.cancelled`) {
		if !byOwner[kind] {
			t.Errorf("%s is not logged in the owner's name", kind)
		}
	}
}

func TestAnOwnerGetsNoWayInAsSomeoneElse(t *testing.T) {
	g, chat := withChat(t)
	v := signIn(t, g, g.Owner)
	refused := func(id string) {
		t.Helper()
		v.manage("invite", "id", id).shows(t, 200, "Nothing was changed").lacks(t, "Pairing code for")
	}
	paired, user := g.Person("default", "paired"), chat.NewUser("Paired")
	chat.Say(user, user.DM, "pair "+g.PairingCode(paired))
	emulator.WaitMessage(t, chat, user.DM.Chat, func(m emulator.Message) bool { return strings.Contains(m.Text, "Paired as") })
	refused(paired.ID)
	v.end("unpair", paired.ID).shows(t, 200, "Unpaired")
	refused(paired.ID)

	browsing := g.Person("default", "browsing")
	signIn(t, g, browsing)
	v.end("revoke", v.idOf("tok", "browsing")).shows(t, 200, "Revoked")
	refused(browsing.ID)
	v.end("remove-person", browsing.ID).shows(t, 200, "Removed")
	v.manage("add-person", "name", "Browsing").shows(t, 200, "Added")
	refused(v.idOf("per", "Browsing"))
}

func TestAMemberHasOnlyTheirOwnSettings(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	member := g.Person("default", "member")
	v, owner := signIn(t, g, member), signIn(t, g, g.Owner)
	v.get("/team").shows(t, 200, "Your settings").lacks(t, g.Owner.ID)
	saved := v.manage("settings", "zone", "Asia/Tokyo", "quiet", "10pm - 7am", "id", g.Owner.ID, "role", "owner")
	v.find(saved, `(?s)value="(Asia/Tokyo)".*value="22:00-07:00"`)
	saved.lacks(t, "Add a member")
	owner.get("/team").lacks(t, "Asia/Tokyo")
	v.manage("settings", "zone", strings.Repeat("é", 9000)).shows(t, 200, "Nothing was changed", "time zone")
	for _, do := range []string{"add-person", "set-person", "invite", "set-agent", "token"} {
		v.manage(do, "id", member.ID, "name", "x", "role", "owner").shows(t, 403, "Only an owner")
	}
	outsider := signIn(t, g, g.Person("other", "outsider"))
	for what, id := range map[string]string{
		"remove-person": member.ID, "unpair": member.ID, "remove-agent": owner.idOf("agt", "cli"), "revoke": owner.idOf("tok", "cli"), "unbind": "rom_1",
	} {
		v.get("/team/"+what+"?id="+id).shows(t, 403, "Only an owner")
		v.end(what, id).shows(t, 403, "Only an owner")
		outsider.end(what, id).shows(t, 404)
	}
}

func TestRemovingAnAgentEndsItsOpenWork(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, owner, other := signIn(t, g, g.Owner), g.As(g.Owner), g.NewAgent(g.Owner, "other")
	spared := must(other.Create(t.Context(), client.NewRequest{Title: "Stay?"}, "")).ID
	pending, approved := g.Ask(client.NewRequest{Title: "Deploy?"}).ID, g.Ask(toolCall("", "git status")).ID
	must(owner.Decide(t.Context(), approved, client.NewDecision{Action: client.Approve, Grant: "hour"}))
	parent, _ := startTask(t, g, "Migrate", "")
	child, _ := startTask(t, g, "Copy", parent)

	v.end("remove-agent", v.idOf("agt", "cli")).shows(t, 200, "Removed cli").lacks(t, "<bdi>cli<")
	v.get("/requests/"+pending).shows(t, 200, "Withdrawn", "Its agent was removed", "Withdrawn by owner in the inbox")
	v.get("/requests/"+approved).shows(t, 200, "Approval withdrawn by owner")
	v.get("/grants").shows(t, 200, "No grants")
	for _, id := range []string{parent, child} {
		if state := must(owner.GetTask(t.Context(), id)).State; state != client.TaskCancelled {
			t.Errorf("a task is %s", state)
		}
	}
	if state := must(other.Get(t.Context(), spared)).State; state != client.Pending {
		t.Errorf("another agent's request is %s", state)
	}
	if _, err := g.NewAgent(g.Owner, "cli").Get(t.Context(), pending); statusOf(err) != http.StatusNotFound {
		t.Errorf("a new agent of that name reads the old one's request: %v", err)
	}
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Status
	}
	return 0
}

// hold opens a call that stays open, and returns a function that waits for its end.
func hold(t *testing.T, through *http.Client, address, token string) func() reply {
	// Shorter than any wait's own timer, so that only a notice can end the call.
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	t.Cleanup(cancel)
	r := must(http.NewRequestWithContext(ctx, http.MethodGet, address, nil))
	r.Header.Set("Authorization", "Bearer "+token)
	ended, started := make(chan reply, 1), make(chan struct{})
	go func() {
		response, err := through.Do(r)
		if err != nil {
			close(started)
			ended <- reply{body: err.Error()}
			return
		}
		defer response.Body.Close()
		body := bufio.NewReader(response.Body)
		_, _ = body.Peek(1) // ReadAll reports a failure
		close(started)
		text, err := io.ReadAll(body)
		if err != nil {
			ended <- reply{body: err.Error()}
			return
		}
		ended <- reply{status: response.StatusCode, body: string(text)}
	}()
	if !strings.Contains(address, "wait=") {
		<-started
	}
	return func() reply { return <-ended }
}

// untilWaiting returns once n calls sleep in the API's wait, which nothing outside the process shows.
func untilWaiting(t *testing.T, n int) {
	t.Helper()
	stacks, sleeping := make([]byte, 4<<20), regexp.MustCompile(`\(\*Watch\)\.Wait\(.*\n.*\n.*\(\*service\)\.await\(`)
	for giveUp := time.After(patience); len(sleeping.FindAll(stacks[:runtime.Stack(stacks, true)], -1)) < n; {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-giveUp:
			t.Fatalf("fewer than %d calls are waiting", n)
		}
	}
}

func TestRevokingEndsOpenWaitsAndStreams(t *testing.T) {
	for _, what := range []string{"revoke", "remove-agent"} {
		t.Run("an agent's, on "+what, func(t *testing.T) {
			g := gatewaytest.Start(t, nil)
			v := signIn(t, g, g.Owner)
			asked := g.Ask(client.NewRequest{Title: "Deploy?"}).ID
			task, _ := startTask(t, g, "Migrate", "")
			waits := []func() reply{
				hold(t, http.DefaultClient, g.URL+"/v1/requests/"+asked+"?wait=3600", g.Agent.Token),
				hold(t, http.DefaultClient, g.URL+"/v1/tasks/"+task+"/mailbox?wait=3600", g.Agent.Token),
			}
			stream := hold(t, http.DefaultClient, g.URL+"/v1/events", g.Agent.Token)
			run, beat := askToRun(t, g, "Migrate?").approved().start(), make(chan error, 1)
			go func() {
				_, err := g.Agent.Beat(t.Context(), run.id, "mine")
				beat <- err
			}()
			untilWaiting(t, 3)
			v.end(what, v.idOf(map[string]string{"revoke": "tok", "remove-agent": "agt"}[what], "cli")).shows(t, 200)
			for _, wait := range waits {
				wait().shows(t, 401, "revoked")
			}
			if err := <-beat; statusOf(err) != http.StatusUnauthorized {
				t.Errorf("the wait for a Stop ended with %v", err)
			}
			stream().shows(t, 200).lacks(t, "request.cancelled")
		})
	}
	t.Run("a person's, on their removal", func(t *testing.T) {
		g := gatewaytest.Start(t, nil)
		member := g.Person("default", "member")
		v, theirs, token := signIn(t, g, g.Owner), signIn(t, g, member), g.As(member).Token
		asked := g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"member", "owner"}}).ID
		wait := hold(t, http.DefaultClient, g.URL+"/v1/requests/"+asked+"?wait=3600", token)
		stream, live := hold(t, http.DefaultClient, g.URL+"/v1/events", token), hold(t, theirs.http, g.URL+"/live", "")
		untilWaiting(t, 1)
		v.end("remove-person", member.ID).shows(t, 200)
		wait().shows(t, 401, "revoked")
		stream().shows(t, 200)
		live().shows(t, 200, "ended")
	})
	t.Run("a session's", func(t *testing.T) {
		g := gatewaytest.Start(t, nil)
		v, theirs := signIn(t, g, g.Owner), signIn(t, g, g.Person(directory.DefaultWorkspace, "member"))
		live := hold(t, theirs.http, g.URL+"/live", "")
		v.end("revoke", v.idOf("tok", "member")).shows(t, 200)
		live().shows(t, 200, "ended")
		theirs.get("/").shows(t, 401)
	})
}

func TestAQuorumShowsOnTheCardAndInTheTimeline(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, second := signIn(t, g, g.Owner), signIn(t, g, g.Person("default", "second"))
	path := "/requests/" + g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"owner", "second"}, Quorum: 2}).ID
	v.tap(path, "Approve").shows(t, 200, "1 of 2 approvals so far: owner", "second", "Approved, towards the quorum, by owner in the inbox")
	second.tap(path, "Approve").shows(t, 200, "Approved by owner, second", "Timeline", "Approved by second")
}
