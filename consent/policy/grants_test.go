package policy_test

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
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/store"
)

func inItsTask(id string) func(*client.NewRequest) {
	return func(r *client.NewRequest) { r.TaskID = id }
}

func TestAGrantCoversOnlyItsAgentPlaceTaskAndAudience(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	g.Person("default", "member")
	task := inItsTask(apitest.NewTask(t, g))
	made := apitest.Grant(t, g, g.As(g.Owner), apitest.Bash("git status", task), "task")
	const want = "git status with any paths in the project, and options that only change what it prints, " +
		"in /srv/app on laptop"
	if made.Covers != want {
		t.Errorf("it covers %q", made.Covers)
	}
	apitest.WantAsked(t, g, apitest.Bash("git status -s", task), client.Approved)
	file := apitest.Must(g.Agent.Upload(ctx, "a.txt", []byte("a")))(t)
	for name, change := range map[string]func(*client.NewRequest){
		"another host":     func(r *client.NewRequest) { r.Origin.Host = "server" },
		"another folder":   func(r *client.NewRequest) { r.Origin.Dir = "/srv/other" },
		"another task":     inItsTask(apitest.NewTask(t, g)),
		"no task":          inItsTask(""),
		"another audience": apitest.To("member"),
		"always to ask":    func(r *client.NewRequest) { r.AlwaysAsk = true },
		"with a command":   func(r *client.NewRequest) { r.Command = &client.Command{Argv: []string{"ls"}} },
		"with a file":      func(r *client.NewRequest) { r.Attachments = []string{file.ID} },
	} {
		if got := g.Ask(apitest.Bash("git status", task, change)).State; got != client.Pending {
			t.Errorf("%s: it is %s", name, got)
		}
	}
	apitest.Grant(t, g, g.As(g.Owner), apitest.Bash("git log"), "hour")
	if got := apitest.Must(g.NewAgent(g.Owner, "other").Create(ctx, apitest.Bash("git log"), ""))(t).State; got != client.Pending {
		t.Errorf("another agent's request is %s", got)
	}
}

func TestARefusedDecisionMakesNoGrant(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, id := g.As(g.Owner), g.Ask(apitest.Bash("git status")).ID
	apitest.Refused(owner.Decide(ctx, id, apitest.Allow("task")))(t, 409, "invalid_state")
	apitest.Refused(owner.Decide(ctx, id, apitest.Allow("week")))(t, 422, "invalid_params")
	apitest.Refused(owner.Decide(ctx, id, client.NewDecision{Action: client.Deny, Grant: "hour"}))(t, 422, "invalid_params")
	apitest.Refused(g.Agent.Decide(ctx, id, apitest.Allow("hour")))(t, 403, "forbidden")
	apitest.Refused(owner.Decide(ctx, g.Ask(apitest.Titled("No tool")).ID, apitest.Allow("hour")))(t, 409, "invalid_state")
	apitest.Must(owner.Decide(ctx, id, apitest.Deny))(t)
	apitest.Refused(owner.Decide(ctx, id, apitest.Allow("hour")))(t, 409, "already_decided")
	if grants := apitest.Must(owner.ListGrants(ctx))(t).Items; len(grants) > 0 {
		t.Errorf("there are grants: %+v", grants)
	}
}

func TestGrantsOutliveARestartAndEndWithTheirTerm(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, task := g.As(g.Owner), apitest.NewTask(t, g)
	apitest.Grant(t, g, owner, apitest.Bash("git status"), "hour")
	apitest.Grant(t, g, owner, apitest.Bash("git log", inItsTask(task)), "task")
	g.Restart()
	g.Advance(50 * time.Minute)
	apitest.WantAsked(t, g, apitest.Bash("git status && git log", inItsTask(task)), client.Approved)
	g.Advance(11 * time.Minute)
	apitest.WantAsked(t, g, apitest.Bash("git status && git log", inItsTask(task)), client.Pending)
	apitest.WantAsked(t, g, apitest.Bash("git log", inItsTask(task)), client.Approved)
	apitest.Must(g.Agent.FinishTask(ctx, task, client.Finish{}))(t)
	if grants := apitest.Must(owner.ListGrants(ctx))(t).Items; len(grants) > 0 {
		t.Errorf("these outlast their term: %+v", grants)
	}
	endless := inItsTask(apitest.NewTask(t, g))
	apitest.Grant(t, g, owner, apitest.Bash("git log", endless), "task")
	g.Advance(25 * time.Hour)
	apitest.WantAsked(t, g, apitest.Bash("git log", endless), client.Pending)
}

