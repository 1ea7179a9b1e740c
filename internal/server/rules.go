package server

import (
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/config"
)

// Rules returns the rules in the settings.
func Rules(cfg config.Config) (rules policy.Rules) {
	for _, r := range cfg.Rules {
		rules = append(rules, policy.Rule(r))
	}
	return rules
}
