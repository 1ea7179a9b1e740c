package doctor_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ops/doctor"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/internal/testkit/emulator"
	emulated "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

type rig struct {
	*gatewaytest.Gateway
	chat *emulated.Server
	cfg  config.Config
}

func start(t *testing.T, before func(*emulated.Server)) *rig {
	t.Parallel()
	r := &rig{chat: emulated.New(t)}
	before(r.chat)
	bot, err := telegram.New(telegram.Config{Token: r.chat.Token(), APIURL: r.chat.URL()})
	if err != nil {
		t.Fatal(err)
	}
	r.Gateway = gatewaytest.Start(t, []mediation.Adapter{bot}, func(o *server.Options) { r.cfg = o.Config })
	return r
}

func newReport() *doctor.Report { return doctor.NewReport(func(doctor.Check) {}) }

func want(t *testing.T, report *doctor.Report, name string, status doctor.Status, text string) {
	t.Helper()
	if !slices.ContainsFunc(report.Checks, func(c doctor.Check) bool {
		return c.Name == name && c.Status == status && strings.Contains(c.Detail+"\n"+c.Fix, text)
	}) {
		t.Errorf("no %s %s with %q in %+v", status, name, text, report.Checks)
	}
}

type newBot struct{ mediation.Adapter }

func (newBot) Check(context.Context) (mediation.Account, error) {
	return mediation.Account{Name: "@new"}, nil
}

func openNewBot(mediation.Settings, *slog.Logger) (mediation.CheckedAdapter, error) {
	return newBot{}, nil
}

func TestPlatformsAreComparedWithThoseOfTheRunningGateway(t *testing.T) {
	r := start(t, (*emulated.Server).RevokeToken) // so it is on, and never reached
	platforms := []mediation.Driver{
		{Name: "telegram"},
		{Name: "added", Tokens: []mediation.Token{{Key: "token"}}, Open: openNewBot},
		{Name: "unused"},
	}
	if err := r.cfg.SaveCredential("added", "token", "secret"); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(r.Home, func(string) string { return "" }, nil)
	if err != nil {
		t.Fatal(err)
	}
	report := newReport()
	if on := report.Platforms(t.Context(), cfg, platforms); !slices.Equal(on, []string{"telegram", "added"}) {
		t.Errorf("on are %q", on)
	}
	want(t, report, "telegram", doctor.Skipped, "not set in this shell")
	want(t, report, "added", doctor.Failed, "Restart the gateway")

	r.Stop()
	report = newReport()
	report.Platforms(t.Context(), cfg, platforms)
	want(t, report, "added", doctor.OK, "@new")
}

func TestAdviceNamesThePersonAndWorkspaceThatItIsAbout(t *testing.T) {
	r := start(t, func(*emulated.Server) {})
	r.Person("staging", "lead")
	user := r.chat.NewUser("Reviewer")
	emulator.WaitAcked(t, r.chat, r.chat.Say(user, user.DM, "/start "+r.PairingCode(r.Person("default", "the reviewer"))))
	report := newReport()
	report.Workspaces(t.Context(), r.cfg, []string{"another"})
	want(t, report, "people", doctor.Warning, "`gateway pair --person owner`")
	want(t, report, "people", doctor.Warning, "`gateway pair --person lead --workspace staging`")
	want(t, report, "rooms", doctor.Warning, "`gateway unpair --person 'the reviewer' --platform telegram`")
}

func TestAFailingWebhookIsAFailure(t *testing.T) {
	r := start(t, func(*emulated.Server) {})
	endpoint := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(endpoint.Close)
	watch := r.DB().Watch(store.Topic{Kind: "webhooks"})
	defer watch.Stop()
	r.Write(func(tx *store.Tx) error {
		agent, err := directory.FindAgent(tx, r.Owner.Workspace, "cli")
		if err == nil {
			_, err = webhook.Set(tx, agent, endpoint.URL)
		}
		return err
	})
	ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
	defer cancel()
	if _, err := r.Agent.Cancel(ctx, r.Ask(client.NewRequest{Title: "x"}).ID); err != nil {
		t.Fatal(err)
	}
	report := newReport()
	for report.OK && watch.Wait(ctx, time.Time{}) {
		report.Workspaces(ctx, r.cfg, nil)
	}
	want(t, report, "webhooks", doctor.Failed, "a backlog of 1: status 404")
}
