package api_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/store"
)

func TestAuditSearchFiltersPagesAndShowsMembersOnlyTheirOwn(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	owner, member := g.As(g.Owner), g.As(g.Person("default", "reviewer"))
	theirs, owners := g.Ask(client.NewRequest{Title: "x", To: []string{"reviewer"}}), g.Ask(apitest.Titled("y"))
	apitest.Must(member.Decide(ctx, theirs.ID, client.NewDecision{Action: client.Deny, Reason: "Ärger with R&D"}))(t)
	apitest.Must(owner.Decide(ctx, owners.ID, client.NewDecision{Action: client.Deny, Reason: "100% R&D"}))(t)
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
			reply := apitest.Call(t, c.who, http.MethodGet, "/v1/audit?order=newest&limit=1&cursor="+*cursor+"&"+c.query, "")
			if err := json.Unmarshal([]byte(reply.Body), &page); err != nil || reply.Status != http.StatusOK {
				t.Fatal(reply.Body)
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
	g := apitest.Start(t)
	g.Ask(apitest.Titled("Old"))
	var pruned int
	g.Write(func(tx *store.Tx) (err error) {
		pruned, err = store.PruneEvents(tx, g.Owner.Workspace, tx.Now().Add(time.Hour), 100)
		return err
	})
	kept := g.Ask(apitest.Titled("New"))
	first := func(after int) (client.Event, error) {
		for e, err := range g.Agent.Events(t.Context(), int64(after)) {
			return e, err
		}
		return client.Event{}, nil
	}
	apitest.Refused(first(pruned-1))(t, 410, "events_gone")
	for _, after := range []int{0, pruned} {
		if e := apitest.Must(first(after))(t); e.Subject != kept.ID {
			t.Errorf("after %d comes %+v", after, e)
		}
	}
}
