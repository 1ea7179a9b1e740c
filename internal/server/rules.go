package server

import (
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/consent/policy"
)

// Rules returns the rules in the settings.
func Rules(cfg config.Config) (rules policy.Rules) {
	for _, r := range cfg.Rules {
		rules = append(rules, policy.Rule(r))
	}
	return rules
}
