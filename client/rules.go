package client

import (
	"context"
	"net/url"
)

// NoRules is the version of a RuleSet that is empty.
const NoRules = "none"

// AllowWhen is the action of a rule that allows on an expression. It has a name of
// its own so that a caller who passes over When cannot take it to allow any arguments.
const AllowWhen = "allow_when"

// RuleSet holds the rules that an agent must try before each tool call, whatever its own settings allow.
// If the first that a call meets denies or routes, the call needs an approved request.
type RuleSet struct {
	Version string `json:"version" doc:"It changes whenever the items do."`
	Items   []Rule `json:"items"`
	Agent   string `json:"agent,omitempty" doc:"The agent's name, for a rule's expression."`
}

// Rule is as much of one of the gateway's rules as an agent is told.
type Rule struct {
	Action   string   `json:"action" enum:"allow,allow_when,deny,route" doc:"allow_when allows only if when holds. If you cannot check that, ask the gateway."`
	Name     string   `json:"name,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Tools    []string `json:"tools,omitempty"`
	Commands []string `json:"commands,omitempty"`
	When     string   `json:"when,omitempty" doc:"An expression that must hold too."`
}

// Rules returns the agent's rules.
func (c *Client) Rules(ctx context.Context) (RuleSet, error) {
	return get[RuleSet](ctx, c, "/v1/rules")
}

// MailboxWithRules is Mailbox with no wait. It also returns the agent's rules, unless their version is the known one.
func (c *Client) MailboxWithRules(ctx context.Context, id, known string) (Mailbox, error) {
	return c.mailbox(ctx, id, 0, "&known_rules="+url.QueryEscape(known))
}
