package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
)

// policyChange is what the flags or a file ask for. A file may be what --json printed.
type policyChange struct {
	Default  string             `json:"default"`
	Rules    []client.SkillRule `json:"rules"`
	Revision *int64             `json:"revision"`
	Expected *int64             `json:"expected_revision"`
}

type policyFlags struct {
	effect, file string
	rules        []string
	noRules      bool
	expected     int64
}

func (a *app) policyCommand() *cobra.Command {
	var (
		f      policyFlags
		change *policyChange
	)
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Show or set who may write which skills",
		Long: `Show or set which agents and members may write which skills. Owners always may.
The first rule that matches decides, or else the default. In a pattern, * stands for any text.

Flags change only what they name. A file replaces the whole policy, and is refused
if the policy has changed since the revision in it.`,
		Example: `  gateway skills policy
  gateway skills policy --default deny --rule 'allow,agent=codex,skill=docs-*' --expected-revision 0
  gateway skills policy --json > policy.json
  gateway skills policy --file policy.json`,
		Args: none,
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			change, err = f.change(cmd, a)
			return err
		},
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, _ []string) error {
			p, err := retry(ctx, firstCall, c.SkillPolicy)
			if err == nil && change != nil {
				if change.Rules != nil {
					p.Rules = change.Rules
				}
				p, err = c.SetSkillPolicy(ctx, client.NewSkillPolicy{
					Default: cmp.Or(change.Default, p.Default), Rules: p.Rules,
					ExpectedRevision: *cmp.Or(change.Expected, change.Revision, &p.Revision),
				})
			}
			if err != nil {
				return explain(err)
			}
			return a.print(p, describePolicy(p))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.effect, "default", "", "the `effect` where no rule matches: allow or deny")
	flags.StringArrayVar(&f.rules, "rule", nil,
		"a `rule` such as deny,skill=PATTERN,agent=PATTERN (or person=); repeat it to give all of them, in order")
	flags.BoolVar(&f.noRules, "no-rules", false, "remove every rule")
	flags.StringVar(&f.file, "file", "", "a JSON `file` with the whole policy; - reads stdin")
	flags.Int64Var(&f.expected, "expected-revision", 0,
		"refuse unless the policy is at this `revision` (default: the file's, or the one in force)")
	cmd.MarkFlagsMutuallyExclusive("file", "default")
	cmd.MarkFlagsMutuallyExclusive("file", "rule", "no-rules")
	return cmd
}

// change returns nil if the policy is only to be shown.
func (f policyFlags) change(cmd *cobra.Command, a *app) (*policyChange, error) {
	if err := refuseEmpty(cmd, "default", "file"); err != nil {
		return nil, err
	}
	change := &policyChange{Default: f.effect}
	showOnly := f.effect == "" && !given(cmd, "rule")
	hasRevision := given(cmd, "expected-revision")
	switch {
	case f.file != "":
		if err := change.read(cmd.Context(), a, f.file); err != nil {
			return nil, fmt.Errorf("--file %s: %w", f.file, err)
		}
	case f.noRules:
		change.Rules = []client.SkillRule{}
	case showOnly && hasRevision:
		return nil, usage(cmd, "--expected-revision goes with a change")
	case showOnly:
		return nil, nil //nolint:nilnil // as the comment says
	}
	for _, text := range f.rules {
		rule, ok := parseRule(text)
		if !ok {
			return nil, usage(cmd, "--rule takes allow or deny, and then each of skill=, "+
				"agent= and person= at most once, with commas between; not %q", text)
		}
		change.Rules = append(change.Rules, rule)
	}
	if hasRevision {
		change.Expected = &f.expected
	}
	return change, nil
}

// parseRule refuses an empty pattern, which would match everyone.
func parseRule(text string) (rule client.SkillRule, ok bool) {
	parts := strings.Split(text, ",")
	rule.Effect = strings.TrimSpace(parts[0])
	fields := map[string]*string{"skill": &rule.Skill, "agent": &rule.Agent, "person": &rule.Person}
	for _, part := range parts[1:] {
		name, pattern, _ := strings.Cut(part, "=")
		field, pattern := fields[strings.TrimSpace(name)], strings.TrimSpace(pattern)
		if field == nil || *field != "" || pattern == "" {
			return rule, false
		}
		*field = pattern
	}
	return rule, rule.Effect == "allow" || rule.Effect == "deny"
}

func (p *policyChange) read(ctx context.Context, a *app, file string) error {
	data, err := a.readText(ctx, file)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a misspelt key would widen its rule
	if err := decoder.Decode(p); errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	} else if err != nil {
		return fmt.Errorf("it is not a policy in JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the policy")
	}
	if p.Default == "" {
		return errors.New(`"default" is missing`)
	}
	if p.Rules == nil {
		p.Rules = []client.SkillRule{}
	}
	return nil
}

func describePolicy(p client.SkillPolicy) string {
	text := fmt.Sprintf("Revision %d. The default is %s.", p.Revision, p.Default)
	if len(p.Rules) == 0 {
		return text + " There are no rules."
	}
	rows := newTable("RULE", "EFFECT", "SKILL", "WHO")
	for i, r := range p.Rules {
		who := "anyone"
		if r.Agent != "" {
			who = "agent " + r.Agent
		} else if r.Person != "" {
			who = "person " + r.Person
		}
		rows.add(i+1, r.Effect, cmp.Or(r.Skill, "*"), who)
	}
	return text + "\n\n" + rows.String()
}
