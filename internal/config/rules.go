package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/rule"
)

const (
	rulesTable  = "rules"
	groupsTable = "groups"
	groupPrefix = "group:"
	maxRuleText = 200
)

func (e entry) table() string {
	table, _, _ := strings.Cut(e.section, ".")
	return table
}

func (e entry) aboutRules() bool {
	return e.table() == rulesTable || e.section == groupsTable || e.key == key{name: rulesTable}
}

// readRules reads the rules and groups among a file's entries. An error starts with a line number.
func readRules(entries []entry) (rules rule.List, problems []error) {
	groups := map[string][]string{}
	for _, e := range entries {
		var err error
		switch {
		case e.section == groupsTable:
			err = e.addGroup(groups)
		case e.key == key{name: rulesTable}:
			err = errors.New("start each rule with [[rules]], on a line of its own")
		case e.table() != rulesTable:
		case e.isHeader && e.section == rulesTable:
			rules = append(rules,
				rule.Rule{Name: fmt.Sprintf("rule %d", len(rules)+1), Line: e.line, Workspace: "default"})
		case len(rules) == 0:
			return nil, []error{fmt.Errorf("%d: start each rule with [[rules]], in double brackets", e.line)}
		default:
			err = e.setIn(&rules[len(rules)-1])
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%d: %w", e.line, err))
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	named := map[string]bool{}
	for i := range rules {
		r := &rules[i]
		err := completeRule(r, groups)
		if named[r.Name] {
			err = errors.New("another rule has this name")
		}
		named[r.Name] = true
		if err != nil {
			problems = append(problems, fmt.Errorf("%d: rule %q: %w", r.Line, r.Name, err))
		}
	}
	return rules, problems
}

func (e entry) addGroup(groups map[string][]string) (err error) {
	name := strings.ToLower(e.name)
	switch _, taken := groups[name]; {
	case e.isHeader:
		return errors.New(`write [groups] in single brackets, and then name = ["person", "person"]`)
	case taken:
		return fmt.Errorf("%s: another group has this name", e.key)
	}
	groups[name], err = e.names()
	isGroup := func(member string) bool { return strings.HasPrefix(strings.ToLower(member), groupPrefix) }
	if slices.ContainsFunc(groups[name], isGroup) {
		return fmt.Errorf("%s: a group cannot hold another group", e.key)
	}
	return err
}

// values returns a list, or a single text as a list of one. Empty texts are refused: they would match everything.
func (e entry) values() ([]string, error) {
	values := e.list
	if !e.isList {
		values = []string{e.text}
	}
	if len(values) == 0 || slices.Contains(values, "") || strings.ContainsRune(strings.Join(values, ""), '\uFFFD') {
		return nil, fmt.Errorf("%s: want a text, or a list of texts, none of them empty, in UTF-8", e.key)
	}
	return values, nil
}

// names is values, with each text split at commas.
func (e entry) names() (names []string, err error) {
	values, err := e.values()
	for name := range strings.SplitSeq(strings.Join(values, ","), ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			names = append(names, name)
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s: want at least one name", e.key)
	}
	return names, err
}

func (e entry) setIn(r *rule.Rule) (err error) {
	values, err := e.values()
	label, isLabel := strings.CutPrefix(e.section+"."+e.name, rulesTable+".labels.")
	switch {
	case err != nil:
		return err
	case isLabel && !e.isList:
		if r.Labels == nil {
			r.Labels = map[string]string{}
		}
		r.Labels[label] = e.text
		return nil
	case isLabel || e.name == "labels":
		return errors.New(`write labels as labels = { name = "value" }`)
	}
	switch e.section + "." + e.name {
	case "rules.agent":
		r.Agents, err = e.names()
	case "rules.tool":
		r.Tools, err = e.names()
	case "rules.command":
		for _, pattern := range values {
			r.Commands = append(r.Commands, strings.Join(strings.Fields(pattern), " "))
		}
	case "rules.when":
		r.When, err = e.expression()
	case "rules.to":
		r.To, err = e.names()
	case "rules.escalate_to":
		r.EscalateTo, err = e.names()
	default:
		return e.apply(ruleSettings(r))
	}
	return err
}

func (e entry) expression() (*rule.When, error) {
	if e.isList {
		return nil, fmt.Errorf("%s: want one expression; join several with && or ||", e.key)
	}
	return rule.NewWhen(strings.TrimFunc(e.exact, isPadding), e.line), nil
}

// CheckRules names each expression that is wrong. Load leaves that out, since every hook would pay for it.
func (c Config) CheckRules() error {
	var problems []error
	for _, r := range c.Rules {
		if r.When == nil {
			continue
		}
		if err := r.When.Check(); err != nil {
			path := SettingsPath(c.Home)
			problems = append(problems, fmt.Errorf("%s:%d: rule %q: when: %w", path, r.When.Line, r.Name, err))
		}
	}
	return errors.Join(problems...)
}

// ruleSettings lists a rule's keys. Those that take lists are here only to be suggested.
func ruleSettings(r *rule.Rule) []setting {
	settings := []setting{
		field(rulesTable, "name", &r.Name, shortText),
		field(rulesTable, "workspace", &r.Workspace, shortText),
		field(rulesTable, "action", &r.Action, shortText),
		field(rulesTable, "reason", &r.Reason, shortText),
		field(rulesTable, "quorum", &r.Quorum, parseCount),
		field(rulesTable, "self_approval", &r.NoSelfApproval, func(text string) (bool, error) {
			allowed, err := parseBool(text)
			return !allowed, err
		}),
		field(rulesTable, "remind_after", &r.RemindAfter, parseDelay),
		field(rulesTable, "escalate_after", &r.EscalateAfter, parseDelay),
	}
	for _, name := range []string{"agent", "tool", "command", "labels", "when", "to", "escalate_to"} {
		settings = append(settings, setting{key: key{rulesTable, name}})
	}
	return settings
}

func shortText(text string) (string, error) {
	if len(text) > maxRuleText {
		return "", fmt.Errorf("is longer than the limit of %d bytes", maxRuleText)
	}
	return text, nil
}

func completeRule(r *rule.Rule, groups map[string][]string) (err error) {
	routes := len(r.To)+len(r.EscalateTo)+r.Quorum > 0 || r.NoSelfApproval || r.RemindAfter+r.EscalateAfter > 0
	r.Action = strings.ToLower(r.Action)
	if r.Action == "ask" || r.Action == "" && routes {
		r.Action = rule.Route
	}
	r.Workspace = strings.ToLower(r.Workspace)
	for i := range r.Agents {
		r.Agents[i] = strings.ToLower(r.Agents[i])
	}
	switch {
	case r.Action != rule.Allow && r.Action != rule.Deny && r.Action != rule.Route:
		return errors.New(`it needs action = "allow", "deny" or "route"`)
	case r.Action != rule.Route && routes:
		return errors.New(`to, quorum, self_approval, reminders and escalation go only with action = "route"`)
	case r.Action == rule.Allow && len(r.Agents)+len(r.Tools)+len(r.Commands)+len(r.Labels) == 0 && r.When == nil:
		return errors.New(`it would allow everything; if that is meant, write agent = "*"`)
	case (r.EscalateAfter > 0) != (len(r.EscalateTo) > 0):
		return errors.New("escalate_after and escalate_to go together")
	case r.EscalateAfter > 0 && r.RemindAfter >= r.EscalateAfter:
		return errors.New("remind_after must be shorter than escalate_after")
	case strings.ContainsAny(strings.Join(r.Commands, ""), ";&|<>`\"'"):
		return errors.New("a command is one program and its words, with no quotes or shell operators; " +
			"list several commands if need be")
	case strings.ContainsAny(strings.Join(r.Tools, ""), "(|"):
		return errors.New(`a tool is a full name, such as "Bash"; list several, and put what it runs under command`)
	}
	var toErr error
	r.To, toErr = expandGroups(r.To, groups)
	r.EscalateTo, err = expandGroups(r.EscalateTo, groups)
	return cmp.Or(toErr, err)
}

func expandGroups(names []string, groups map[string][]string) (all []string, err error) {
	for _, name := range names {
		group, isGroup := strings.CutPrefix(strings.ToLower(name), groupPrefix)
		switch members, known := groups[strings.TrimSpace(group)]; {
		case !isGroup && known:
			return nil, fmt.Errorf("%q is a group; write it as %q", name, groupPrefix+name)
		case !isGroup:
			all = append(all, name)
		case !known:
			return nil, fmt.Errorf("there is no group named %q under [groups]", group)
		default:
			all = append(all, members...)
		}
	}
	for i := range all {
		all[i] = strings.TrimPrefix(all[i], "@")
	}
	return all, nil
}
