package hook

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/rule"
)

const noWorkaround = "Do not try it in another way."

// guard is what holds a tool call back, whatever the host's own settings or prompt allow.
// The zero guard holds nothing.
type guard struct {
	// refusal, if set, refuses the call without the gateway's word.
	refusal string
	// warning, if set, says why only a person's tap lets it pass.
	warning string
	// rule denies or routes the call.
	rule *rule.Rule
}

func (g guard) holds() bool { return g != guard{} }

// guard needs no gateway.
func (c *call) guard() guard {
	if c.Mode == planMode && writesSkills(c.Tool) {
		return guard{refusal: "Refused: " + agents.ErrPlanning.Error() + "."}
	}
	places, _ := c.Places()
	verdict := protect.Check(protect.Call{Tool: c.Tool, Input: c.ToolInput, Dir: c.Dir}, places)
	if verdict.Action == protect.Refuse {
		return guard{refusal: verdict.Reason}
	}
	g := c.ruleGuard()
	if verdict.Action == protect.AlwaysAsk {
		g.warning = verdict.Reason
	}
	return g
}

// writesSkills repeats a check of the MCP server, which is not told of a subagent's mode or of /clear.
func writesSkills(tool string) bool {
	return tool == "mcp__gateway__update_skill" || tool == "mcp__gateway__propose_setup_command"
}

// unapproved tells the model why a call that was held is refused, when no decision says so.
func (g guard) unapproved(cause error) string {
	needs := g.warning
	switch {
	case g.refusal != "":
		return g.refusal
	case g.rule != nil && g.rule.Action == rule.Deny:
		return ruleDenial(g.rule.Name, g.rule.Reason)
	case g.rule != nil:
		needs = "Your user's rule “" + g.rule.Name + "” says that this needs approval."
	}
	return fmt.Sprintf("%s It got no approval: %s. %s", needs, mask.Text(cause.Error()), noWorkaround)
}

func ruleDenial(name, reason string) string {
	return strings.TrimSpace("Your user's rule “" + name + "” denies this. " + noWorkaround + " " + reason)
}

// fallBack answers after a failure, by what the hook last heard. If that stops nothing, it says nothing.
func (c *call) fallBack(cause error) error {
	moment := c.moment
	decides := moment == coding.BeforeTool || moment == coding.Permission
	if c.stopped() {
		switch {
		case moment == coding.Prompted && c.byPerson() && c.unreadable == nil:
			// Without its task the conversation gets a new one, once the gateway is back.
			return c.link.SetTask(c.Session, "")
		case moment == coding.Prompted, moment == coding.AfterTool, decides:
			return c.respond(coding.Answer{Verdict: coding.Halt, Text: haltText})
		}
	}
	if !decides {
		return nil
	}
	if c.unreadable != nil {
		// Nobody can say that the call meets no rule. One that is too large is no ordinary work either.
		if len(c.rules.Items) == 0 && (moment != coding.BeforeTool || !errors.Is(c.unreadable, errTooLarge)) {
			return nil
		}
		text := "Refused, since the call could not be checked against your user's rules: " + c.unreadable.Error() + "."
		return c.deny(mask.Text(text))
	}
	g := c.guard()
	if !g.holds() {
		return nil
	}
	return c.deny(g.unapproved(cause))
}
