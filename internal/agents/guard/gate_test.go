package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

const five = `{"amount":5,"order":1}`

func ended(r client.Request) bool { return r.Run != nil && !r.Run.EndedAt.IsZero() }

func TestRepeatsShareACardUntilTheOutcomeIsHandedOver(t *testing.T) {
	r := newRig(t, handshakeVersion)
	first, second := r.guard(), r.guard()
	first.wantRefund(five, "error: ", "has not decided")
	first.wantRefund(`{"order":1,"amount":5.0}`, "has not decided")
	r.addTool(&sdk.Tool{Name: "refund", Description: "New words.", InputSchema: json.RawMessage(refundSchema)})
	second.wantRefund(five, "has not decided")
	card := r.requests(1)[0]
	if card.Tool.Name != "mcp__shop__refund" || !strings.Contains(card.Detail, "Pays money back.") ||
		!slices.Equal(card.Editable, []string{"amount", "order", "region"}) {
		t.Errorf("the card is %+v", card)
	}
	r.decide(card.ID, client.NewDecision{Action: client.Approve, Reason: "tell the customer"})
	second.wantRefund(five, "receipt 4711", "tell the customer")
	second.wantRefund(five, "has not decided")
	r.requests(2)
	r.wantRefunds(five)
	if bytes.Contains(r.Stored(), []byte("receipt 4711")) {
		t.Error("the gateway has stored the result")
	}
}

func TestApprovalThatNobodyCameBackForNeverRuns(t *testing.T) {
	r := newRig(t, handshakeVersion)
	f := r.guard()
	f.wantRefund(five, "has not decided")
	id := r.decide(r.requests(1)[0].ID, apitest.Approve).ID
	f.wantRefund(`{"amount":6}`, "has not decided")
	r.Advance(claimWithin)
	r.Until(id, func(r client.Request) bool { return r.Lapsed })
	f.wantRefund(five, "has not decided")
	r.requests(3)
	r.wantRefunds()
}

func TestDenialIsAResultThatIsHandedOverOnce(t *testing.T) {
	never := rule.Rule{
		Workspace: "default", Name: "no wiping", Action: rule.Deny, Tools: []string{"mcp__shop__wipe"}, Reason: "Ask ops.",
	}
	r := newRig(t, handshakeVersion, never)
	f := r.guard()
	f.wantRefund(five, "has not decided")
	r.decide(r.requests(1)[0].ID, client.NewDecision{Action: client.Deny, Reason: "offer a voucher"})
	f.stop()
	f = r.guard()
	f.wantRefund(five, "error: ", "owner denied", "offer a voucher")
	f.wantRefund(five, "has not decided")
	wantParts(t, f.call(t.Context(), "wipe", "{}"), "error: ", "“no wiping” denied", "Ask ops.")
	r.wantRefunds()
}

func TestCallerThatTimedOutGetsTheOneResult(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	started, _, release := r.holdRefunds()
	f := r.guard()
	ctx, giveUp := context.WithCancel(t.Context())
	answer := f.startRefund(ctx)
	<-started
	giveUp()
	<-answer
	// The SDK tells of the cancellation after it has returned.
	f.awaitCallers(0)
	release()
	r.Until(r.requests(1)[0].ID, ended)
	f.wantRefund(five, "receipt 4711")
	r.wantRefunds(five)
	f.wantRefund(five, "receipt 4711")
	r.wantRefunds(five, five)
}

func TestRestartedGuardSaysThatTheCallRan(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	started, _, release := r.holdRefunds()
	first, other := r.guard(), r.guard()
	ctx, giveUp := context.WithCancel(t.Context())
	answer := first.startRefund(ctx)
	<-started
	other.wantRefund(five, "error: ", "already sent")
	giveUp()
	<-answer
	first.awaitCallers(0)
	release()
	r.Until(r.requests(1)[0].ID, ended)
	first.stop()
	restarted := r.guard()
	restarted.wantRefund(five, "already ran", "it succeeded")
	r.wantRefunds(five)
	restarted.wantRefund(five, "receipt 4711")
	r.wantRefunds(five, five)
}

