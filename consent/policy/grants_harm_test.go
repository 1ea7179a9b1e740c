package policy_test

import (
	"encoding/json"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func toolWith(name, input string) func(*client.NewRequest) {
	return func(r *client.NewRequest) { r.Tool = &client.Tool{Name: name, Input: json.RawMessage(input)} }
}

func TestAGrantCoversNoMoreHarmThanItsCardShowed(t *testing.T) {
	g := apitest.Start(t)
	reaching := func(host string) client.NewRequest {
		return apitest.Bash("", toolWith("Bash", `{"command":"npm test","description":"network-access https://`+host+`:443"}`))
	}
	patching := func(header string) client.NewRequest {
		return apitest.Bash("", toolWith("apply_patch", `{"command":"*** Begin Patch\n*** `+header+`\n*** End Patch"}`))
	}
	labelled := func(env string) client.NewRequest {
		return apitest.Bash("make deploy", func(r *client.NewRequest) { r.Labels = map[string]string{"env": env} })
	}
	for name, tc := range map[string]struct{ shown, worse client.NewRequest }{
		"forced push":         {apitest.Bash("git push origin feature"), apitest.Bash("git push --force origin main")},
		"hard reset":          {apitest.Bash("git reset HEAD a.txt"), apitest.Bash("git reset --hard HEAD~20")},
		"deleted branch":      {apitest.Bash("git branch --list"), apitest.Bash("git branch -D main")},
		"deleted namespace":   {apitest.Bash("kubectl delete pod web-1"), apitest.Bash("kubectl delete namespace prod")},
		"new package":         {apitest.Bash("npm install"), apitest.Bash("npm install some-package")},
		"another host":        {reaching("a.example"), reaching("b.example")},
		"no tests first":      {apitest.Bash("npm test && npm publish"), apitest.Bash("npm publish")},
		"deleted file":        {patching("Update File: a.txt"), patching("Delete File: b.txt")},
		"another label":       {labelled("staging"), labelled("prod")},
		"amended commit":      {apitest.Bash("git commit -m a"), apitest.Bash("git commit --amend -m a")},
		"more than a dry run": {apitest.Bash("git clean -n"), apitest.Bash("git clean -fd")},
	} {
		t.Run(name, func(t *testing.T) {
			task := apitest.NewTask(t, g)
			tc.shown.TaskID, tc.worse.TaskID = task, task
			apitest.Grant(t, g, g.As(g.Owner), tc.shown, "task")
			apitest.WantAsked(t, g, tc.shown, client.Approved)
			apitest.WantAsked(t, g, tc.worse, client.Pending)
		})
	}
}

func refund(change ...func(*client.NewRequest)) client.NewRequest {
	return apitest.Bash("", append(change, toolWith("refund", `{"order":"A-17","amount":499}`))...)
}

func TestAnUnknownToolGetsNoGrant(t *testing.T) {
	g := apitest.Start(t)
	id := g.Ask(refund()).ID
	apitest.Refused(g.As(g.Owner).Decide(t.Context(), id, apitest.Allow("hour")))(t, 409, "invalid_state")
	apitest.Must(g.As(g.Owner).Decide(t.Context(), id, client.NewDecision{Action: client.Approve}))(t)
	apitest.WantAsked(t, g, refund(), client.Pending)
}

func TestARepeatableCallIsGrantedOnlyAsItWasAsked(t *testing.T) {
	g := apitest.Start(t)
	repeatable := func(r *client.NewRequest) { r.Repeatable = true }
	apitest.Grant(t, g, g.As(g.Owner), refund(repeatable), "hour")
	apitest.WantAsked(t, g, refund(repeatable), client.Approved)
	apitest.WantAsked(t, g, refund(), client.Pending)
	apitest.WantAsked(t, g, refund(repeatable, func(r *client.NewRequest) { r.AlwaysAsk = true }), client.Pending)
	apitest.WantAsked(t, g, apitest.Bash("", repeatable, toolWith("refund", `{"order":"A-17","amount":500}`)), client.Pending)

	apitest.Must(g.Agent.Create(t.Context(), refund(), "key"))(t)
	apitest.Refused(g.Agent.Create(t.Context(), refund(repeatable), "key"))(t, 409, "idempotency_conflict")
}
