package api_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

const claimID = "0123456789abcdef0123456789abcdef"

func bash(script string, change ...func(*client.NewRequest)) client.NewRequest {
	input, _ := json.Marshal(map[string]string{"command": script})
	r := client.NewRequest{Title: "Run it?", Tool: &client.Tool{Name: "Bash", Input: input}, Origin: &client.Origin{Host: "laptop", Dir: "/srv/app"}}
	for _, apply := range change {
		apply(&r)
	}
	return r
}

func inItsTask(id string) func(*client.NewRequest) {
	return func(r *client.NewRequest) { r.TaskID = id }
}

func to(names ...string) func(*client.NewRequest) { return func(r *client.NewRequest) { r.To = names } }

func allow(term string) client.NewDecision {
	return client.NewDecision{Action: client.Approve, Grant: term}
}

// grant asks, has the person allow it, and returns the grant.
func grant(t *testing.T, g *gatewaytest.Gateway, by *client.Client, r client.NewRequest, term string) client.Grant {
	t.Helper()
	id := must(by.Decide(t.Context(), g.Ask(r).ID, allow(term)))(t).ID
	grants := must(by.ListGrants(t.Context()))(t).Items
	return grants[slices.IndexFunc(grants, func(made client.Grant) bool { return made.RequestID == id })]
}

func wantAsked(t *testing.T, g *gatewaytest.Gateway, r client.NewRequest, want client.State) {
	t.Helper()
	if got := g.Ask(r).State; got != want {
		t.Errorf("%s is %s, want %s", r.Tool.Input, got, want)
	}
}

func newTask(t *testing.T, g *gatewaytest.Gateway) string {
	return must(g.Agent.StartTask(t.Context(), client.NewTask{Title: "Work"}, ""))(t).ID
}

func TestAGrantCoversOnlyItsAgentPlaceTaskAndAudience(t *testing.T) {
	g, ctx := start(t), t.Context()
	g.Person("default", "member")
	task := inItsTask(newTask(t, g))
	made := grant(t, g, g.As(g.Owner), bash("git status", task), "task")
	const want = "git status with any paths in the project, and options that only change what it prints, " +
		"in /srv/app on laptop"
	if made.Covers != want {
		t.Errorf("it covers %q", made.Covers)
	}
	wantAsked(t, g, bash("git status -s", task), client.Approved)
	file := must(g.Agent.Upload(ctx, "a.txt", []byte("a")))(t)
	for name, change := range map[string]func(*client.NewRequest){
		"another host":     func(r *client.NewRequest) { r.Origin.Host = "server" },
		"another folder":   func(r *client.NewRequest) { r.Origin.Dir = "/srv/other" },
		"another task":     inItsTask(newTask(t, g)),
		"no task":          inItsTask(""),
		"another audience": to("member"),
		"always to ask":    func(r *client.NewRequest) { r.AlwaysAsk = true },
		"with a command":   func(r *client.NewRequest) { r.Command = &client.Command{Argv: []string{"ls"}} },
		"with a file":      func(r *client.NewRequest) { r.Attachments = []string{file.ID} },
	} {
		if got := g.Ask(bash("git status", task, change)).State; got != client.Pending {
			t.Errorf("%s: it is %s", name, got)
		}
	}
	grant(t, g, g.As(g.Owner), bash("git log"), "hour")
	if got := must(g.NewAgent(g.Owner, "other").Create(ctx, bash("git log"), ""))(t).State; got != client.Pending {
		t.Errorf("another agent's request is %s", got)
	}
}

func TestARefusedDecisionMakesNoGrant(t *testing.T) {
	g, ctx := start(t), t.Context()
	owner, id := g.As(g.Owner), g.Ask(bash("git status")).ID
	refused(owner.Decide(ctx, id, allow("task")))(t, 409, "invalid_state")
	refused(owner.Decide(ctx, id, allow("week")))(t, 422, "invalid_params")
	refused(owner.Decide(ctx, id, client.NewDecision{Action: client.Deny, Grant: "hour"}))(t, 422, "invalid_params")
	refused(g.Agent.Decide(ctx, id, allow("hour")))(t, 403, "forbidden")
	refused(owner.Decide(ctx, g.Ask(titled("No tool")).ID, allow("hour")))(t, 409, "invalid_state")
	must(owner.Decide(ctx, id, deny))(t)
	refused(owner.Decide(ctx, id, allow("hour")))(t, 409, "already_decided")
	if grants := must(owner.ListGrants(ctx))(t).Items; len(grants) > 0 {
		t.Errorf("there are grants: %+v", grants)
	}
}

