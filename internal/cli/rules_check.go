package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	strictjson "github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

type sampleFlags struct {
	agent, tool, input, script, file string
	labels                           []string
	request                          client.NewRequest
}

// ruleCheck is what would become of a sample request.
type ruleCheck struct {
	Missed []missedRule `json:"missed,omitempty"`
	Rule   string       `json:"rule,omitempty"`
	// Doubt says why the rule's expression could not be checked, which counts as meeting it.
	Doubt string `json:"doubt,omitempty"`
	// Outcome is approved, denied, pending or refused, and empty if there was no sample.
	Outcome     string   `json:"outcome,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	Asked       []string `json:"asked,omitempty"`
	Quorum      int      `json:"quorum,omitempty"`
	Barred      []string `json:"barred,omitempty"`
	EscalatesTo []string `json:"escalates_to,omitempty"`
	Unknown     []string `json:"unknown_names,omitempty"`

	met *rule.Rule
}

type missedRule struct {
	Rule      string `json:"rule"`
	Line      int    `json:"line"`
	Condition string `json:"condition"`
	Why       string `json:"why"`
}

const refusedOutcome = "refused"

func (a *app) checkRulesCommand() *cobra.Command {
	var f sampleFlags
	cmd := &cobra.Command{
		Use:   "check [flags] [-- PROGRAM ARGUMENTS...]",
		Short: "Say which rule a sample request meets, and who would be asked",
		Long: `Say which rule a sample request meets, why each earlier one does not, and who
would be asked. Nobody is asked, and nothing is run. With no sample, it only
looks for names in the rules that the gateway does not know.

With --since, it lists the past requests that the file would have decided
otherwise, or put to other people.

Exit status: 0, or 1 if a name is not known or the request would be refused.`,
		Example: `  gateway rules check
  gateway rules check --agent ci --label env=production --requested-by owner -- ./deploy
  gateway rules check --agent claude-code --script 'git fetch && git push --force'
  gateway rules check --tool refund --input '{"amount": 20}'
  gateway rules check --agent ci --file request.json
  gateway rules check --since 30d`,
		RunE: func(cmd *cobra.Command, argv []string) error { return a.checkRules(cmd, &f, argv) },
	}
	addWorkspaceFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.agent, "agent", "cli", "the `name` of the agent that asks")
	flags.StringVar(&f.tool, "tool", "", "the full `name` of the tool that it wants to call")
	flags.StringVar(&f.input, "input", "", "the tool's input, as `JSON`")
	flags.StringVar(&f.script, "script", "", "the shell `script` that the tool runs; the tool is then Bash by default")
	flags.StringArrayVar(&f.labels, "label", nil, "a `NAME=VALUE`; may be repeated")
	flags.StringSliceVar(&f.request.To, "to", nil, "the `names` that the agent gives")
	flags.IntVar(&f.request.Quorum, "quorum", 0, "the `number` of approvals that the agent asks for")
	flags.StringVar(&f.request.RequestedBy, "requested-by", "", "the `name` or alias on whose behalf it asks")
	flags.StringVar(&f.file, "file", "", "a `file` with the body of POST /v1/requests; - reads stdin")
	flags.String("since", "", "try the requests made since an `age` such as 30d, or a date, instead of a sample")
	for _, name := range sampleParts {
		cmd.MarkFlagsMutuallyExclusive("file", name)
		cmd.MarkFlagsMutuallyExclusive("since", name)
	}
	cmd.MarkFlagsMutuallyExclusive("since", "file")
	cmd.MarkFlagsMutuallyExclusive("input", "script")
	return cmd
}

var sampleParts = []string{"tool", "input", "script", "label", "to", "quorum", "requested-by"}

func (a *app) checkRules(cmd *cobra.Command, f *sampleFlags, argv []string) error {
	cfg, err := a.configWithRules()
	if err != nil {
		return err
	}
	if given(cmd, "since") {
		return a.replayRules(cmd, cfg.Rules, argv)
	}
	draft, err := f.draft(cmd, a, argv)
	if err != nil {
		return err
	}
	sampled := len(argv) > 0 || given(cmd, "agent", "file") || given(cmd, sampleParts...)
	rules := cfg.Rules
	check, err := administer(a, cmd, reading, func(team admin.Administrator) (c ruleCheck, err error) {
		c.Unknown, err = admin.Rules(rules).UnknownNames(team.Tx)
		if err != nil || !sampled {
			return c, err
		}
		agent, err := team.FindAgent(f.agent)
		if fault.Is(err, fault.NotFound) {
			a.progress("There is no agent named %q yet; it is taken to have no owner.", f.agent)
			agent, err = directory.Agent{Workspace: team.Workspace, Name: f.agent}, nil
		}
		if err == nil {
			err = c.rehearse(team.Tx, rules, agent, draft)
		}
		return c, err
	})
	if err != nil {
		return err
	}
	failed := len(check.Unknown) > 0 || check.Outcome == refusedOutcome
	return a.printAndExit(check, card.Reveal(strings.Join(check.lines(), "\n")), deniedIf(failed))
}

func (f *sampleFlags) draft(cmd *cobra.Command, a *app, argv []string) (d consent.Draft, err error) {
	r := f.request
	switch {
	case f.file != "" && len(argv) > 0:
		return d, usage(cmd, "--file goes with no program")
	case len(argv) == 1 && strings.Contains(argv[0], " ") && cmd.ArgsLenAtDash() < 0:
		return d, usage(cmd, "give a shell script with --script, or a program and its arguments after --")
	case f.input != "" && f.tool == "":
		return d, usage(cmd, "--input needs --tool")
	case f.file != "":
		if r, err = a.readSample(cmd, f.file); err != nil {
			return d, err
		}
	case len(argv) > 0:
		r.Command = &client.Command{Argv: argv}
	}
	if f.tool != "" || f.script != "" {
		r.Tool = &client.Tool{Name: cmp.Or(f.tool, "Bash")}
	}
	if f.input != "" {
		r.Tool.Input = json.RawMessage(f.input)
	}
	if f.script != "" {
		r.Tool.Input, _ = json.Marshal(map[string]string{"command": f.script}) // a map of strings cannot fail
	}
	c := consent.Content{
		Kind: r.Kind, Title: cmp.Or(r.Title, "Sample"),
		Tool: (*consent.Tool)(r.Tool), Command: (*consent.Command)(r.Command),
		Labels: map[string]string{}, To: r.To, Quorum: r.Quorum, RequestedBy: r.RequestedBy, AlwaysAsk: r.AlwaysAsk,
		Attended: r.Attended, Origin: (*consent.Origin)(r.Origin), Fields: r.Fields,
	}
	for _, label := range f.labels {
		name, value, ok := strings.Cut(label, "=")
		if !ok {
			return d, usage(cmd, "--label takes NAME=VALUE, not %q", label)
		}
		c.Labels[name] = value
	}
	if r.Labels != nil {
		c.Labels = r.Labels
	}
	if len(r.Questions) > 0 {
		questions, _ := json.Marshal(r.Questions) // they were read from JSON
		if err := json.Unmarshal(questions, &c.Questions); err != nil {
			return d, err
		}
	}
	return consent.NewDraft(c, 0)
}

func (a *app) readSample(cmd *cobra.Command, path string) (r client.NewRequest, err error) {
	data, err := a.readText(cmd.Context(), path)
	if err != nil {
		return r, err
	}
	if err := strictjson.Unmarshal(data, &r, strictjson.RejectUnknownMembers(true)); err != nil {
		return r, fmt.Errorf("%s is not the JSON of a request: %w", path, err)
	}
	if r.TaskID != "" {
		a.progress("task_id is left aside; unless a rule says whom to ask, the task's people would be asked.")
	}
	return r, nil
}

func (c *ruleCheck) rehearse(tx *store.Tx, all rule.List, agent directory.Agent, d consent.Draft) error {
	key, err := directory.WorkspaceKey(tx, agent.Workspace)
	if err != nil {
		return err
	}
	rules := slices.DeleteFunc(slices.Clone(all), func(r rule.Rule) bool { return r.Workspace != key })
	got, err := consent.Rehearse(tx, rules, agent, d)
	for i, key := range got.Misses {
		why := whyMissed(rules[i], key, got.Sample)
		c.Missed = append(c.Missed, missedRule{rules[i].Name, rules[i].Line, key, why})
	}
	c.met = got.Rule
	if c.met != nil {
		c.Rule = c.met.Name
		if doubt := c.met.Doubt(got.Sample); doubt != nil {
			c.Doubt = doubt.Error()
		}
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		c.Outcome, c.Reason = refusedOutcome, refusal.Message
		return nil
	}
	c.Outcome = string(got.State)
	if err != nil || got.State != consent.Pending {
		return err
	}
	people, err := directory.People(tx, agent.Workspace)
	for _, p := range people {
		if slices.Contains(got.Terms.Barred, p.ID) {
			c.Barred = append(c.Barred, p.Name)
		}
	}
	c.Quorum = max(got.Terms.Quorum, 1)
	c.Asked = got.Audience.Names(people)
	c.EscalatesTo = got.Terms.EscalateTo.Names(people)
	return err
}

func whyMissed(r rule.Rule, key string, sample rule.Sample) string {
	doubt := r.Doubt(sample)
	switch want := condition(r, key); {
	case key == "kind":
		return "questions are only routed"
	case key == "when" && doubt != nil:
		return "it cannot be checked, since " + doubt.Error()
	case key == "when":
		return "it wants " + r.When.Text
	case want == "":
		return "it names no command, and the request also has one"
	case key == "command" && r.Action == rule.Allow:
		return "it wants a plain command that runs nothing but " + want
	default:
		return "it wants the " + key + " " + want
	}
}

func (c *ruleCheck) lines() (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, m := range c.Missed {
		say("Not %q (line %d): %s.", m.Rule, m.Line, m.Why)
	}
	if c.met != nil {
		say("Meets %q (line %d): %s.", c.Rule, c.met.Line, strings.TrimSuffix(effect(*c.met), "."))
	} else if c.Outcome != "" {
		say("Meets no rule.")
	}
	if c.Doubt != "" {
		say("It counts as met because it cannot be checked: %s.", c.Doubt)
	}
	switch c.Outcome {
	case "":
	case refusedOutcome:
		say("It would be refused: %s.", c.Reason)
	case string(consent.Pending):
		say("Asked: %s. Approvals needed: %d.", strings.Join(c.Asked, ", "), c.Quorum)
	default:
		say("It would be %s at once, and nobody asked.", c.Outcome)
	}
	if len(c.Barred) > 0 {
		say("May not approve: %s.", strings.Join(c.Barred, ", "))
	}
	if len(c.EscalatesTo) > 0 {
		say("Asked too, after %s: %s.", c.met.EscalateAfter, strings.Join(c.EscalatesTo, ", "))
	}
	for _, unknown := range c.Unknown {
		say("Not known: %s.", unknown)
	}
	if len(lines) == 0 {
		say("Every name in the rules is known.")
	}
	return lines
}
