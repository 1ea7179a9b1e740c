package consent_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

var madeUpToken = "ghp_" + strings.Repeat("aB3", 12)

// editing is a gateway with an owner and three members.
type editing struct {
	*gatewaytest.Gateway
	t                    *testing.T
	owner, ann, bob, cat *client.Client
}

func startEditing(t *testing.T, rules ...rule.Rule) editing {
	for i := range rules {
		rules[i].Workspace = "default"
	}
	g := apitest.Start(t, func(o *server.Options) { o.Config.Rules = rules })
	member := func(name string) *client.Client { return g.As(g.Person("default", name)) }
	return editing{g, t, g.As(g.Owner), member("ann"), member("bob"), member("cat")}
}

func change(changes string) client.NewDecision {
	d := client.NewDecision{Action: client.Edit}
	if err := json.Unmarshal([]byte(changes), &d.Changes); err != nil {
		panic(err)
	}
	return d
}

// edit returns the successor.
func (g editing) edit(who *client.Client, id, changes string) client.Request {
	g.t.Helper()
	ended := apitest.Must(who.Decide(g.t.Context(), id, change(changes)))(g.t)
	if ended.State != client.Edited || ended.HasConsent() {
		g.t.Fatalf("an edit leaves the request %s", ended.State)
	}
	return g.Get(ended.SuccessorID)
}

func (g editing) wantRefused(who *client.Client, id, changes, text string) {
	g.t.Helper()
	before := g.Get(id)
	_, err := who.Decide(g.t.Context(), id, change(changes))
	if client.RefusalCode(err) == "" || !strings.Contains(err.Error(), text) {
		g.t.Errorf("%.80s gives %v, want %q", changes, err, text)
	}
	if after := g.Get(id); after.Revision != before.Revision {
		g.t.Fatalf("%.80s leaves the request %s", changes, after.State)
	}
}

func (g editing) approve(who *client.Client, id string, want client.State) {
	g.t.Helper()
	if r := apitest.Must(who.Decide(g.t.Context(), id, apitest.Approve))(g.t); r.State != want {
		g.t.Fatalf("an approval leaves it %s, want %s", r.State, want)
	}
}

func (g editing) wantShown(id string, texts ...string) {
	g.t.Helper()
	c := apitest.Must(store.Fetch(g.t.Context(), g.DB(), func(tx *store.Tx) (card.Card, error) {
		r, err := consent.Load(tx, id)
		if err != nil {
			return card.Card{}, err
		}
		return consent.NewService(g.DB(), consent.Options{}).Card(tx, r, time.UTC)
	}))(g.t)
	shown := card.PlainText(c.Body) + "\n" + card.PlainText(c.Status)
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			g.t.Errorf("%q is missing from:\n%s", text, shown)
		}
	}
}

func toolCall(input string, editable ...string) client.NewRequest {
	return client.NewRequest{Title: "Scale?", Tool: &client.Tool{Name: "scale", Input: []byte(input)}, Editable: editable}
}

func withFields(fields map[string]string, argv ...string) client.NewRequest {
	return client.NewRequest{Title: "Scale?", Kind: "command", Command: &client.Command{Argv: argv}, Fields: fields}
}

func editableBash(script string) client.NewRequest {
	return apitest.Bash(script, func(r *client.NewRequest) { r.Editable = []string{"command"} })
}

