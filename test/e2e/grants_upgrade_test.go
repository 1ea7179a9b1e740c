package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/steering/notice"
	"github.com/gateway/gateway/store"
)

// upgraded serves the last database whose grants were wide. It has grants for "git status" and
// "kubectl delete", and an open card for "git push origin feature".
type upgraded struct {
	*gatewaytest.Gateway
	t            *testing.T
	f            fixture
	tg           *tgemu.Server
	user         emulator.User
	agent, owner *client.Client
}

func upgradeWideGrants(t *testing.T) *upgraded {
	u, name := &upgraded{t: t}, filepath.Join(fixtureDir, "format-0011")
	bintest.Must(t, json.Unmarshal(valueOf(os.ReadFile(name+".json"))(t), &u.f))
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(webhook.Close)
	u.tg, u.user = oldChat(t, u.f)
	u.Gateway = openFixture(t, name+".db.gz", u.f, fixtureBot(t, u.tg), webhook.URL)
	u.agent = &client.Client{URL: u.URL, Token: u.f.AgentToken}
	u.owner = &client.Client{URL: u.URL, Token: u.f.OwnerToken}
	return u
}

func (u *upgraded) want(command string, want client.State) {
	u.t.Helper()
	if got := valueOf(u.agent.Create(u.t.Context(), fixtureCommand("Run?", command), ""))(u.t).State; got != want {
		u.t.Errorf("%s is %s, want %s", command, got, want)
	}
}

func (u *upgraded) wantGrants(want ...string) {
	u.t.Helper()
	var got []string
	for _, g := range valueOf(u.owner.ListGrants(u.t.Context()))(u.t).Items {
		got = append(got, strings.TrimSuffix(g.Covers, ", in /srv/app on laptop"))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		u.t.Errorf("the grants are %q, want %q", got, want)
	}
}

func (u *upgraded) tapOldAllow(wantAnswer string) {
	u.t.Helper()
	old := u.f.Cards["allow"]
	m, _ := u.tg.Message(u.user.DM.Chat, old.Message)
	toast := emulator.WaitToast(u.t, u.tg, u.tg.PressData(u.user, m, old.Data))
	r := valueOf(u.owner.Get(u.t.Context(), u.f.IDs["allow"]))(u.t)
	if r.State != client.Approved || !strings.Contains(toast.Text, wantAnswer) {
		u.t.Errorf("the old button left the request %s, and said %q", r.State, toast.Text)
	}
}

const safeGitStatus = "git status with any paths in the project, and options that only change what it prints"

func TestAnUpgradeEndsWideGrantsAndTellsTheirMakerOnce(t *testing.T) {
	t.Parallel()
	u := upgradeWideGrants(t)
	u.wantGrants(safeGitStatus)
	u.want("git status -s", client.Approved)
	u.want("kubectl delete namespace prod", client.Pending)
	u.want("kubectl delete pod web-1", client.Pending)
	if m := bintest.Showing(t, u.tg, u.user, "have ended", "kubectl delete"); strings.Contains(m.Text, "git status") {
		t.Errorf("the maker was told %q", m.Text)
	}

	u.Restart()
	told := 0
	bintest.Must(t, u.DB().Read(t.Context(), func(tx *store.Tx) error {
		notices, _, err := notice.List(tx, u.Owner, "", 10)
		for _, n := range notices {
			told += strings.Count(n.Text, "kubectl delete")
		}
		return err
	}))
	if told != 1 {
		t.Errorf("the inbox tells of it %d times", told)
	}
}

func TestAnOldAllowButtonGrantsWhatANewOneWould(t *testing.T) {
	t.Parallel()
	u := upgradeWideGrants(t)
	if m := bintest.Showing(t, u.tg, u.user, "Push?", "git push origin feature", "exactly this command"); m.ID != u.f.Cards["allow"].Message {
		t.Errorf("the old card was not redrawn: %+v", m)
	}
	u.tapOldAllow("The grant covers exactly git push origin feature")
	u.wantGrants("exactly git push origin feature", safeGitStatus)
	u.want("git push origin feature", client.Approved)
	u.want("git push --force origin main", client.Pending)
}

func TestAnOldAllowButtonOfAnUnknownToolOnlyApproves(t *testing.T) {
	t.Parallel()
	u := upgradeWideGrants(t)
	u.Write(func(tx *store.Tx) error {
		const rename = `UPDATE request_content SET body = REPLACE(body, '"Bash"', '"refund"') WHERE request_id = $1`
		return tx.Exec(rename, u.f.IDs["allow"])
	})
	u.tapOldAllow("No grant was made")
	u.wantGrants(safeGitStatus)
}

func TestRecheckBringsNoWideGrantBack(t *testing.T) {
	t.Parallel()
	u, ctx := upgradeWideGrants(t), t.Context()
	u.Write(func(tx *store.Tx) error {
		const expire = `UPDATE request SET expires_at = $2 WHERE id = $1`
		return tx.Exec(expire, u.f.IDs["allow"], tx.Now().Add(-time.Second))
	})
	successor := valueOf(u.owner.Decide(ctx, u.f.IDs["allow"], client.NewDecision{Action: client.Recheck}))(t).SuccessorID
	valueOf(u.owner.Decide(ctx, successor, client.NewDecision{Action: client.Approve, Grant: "hour"}))(t)
	u.wantGrants("exactly git push origin feature", safeGitStatus)
	u.want("git push --force origin main", client.Pending)
}
