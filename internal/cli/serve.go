package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

func (a *app) serveCommand() *cobra.Command {
	var listen, publicURL string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: "Run the gateway. It needs no settings, and prints a one-time link to the web inbox\n" +
			"and how to pair each chat app that is on. SIGHUP makes it read its rules afresh.",
		Example: `  gateway serve
  gateway serve --listen :8787 --public-url https://gateway.example.com`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.configWithRules()
			if err != nil {
				return err
			}
			if listen != "" {
				if cfg.Listen, err = config.ParseListen(listen); err != nil {
					return usage(cmd, "--listen: %v", err)
				}
			}
			if publicURL != "" {
				if cfg.PublicURL, err = config.ParsePublicURL(publicURL); err != nil {
					return usage(cmd, "--public-url: %v", err)
				}
			}
			if err = a.serve(cmd.Context(), cfg); err != nil && cfg.LogJSON {
				a.logger(cfg).Error("cannot serve", "error", err)
				return exitError
			}
			return err
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "the `host:port` to listen on (default 127.0.0.1:8787)")
	cmd.Flags().StringVar(&publicURL, "public-url", "", "the outside `address`, if there is a proxy")
	return cmd
}

func (a *app) serve(ctx context.Context, cfg config.Config) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	log := a.logger(cfg)
	g := &greeter{app: a, log: log, logOnly: cfg.LogJSON, greeted: map[string]bool{}}
	opts := server.Options{
		Config: cfg, Version: version().Version, Logger: log, StepEnviron: a.withoutTokens(os.Environ(), cfg.Token),
		OnStatus:       func(status mediation.Status) { g.platform(ctx, status) },
		LoadRules:      a.rereadRules,
		OnSkillsChange: func() { relinkSkills(cfg.Home, log) },
	}
	for _, p := range a.platforms {
		known := mediation.Platform{Name: p.Name, Title: p.Title}
		opts.Platforms = append(opts.Platforms, known)
		settings := cfg.PlatformSettings(p.Name)
		if !p.Enabled(settings) {
			continue
		}
		// A mistake in one platform's settings must not take the inbox and the others down.
		adapter, err := p.Open(settings, log)
		if err != nil {
			log.Error("platform cannot start", "platform", p.Name, "cause", err)
			opts.Misconfigured = append(opts.Misconfigured, mediation.Status{Platform: known, Problem: err.Error()})
			continue
		}
		opts.Adapters = append(opts.Adapters, adapter)
	}
	if g.server, err = server.Open(ctx, opts); err != nil {
		return err
	}
	if err := noteSkillsDir(cfg); err != nil {
		g.server.Close()
		return err
	}
	relinkSkills(cfg.Home, log)
	g.server.WarnOfUnknownNames(ctx)
	if err := g.inbox(ctx, cfg.Home, len(opts.Adapters)+len(opts.Misconfigured) > 0); err != nil {
		g.server.Close()
		return err
	}
	go reloadOn(ctx, hangups, g.server, stop)
	return g.server.Run(ctx)
}

func (a *app) logger(cfg config.Config) *slog.Logger {
	opts := &slog.HandlerOptions{Level: cfg.LogLevel, ReplaceAttr: maskAttr}
	if cfg.LogJSON {
		return slog.New(slog.NewJSONHandler(a.stderr, opts))
	}
	return slog.New(slog.NewTextHandler(a.stderr, opts))
}

// maskAttr is the last guard against a credential in the log.
func maskAttr(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
		attr.Value = slog.StringValue(mask.Text(attr.Value.String()))
	}
	return attr
}

// greeter tells whoever started the server how to get in.
type greeter struct {
	app    *app
	log    *slog.Logger
	server *server.Server
	// logOnly keeps everything but the log out of stderr, which a program parses.
	logOnly bool

	mu      sync.Mutex
	greeted map[string]bool
}

func (g *greeter) inbox(ctx context.Context, home string, hasChat bool) error {
	info := g.server.Info()
	link, err := store.Change(ctx, g.server.DB, func(tx *store.Tx) (admin.Login, error) {
		return admin.AsAdministrator(tx, g.server.Owner.Workspace).NewLogin("", info.PublicURL)
	})
	if err != nil {
		return err
	}
	var chat string
	if !hasChat {
		chat = "\nTo get cards in a chat app too: gateway platform add " + g.app.platforms[0].Name + "\n"
	}
	started := struct {
		URL   string      `json:"url"`
		Home  string      `json:"home"`
		Login admin.Login `json:"login"`
	}{info.URL, home, link}
	return g.app.printf(started, `The gateway is listening on %s, with its data in %s.

Open your inbox. The link works once; "gateway login" prints another:

  %s

Then ask from a second terminal:

  gateway ask "Deploy api to production?"
%s`, info.URL, home, link.URL, chat)
}

// platform offers a pairing code when a platform is first reached, unless the owner is paired there.
func (g *greeter) platform(ctx context.Context, status mediation.Status) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := status.Platform
	if status.Problem != "" || g.greeted[p.Name] {
		return
	}
	g.greeted[p.Name] = true
	bots := slices.DeleteFunc(g.server.Info().Bots, func(bot config.Bot) bool { return bot.Platform != p.Name })
	offer, err := store.Change(ctx, g.server.DB, func(tx *store.Tx) (admin.Pairing, error) {
		paired, err := directory.IdentitiesOf(tx, g.server.Owner.ID)
		onPlatform := func(who directory.Identity) bool { return who.Platform == p.Name }
		if err != nil || slices.ContainsFunc(paired, onPlatform) {
			return admin.Pairing{}, err
		}
		return admin.AsAdministrator(tx, g.server.Owner.Workspace).NewPairing(g.server.Owner, bots)
	})
	switch {
	case err != nil:
	case offer.Code != "":
		err = g.app.printf(offer, "%s\n", describePairing(offer))
	case !g.logOnly:
		g.app.progress("%s is paired with %s in %s. `gateway pair` adds another account.",
			g.server.Owner.Name, status.Account.Name, p.Title)
	}
	if err != nil && ctx.Err() == nil {
		g.log.Error("cannot offer a pairing code", "platform", p.Name, "error", err)
	}
}
