package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

func TestProofIsVerifiedOfflineOnAnotherMachine(t *testing.T) {
	t.Parallel()
	m, job, dir := bintest.NewMachine(t), bintest.NewMachine(t), t.TempDir()
	gateway := m.Serve()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	save := func(name, text string) string {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	info, err := config.Running(m.Home)
	check(err)
	owner := &client.Client{URL: info.URL, Token: m.Run("token", "create", "--person", "owner")}
	decide := func(id string, action client.Action) client.Request {
		r, err := owner.Decide(t.Context(), id, client.NewDecision{Action: action})
		check(err)
		return r
	}

	run := m.Start("exec", "--", bintest.Binary(), "version")
	id := run.Stderr.Await(t, `req_\w+`)
	pending := save("pending", m.Run("proof", id))
	digest := decide(id, client.Approve).Digest
	run.WantExit(0)
	jws := m.Run("proof", id)
	whole, keys := save("whole", jws+"\n"), save("keys", m.Run("proof", "--keys"))
	asked := decide(m.Run("ask", "Ship?", "--no-wait"), client.Approve).ID
	approved := save("approved", m.Run("proof", asked, "--json"))
	denied := save("denied", m.Run("proof", decide(m.Run("ask", "Drop?", "--no-wait"), client.Deny).ID))
	for _, args := range [][]string{{"proof"}, {"proof", id, "--keys"}, {"proof", "req_none"}} {
		m.Start(args...).WantExit(2)
	}
	gateway.Kill()

	// The home's keys serve without a server.
	verdict := bintest.RunJSON[struct {
		Status string
		Chain  []proof.Link
	}](m, "verify", whole)
	if verdict.Status != "valid" || len(verdict.Chain) != 4 || verdict.Chain[3].Request != id {
		t.Errorf("got %+v", verdict)
	}
	job.Start("verify", whole).WantExit(2).Stderr.Await(t, "--keys")
	piped := exec.Command(bintest.Binary(), "verify", "-", "--keys", keys)
	piped.Stdin = strings.NewReader(jws)
	job.Spawn(piped).WantExit(0)

	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(jws[:76] + "\r\n" + jws[76:] + "\r\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	quoted, _ := json.Marshal(jws)
	unsigned, _ := os.ReadFile(pending)
	spliced := string(unsigned[:strings.LastIndex(string(unsigned), ".")]) + jws[strings.LastIndex(jws, "."):]
	for _, tt := range []struct {
		exit int
		says string
		args []string
	}{
		{0, "approved by owner through the API", []string{whole, "--digest", digest, "--by", "owner"}},
		{0, "passed, exit status 0", []string{whole, "--digest", strings.ToUpper(digest[len("sha256:"):])}},
		{0, "valid", []string{save("wrapped in UTF-16", string(wide))}},
		{0, "valid", []string{save("quoted", string(quoted))}},
		{0, "valid", []string{approved, "--through", "decision"}},
		{3, "incomplete: it has no claim", []string{approved}},
		{3, "incomplete: it has no decision", []string{pending, "--through", "decision"}},
		{1, "denied", []string{denied}},
		{1, "not for the digest", []string{approved, "--through", "decision", "--digest", digest}},
		{1, "lead did not approve", []string{whole, "--by", "owner,lead"}},
		{1, "1 of the 2 people", []string{whole, "--min-approvers", "2"}},
		{1, "signature", []string{save("spliced", spliced)}},
		{1, "not a compact JWS", []string{save("empty", "")}},
		{2, "--digest", []string{whole, "--digest", ""}},
		{2, "--digest", []string{whole, "--digest", "null"}},
		{2, "--by", []string{whole, "--by", ""}},
		{2, "--min-approvers", []string{whole, "--min-approvers", "0"}},
		{2, "decision, claim or outcome", []string{whole, "--through", "request"}},
		{2, "JWK set", []string{whole, "--keys", whole}},
		{2, "missing", []string{filepath.Join(dir, "missing")}},
	} {
		p := job.Start(append([]string{"verify", "--keys", keys}, tt.args...)...).WantExit(tt.exit)
		if said := p.Stdout.String() + p.Stderr.String(); !strings.Contains(said, tt.says) {
			t.Errorf("verify %q said:\n%s", tt.args, said)
		}
	}
}
