package runs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/need"
)

func (g runRig) keys() []byte {
	g.t.Helper()
	return apitest.Must(json.Marshal(apitest.Must(g.Agent.Keys(g.t.Context()))(g.t)))(g.t)
}

func (g runRig) verify(id string, want proof.Demands) (proof.Chain, error) {
	g.t.Helper()
	return proof.Verify(apitest.Must(g.Agent.Proof(g.t.Context(), id))(g.t).JWS, g.keys(), want)
}

func TestProofGrowsWithItsRequestAndOutlivesARestart(t *testing.T) {
	g, ctx := startRuns(t), t.Context()
	task := apitest.Must(g.Agent.StartTask(ctx, client.NewTask{Title: "x"}, ""))(t)
	tool := &client.Tool{Name: "Bash", CallID: "call-7", Input: json.RawMessage(`{"command":"make"}`)}
	r, keys := g.Ask(client.NewRequest{Title: "Build?", Tool: tool, TaskID: task.ID}), g.keys()
	whole := "sha256:" + strings.Repeat("0f", 32)
	for i, next := range []func(){
		func() { apitest.Must(g.decide(r.ID, apitest.Approve))(t) },
		func() { apitest.Must(g.claim(r.ID, client.Claim{ClaimID: "a", Tool: tool}))(t) },
		func() {
			apitest.Must(g.Agent.Report(ctx, r.ID, client.Outcome{ClaimID: "a", State: client.RunPassed, Output: "end", OutputBytes: 1 << 30, OutputDigest: whole}))(t)
		},
	} {
		if chain, err := g.verify(r.ID, proof.Demands{}); !errors.Is(err, proof.ErrIncomplete) || len(chain.Links) != i+1 {
			t.Fatalf("after %d steps: %+v, %v", i+1, chain, err)
		}
		next()
	}
	g.Restart()
	input := apitest.Must(proof.Digest(apitest.Must(json.Marshal(tool))(t)))(t)
	chain := apitest.Must(proof.Verify(apitest.Must(g.owner.Proof(ctx, r.ID))(t).JWS, keys, proof.Demands{Digest: input, Approvers: []string{g.Owner.ID}}))(t)
	got := chain.Links[3]
	want := proof.Subject{Workspace: g.Owner.Workspace, Request: r.ID, Agent: got.Agent, Task: task.ID, ToolCall: "call-7", Digest: r.Digest, InputDigest: input}
	if got.Subject != want || got.OutputBytes != 1<<30 || got.OutputDigest != whole {
		t.Errorf("the outcome is %+v", got)
	}
	if bytes.Contains(keys, []byte(`"d"`)) {
		t.Errorf("the key set holds a private key")
	}
	apitest.Refused(g.NewAgent(g.Owner, "other").Proof(ctx, r.ID))(t, 404, "not_found")
	apitest.Refused(g.As(g.Person("default", "member")).Proof(ctx, r.ID))(t, 404, "not_found")
}

func TestOnlyAnApprovalThatHoldsIsProved(t *testing.T) {
	g := startRuns(t)
	denied, voided, lapsed, answered := g.Ask(apitest.Deploy()).ID, g.approved(apitest.Deploy(), ""), g.approved(apitest.Deploy(), ""), g.Ask(apitest.ThreeQuestions()).ID
	apitest.Must(g.decide(denied, apitest.Deny))(t)
	apitest.Must(g.Agent.Cancel(t.Context(), voided))(t)
	apitest.Must(g.owner.AnswerAll(t.Context(), answered, map[string]client.Answer{"env": {}, "checks": {}, "note": {}}))(t)
	want := proof.Demands{Through: proof.Decision}
	apitest.Must(g.verify(lapsed, want))(t)
	g.Advance(time.Hour)
	for state, id := range map[string]string{"denied": denied, "voided": voided, "lapsed": lapsed, "answered": answered} {
		if _, err := g.verify(id, want); !errors.Is(err, proof.ErrInvalid) || !strings.Contains(err.Error(), state) {
			t.Errorf("%s: got %v", state, err)
		}
	}
}

func TestAnotherJOSELibraryVerifiesAProof(t *testing.T) {
	g, packages := startRuns(t), need.NPM(t, "jose@6.3.1")
	id := g.running(apitest.Deploy(), "")
	apitest.Must(g.report(id, client.RunPassed))(t)
	check := func(jws string) (string, error) {
		node := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", `
			import { compactVerify, createLocalJWKSet } from "jose";
			const [jws, keys] = process.argv.slice(1);
			const { payload, protectedHeader: h } = await compactVerify(jws, createLocalJWKSet(JSON.parse(keys)), { algorithms: ["EdDSA"] });
			const { chain } = JSON.parse(new TextDecoder().decode(payload));
			console.log(h.v, h.typ, h.kid === JSON.parse(keys).keys[0].kid, chain.map((l) => l.type).join(), chain[1].by[0].name, chain[3].digest);
		`, jws, string(g.keys()))
		node.Dir, node.Env = packages, append(node.Environ(), "FORCE_COLOR=0")
		out, err := node.CombinedOutput()
		return strings.TrimSpace(string(out)), err
	}
	jws := apitest.Must(g.Agent.Proof(t.Context(), id))(t).JWS
	if out, err := check(jws); err != nil || out != "1 gateway-proof+jws true request,decision,claim,outcome owner "+g.Get(id).Digest {
		t.Errorf("%v: %s", err, out)
	}
	other := apitest.Must(g.Agent.Proof(t.Context(), g.Ask(apitest.Deploy()).ID))(t).JWS
	spliced := other[:strings.LastIndex(other, ".")] + jws[strings.LastIndex(jws, "."):]
	if out, err := check(spliced); err == nil || !strings.Contains(out, "signature verification failed") {
		t.Errorf("with another proof's signature: %v: %s", err, out)
	}
}