func TestOnlyAnOwnerWhoIsAskedKeepsAGrant(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, member, both := g.As(g.Owner), g.As(g.Person("default", "member")), apitest.To("owner", "member")
	shared := apitest.Grant(t, g, member, apitest.Bash("git status", both, inItsTask(apitest.NewTask(t, g))), "task")
	private := apitest.Grant(t, g, member, apitest.Bash("git log", apitest.To("member")), "hour")
	apitest.Refused(member.KeepGrant(ctx, shared.ID))(t, 403, "forbidden")
	apitest.Refused(g.Agent.KeepGrant(ctx, shared.ID))(t, 403, "forbidden")
	apitest.Refused(owner.KeepGrant(ctx, private.ID))(t, 403, "forbidden")
	apitest.WantAsked(t, g, apitest.Bash("git log", apitest.To("member")), client.Approved)
	for _, outsider := range []directory.Person{g.Person("default", "third"), g.Person("elsewhere", "owner")} {
		apitest.Refused(g.As(outsider).RevokeGrant(ctx, shared.ID))(t, 404, "not_found")
	}
	if kept := apitest.Must(owner.KeepGrant(ctx, shared.ID))(t); !kept.ExpiresAt.IsZero() || kept.TaskID != "" || kept.By.ID != g.Owner.ID {
		t.Errorf("the kept grant is %+v", kept)
	}
	g.Advance(100 * time.Hour)
	apitest.WantAsked(t, g, apitest.Bash("git status", both), client.Approved)
	for range 2 {
		apitest.Must(owner.RevokeGrant(ctx, shared.ID))(t)
	}
	apitest.WantAsked(t, g, apitest.Bash("git status", both), client.Pending)
	apitest.Refused(owner.KeepGrant(ctx, shared.ID))(t, 409, "invalid_state")
}

func TestAGrantEndsWithItsMakersAuthority(t *testing.T) {
	g := apitest.Start(t)
	member, call := g.Person("default", "member"), apitest.Bash("git status", apitest.To("owner", "member"))
	apitest.Grant(t, g, g.As(member), call, "hour")
	g.Write(func(tx *store.Tx) error { return policy.EndFrom(tx, member, "pager") })
	apitest.WantAsked(t, g, call, client.Approved)
	g.Write(func(tx *store.Tx) error { return policy.EndFrom(tx, member, "api") })
	apitest.WantAsked(t, g, call, client.Pending)

	setRole := func(role directory.Role) {
		member.Role = role
		g.Write(func(tx *store.Tx) error { return directory.UpdatePerson(tx, member, directory.Admin()) })
	}
	setRole(directory.Owner)
	apitest.Must(g.As(member).KeepGrant(t.Context(), apitest.Grant(t, g, g.As(member), call, "hour").ID))(t)
	apitest.WantAsked(t, g, call, client.Approved)
	setRole(directory.Member)
	apitest.WantAsked(t, g, call, client.Pending)
}

func TestEachUseIsAuditedAndIsNoPersonsApproval(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, call := g.As(g.Owner), apitest.Bash("git status")
	made := apitest.Grant(t, g, owner, call, "hour")
	uses := []client.Request{g.Ask(call), g.Ask(call)}
	if by := uses[0].Decision.By; by != (client.Actor{Type: "grant", ID: made.ID, Name: "owner"}) {
		t.Errorf("it was decided by %+v", by)
	}
	apitest.Must(owner.RevokeGrant(ctx, made.ID))(t)
	var log []string
	for _, e := range apitest.Must(owner.Audit(ctx, ""))(t).Items {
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
		keys := apitest.Must(json.Marshal(apitest.Must(g.Agent.Keys(ctx))(t)))(t)
		_, err := proof.Verify(apitest.Must(g.Agent.Proof(ctx, id))(t).JWS, keys, proof.Demands{Through: proof.Decision})
		return err
	}
	if byPerson, byGrant := verify(made.RequestID), verify(uses[0].ID); byPerson != nil || byGrant == nil || !strings.Contains(byGrant.Error(), "0 of the 1 people") {
		t.Errorf("a person's approval gives %v, and a grant's %v", byPerson, byGrant)
	}
}
