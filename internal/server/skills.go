package server

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/skills/setup/model"
	"github.com/gateway/gateway/store"
)

const hostFile = "host"

// SkillsDir returns where a gateway installs skills.
func SkillsDir(cfg config.Config) string {
	return cmp.Or(cfg.SkillsDir, filepath.Join(cfg.Home, "skills"))
}

// hostName is the machine's name when its home was first served. Laptops and containers
// change theirs, and would then disown their installations.
// Replicas on one machine each have their own skills, and so their own name.
func hostName(home string, replica bool) (string, error) {
	path := filepath.Join(home, hostFile)
	saved, err := os.ReadFile(path)
	if name := strings.TrimSpace(string(saved)); name != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return name, err
	}
	name, _ := os.Hostname()
	if name = cmp.Or(name, "localhost"); replica {
		name += "-" + store.Fingerprint(home)[:4]
	}
	return name, config.WriteFile(path, []byte(name+"\n"))
}

func (s *Server) addSkills() error {
	cfg := s.opts.Config
	host, err := hostName(cfg.Home, s.DB.Shared())
	if err != nil {
		return err
	}
	s.skills = skills.NewService(s.DB, skills.Options{
		Consent: s.consent, Follower: setup.Follower{}, Host: host, Dir: SkillsDir(cfg), Locks: RunLocks(cfg.Home),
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
