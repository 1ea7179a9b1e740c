package doctor

import (
	"context"
	"slices"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/metrics"
	"github.com/gateway/gateway/mediation"
)

// Platforms checks the settings of each platform, and that the home's gateway, if
// it is running, has the same. It returns the names of those that are on, here or there.
func (r *Report) Platforms(ctx context.Context, cfg config.Config, all []mediation.Driver) (on []string) {
	var served []string
	info, err := config.Running(cfg.Home)
	if err == nil {
		// Info names only the bots that this replica has reached.
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		served, err = metrics.PlatformsOn(callCtx, info)
	}
	for _, p := range all {
		settings := cfg.PlatformSettings(p.Name)
		isServed := slices.Contains(served, p.Name)
		switch {
		case p.Enabled(settings):
			r.platform(ctx, p, settings, info.Bots, err == nil && !isServed)
		case isServed:
			r.Add(p.Name, Skipped, "the running gateway has "+p.Title+" on, but its token is not set in this shell", "")
		default:
			continue
		}
		on = append(on, p.Name)
	}
	if len(on) == 0 {
		r.Add("platforms", Warning, "none is on, so cards are only in the inbox",
			"Run `gateway platform add "+all[0].Name+"`.")
	}
	return on
}

func (r *Report) platform(
	ctx context.Context, p mediation.Driver, settings mediation.Settings, running []config.Bot, notServed bool,
) {
	save := "`gateway platform add " + p.Name + "`"
	restart := "Restart the gateway. If it does not get this shell's variables, " +
		"save the token first, with " + save + "."
	bot, err := p.Check(ctx, settings)
	other := slices.IndexFunc(running, func(b config.Bot) bool { return b.Platform == p.Name && b.Name != bot.Name })
	switch {
	case err != nil:
		r.Fail(p.Name, err.Error(), "Mend that, or save another token with "+save+". Then restart the gateway.")
	case notServed:
		r.Fail(p.Name,
			"the settings of "+bot.Name+" are good, but the running gateway has "+p.Title+" off", restart)
	case other >= 0:
		r.Add(p.Name, Warning,
			"the settings are for "+bot.Name+", but the running gateway has "+running[other].Name, restart)
	default:
		r.Pass(p.Name, "%s accepts the settings of %s", p.Title, bot.Name)
	}
}