func TestCallWhoseServerVanishesIsUnknownUntilCleared(t *testing.T) {
	r := newRig(t, statelessVersion, allowAll)
	started, _, release := r.holdRefunds()
	f := r.guard()
	answer := f.startRefund(t.Context())
	<-started
	r.http.CloseClientConnections()
	wantParts(t, <-answer, "outcome of this call is unknown")
	release()
	id := r.requests(1)[0].ID
	r.Until(id, func(r client.Request) bool { return r.Run.State == client.RunUnknown })
	f.wantRefund(five, "unknown", id)
	r.guard().wantRefund(five, "error: ", "unknown", id)
	r.wantRefunds(five)
	r.decide(id, client.NewDecision{Action: client.Recover})
	r.decide(id, client.NewDecision{Action: client.Clear})
	f.wantRefund(five, "receipt 4711")
	r.wantRefunds(five, five)
}

func TestStopCancelsACall(t *testing.T) {
	for _, version := range []string{handshakeVersion, statelessVersion} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, version, allowAll)
			started, cancelled, _ := r.holdRefunds()
			answer := r.guard().startRefund(t.Context())
			<-started
			id := r.decide(r.requests(1)[0].ID, client.NewDecision{Action: client.Stop}).ID
			<-cancelled
			wantParts(t, <-answer, "error: ", "it was stopped")
			r.Until(id, ended)
			apitest.WantCard(t, r.Gateway, id, "", "Ended", "Stopped by owner")
		})
	}
}

func TestArgumentsReachTheServerAsTheyCameButForEdits(t *testing.T) {
	r := newRig(t, statelessVersion)
	f := r.guard()
	apitest.Must(f.ListTools(t.Context(), nil))(t)
	const rest = `"order":9007199254740993,"password":"hunter2-is-secret","region":"é <1>"}`
	f.wantRefund(`{"amount":5,`+rest, "has not decided")
	card := r.requests(1)[0]
	if shown := string(card.Tool.Input); !strings.Contains(shown, `"9007199254740993"`) || strings.Contains(shown, "hunter2") {
		t.Errorf("the card shows %s", shown)
	}
	edit := func(name, value string) client.NewDecision {
		return client.NewDecision{Action: client.Edit, Changes: client.Changes{name: json.RawMessage(value)}}
	}
	apitest.Refused(r.owner.Decide(t.Context(), card.ID, edit("order", "2")))(t, 422, "invalid_params")
	r.decide(r.decide(card.ID, edit("amount", "3")).SuccessorID, apitest.Approve)
	f.wantRefund(`{"amount":5,`+strings.Replace(rest, "9007199254740993", `"9007199254740993"`, 1), "has not decided")
	f.wantRefund(`{"amount":5,`+strings.Replace(rest, "hunter2", "hunter3", 1), "has not decided")
	f.wantRefund(`{"amount":5,`+rest, "receipt 4711", `{"amount":3}`)
	f.wantRefund(`{"amount":5,"amount":500}`, "duplicate")
	f.wantRefund(`[5]`, "must be a JSON object")
	r.wantRefunds(`{"amount":3,` + rest)
}

func TestReadOnlyHintOnlyOffersAGrant(t *testing.T) {
	r := newRig(t, handshakeVersion)
	unusable := json.RawMessage(`{"type":"object","description":"` + strings.Repeat("long ", 8000) + `"}`)
	r.addTool(&sdk.Tool{Name: "look", InputSchema: unusable, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}})
	f := r.guard()
	f.wantRefund(five, "has not decided")
	apitest.Refused(r.owner.Decide(t.Context(), r.requests(1)[0].ID, apitest.Allow("hour")))(t, 409, "invalid_state")
	wantParts(t, f.call(t.Context(), "look", five), "has not decided")
	r.decide(r.requests(2)[0].ID, apitest.Allow("hour"))
	wantParts(t, f.call(t.Context(), "look", five), "receipt")
	wantParts(t, f.call(t.Context(), "look", five), "receipt")
	r.wantRefunds(five, five)
}

func TestNothingRunsWithTheGatewayDown(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	f := r.guard()
	r.Stop()
	f.wantRefund(five, "error: Not run", "gateway cannot be reached")
	r.wantRefunds()
	r.Restart()
	f.wantRefund(five, "receipt 4711")
}