func TestGrantsOutliveARestartAndEndWithTheirTerm(t *testing.T) {
	g, ctx := start(t), t.Context()
	owner, task := g.As(g.Owner), newTask(t, g)
	grant(t, g, owner, bash("git status"), "hour")
	grant(t, g, owner, bash("git log", inItsTask(task)), "task")
	g.Restart()
	g.Advance(50 * time.Minute)
	wantAsked(t, g, bash("git status && git log", inItsTask(task)), client.Approved)
	g.Advance(11 * time.Minute)
	wantAsked(t, g, bash("git status && git log", inItsTask(task)), client.Pending)
	wantAsked(t, g, bash("git log", inItsTask(task)), client.Approved)
	must(g.Agent.FinishTask(ctx, task, client.Finish{}))(t)
	if grants := must(owner.ListGrants(ctx))(t).Items; len(grants) > 0 {
		t.Errorf("these outlast their term: %+v", grants)
	}
	endless := inItsTask(newTask(t, g))
	grant(t, g, owner, bash("git log", endless), "task")
	g.Advance(25 * time.Hour)
	wantAsked(t, g, bash("git log", endless), client.Pending)
}

func TestOnlyAnOwnerWhoIsAskedKeepsAGrant(t *testing.T) {
	g, ctx := start(t), t.Context()
	owner, member, both := g.As(g.Owner), g.As(g.Person("default", "member")), to("owner", "member")
	shared := grant(t, g, member, bash("git status", both, inItsTask(newTask(t, g))), "task")
	private := grant(t, g, member, bash("git log", to("member")), "hour")
	refused(member.KeepGrant(ctx, shared.ID))(t, 403, "forbidden")
	refused(g.Agent.KeepGrant(ctx, shared.ID))(t, 403, "forbidden")
	refused(owner.KeepGrant(ctx, private.ID))(t, 403, "forbidden")
	wantAsked(t, g, bash("git log", to("member")), client.Approved)
	for _, outsider := range []directory.Person{g.Person("default", "third"), g.Person("elsewhere", "owner")} {
		refused(g.As(outsider).RevokeGrant(ctx, shared.ID))(t, 404, "not_found")
	}
	if kept := must(owner.KeepGrant(ctx, shared.ID))(t); !kept.ExpiresAt.IsZero() || kept.TaskID != "" || kept.By.ID != g.Owner.ID {
		t.Errorf("the kept grant is %+v", kept)
	}
	g.Advance(100 * time.Hour)
	wantAsked(t, g, bash("git status", both), client.Approved)
	for range 2 {
		must(owner.RevokeGrant(ctx, shared.ID))(t)
	}
	wantAsked(t, g, bash("git status", both), client.Pending)
	refused(owner.KeepGrant(ctx, shared.ID))(t, 409, "invalid_state")
}

func TestAGrantEndsWithItsMakersAuthority(t *testing.T) {
	g := start(t)
	member, call := g.Person("default", "member"), bash("git status", to("owner", "member"))
	grant(t, g, g.As(member), call, "hour")
	g.Write(func(tx *store.Tx) error { return policy.EndFrom(tx, member, "pager") })
	wantAsked(t, g, call, client.Approved)
	g.Write(func(tx *store.Tx) error { return policy.EndFrom(tx, member, "api") })
	wantAsked(t, g, call, client.Pending)

	setRole := func(role directory.Role) {
		member.Role = role
		g.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, member, directory.Admin()) })
	}
	setRole(directory.Owner)
	must(g.As(member).KeepGrant(t.Context(), grant(t, g, g.As(member), call, "hour").ID))(t)
	wantAsked(t, g, call, client.Approved)
	setRole(directory.Member)
	wantAsked(t, g, call, client.Pending)
}

func TestEachUseIsAuditedAndIsNoPersonsApproval(t *testing.T) {
	g, ctx := start(t), t.Context()
	owner, call := g.As(g.Owner), bash("git status")
	made := grant(t, g, owner, call, "hour")
	uses := []client.Request{g.Ask(call), g.Ask(call)}
	if by := uses[0].Decision.By; by != (client.Actor{Type: "grant", ID: made.ID, Name: "owner"}) {
		t.Errorf("it was decided by %+v", by)
	}
	must(owner.RevokeGrant(ctx, made.ID))(t)
	var log []string
	for _, e := range must(owner.Audit(ctx, ""))(t).Items {
		var data struct {
			RequestID string `json:"request_id"`
		}
		if e.Subject == made.ID && json.Unmarshal(e.Data, &data) == nil {
			log = append(log, e.Type+" "+data.RequestID)
		}
	}
	if want := []string{"grant.created " + made.RequestID, "grant.used " + uses[0].ID, "grant.used " + uses[1].ID, "grant.revoked "}; !slices.Equal(log, want) {
		t.Errorf("the log has %q, want %q", log, want)
	}
	verify := func(id string) error {
		keys := must(json.Marshal(must(g.Agent.Keys(ctx))(t)))(t)
		_, err := proof.Verify(must(g.Agent.Proof(ctx, id))(t).JWS, keys, proof.Demands{Through: proof.Decision})
		return err
	}
	if byPerson, byGrant := verify(made.RequestID), verify(uses[0].ID); byPerson != nil || byGrant == nil || !strings.Contains(byGrant.Error(), "0 of the 1 people") {
		t.Errorf("a person's approval gives %v, and a grant's %v", byPerson, byGrant)
	}
}