func jsonOf[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func TestOnlyTheSuccessorOfAnEditIsApprovedAndOnlyWithItsChanges(t *testing.T) {
	g, ctx := startEditing(t), t.Context()
	asked := toolCall(`{"zone":"eu","replicas":10,"token":"`+madeUpToken+`"}`, "replicas", "zone")
	first := apitest.Must(g.Agent.Create(ctx, asked, "key"))(t)
	second := g.edit(g.owner, first.ID, `{"replicas":3,"zone":"us"}`)
	third := g.edit(g.owner, second.ID, `{"zone":"eu"}`)
	if third.State != client.Pending || third.EditedFrom != second.ID || third.EditedBy.Name != "owner" ||
		jsonOf(third.Changes) != `{"replicas":3}` || !third.ExpiresAt.Equal(first.ExpiresAt) ||
		string(third.Tool.Input) != `{"zone":"eu","replicas":3,"token":"⟦masked 40⟧"}` ||
		third.Digest != apitest.Must(proof.EditedDigest(first.Digest, third.Changes))(t) {
		t.Fatalf("two edits give %s", jsonOf(third))
	}
	g.wantShown(third.ID, "Edited by owner", "replicas: 10 → 3")
	for _, d := range []client.NewDecision{apitest.Approve, apitest.Deny, apitest.Recheck, change(`{"replicas":4}`)} {
		apitest.Refused(g.owner.Decide(ctx, first.ID, d))(t, 409, "already_decided")
	}
	if repeat := apitest.Must(g.Agent.Create(ctx, asked, "key"))(t); repeat.ID != third.ID {
		t.Errorf("the key gives %s, want the newest successor", repeat.ID)
	}
	g.approve(g.owner, third.ID, client.Approved)
	if waited := apitest.Must(g.Agent.Wait(ctx, first, nil))(t); waited.HasConsent() || waited.ID != first.ID {
		t.Errorf("Wait gives %s, which is %s", waited.ID, waited.State)
	}
	followed := apitest.Must(g.Agent.Follow(ctx, first, nil))(t)
	input := apitest.Must(followed.ApplyToInput(asked.Tool.Input))(t)
	if !followed.HasConsent() || string(input) != `{"replicas":3,"token":"`+madeUpToken+`","zone":"eu"}` {
		t.Errorf("Follow gives %s with %s", followed.State, input)
	}
	claim := client.Claim{ClaimID: apitest.ClaimID, Tool: asked.Tool}
	apitest.Refused(g.Agent.Claim(ctx, first.ID, claim))(t, 409, "not_approved")
	for _, claim.Changes = range []client.Changes{nil, second.Changes} {
		apitest.Refused(g.Agent.Claim(ctx, third.ID, claim))(t, 409, "content_changed")
	}
	claim.Changes = third.Changes
	apitest.Must(g.Agent.Claim(ctx, third.ID, claim))(t)

	jws, keys := apitest.Must(g.Agent.Proof(ctx, third.ID))(t).JWS, jsonOf(apitest.Must(g.Agent.Keys(ctx))(t))
	firstInput := apitest.Must(proof.Digest([]byte(jsonOf(asked.Tool))))(t)
	for digest, holds := range map[string]bool{third.Digest: true, first.Digest: false, second.Digest: false, firstInput: false} {
		chain, err := proof.Verify(jws, []byte(keys), proof.Demands{Digest: digest, Through: proof.Claim})
		edits := chain.Links[0].Edits
		if errors.Is(err, proof.ErrInvalid) == holds || len(edits) != 2 || edits[0].Request != first.ID {
			t.Errorf("the proof, with %d edits, gives %v for %s", len(edits), err, digest)
		}
	}
	if bytes.Contains(g.Stored(), []byte(madeUpToken)) {
		t.Error("the token is stored")
	}
}

func TestABadChangeLeavesTheRequestAsItWas(t *testing.T) {
	g := startEditing(t)
	input := `{"n":1,"name":"a","fixed":1,"url":"https://u:` + madeUpToken + `@h/","env":{"a":{"token":"` + madeUpToken +
		`"}},"password":"","tags":[]}`
	r := g.Ask(toolCall(input, "n", "name", "url", "env", "password", "tags"))
	if got := strings.Join(r.Editable, " "); got != "n name password tags" {
		t.Errorf("%q are offered", got)
	}
	for changes, text := range map[string]string{
		`{"n":"3"}`:                              "changes.n: must be a number",
		`{"name":null}`:                          "changes.name: must be text",
		`{"n":9007199254740993}`:                 "changes.n: has a number",
		`{"n":2,"fixed":2}`:                      "changes.fixed: cannot be changed",
		`{"other":2}`:                            "changes.other: cannot be changed",
		`{"url":"https://h/"}`:                   "changes.url: holds a masked value",
		`{"env":{}}`:                             "changes.env: holds a masked value",
		`{"name":"` + madeUpToken + `"}`:         "changes.name: looks like a credential",
		`{"password":"hunter2x9"}`:               "changes.password: looks like a credential",
		`{"tags":[{"a":"` + madeUpToken + `"}]}`: "changes.tags: looks like a credential",
		`{"name":"⟦masked 40⟧"}`:                 "changes.name: holds the mark",
		`{"n":1.0}`:                              "no value differs",
		`{}`:                                     "must name a value",
		`{"name":"` + strings.Repeat("a", 70_000) + `"}`: "the limit is 64 KiB",
	} {
		g.wantRefused(g.owner, r.ID, changes, text)
	}
	g.wantRefused(g.ann, r.ID, `{"n":2}`, "not found")
	apitest.Refused(g.Agent.Decide(t.Context(), r.ID, change(`{"n":2}`)))(t, 403, "forbidden")
	plain := g.Ask(toolCall(input))
	g.wantRefused(g.owner, plain.ID, `{"n":2}`, "cannot be changed")
	if plain.Digest != r.Digest {
		t.Error("editable is in the digest")
	}
	for n := range 20 {
		r = g.edit(g.owner, r.ID, fmt.Sprintf(`{"n":%d}`, n+2))
	}
	g.wantRefused(g.owner, r.ID, `{"n":1}`, "edited 20 times")
}

func TestASchemaJudgesNewValues(t *testing.T) {
	g := startEditing(t)
	asked := toolCall(`{"n":5,"zone":"eu","token":"`+madeUpToken+`","note":null}`, "n", "zone", "note", "dry")
	asked.Schema = []byte(`{"$schema":"http://json-schema.org/draft-07/schema","definitions":{"zone":{"enum":["eu","us"]}},
		"properties":{"n":{"anyOf":[{"type":"integer","maximum":10},{"type":"null"}]},"zone":{"$ref":"#/definitions/zone"},
		"token":{"pattern":"^ghp_"},"note":{"type":["string","null"]},"dry":{"type":"boolean"}},
		"if":{"properties":{"zone":{"const":"us"}}},"then":{"properties":{"n":{"maximum":2}}}}`)
	id := g.Ask(asked).ID
	for changes, text := range map[string]string{
		`{"n":11}`: "changes.n: must be at most 10", `{"n":2.5}`: "changes.n: does not fit",
		`{"zone":"ap"}`: "changes.zone: does not fit", `{"zone":"us"}`: "changes.zone: must be at most 2",
	} {
		g.wantRefused(g.owner, id, changes, text)
	}
	r := g.edit(g.owner, id, `{"zone":"us","n":2,"note":"a b","dry":true}`)
	if want := `{"n":2,"zone":"us","token":"⟦masked 40⟧","note":"a b","dry":true}`; string(r.Tool.Input) != want {
		t.Errorf("the input is %s", r.Tool.Input)
	}
	g.wantShown(r.ID, "dry: (absent) → true", "-null\n+\"a b\"")

	asked = toolCall(`{"price":5}`, "price")
	asked.Schema = []byte(`{"properties":{"price":{"multipleOf":0.01}}}`)
	id = g.Ask(asked).ID
	g.wantRefused(g.owner, id, `{"price":19.995}`, "must be a multiple of 0.01")
	g.edit(g.owner, id, `{"price":19.99}`)
}

func TestWhatCannotBeEditedSafelyIsRefusedWhenItIsAsked(t *testing.T) {
	g := startEditing(t)
	withSchema := func(schema string) client.NewRequest {
		r := toolCall(`{"n":1}`, "n")
		r.Schema = []byte(schema)
		return r
	}
	var doubling strings.Builder
	for i := range 18 {
		fmt.Fprintf(&doubling, `"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for i, c := range []struct {
		client.NewRequest
		want string
	}{
		{withSchema(`{"$ref":"` + g.URL + `/openapi.json"}`), "only a part of the schema"},
		{withSchema(`{"$ref":"file://` + g.Home + `/schema.json"}`), "only a part of the schema"},
		{withSchema(`{"$ref":"#"}`), "refers to itself"},
		{withSchema(`{"$REF":"#"}`), "schema: "},
		{withSchema(`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`), "$dynamicRef"},
		{withSchema(`{"$defs":{` + doubling.String() + `"d18":{}}}`), "over 10000 parts"},
		{withSchema(`{"pattern":"` + strings.Repeat("a{1000}", 20) + `"}`), "over 10000 parts"},
		{withSchema(`{"$defs":{"a":{"title":"` + strings.Repeat("a", 20_000) + `"}},"allOf":[` +
			strings.Repeat(`{"$ref":"#/$defs/a"},`, 100) + `{}]}`), "256 KiB"},
		{withSchema(`{"pattern":"(?=a)"}`), "RE2"},
		{withSchema(`{"title":"` + strings.Repeat("a", 33_000) + `"}`), "32 KiB"},
		{withSchema(`{"type":1}`), "no JSON Schema"},
		{withSchema(`{"properties":{"n":null}}`), "schema: "},
		{toolCall(`{"n":1}`, "m"), `names "m"`},
		{toolCall(`[1]`, "n"), "need an object"},
		{withFields(map[string]string{"a b": "1"}, "x"), "is no name"},
		{withFields(map[string]string{"n": "1\n2"}, "x", "{n}"), "fields.n: must be one line"},
		{withFields(map[string]string{"n": "-1"}, "x", "{n}"), "read as an option"},
		{withFields(map[string]string{"n": "1"}, "sudo", "sh", "-c", "x {n}"), "what sh runs as a script"},
		{withFields(map[string]string{"n": "1"}, "x", strings.Repeat("{n}", 300)), "256 arguments or braces"},
	} {
		_, err := g.Agent.Create(t.Context(), c.NewRequest, "")
		if client.RefusalCode(err) != "invalid_params" || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d gives %v, want %q", i, err, c.want)
		}
	}
}

func TestFieldsAreShownInTheCommandAndStayData(t *testing.T) {
	g := startEditing(t)
	fields := map[string]string{"n": "10", "name": "web", "pw": "hunter2x9", "token": "aB3dE5fG7hJ9kL1m", "host": "db1", "opt": "a"}
	asked := withFields(fields, "scale", "--to={n}", "{name}", "{token}", "--password={pw}",
		"https://u:"+madeUpToken+"@{host}/", "x={opt}", "{}")
	r := g.Ask(asked)
	if got := strings.Join(r.Editable, " "); got != "n name opt" {
		t.Errorf("%q are offered", got)
	}
	for changes, text := range map[string]string{
		`{"n":"ten"}`: "changes.n: must be a whole number", `{"n":2.5}`: "changes.n: must be a whole number",
		`{"name":"--all"}`: "name would start an argument with a dash", `{"name":"a\nb"}`: "changes.name: must be one line",
		`{"pw":"a"}`: "masked", `{"host":"db2"}`: "cannot be changed", `{"name":"--password=hunter3x9"}`: "credential",
	} {
		g.wantRefused(g.owner, r.ID, changes, text)
	}
	next := g.edit(g.owner, r.ID, `{"n":3,"name":"a {n}; b"}`)
	g.wantShown(next.ID, `scale --to=3 'a {n}; b' '⟦masked 16⟧' '--password=⟦masked 9⟧'`, "@db1/' x=a '{}'", "n: 10 → 3")
	if jsonOf(next.Changes) != `{"n":"3","name":"a {n}; b"}` {
		t.Errorf("the changes are %s", jsonOf(next.Changes))
	}
	for _, secret := range []string{fields["pw"], fields["token"], madeUpToken} {
		if bytes.Contains(g.Stored(), []byte(secret)) {
			t.Errorf("%s is stored", secret)
		}
	}
	g.edit(g.owner, g.edit(g.owner, next.ID, `{"name":"7"}`).ID, `{"name":"web"}`) // it did not start as a number
	fields["n"] = "11"
	if g.Ask(asked).Digest == r.Digest {
		t.Error("fields are not in the digest")
	}
}

func TestNoRuleOrGrantApprovesAnEditAndADenyRuleDeniesIt(t *testing.T) {
	g, ctx := startEditing(t,
		rule.Rule{Name: "never", Commands: []string{"shred"}, Action: "deny", Reason: "Keep it."},
		rule.Rule{Name: "look", Commands: []string{"ls"}, Action: "allow"}), t.Context()
	apitest.Grant(t, g.Gateway, g.owner, apitest.Bash("git status"), "hour")
	for _, command := range []string{"ls", "git status"} {
		apitest.WantAsked(t, g.Gateway, editableBash(command), client.Approved)
		r := g.edit(g.owner, g.Ask(editableBash("rm a")).ID, `{"command":"`+command+`"}`)
		apitest.Refused(g.owner.Decide(ctx, r.ID, apitest.Allow("hour")))(t, 409, "invalid_state")
		if r.State != client.Pending || r.Title != "Run "+command+"?" {
			t.Fatalf("%q is %s", r.Title, r.State)
		}
		if command == "ls" {
			g.Advance(25 * time.Hour)
			again := g.Get(apitest.Must(g.owner.Decide(ctx, r.ID, apitest.Recheck))(t).SuccessorID)
			if again.State != client.Pending || again.Digest != r.Digest || jsonOf(again.Changes) != jsonOf(r.Changes) {
				t.Errorf("its recheck is %s with %s", again.State, jsonOf(again.Changes))
			}
			apitest.Grant(t, g.Gateway, g.owner, apitest.Bash("git status"), "hour")
		}
	}
	for changes, asked := range map[string]client.NewRequest{
		`{"command":"shred a"}`: editableBash("rm a"),
		`{"what":"shred"}`:      withFields(map[string]string{"what": "a"}, "tool", "{what}"),
	} {
		first := g.Ask(asked)
		if r := g.edit(g.owner, first.ID, changes); r.State != client.Denied || r.Decision.By.Name != "never" {
			t.Errorf("%s is %s", changes, r.State)
		}
		g.wantShown(first.ID, "“never” denies it. Keep it.")
	}
}

func TestAnEditNeverAsksFewerOrOtherPeople(t *testing.T) {
	route := func(program string, quorum int, to ...string) rule.Rule {
		return rule.Rule{Name: program, Commands: []string{program}, Action: "route", Quorum: quorum, To: to}
	}
	g, ctx := startEditing(t, route("two", 2, "ann", "bob"), route("any", 1, "ann", "bob", "cat"),
		route("other", 1, "cat"), rule.Rule{Name: "ls", Commands: []string{"ls"}, Action: "allow"}), t.Context()
	for _, c := range []struct {
		from, to string
		editor   *client.Client
	}{
		{"two", "two b", g.ann}, {"two", "any", g.ann}, {"two", "ls", g.ann}, {"two", "unruled", g.ann},
		{"any", "two", g.cat}, {"unruled", "two", g.owner},
	} {
		first := g.Ask(editableBash(c.from))
		if first.Quorum == 2 {
			g.approve(g.bob, first.ID, client.Pending)
		}
		r := g.edit(c.editor, first.ID, `{"command":"`+c.to+`"}`)
		for _, outsider := range []*client.Client{g.cat, g.owner} {
			apitest.Refused(outsider.Decide(ctx, r.ID, apitest.Approve))(t, 404, "not_found")
		}
		g.approve(g.ann, r.ID, client.Pending)
		g.approve(g.bob, r.ID, client.Approved)
	}
	g.wantRefused(g.ann, g.Ask(editableBash("two")).ID, `{"command":"other"}`, "asks other people")

	expired := g.edit(g.ann, g.Ask(editableBash("two")).ID, `{"command":"any"}`)
	g.Advance(25 * time.Hour)
	again := apitest.Must(g.ann.Decide(ctx, expired.ID, apitest.Recheck))(t).SuccessorID
	apitest.Refused(g.cat.Decide(ctx, again, apitest.Approve))(t, 404, "not_found")
	g.approve(g.ann, again, client.Pending)
}

func TestNobodyEditsARequestOutOfTheirRuleAndApprovesItAlone(t *testing.T) {
	upTo := func(limit string, r rule.Rule) rule.Rule {
		r.Name, r.When = limit, rule.NewWhen("input.n <= "+limit, 1)
		return r
	}
	g, ctx := startEditing(t, upTo("1", rule.Rule{Action: "allow"}), upTo("10", rule.Rule{Action: "route", To: []string{"ann"}}),
		upTo("20", rule.Rule{Action: "route", To: []string{"ann", "owner"}})), t.Context()
	edited := func(from, to string) string {
		return g.edit(g.ann, g.Ask(toolCall(`{"n":`+from+`}`, "n")).ID, `{"n":`+to+`}`).ID
	}
	for _, from := range []string{"5", "15"} {
		id := edited(from, "1000")
		apitest.Refused(g.ann.Decide(ctx, id, apitest.Approve))(t, 404, "not_found")
		g.approve(g.owner, id, client.Approved)
	}
	g.approve(g.ann, edited("5", "6"), client.Approved)
	g.approve(g.ann, edited("5", "1"), client.Approved)
}

func TestUnchangedRulesWouldChangeNoEditedRequest(t *testing.T) {
	rules := rule.List{
		{Name: "two", Commands: []string{"two"}, Action: "route", Quorum: 2, To: []string{"ann", "bob"}},
		{Name: "one", Commands: []string{"one"}, Action: "route", To: []string{"ann"}},
		{Name: "peer", Commands: []string{"peer"}, Action: "route", To: []string{"ann", "bob", "cat"}, NoSelfApproval: true},
	}
	g := startEditing(t, rules...)
	for _, c := range [][2]string{{"two", "two b"}, {"two", "unruled"}, {"one", "unruled"}, {"peer", "peer b"}} {
		asked := editableBash(c[0])
		asked.RequestedBy = "cat"
		g.edit(g.ann, g.Ask(asked).ID, `{"command":"`+c[1]+`"}`)
	}
	differing := func(rules rule.List) (titles []string) {
		g.Write(func(tx *store.Tx) error {
			return consent.Replay(tx, g.Owner.Workspace, rules, tx.Now().Add(-time.Hour), func(r consent.Replayed) {
				if r.Differs() {
					titles = append(titles, r.Content.Title+" "+r.Refusal)
				}
			})
		})
		return titles
	}
	if titles := differing(rules); titles != nil {
		t.Errorf("the same rules would change %q", titles)
	}
	stricter := append(rule.List{{Name: "never", Commands: []string{"unruled"}, Action: "deny"}}, rules...)
	if titles := differing(stricter); len(titles) != 2 {
		t.Errorf("a new rule would change %q", titles)
	}
}

func TestWithoutSelfApprovalNoEditorApproves(t *testing.T) {
	g := startEditing(t, rule.Rule{
		Name: "peer", Commands: []string{"deploy"}, Action: "route", To: []string{"ann", "bob", "cat"}, NoSelfApproval: true,
	})
	asked := editableBash("deploy a")
	asked.RequestedBy = "owner"
	r := g.edit(g.bob, g.edit(g.ann, g.Ask(asked).ID, `{"command":"deploy b"}`).ID, `{"command":"unruled"}`)
	for _, editor := range []*client.Client{g.ann, g.bob} {
		apitest.Refused(editor.Decide(t.Context(), r.ID, apitest.Approve))(t, 403, "forbidden")
	}
	g.wantRefused(g.cat, r.ID, `{"command":"deploy c"}`, "whoever edits a request cannot approve it")
	g.approve(g.cat, r.ID, client.Approved)
}

func TestRacingEditsGiveOneSuccessor(t *testing.T) {
	g := startEditing(t)
	id := g.Ask(toolCall(`{"n":0}`, "n")).ID
	var editors sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		editors.Go(func() { _, errs[i] = g.owner.Decide(t.Context(), id, change(fmt.Sprintf(`{"n":%d}`, i+1))) })
	}
	editors.Wait()
	winner := slices.Index(errs, nil)
	pending := apitest.Must(g.Agent.List(t.Context(), client.Pending, ""))(t).Items
	if len(pending) != 1 || slices.Contains(errs[winner+1:], nil) || string(pending[0].Changes["n"]) != fmt.Sprint(winner+1) {
		t.Errorf("%d are pending, after %v", len(pending), errs)
	}
}

func TestWhatEndsARequestEndsItsSuccessor(t *testing.T) {
	g, ctx := startEditing(t), t.Context()
	file := apitest.Must(g.Agent.Upload(ctx, "plan", []byte("plan")))(t)
	for name, end := range map[string]func(asked client.NewRequest, first string){
		"cancel": func(_ client.NewRequest, first string) { apitest.Must(g.Agent.Cancel(ctx, first))(t) },
		"group":  func(asked client.NewRequest, _ string) { g.Ask(asked) },
		"stop":   func(asked client.NewRequest, _ string) { apitest.Must(g.owner.CancelTask(ctx, asked.TaskID))(t) },
	} {
		asked := toolCall(`{"n":0}`, "n")
		asked.Group, asked.TaskID, asked.Attachments = name, apitest.NewTask(t, g.Gateway), []string{file.ID}
		first := g.Ask(asked).ID
		r := g.edit(g.owner, first, `{"n":1}`)
		end(asked, first)
		if r = g.Get(r.ID); r.State != client.Cancelled || len(r.Attachments) != 1 || g.Get(first).State != client.Edited {
			t.Errorf("%s leaves the successor %s with %d files", name, r.State, len(r.Attachments))
		}
	}
}

func TestAnAttendedSuccessorIsWithdrawnIfItsAskerDoesNotFollow(t *testing.T) {
	g := apitest.Start(t, func(o *server.Options) { o.AskerTimeout = time.Millisecond })
	asked := toolCall(`{"n":0}`, "n")
	asked.Attended = true
	first := g.Ask(asked)
	var waiting sync.WaitGroup
	waiting.Go(func() { _, _ = g.Agent.Wait(t.Context(), first, nil) })
	g.Until(first.ID, func(client.Request) bool {
		return apitest.Must(store.Fetch(t.Context(), g.DB(), func(tx *store.Tx) (bool, error) {
			return store.Exists(tx, `SELECT id FROM request WHERE asker = 'waiting'`)
		}))(t)
	})
	id := apitest.Must(g.As(g.Owner).Decide(t.Context(), first.ID, change(`{"n":1}`)))(t).SuccessorID
	waiting.Wait()
	if r := g.Settled(id); r.State != client.Cancelled || !r.ExpiresAt.Equal(first.ExpiresAt) {
		t.Errorf("the successor is %s, and expires at %s", r.State, r.ExpiresAt)
	}
}

func TestARestoresWarningOutlastsAnEdit(t *testing.T) {
	g := startEditing(t)
	id := g.Ask(toolCall(`{"n":0}`, "n")).ID
	g.Write(func(tx *store.Tx) error {
		_, _, err := consent.AfterRestore(tx, tx.Now())
		return err
	})
	g.wantShown(g.edit(g.owner, id, `{"n":1}`).ID, "restored from a backup")
}
