package api_test

import (
	"encoding/json"
	"testing"

	"github.com/gateway/gateway/client"
)

func toolWith(name, input string) func(*client.NewRequest) {
	return func(r *client.NewRequest) { r.Tool = &client.Tool{Name: name, Input: json.RawMessage(input)} }
}

func TestAGrantCoversNoMoreHarmThanItsCardShowed(t *testing.T) {
	g := start(t)
	reaching := func(host string) client.NewRequest {
		return bash("", toolWith("Bash", `{"command":"npm test","description":"network-access https://`+host+`:443"}`))
	}
	patching := func(header string) client.NewRequest {
		return bash("", toolWith("apply_patch", `{"command":"*** Begin Patch\n*** `+header+`\n*** End Patch"}`))
	}
	labelled := func(env string) client.NewRequest {
		return bash("make deploy", func(r *client.NewRequest) { r.Labels = map[string]string{"env": env} })
	}
	for name, tc := range map[string]struct{ shown, worse client.NewRequest }{
		"forced push":         {bash("git push origin feature"), bash("git push --force origin main")},
		"hard reset":          {bash("git reset HEAD a.txt"), bash("git reset --hard HEAD~20")},
		"deleted branch":      {bash("git branch --list"), bash("git branch -D main")},
		"deleted namespace":   {bash("kubectl delete pod web-1"), bash("kubectl delete namespace prod")},
		"new package":         {bash("npm install"), bash("npm install some-package")},
		"another host":        {reaching("a.example"), reaching("b.example")},
		"no tests first":      {bash("npm test && npm publish"), bash("npm publish")},
		"deleted file":        {patching("Update File: a.txt"), patching("Delete File: b.txt")},
		"another label":       {labelled("staging"), labelled("prod")},
		"amended commit":      {bash("git commit -m a"), bash("git commit --amend -m a")},
		"more than a dry run": {bash("git clean -n"), bash("git clean -fd")},
	} {
		t.Run(name, func(t *testing.T) {
			task := newTask(t, g)
			tc.shown.TaskID, tc.worse.TaskID = task, task
			grant(t, g, g.As(g.Owner), tc.shown, "task")
			wantAsked(t, g, tc.shown, client.Approved)
			wantAsked(t, g, tc.worse, client.Pending)
		})
	}
}

func refund(change ...func(*client.NewRequest)) client.NewRequest {
	return bash("", append(change, toolWith("refund", `{"order":"A-17","amount":499}`))...)
}

func TestAnUnknownToolGetsNoGrant(t *testing.T) {
	g := start(t)
	id := g.Ask(refund()).ID
	refused(g.As(g.Owner).Decide(t.Context(), id, allow("hour")))(t, 409, "invalid_state")
	must(g.As(g.Owner).Decide(t.Context(), id, client.NewDecision{Action: client.Approve}))(t)
	wantAsked(t, g, refund(), client.Pending)
}

func TestARepeatableCallIsGrantedOnlyAsItWasAsked(t *testing.T) {
	g := start(t)
	repeatable := func(r *client.NewRequest) { r.Repeatable = true }
	grant(t, g, g.As(g.Owner), refund(repeatable), "hour")
	wantAsked(t, g, refund(repeatable), client.Approved)
	wantAsked(t, g, refund(), client.Pending)
	wantAsked(t, g, refund(repeatable, func(r *client.NewRequest) { r.AlwaysAsk = true }), client.Pending)
	wantAsked(t, g, bash("", repeatable, toolWith("refund", `{"order":"A-17","amount":500}`)), client.Pending)

	must(g.Agent.Create(t.Context(), refund(), "key"))(t)
	refused(g.Agent.Create(t.Context(), refund(repeatable), "key"))(t, 409, "idempotency_conflict")
}
