package consent_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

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
	g, ctx := apitest.Start(t), t.Context()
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
		return func() error { return apitest.ErrorOf(owner.Decide(ctx, r.ID, d)) }
	}
	report := func(state client.RunState) func() error {
		return func() error {
			return apitest.ErrorOf(g.Agent.Report(ctx, r.ID, client.Outcome{ClaimID: "c", State: state}))
		}
	}

	step("request.created", ask(apitest.Titled("x")))
	step("request.deferred", decide(client.NewDecision{Action: client.Defer}))
	step("request.denied", decide(apitest.Deny))
	step("request.created", ask(client.NewRequest{Title: "x", Group: "g"}))
	step("request.created request.cancelled", ask(client.NewRequest{Title: "y", Group: "g"}))
	step("request.cancelled", func() error { return apitest.ErrorOf(g.Agent.Cancel(ctx, r.ID)) })

	tool := &client.Tool{Name: "Bash", Input: json.RawMessage(`{"command":"git status"}`)}
	call := client.NewRequest{Title: "x", Tool: tool, Origin: &client.Origin{Host: "box", Dir: "/src"}}
	step("request.created", ask(call))
	step("request.approved grant.created", decide(client.NewDecision{Action: client.Approve, Grant: "hour"}))
	step("run.claimed", func() error { return apitest.ErrorOf(g.Agent.Claim(ctx, r.ID, client.Claim{ClaimID: "c", Tool: tool})) })
	step("run.running", report(client.RunRunning))
	step("run.stopping", decide(client.NewDecision{Action: client.Stop}))
	step("run.failed", report(client.RunFailed))
	step("request.created request.approved grant.used", ask(call))
	grant := apitest.Must(owner.ListGrants(ctx))(t).Items[0]
	step("grant.revoked", func() error { return apitest.ErrorOf(owner.RevokeGrant(ctx, grant.ID)) })

	var task client.Task
	step("task.started", func() (err error) { task, err = g.Agent.StartTask(ctx, client.NewTask{Title: "x"}, ""); return err })
	step("task.sealed", func() error { return apitest.ErrorOf(g.Agent.SealTask(ctx, task.ID, task.Generation)) })
	step("task.reopened", func() error { return apitest.ErrorOf(g.Agent.ReopenTask(ctx, task.ID)) })
	step("task.finished", func() error { return apitest.ErrorOf(g.Agent.FinishTask(ctx, task.ID, client.Finish{})) })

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
