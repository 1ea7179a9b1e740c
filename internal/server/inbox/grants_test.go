package inbox_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func toolCall(task, script string) client.NewRequest {
	return client.NewRequest{
		Title: "Run it?", TaskID: task, Origin: &client.Origin{Host: "laptop", Dir: "/srv/<b>app"},
		Tool: &client.Tool{Name: "Bash", Input: must(json.Marshal(map[string]string{"command": script}))},
	}
}

func TestGrantsAreMadeListedKeptAndRevoked(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	task, _ := startTask(t, g, "Release", "")
	v.get("/grants").shows(t, http.StatusOK, "No grants")
	g.Ask(toolCall(task, "git status"))
	v.get("/").shows(t, http.StatusOK, "/srv/<b>app", "only change what it prints, in this folder", "Approve", "Allow for this task", "Allow for an hour")
	v.tap("/", "Allow for this task").shows(t, http.StatusOK, "The grant is in force")
	v.get("/requests/"+g.Ask(toolCall(task, "git status -s")).ID).shows(t, http.StatusOK, "Timeline", "Approved by a grant from owner")
	v.get("/grants").shows(t, http.StatusOK, "Allows git status", "Only for the task", "Release", "Given by owner", "Revoke", "Keep").lacks(t, "<b>app")

	member, id := signIn(t, g, g.Person("default", "member")), must(g.As(g.Owner).ListGrants(t.Context())).Items[0].ID
	member.get("/grants").shows(t, http.StatusOK, "No grants")
	member.press("revoke", id).shows(t, http.StatusNotFound)

	v.tap("/grants", "Keep").shows(t, http.StatusOK, "Allows git status", "Kept by owner", "Revoke").lacks(t, ">Keep<")
	v.tap("/grants", "Revoke").shows(t, http.StatusOK, "It ended", "No grants")
	if state := g.Ask(toolCall(task, "git status")).State; state != client.Pending {
		t.Errorf("after Revoke the call is %s", state)
	}
}

func TestAnAttendedCardOffersOnlyTheDelaysThatFit(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	ask := func(seconds float64) string {
		return "/requests/" + g.Ask(client.NewRequest{Title: "Now?", Attended: true, ExpiresIn: seconds}).ID
	}
	v.get(ask(600)).shows(t, http.StatusOK, "Approve").lacks(t, ">Defer<")
	v.tap(ask(7200), "Defer").shows(t, http.StatusOK, "In an hour").lacks(t, "Tomorrow morning")
}

func TestTheAwaySwitchReleasesHeldCardsAndStaysOnItsPage(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, held := signIn(t, g, g.Owner), g.Ask(client.NewRequest{Title: "Held?", NotifyAfter: 3600})
	v.get("/").shows(t, http.StatusOK, "Held?")
	v.get("/requests/"+held.ID).shows(t, http.StatusOK, "Deliveries", "held back")
	for _, want := range []string{"true", "false"} {
		after := v.post("/presence", url.Values{"away": {v.find(v.get("/history"), `name="away" value="(\w+)"`)}, "back": {"/history"}})
		if got := v.find(after.shows(t, http.StatusOK, "No history yet"), `aria-checked="(\w+)"`); got != want {
			t.Errorf("the switch says %s, want %s", got, want)
		}
	}
	v.get("/requests/"+held.ID).shows(t, http.StatusOK, "No longer held back")
	v.post("/presence", url.Values{"away": {"maybe"}}).shows(t, http.StatusUnprocessableEntity, "must be true or false")
}

func grantedLive(t *testing.T, g *gatewaytest.Gateway, b tab) {
	task, _ := startTask(t, g, "Release", "")
	id := g.Ask(toolCall(task, `git add . && git commit -m "Fix the parser"`)).ID
	b.click(".allows button")
	b.untilText("#"+id, "Approved by owner")
	b.do(chromedp.Navigate(g.URL + "/grants"))
	b.click(".negative")
	b.untilText("#toast", "It ended")
	if left := must(g.As(g.Owner).ListGrants(t.Context())).Items; len(left) != 1 {
		t.Errorf("the grants are %+v", left)
	}
	must(g.Agent.SetAway(t.Context(), true))
	b.until(`document.getElementById("away").ariaChecked == "true"`)
	b.click("#away")
	b.until(`document.getElementById("away").ariaChecked == "false" && location.pathname == "/grants"`)
}
