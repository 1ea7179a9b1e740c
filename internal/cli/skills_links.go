package cli

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/agents/connect"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/skills"
)

// skillsDirFile names the folder in which the server installs, if that is not the
// default. The shell that runs `connect` may not have the server's variables.
func skillsDirFile(home string) string { return filepath.Join(home, "skills-dir") }

func noteSkillsDir(cfg config.Config) error {
	if cfg.SkillsDir == "" {
		return os.RemoveAll(skillsDirFile(cfg.Home))
	}
	dir, err := filepath.Abs(cfg.SkillsDir)
	if err != nil {
		return err
	}
	return config.WriteFile(skillsDirFile(cfg.Home), []byte(dir))
}

func skillsRoot(home string) string {
	noted, _ := os.ReadFile(skillsDirFile(home))
	return config.Config{Home: home, SkillsDir: string(noted)}.SkillsRoot()
}

// relinkSkills shows each connected agent what is installed now.
func relinkSkills(home string, log *slog.Logger) {
	for _, name := range coding.Connectable() {
		linked, err := connect.RelinkSkills(agentFolder(home, name), skillsRoot(home))
		if err != nil {
			linked.Problems = append(linked.Problems, err.Error())
		}
		for _, problem := range linked.Problems {
			log.Warn("an agent cannot see a skill", "agent", name, "cause", problem)
		}
	}
}

func (c *connecting) linkSkills(now connection) error {
	if now.URL != "" {
		c.say("Skills are installed on the gateway's machine, so none is linked here. " +
			"The agent can read them through its MCP tools.")
		return c.unlinkSkills()
	}
	within, err := administer(c.app, c.cmd, creating, func(team admin.Administrator) (string, error) {
		first, err := directory.Bootstrap(team.Tx)
		return skills.Disk{FirstWorkspace: first.Workspace}.Folder(cmp.Or(now.Workspace, team.Workspace), ""), err
	})
	if err != nil {
		return err
	}
	linked, err := c.setup.LinkSkills(skillsRoot(c.setup.Home), within)
	if err != nil {
		return err
	}
	c.skills = &linked
	if len(linked.Skills) > 0 {
		c.say("Linked the installed skills in %s: %s", linked.Folder, strings.Join(linked.Skills, ", "))
	} else {
		c.say("Skills that you install will be linked in %s", linked.Folder)
	}
	for _, problem := range linked.Problems {
		c.say("  %s", problem)
	}
	return nil
}

func (c *connecting) unlinkSkills() error {
	removed, err := c.setup.UnlinkSkills()
	if len(removed.Skills) > 0 {
		c.say("Removed the links to skills from %s: %s", removed.Folder, strings.Join(removed.Skills, ", "))
	}
	return err
}
