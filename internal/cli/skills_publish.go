package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/skills/skillfile"
)

func (a *app) publishCommand() *cobra.Command {
	var (
		spec     client.NewSkill
		expected int64
	)
	cmd := &cobra.Command{
		Use:   "publish DIR",
		Short: "Publish a folder with a SKILL.md as a new version",
		Long: `Publish a folder with a SKILL.md as a new version of the skill that it names.
Unchanged files make no version. A bad package is refused whole.`,
		Example: `  gateway skills publish ./release-notes
  gateway skills publish ./release-notes --expected-version 3`,
		Args: one("DIR"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if given(cmd, "expected-version") {
				spec.ExpectedVersion = &expected
			}
			return refuseEmpty(cmd, "task")
		},
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			return a.publish(ctx, c, args[0], spec)
		}),
	}
	cmd.Flags().Int64Var(&expected, "expected-version", 0,
		"refuse unless this `version` is the newest; 0 means that the skill is new")
	cmd.Flags().StringVar(&spec.TaskID, "task", "",
		"with an agent's token: the `id` of its task (default: one just for this)")
	return cmd
}

func (a *app) publish(ctx context.Context, c *client.Client, dir string, spec client.NewSkill) error {
	files, err := skillfile.Read(dir)
	if err != nil {
		return err
	}
	spec.Files = make([]client.NewSkillFile, len(files))
	for i, f := range files {
		// Base64 always fits the body's limit, which text that JSON must escape may not.
		content := client.SkillContent{Base64: f.Data}
		if len(f.Data) == 0 {
			content = client.ContentOf(nil)
		}
		spec.Files[i] = client.NewSkillFile{Path: f.Path, SkillContent: content, Executable: f.Executable}
	}
	key := rand.Text()
	isAgent := strings.HasPrefix(c.Token, "gwa_")
	if isAgent && spec.TaskID == "" {
		t, err := retry(ctx, firstCall, bind2(c.StartTask, client.NewTask{Title: "Publish a skill", Quiet: true}, key))
		if err != nil {
			return err
		}
		spec.TaskID = t.ID
		defer func() {
			if _, err := retry(ctx, laterCall, bind2(c.FinishTask, t.ID, client.Finish{Force: true})); err != nil {
				a.progress("The task %s was not finished: %v.", t.ID, err)
			}
		}()
	}
	s, err := retry(ctx, firstCall, bind2(c.PublishSkill, spec, key))
	if refusal, ok := errors.AsType[*client.Error](err); ok && len(refusal.Fields) > 0 {
		return fmt.Errorf("%s is not published: %w", filepath.Clean(dir), err)
	} else if err != nil {
		return err
	}
	if len(s.Installations) == 0 {
		a.progress("`gateway skills install %s` installs it.", s.Name)
	}
	return a.printf(s, "%s is at version %d.", s.Name, s.Version)
}

// agentSign is a variable that something other than a person sets for its shell.
type agentSign struct {
	variable string
	// agent is the name under which `connect` saves its token, if it has one.
	agent string
}

func insideAgent() (agentSign, bool) {
	signs := []agentSign{{variable: setup.StepVariable}}
	for _, agent := range coding.All {
		signs = append(signs, agentSign{agent.ShellVariable, agent.Name})
	}
	for _, sign := range append(signs, agentSign{variable: agents.BridgedVariable}) {
		if os.Getenv(sign.variable) != "" {
			return sign, true
		}
	}
	return agentSign{}, false
}

// publishingAgent returns an agent's client for the home's server. A version in the
// owner's name would pass the policy, and be installed unasked by automatic updates.
func (a *app) publishingAgent(cmd *cobra.Command, cfg config.Config, sign agentSign) (*client.Client, error) {
	if given(cmd, "person", "workspace") {
		return nil, usage(cmd, "%s is set, so an agent publishes, and --person and --workspace do not apply; "+
			"GATEWAY_TOKEN can name another", sign.variable)
	}
	if sign.agent != "" {
		saved, err := loadConnection(cfg.Home, sign.agent)
		if err != nil {
			return nil, err
		}
		if saved.URL == "" {
			cfg.Token = saved.Token
		}
	}
	a.progress("%s is set, so this counts as an agent's version.", sign.variable)
	return clientFor(cfg)
}
