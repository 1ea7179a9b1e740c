package inbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func TestAuditPageSearchesLinksAndKeepsToWhatConcernsAMember(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	member := g.Person("default", "member")
	v, theirs := signIn(t, g, g.Owner), signIn(t, g, member)
	mine := g.Ask(client.NewRequest{Title: "Deploy <b>api</b>?"}).ID
	private := g.Ask(client.NewRequest{Title: "Read the payroll?", To: []string{"member"}}).ID
	v.note(mine, "Not on a <i>Friday")
	v.press("deny", mine)

	for _, query := range []string{"text=friday", "type=request.denied", "type=request&actor=Owner"} {
		found := v.get("/audit?"+query).shows(t, 200, "Deploy <b>api</b>?", "request.denied", "by owner in the inbox", "Not on a <i>Friday")
		found.lacks(t, "request.created")
		v.find(found, `href="(/requests/`+mine+`)"`)
	}
	v.get("/audit?text=nothing+like+it").shows(t, 200, "No events match")
	all := v.get("/audit").shows(t, 200, private, "person.created")
	all.lacks(t, "payroll")
	all.lacks(t, "/requests/"+private)
	theirs.get("/audit").shows(t, 200, "concern you", "Read the payroll?").lacks(t, mine)
	v.get("/audit?before=x").shows(t, 422)
}

func TestAuditPageKeepsItsFiltersFromPageToPage(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	for i := range 52 {
		g.Ask(client.NewRequest{Title: fmt.Sprintf("Number %d?", i)})
	}
	first := v.get("/audit?type=request").shows(t, 200, "Number 51?", "Number 2?")
	rest := v.get(v.find(first, `id="older" href="([^"]+)"`)).shows(t, 200, "Number 1?", "Number 0?", "Newest")
	if rows := strings.Count(rest.body, `id="event-`); rows != 2 {
		t.Errorf("the last page has %d rows", rows)
	}
}
