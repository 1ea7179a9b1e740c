package server

import (
	"path/filepath"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/skills/setup/model"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/steering/speech"
)

// makeServices makes the core's services, each after those that it uses.
func (s *Server) makeServices() error {
	cfg, log := s.opts.Config, s.opts.Logger
	host, err := config.HostName(cfg.Home, s.DB.Shared())
	if err != nil {
		return err
	}
	machine := consent.Machine{Host: host, Dir: cfg.SkillsRoot(), FirstWorkspace: s.Owner.Workspace}
	rules, locks := consent.Rules{Set: s.rules}, config.RunLocks(cfg.Home)

	s.runs = runs.NewService(s.DB, runs.Options{Silence: cfg.RunSilence, Locks: locks, Rules: rules, Logger: log})
	s.consent = consent.NewService(s.DB, consent.Options{
		PendingLimit: cfg.PendingLimit, AskerTimeout: s.opts.AskerTimeout,
		Rules: rules, Runs: s.runs, Machine: machine, Logger: log,
	})
	s.skills = skills.NewService(s.DB, skills.Options{
		Consent: s.consent, Follower: setup.Follower{}, Disk: skills.Disk(machine), Locks: locks,
		OnChange: s.opts.OnSkillsChange, Logger: log,
	})
	opts := setup.Options{
		Consent: s.consent, Skills: s.skills, Dir: filepath.Join(cfg.Home, "setup"),
		Environ: s.opts.StepEnviron, Pulse: s.runs.Pulse(),
	}
	if cfg.ModelURL != "" && cfg.ModelName != "" {
		opts.Model = model.New(cfg.ModelURL, cfg.ModelName, cfg.ModelKey)
	}
	s.setup = setup.NewService(s.DB, opts)
	steer := steering.Options{Silence: cfg.TaskSilence, Fetch: mediation.Adapters(s.opts.Adapters).Fetch, Logger: log}
	if cfg.ModelTranscribe != "" {
		steer.Transcribe = speech.New(cfg.ModelURL, cfg.ModelTranscribe, cfg.ModelKey).Transcribe
	}
	s.steering = steering.NewService(s.DB, steer)
	return nil
}
