package api_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

func TestAuditSearchFiltersPagesAndShowsMembersOnlyTheirOwn(t *testing.T) {
	g, ctx := start(t), t.Context()
	owner, member := g.As(g.Owner), g.As(g.Person("default", "reviewer"))
	theirs, owners := g.Ask(client.NewRequest{Title: "x", To: []string{"reviewer"}}), g.Ask(titled("y"))
	must(member.Decide(ctx, theirs.ID, client.NewDecision{Action: client.Deny, Reason: "Ärger with R&D"}))(t)
	must(owner.Decide(ctx, owners.ID, client.NewDecision{Action: client.Deny, Reason: "100% R&D"}))(t)
	names := strings.NewReplacer(theirs.ID, "theirs", owners.ID, "owners", "request.", "")
	for _, c := range []struct {
		who         *client.Client
		query, want string
	}{
		{owner, "type=request", "denied owners,denied theirs,created owners,created theirs"},
		{member, "type=request", "denied theirs,created theirs"},
		{owner, "type=request.denied&actor=Reviewer", "denied theirs"},
		{owner, "subject=" + owners.ID, "denied owners,created owners"},
		{member, "subject=" + owners.ID, ""},
		{owner, "text=r%26d+%C3%A4RGER", "denied theirs"},
		{owner, "text=%25", "denied owners"},
		{member, "text=100%25", ""},
		{owner, "text=revision", ""},
	} {
		var got []string
		for cursor := new("0"); cursor != nil; {
			var page client.Page[client.Event]
			reply := call(t, c.who, http.MethodGet, "/v1/audit?order=newest&limit=1&cursor="+*cursor+"&"+c.query, "")
			if err := json.Unmarshal([]byte(reply.body), &page); err != nil || reply.status != http.StatusOK {
				t.Fatal(reply.body)
			}
			for _, e := range page.Items {
				got = append(got, names.Replace(e.Type+" "+e.Subject))
			}
			cursor = page.Next
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s found %q, want %s", c.query, got, c.want)
		}
	}
}

func TestTheStreamRefusesToResumeAcrossPrunedEvents(t *testing.T) {
	g := start(t)
	g.Ask(titled("Old"))
	var pruned int
	g.Write(func(tx *store.Tx) (err error) {
		pruned, err = store.PruneEvents(tx, g.Owner.Workspace, tx.Now().Add(time.Hour), 100)
		return err
	})
	kept := g.Ask(titled("New"))
	first := func(after int) (client.Event, error) {
		for e, err := range g.Agent.Events(t.Context(), int64(after)) {
			return e, err
		}
		return client.Event{}, nil
	}
	refused(first(pruned-1))(t, 410, "events_gone")
	for _, after := range []int{0, pruned} {
		if e := must(first(after))(t); e.Subject != kept.ID {
			t.Errorf("after %d comes %+v", after, e)
		}
	}
}

// everyRow returns the whole database as text.
func everyRow(g *gatewaytest.Gateway) (rows []string) {
	g.Write(func(tx *store.Tx) error {
		listing := `SELECT 'SELECT ''' || t.name || ' '' || ' ||
			(SELECT group_concat('quote("' || name || '")', ' || ') FROM pragma_table_info(t.name)) || ' FROM "' || t.name || '"'
			FROM sqlite_schema t WHERE type = 'table'`
		if pgtest.Chosen() {
			listing = `SELECT format('SELECT %L || t::TEXT FROM %I t ORDER BY 1', tablename, tablename) FROM pg_tables WHERE schemaname = 'public' ORDER BY 1`
		}
		queries, err := store.All(tx, store.Value[string], listing)
		for _, query := range queries {
			more, err := store.All(tx, store.Value[string], query)
			if err != nil {
				return err
			}
			rows = append(rows, more...)
		}
		return err
	})
	return rows
}

