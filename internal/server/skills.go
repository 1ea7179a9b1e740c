package server

import (
	"path/filepath"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/skills/setup/model"
)

func (s *Server) addSkills() error {
	cfg := s.opts.Config
	host, err := config.HostName(cfg.Home, s.DB.Shared())
	if err != nil {
		return err
	}
	s.skills = skills.NewService(s.DB, skills.Options{
		Consent: s.consent, Follower: setup.Follower{}, Host: host, Dir: cfg.SkillsRoot(), Locks: config.RunLocks(cfg.Home),
		FirstWorkspace: s.Owner.Workspace, OnChange: s.opts.OnSkillsChange, Logger: s.opts.Logger,
	})
	opts := setup.Options{
		Consent: s.consent, Skills: s.skills, Dir: filepath.Join(cfg.Home, "setup"), Environ: s.opts.StepEnviron, Pulse: s.runs.Pulse(), Logger: s.opts.Logger,
	}
	if cfg.ModelURL != "" {
		opts.Model = model.New(cfg.ModelURL, cfg.ModelName, cfg.ModelKey)
	}
	s.setup = setup.NewService(s.DB, opts)
	s.consent.Extend(s.skills)
	s.consent.Extend(s.setup)
	return nil
}
