package inbox_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
)

func TestEachButtonSettlesItsOwnRequestAndALateTapIsToldTheTruth(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	first, second := g.Ask(client.NewRequest{Title: "First?"}), g.Ask(client.NewRequest{Title: "Second?"})
	v := signIn(t, g, g.Owner)
	v.get("/").shows(t, 200, "(2) Inbox", "Second?", "First?")

	v.tap("/requests/"+first.ID, "Deny").shows(t, 200, "(1) Request", "Denied by owner in the inbox")
	v.press("approve", first.ID).shows(t, 200, "Nothing changed. Denied by owner").lacks(t, "Approved")
	v.get("/").lacks(t, "Nothing changed")
	v.tap("/", "Approve").shows(t, 200, "Approved by owner in the inbox", "Nothing needs your decision")

	if a, b := g.Get(first.ID), g.Get(second.ID); a.State != client.Denied || b.State != client.Approved || b.Decision.Via != "inbox" {
		t.Fatalf("got %+v and %+v", a, b)
	}
}

func TestANoteGoesWithItsDenialAndOnlyTheDenierAddsToIt(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, other := signIn(t, g, g.Owner), signIn(t, g, g.Person("default", "member"))
	r := g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"owner", "member"}})
	page := "/requests/" + r.ID

	v.tap("/", "Add a note").shows(t, 200, "Save the note")
	v.note(r.ID, " ").shows(t, 200, "A note must be text")
	v.note(r.ID, "\xff").shows(t, 400, "not valid UTF-8")
	long := strings.Repeat("😀", 32_001)
	v.note(r.ID, long).shows(t, 200, "Nothing changed", "the limit is 32000", long)
	v.post("/reply", url.Values{"button": {"1:approve:" + r.ID + ":"}, "text": {"yes"}}).shows(t, 200, "Typed text decides nothing")
	if state := g.Get(r.ID).State; state != client.Pending {
		t.Fatalf("the request is %s", state)
	}

	v.note(r.ID, "yes\r\nbut later").shows(t, 200, "Your note is on the card", "Note from owner", "Approve unchanged")
	v.tap(page, "Deny")
	v.tap(page, "Add a reason").shows(t, 200, "Save the reason")
	v.note(r.ID, "Monday").shows(t, 200, "Timeline", "Asked by cli", "Denied by owner in the inbox", "Reason added by owner")
	other.get(page).lacks(t, "Add a reason")
	other.note(r.ID, "mine").shows(t, 200, "not passed on")
	if got := g.Get(r.ID); got.State != client.Denied || got.Decision.Reason != "yes\nbut later\n\nMonday" {
		t.Fatalf("got %s, %+v", got.State, got.Decision)
	}
}

func TestDeferredRequestsStandApartAndComeBack(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	g.Ask(client.NewRequest{Title: "Older?"})
	r := g.Ask(client.NewRequest{Title: "Newer?"})
	v.tap("/", "Defer").shows(t, 200, "(1) Inbox", "Older?", "Deferred", "Newer?", "Approve", "Tomorrow morning")

	g.Advance(61 * time.Minute)
	g.Until(r.ID, func(r client.Request) bool { return r.DeferredUntil.IsZero() })
	v.get("/").shows(t, 200, "(2) Inbox", "Newer?", "Older?").lacks(t, "Deferred")
}

func TestARequestThatAnotherPersonDeferredStillWaits(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, other := signIn(t, g, g.Owner), signIn(t, g, g.Person("default", "member"))
	g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"owner", "member"}})
	v.tap("/", "Defer").shows(t, 200, "Deferred by owner").lacks(t, "(1) Inbox")
	other.get("/").shows(t, 200, "(1) Inbox", "Approval needed", "Deferred by owner")
}

func TestAnExpiredRequestOffersOnlyRecheck(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, r := signIn(t, g, g.Owner), g.Ask(client.NewRequest{Title: "Deploy?", ExpiresIn: 60})
	g.Advance(time.Hour)
	g.Settled(r.ID)
	v.get("/requests/"+r.ID).lacks(t, "Approve")
	v.press("approve", r.ID).shows(t, 200, "Nothing changed. Expired")
	successor := v.find(v.tap("/requests/"+r.ID, "Recheck"), `href="/requests/(\w+)">Go to the new`)
	v.press("recheck", r.ID).shows(t, 200, "(1) Inbox")
	if got := g.Get(r.ID).SuccessorID; got != successor {
		t.Fatalf("the page links to %s, and the successor is %s", successor, got)
	}
}

func TestHistoryAndNotificationsArePaged(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v := signIn(t, g, g.Owner)
	for i := range 26 {
		text := fmt.Sprintf("Item %02d", i)
		must(g.Agent.Cancel(t.Context(), g.Ask(client.NewRequest{Title: text}).ID))
		must(g.Agent.Notify(t.Context(), client.NewNotification{Text: text}, ""))
	}
	for _, path := range []string{"/history", "/notifications"} {
		first := v.get(path).shows(t, 200, "Item 25", "Item 01")
		first.lacks(t, "Item 00")
		v.get(v.find(first, `id="older" href="([^"]+)"`)).shows(t, 200, "Item 00", "Newest").lacks(t, "Item 01")
		v.get(path+"?before=x").shows(t, 422, "cursor")
	}
}

