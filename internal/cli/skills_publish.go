package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/skillfile"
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
			if cmd.Flags().Changed("expected-version") {
				spec.ExpectedVersion = &expected
			}
			return refuseEmpty(cmd, "task")
		},
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			return a.publish(ctx, c, args[0], spec)
		}),
	}
	cmd.Flags().Int64Var(&expected, "expected-version", 0, "refuse unless this `version` is the newest; 0 means that the skill is new")
	cmd.Flags().StringVar(&spec.TaskID, "task", "", "with an agent's token: the `id` of its task (default: one just for this)")
	return cmd
}

func (a *app) publish(ctx context.Context, c *client.Client, dir string, spec client.NewSkill) (err error) {
	files, err := skillfile.Read(dir)
	if err != nil {
		return err
	}
	spec.Files = make([]client.NewSkillFile, len(files))
	for i, f := range files {
		// Base64 always fits the body's limit, which text that JSON must escape may not.
		spec.Files[i] = client.NewSkillFile{Path: f.Path, SkillContent: client.SkillContent{Base64: f.Data}, Executable: f.Executable}
		if len(f.Data) == 0 {
			spec.Files[i].SkillContent = client.ContentOf(nil)
		}
	}
	key := rand.Text()
	if isAgent(c) && spec.TaskID == "" {
		t, err := persist(ctx, func(ctx context.Context) (client.Task, error) {
			return c.StartTask(ctx, client.NewTask{Title: "Publish a skill", Quiet: true}, key)
		})
		if err != nil {
			return err
		}
		spec.TaskID = t.ID
		defer a.finishOwnTask(ctx, c, t.ID)
	}
	s, err := persist(ctx, func(ctx context.Context) (client.Skill, error) { return c.PublishSkill(ctx, spec, key) })
	if refusal, ok := errors.AsType[*client.Error](err); ok && len(refusal.Fields) > 0 {
		return fmt.Errorf("%s is not published: %w", filepath.Clean(dir), err)
	} else if err != nil {
		return err
	}
	if len(s.Installations) == 0 {
		a.progress("`gateway skills install %s` installs it.", s.Name)
	}
	return result(a, s, "%s is at version %d.", s.Name, s.Version)
}

func (a *app) finishOwnTask(ctx context.Context, c *client.Client, id string) {
	_, err := followUp(ctx, func(ctx context.Context) (client.Task, error) {
		return c.FinishTask(ctx, id, client.Finish{Force: true})
	})
	if err != nil {
		a.progress("The task %s was not finished: %v.", id, err)
	}
}
