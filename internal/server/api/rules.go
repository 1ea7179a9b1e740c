package api

import (
	"encoding/json"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/digest"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/store"
)

func (s *service) getRules(tx *store.Tx, who directory.Caller, _ *struct{}) (*client.RuleSet, error) {
	return s.changedRules(tx, *who.Agent, "no version")
}

// changedRules returns the rules for an agent's hooks, or nil if it asks for none or has this version.
// Whom a rule asks is none of the agent's business.
func (s *service) changedRules(tx *store.Tx, agent directory.Agent, known string) (*client.RuleSet, error) {
	if known == "" {
		return nil, nil
	}
	rules, err := s.Consent.Rules(tx, agent.Workspace)
	if err != nil {
		return nil, err
	}
	set := client.RuleSet{Version: client.NoRules, Items: []client.Rule{}}
	for _, r := range rules.ForHooks(agent.Name) {
		item := client.Rule{Action: r.Action, Tools: r.Tools, Commands: r.Commands, When: r.When.String()}
		if r.Action != rule.Allow {
			item.Name, item.Reason = r.Name, r.Reason
		} else if r.When != nil {
			item.Action = client.AllowWhen
		}
		set.Items = append(set.Items, item)
	}
	if len(set.Items) > 0 {
		set.Agent = agent.Name
		encoded, err := json.Marshal(set)
		if err != nil {
			return nil, err
		}
		set.Version = digest.Of(encoded)
	}
	if set.Version == known {
		return nil, nil
	}
	return &set, nil
}
