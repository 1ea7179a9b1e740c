package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/mediation/card"
)

func (a *app) listSkillsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [NAME]",
		Short: "List the skills, or the versions of one",
		Example: `  gateway skills list
  gateway skills list release-notes`,
		Args: optional("NAME"),
		RunE: a.withSkills(a.listSkills),
	}
}

func (a *app) listSkills(ctx context.Context, c *client.Client, args []string) error {
	if len(args) > 0 {
		return a.listVersions(ctx, c, args[0])
	}
	all, err := allPages(ctx, c.ListSkills)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return a.printf(list(all), "There are no skills. `gateway skills publish DIR` adds one.")
	}
	rows := newTable("NAME", "VERSION", "INSTALLED", "DESCRIPTION")
	for _, s := range all {
		var versions []string
		for _, i := range s.Installations {
			versions = append(versions, fmt.Sprint(i.Version))
		}
		about := []rune(strings.Join(strings.Fields(s.Description), " "))
		if len(about) > 70 {
			about = append(about[:69], '…')
		}
		installed := cmp.Or(strings.Join(versions, ", "), "-")
		rows.add(s.Name, s.Version, installed, string(about))
	}
	return a.print(list(all), rows.String())
}

func (a *app) listVersions(ctx context.Context, c *client.Client, name string) error {
	all, err := allPages(ctx, func(ctx context.Context, cursor string) (client.Page[client.Skill], error) {
		return c.SkillVersions(ctx, name, cursor)
	})
	if err != nil {
		return err
	}
	rows := newTable("VERSION", "PUBLISHED", "BY", "TASK")
	for _, s := range all {
		rows.add(s.Version, clock(s.CreatedAt), authorOf(s), cmp.Or(s.TaskID, "-"))
	}
	return a.print(list(all), rows.String())
}

func authorOf(s client.Skill) string { return fmt.Sprintf("%s (%s)", s.Author.Name, s.Author.Type) }

func (a *app) showSkillCommand() *cobra.Command {
	var version int64
	cmd := &cobra.Command{
		Use:   "show NAME [PATH]",
		Short: "Show a skill, or print one of its files",
		Long:  "Show a skill, or print one of its files. Into a file or a pipe, that is byte for byte.",
		Example: `  gateway skills show release-notes
  gateway skills show release-notes SKILL.md --version 2 > SKILL.md`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 {
				return usage(cmd, "give the skill's NAME, and perhaps the PATH of one file")
			}
			return nil
		},
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			if len(args) == 2 {
				return a.showSkillFile(ctx, c, args[0], args[1], version)
			}
			s, err := retry(ctx, firstCall, bind2(c.GetSkill, args[0], version))
			if err != nil {
				return err
			}
			return a.print(s, describeSkill(s))
		}),
	}
	cmd.Flags().Int64Var(&version, "version", 0, "the `number` of the version (default: the newest)")
	return cmd
}

func describeSkill(s client.Skill) string {
	facts := table{
		{"Skill:", fmt.Sprintf("%s, version %d", s.Name, s.Version)},
		{"For:", strings.Join(strings.Fields(s.Description), " ")},
		{"Published:", clock(s.CreatedAt) + " by " + authorOf(s)},
		{"Digest:", s.Digest},
	}
	for _, i := range s.Installations {
		text := fmt.Sprintf("version %d on %s by %s; updates: %s", i.Version, i.Host, i.Person, i.Mode)
		facts.add("Installed:", text)
	}
	files := newTable("FILE", "BYTES")
	for _, f := range s.Files {
		size := fmt.Sprint(f.Size)
		if f.Executable {
			size += ", executable"
		}
		files.add(f.Path, size)
	}
	return facts.String() + "\n\n" + files.String()
}

func (a *app) showSkillFile(ctx context.Context, c *client.Client, name, path string, version int64) error {
	f, err := retry(ctx, firstCall, func(ctx context.Context) (client.SkillFile, error) {
		return c.ReadSkillFile(ctx, name, path, version)
	})
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, f)
	}
	if f.Text == nil && a.toTerminal() {
		return fmt.Errorf("%s is binary; send the output to a file", f.Path)
	}
	_, err = io.WriteString(a.stdout, a.verbatim(string(f.Bytes())))
	return err
}

func (a *app) diffSkillCommand() *cobra.Command {
	var from, to int64
	cmd := &cobra.Command{
		Use:   "diff NAME",
		Short: "Show what changed between two versions of a skill",
		Example: `  gateway skills diff release-notes
  gateway skills diff release-notes --from 1 --to 3`,
		Args: one("NAME"),
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			changes, err := retry(ctx, firstCall, func(ctx context.Context) (client.Page[client.SkillChange], error) {
				return c.SkillDiff(ctx, args[0], from, to)
			})
			if err != nil {
				return err
			}
			var out strings.Builder
			for _, change := range changes.Items {
				if change.Binary {
					change.Summary += ", binary"
				}
				fmt.Fprintf(&out, "=== %s (%s)\n", card.RevealLine(change.Path), change.Summary)
				if change.Diff != "" {
					fmt.Fprintln(&out, strings.TrimSuffix(a.verbatim(change.Diff), "\n"))
				}
			}
			return a.print(changes, cmp.Or(strings.TrimSuffix(out.String(), "\n"), "Nothing differs."))
		}),
	}
	cmd.Flags().Int64Var(&from, "from", 0, "the older `version` (default: the one before --to)")
	cmd.Flags().Int64Var(&to, "to", 0, "the newer `version` (default: the newest)")
	return cmd
}