func TestAnAgentsTextStaysTextAndItsFilesAreOnlyDownloaded(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	const markup = `<img src=x onerror="alert(1)">`
	secret := "ghp_" + strings.Repeat("aB3", 12)
	file := must(g.Agent.Upload(t.Context(), "ü.html", []byte(markup)))
	r := g.Ask(client.NewRequest{
		Title: markup, Detail: "a\u202eb " + secret, Labels: map[string]string{"k": markup},
		Tool:  &client.Tool{Name: markup, Input: json.RawMessage(`{"old_string":"<img 1>","new_string":"<img 2>","command":"<img 3>"}`)},
		Links: []string{"https://bücher.example/a?b=c"}, Attachments: []string{file.ID},
	})
	v := signIn(t, g, g.Owner)
	v.note(r.ID, markup)
	v.press("deny", r.ID)
	must(g.Agent.Notify(t.Context(), client.NewNotification{Text: markup}, ""))
	for _, path := range []string{"/requests/" + r.ID, "/history", "/notifications"} {
		page := v.get(path).shows(t, 200, markup)
		for _, raw := range []string{"<img src=x", "<img 1", "<img 3", "\u202e", secret} {
			page.lacks(t, raw)
		}
	}
	page := v.get("/requests/"+r.ID).shows(t, 200, "U+202E", "Open xn--bcher-kva.example", "Download ü.html")
	if line := v.find(page, `class="added">([^<]*)`); line != "+<img 2>" {
		t.Errorf("the added line is %q", line)
	}
	got := v.get(v.find(page, `href="(/files/\w+)"`))
	if got.body != markup || got.header.Get("Content-Type") != "application/octet-stream" ||
		!strings.HasPrefix(got.header.Get("Content-Disposition"), "attachment;") {
		t.Errorf("got %+v", got)
	}
}

func TestTheTestCardIsARealRequestForThisPersonAlone(t *testing.T) {
	g, _ := withChat(t)
	v := signIn(t, g, g.Person("default", "member"))
	v.get("/").shows(t, 200, "Send me a test card", `gateway ask "Deploy api to production?" && ./deploy`,
		"Telegram", "Get a pairing code", "gateway platform add pager").lacks(t, "platform add telegram")
	v.post("/test-card", nil)
	v.post("/test-card", nil).shows(t, 200, "(1) Inbox", "test card", "Agent", "inbox")
	signIn(t, g, g.Owner).get("/").shows(t, 200, "Nothing needs your decision")
	v.tap("/", "Approve").shows(t, 200, "Approved by member")
}

func TestPairingFromThePageAndAFailedDelivery(t *testing.T) {
	g, chat := withChat(t)
	v, user := signIn(t, g, g.Owner), chat.NewUser("Owner")
	v.post("/connect", url.Values{"platform": {"pager"}}).shows(t, 404)
	offer := v.post("/connect", url.Values{"platform": {"telegram"}})
	code := v.find(offer, `>pair (\w+)<`)
	v.find(offer, `href="(https://[^"]+`+code+`)"`)
	v.find(offer, `<path d="(M\d)`)

	sent := g.Ask(client.NewRequest{Title: "First?"})
	chat.Say(user, user.DM, "pair "+code)
	delivery := func(state string) func(client.Request) bool {
		return func(r client.Request) bool { return len(r.Deliveries) == 1 && r.Deliveries[0].State == state }
	}
	g.Until(sent.ID, delivery("sent"))
	v.get("/connect").shows(t, 200, "Paired")
	v.get("/requests/"+sent.ID).shows(t, 200, "Sent to owner in Telegram")

	chat.Block(user)
	failed := g.Until(g.Ask(client.NewRequest{Title: "Second?"}).ID, delivery("failed"))
	cause := failed.Deliveries[0].Error
	v.get("/").shows(t, 200, "Second?", "Not delivered to owner in Telegram: "+cause)
	v.get("/requests/"+failed.ID).shows(t, 200, "Deliveries", "failed", cause)
	v.get("/connect").shows(t, 200, "Cards cannot reach you: "+cause)
}

func TestTheStreamReportsChangesUntilTheSessionEnds(t *testing.T) {
	g := gatewaytest.Start(t, nil)
	v, member := signIn(t, g, g.Owner), g.Person("default", "member")
	v.http.Timeout = patience
	response, err := v.http.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+"/live", nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	expect := func(want string) {
		t.Helper()
		got := ""
		for got == "" && lines.Scan() {
			_, got, _ = strings.Cut(lines.Text(), "data: ")
		}
		if got != want || lines.Err() != nil {
			t.Fatalf("got %q, %v; want %q", got, lines.Err(), want)
		}
	}
	expect("changed")
	g.Ask(client.NewRequest{Title: "Mine?"})
	expect("changed")
	g.Ask(client.NewRequest{Title: "Not mine?", To: []string{member.Name}})
	v.post("/logout", nil)
	expect("ended")
	expect("")
}
