package skills

import (
	"fmt"
	"path"
	"strings"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const (
	maxRules   = 200
	maxPattern = 200

	allow = "allow"
	deny  = "deny"
)

// Policy says which agents and members may write which skills. Owners, who set it, always may.
type Policy struct {
	Default  string `json:"default"`
	Rules    []Rule `json:"rules"`
	Revision int64  `json:"revision"`
}

// Rule applies if each of its patterns that is set matches. In a pattern, * stands for any text.
type Rule struct {
	Effect string `json:"effect"`
	Skill  string `json:"skill,omitempty"`
	Agent  string `json:"agent,omitempty"`
	Person string `json:"person,omitempty"`
}

// GetPolicy returns a workspace's policy, which starts by allowing everything.
func GetPolicy(tx *store.Tx, workspace string) (Policy, error) {
	columns := func(p *Policy) []any { return []any{store.JSON[Policy]{Of: p}} }
	p, found, err := store.One(tx, columns, selectPolicy, workspace)
	if !found {
		p.Default = allow
	}
	return p, err
}

// SetPolicy replaces the policy, if p has the revision of the one in force.
func SetPolicy(tx *store.Tx, who directory.Person, p Policy) (Policy, error) {
	if err := p.check(); err != nil {
		return p, err
	}
	current, err := GetPolicy(tx, who.Workspace)
	if err != nil {
		return p, err
	}
	if current.Revision != p.Revision {
		return p, fault.New(fault.VersionConflict,
			"the policy is at revision %d, not %d; read it again", current.Revision, p.Revision)
	}
	p.Revision++
	if err := tx.Exec(savePolicy, who.Workspace, store.JSON[Policy]{Of: &p}); err != nil {
		return p, err
	}
	return p, store.Record(tx, store.Event{
		Workspace: who.Workspace, Type: store.SkillPolicySet, Subject: who.Workspace, Actor: who.Actor("api"),
	}, p)
}

func (p Policy) check() error {
	var problems fault.Fields
	effect := func(field, value string) {
		if value != allow && value != deny {
			problems.Add(field, "must be allow or deny")
		}
	}
	effect("default", p.Default)
	if len(p.Rules) > maxRules {
		return fault.Invalid("rules", "has %d rules; the limit is %d", len(p.Rules), maxRules)
	}
	for i, r := range p.Rules {
		field := fmt.Sprintf("rules[%d]", i)
		effect(field+".effect", r.Effect)
		if r.Agent != "" && r.Person != "" {
			problems.Add(field, "names an agent and a person, and so matches nobody")
		}
		for _, pattern := range []string{r.Skill, r.Agent, r.Person} {
			if _, err := path.Match(pattern, ""); err != nil || len(pattern) > maxPattern {
				problems.Add(field, "has a pattern that is malformed, or longer than %d bytes", maxPattern)
			}
		}
	}
	return problems.Err()
}

func (p Policy) admit(who directory.Caller, skill string) error {
	if who.Person != nil && who.Person.Role == directory.Owner {
		return nil
	}
	effect, source := p.Default, "the default"
	for i, r := range p.Rules {
		if r.matches(who, skill) {
			effect, source = r.Effect, fmt.Sprintf("rule %d", i+1)
			break
		}
	}
	if effect == allow {
		return nil
	}
	return fault.New(fault.PolicyDenied,
		"%s of the workspace's skill policy does not let %s write %s", source, who.Actor().Name, skill)
}

func (r Rule) matches(who directory.Caller, skill string) bool {
	fits := func(pattern, name string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return pattern == "" || matched
	}
	if who.Agent != nil {
		return r.Person == "" && fits(r.Agent, who.Agent.Name) && fits(r.Skill, skill)
	}
	return r.Agent == "" && fits(r.Person, who.Person.Name) && fits(r.Skill, skill)
}
