package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/rule"
)

type listedRule struct {
	Name      string `json:"name"`
	Line      int    `json:"line"`
	Workspace string `json:"workspace"`
	When      string `json:"when"`
	Action    string `json:"action"`
	Then      string `json:"then"`
}

func (a *app) rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "List the rules in gateway.toml, and try a request against them",
		Long: `List the rules in gateway.toml, in the order in which they are tried.
A running gateway follows the rules as they were when it started, or at "gateway rules reload".`,
		Example: `  gateway rules
  gateway rules check --agent ci --label env=production -- ./deploy`,
		RunE: a.listRules,
	}
	return withList(cmd, "List the rules", a.checkRulesCommand(), a.reloadRulesCommand())
}

// configWithRules is config for a command that uses the rules, whose expressions must then be sound.
func (a *app) configWithRules() (config.Config, error) {
	cfg, err := a.config()
	if err == nil {
		err = cfg.CheckRules()
	}
	return cfg, err
}

func (a *app) listRules(*cobra.Command, []string) error {
	cfg, err := a.configWithRules()
	if err != nil {
		return err
	}
	var all []listedRule
	rows := newTable("LINE", "NAME", "WORKSPACE", "WHEN", "THEN")
	for _, r := range cfg.Rules {
		var conditions []string
		for _, name := range []string{"agent", "tool", "command", "labels"} {
			if text := condition(r, name); text != "" {
				conditions = append(conditions, name+" "+text)
			}
		}
		if r.When != nil {
			conditions = append(conditions, strings.Join(strings.Fields(r.When.Text), " "))
		}
		when := cmp.Or(strings.Join(conditions, "; "), "always")
		l := listedRule{r.Name, r.Line, r.Workspace, when, r.Action, effect(r)}
		all = append(all, l)
		rows.add(l.Line, l.Name, l.Workspace, l.When, l.Then)
	}
	if len(all) == 0 {
		return a.printf(list(all), "There are no rules in gateway.toml, so a person is asked about everything.")
	}
	return a.print(list(all), rows.String())
}

// condition says what a rule wants under one key.
func condition(r rule.Rule, key string) string {
	if key != "labels" {
		return strings.Join(map[string][]string{"agent": r.Agents, "tool": r.Tools, "command": r.Commands}[key], " or ")
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		pairs = append(pairs, name+"="+r.Labels[name])
	}
	return strings.Join(pairs, " and ")
}

func effect(r rule.Rule) string {
	if r.Action != rule.Route {
		return strings.TrimSuffix(r.Action+": "+r.Reason, ": ")
	}
	text := "ask " + cmp.Or(strings.Join(r.To, ", "), "as usual")
	if r.Quorum > 1 {
		text += fmt.Sprintf("; quorum %d", r.Quorum)
	}
	if r.NoSelfApproval {
		text += "; no self-approval"
	}
	if r.RemindAfter > 0 {
		text += "; remind after " + r.RemindAfter.String()
	}
	if r.EscalateAfter > 0 {
		text += fmt.Sprintf("; escalate to %s after %s", strings.Join(r.EscalateTo, ", "), r.EscalateAfter)
	}
	return text
}