// Each step is tried once for each of its audit rows, with only that row's
// write failing, so one that came in a later transaction would be caught.
func TestNoTransitionHappensWithoutItsAuditRow(t *testing.T) {
	g, ctx := start(t), t.Context()
	owner := g.As(g.Owner)
	exec := func(statement string) { g.Write(func(tx *store.Tx) error { return tx.Exec(statement) }) }
	step := func(types string, do func() error) {
		t.Helper()
		for eventType := range strings.FieldsSeq(types) {
			exec(pgtest.Break("INSERT ON event", "new.type = '"+eventType+"'", "bad sector"))
			before := everyRow(g)
			if do() == nil {
				t.Fatalf("%s: it succeeded with no such audit row", eventType)
			}
			if after := everyRow(g); !slices.Equal(before, after) {
				t.Fatalf("%s: with no audit row, it wrote %q", eventType, slices.DeleteFunc(after, func(row string) bool { return slices.Contains(before, row) }))
			}
			exec(pgtest.Mend())
		}
		if err := do(); err != nil {
			t.Fatalf("%s: %v", types, err)
		}
	}
	var r client.Request
	ask := func(in client.NewRequest) func() error {
		return func() (err error) { r, err = g.Agent.Create(ctx, in, ""); return err }
	}
	decide := func(d client.NewDecision) func() error {
		return func() error { return errorOf(owner.Decide(ctx, r.ID, d)) }
	}
	report := func(state client.RunState) func() error {
		return func() error { return errorOf(g.Agent.Report(ctx, r.ID, client.Outcome{ClaimID: "c", State: state})) }
	}

	step("request.created", ask(titled("x")))
	step("request.deferred", decide(client.NewDecision{Action: client.Defer}))
	step("request.denied", decide(deny))
	step("request.created", ask(client.NewRequest{Title: "x", Group: "g"}))
	step("request.created request.cancelled", ask(client.NewRequest{Title: "y", Group: "g"}))
	step("request.cancelled", func() error { return errorOf(g.Agent.Cancel(ctx, r.ID)) })

	tool := &client.Tool{Name: "Bash", Input: json.RawMessage(`{"command":"git status"}`)}
	call := client.NewRequest{Title: "x", Tool: tool, Origin: &client.Origin{Host: "box", Dir: "/src"}}
	step("request.created", ask(call))
	step("request.approved grant.created", decide(client.NewDecision{Action: client.Approve, Grant: "hour"}))
	step("run.claimed", func() error { return errorOf(g.Agent.Claim(ctx, r.ID, client.Claim{ClaimID: "c", Tool: tool})) })
	step("run.running", report(client.RunRunning))
	step("run.stopping", decide(client.NewDecision{Action: client.Stop}))
	step("run.failed", report(client.RunFailed))
	step("request.created request.approved grant.used", ask(call))
	grant := must(owner.ListGrants(ctx))(t).Items[0]
	step("grant.revoked", func() error { return errorOf(owner.RevokeGrant(ctx, grant.ID)) })

	var task client.Task
	step("task.started", func() (err error) { task, err = g.Agent.StartTask(ctx, client.NewTask{Title: "x"}, ""); return err })
	step("task.sealed", func() error { return errorOf(g.Agent.SealTask(ctx, task.ID, task.Generation)) })
	step("task.reopened", func() error { return errorOf(g.Agent.ReopenTask(ctx, task.ID)) })
	step("task.finished", func() error { return errorOf(g.Agent.FinishTask(ctx, task.ID, client.Finish{})) })

	var p directory.Person
	var token directory.Token
	admin := func(fn func(*store.Tx) error) func() error { return func() error { return g.DB().Write(ctx, fn) } }
	step("person.created", admin(func(tx *store.Tx) (err error) {
		p, err = directory.EnsurePerson(tx, g.Owner.Workspace, "reviewer", directory.Member)
		return err
	}))
	p.Role = directory.Owner
	step("person.updated", admin(func(tx *store.Tx) error { return directory.UpdatePerson(tx, p, directory.Admin()) }))
	step("token.created", admin(func(tx *store.Tx) (err error) { token, err = directory.NewPersonToken(tx, p); return err }))
	step("token.revoked", admin(func(tx *store.Tx) error { return directory.RevokeToken(tx, p.Workspace, token.ID) }))
	step("person.removed", admin(func(tx *store.Tx) error { return directory.RemovePerson(tx, p) }))
}

func errorOf[T any](_ T, err error) error { return err }