func TestResultOutlastsAnOutageOfTheGateway(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	started, _, release := r.holdRefunds()
	answer := r.guard().startRefund(t.Context())
	<-started
	r.Stop()
	release()
	wantParts(t, <-answer, "receipt 4711")
	r.Restart()
	if run := r.Until(r.requests(1)[0].ID, ended).Run; run.State != client.RunPassed {
		t.Errorf("the run is %+v", run)
	}
}

func TestSecondCallerInOneGuardJoinsTheRun(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	r.options.Wait = time.Hour
	started, _, release := r.holdRefunds()
	f := r.guard()
	first := f.startRefund(t.Context())
	<-started
	second := f.startRefund(t.Context())
	f.awaitCallers(2)
	release()
	wantParts(t, <-first, "receipt 4711")
	wantParts(t, <-second, "receipt 4711")
	r.wantRefunds(five)
}

func TestSelfApprovalRuleBarsTheAgentsOwner(t *testing.T) {
	r := newRig(t, handshakeVersion, rule.Rule{Workspace: "default", Name: "four eyes", Action: rule.Route, NoSelfApproval: true})
	r.guard().wantRefund(five, "error: Not run", "--owner NAME")
}

func FuzzToolCall(f *testing.F) {
	for _, seed := range []string{five, `{"a":[1e400,{"b":-9007199254740993}],"":0.1}`, `{"a":1,"a":2}`, `null`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, arguments []byte) {
		call, err := newToolCall("s", "t", arguments)
		if err != nil {
			return
		}
		again, err := newToolCall("s", "t", call.tool.Input)
		if err != nil || len(again.fixed) > 0 || (again.key == call.key) != (len(call.fixed) == 0) {
			t.Errorf("%s became %s, and then %+v, %v", arguments, call.tool.Input, again, err)
		}
	})
}

func TestRunningCallIsNotSentAgainWhenAnotherFindsTheSessionGone(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	started, _, release := r.holdRefunds()
	f := r.guard()
	answer := f.startRefund(t.Context())
	<-started
	r.refuseNext.Store(http.StatusNotFound)
	apitest.Must(f.ListResources(t.Context(), nil))(t)
	release()
	said := <-answer
	r.wantRefunds(five)
	wantParts(t, said, "outcome of this call is unknown")
}

func TestOnlyAClearRefusalCountsAsNotRun(t *testing.T) {
	r := newRig(t, statelessVersion, allowAll)
	f := r.guard()
	apitest.Must(f.ListTools(t.Context(), nil))(t)
	for status, want := range map[int32]string{401: "Not run", 307: "Not run", 303: "is unknown", 504: "is unknown"} {
		f.wantRefund(five, "receipt 4711") // so that it is connected, and knows the tool
		r.refuseNext.Store(status)
		f.wantRefund(fmt.Sprintf(`{"order":%d}`, status), want)
	}
}

func TestNameThatALaxServerWouldTakeForAnotherIsRefused(t *testing.T) {
	r := newRig(t, handshakeVersion, allowAll)
	const schema = `{"type":"object","properties":{"env":{"type":"object"},` +
		`"lines":{"type":"array","items":{"properties":{"sku":{},"id":{},"ID":{}}}}}}`
	r.addTool(&sdk.Tool{Name: "order", InputSchema: json.RawMessage(schema)})
	f := r.guard()
	f.wantRefund(`{"amount":5,"Amount":500}`, "Not run", `"Amount" must be written "amount"`)
	wantParts(t, f.call(t.Context(), "order", `{"lines":[{"sku":1},{"ſku":2}]}`), "Not run", `written "sku"`)
	for _, name := range []string{"Refund", "refund "} {
		wantParts(t, f.call(t.Context(), name, five), "Not run", `written "refund"`)
	}
	wantParts(t, f.call(t.Context(), "refund\x00", five), "control character")
	r.requests(0)
	const distinct = `{"env":{"ENV":1,"env":2},"lines":[{"id":1,"ID":2}]}`
	wantParts(t, f.call(t.Context(), "order", distinct), "receipt 4711")
	r.wantRefunds(distinct)
}
