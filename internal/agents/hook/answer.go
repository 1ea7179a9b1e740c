package hook

import (
	"encoding/json"

	"github.com/gateway/gateway/client"
)

// moment is what an event means, whatever its host calls it.
type moment int

const (
	prompted moment = iota + 1
	beforeTool
	permission
	afterTool
	turnEnded
	subagentEnded
	sessionEnded
)

// verdict is what the hook wants of the agent.
type verdict int

const (
	// inform adds to what the model reads next.
	inform verdict = iota + 1
	// carryOn gives an agent that has ended its turn something more to do.
	carryOn
	allow
	deny
	// halt stops the agent, as far as its host lets a hook.
	halt
)

type answer struct {
	verdict verdict
	text    string
	// input, with allow, is what the tool is to be given.
	input json.RawMessage
}

// dialect is what sets a host apart.
type dialect struct {
	moments map[string]moment
	// encode returns the zero output for what the host cannot be told at that event.
	encode func(event string, a answer) output
	// outcome reads how a tool call ended, or that it runs on in the background.
	outcome func(input) client.Outcome
	// hidesPrompt says that the host shows its own prompt only after the hook has returned.
	hidesPrompt bool
	// informsBeforeTool says that the model can be given text at that moment.
	informsBeforeTool bool
	// maxCarryOns, if set, returns how often in a row the host lets a hook prolong a turn.
	maxCarryOns func(getenv func(string) string) int
}

func (h Host) dialect() (dialect, bool) {
	switch h {
	case ClaudeCode:
		return claudeDialect(), true
	case Codex:
		return codexDialect(), true
	case Gemini:
		return geminiDialect(), true
	default:
		return dialect{}, false
	}
}

// output has the fields of all hosts. One that a host does not expect may void
// the whole answer, which is why each has its own encoder.
type output struct {
	Continue   *bool    `json:"continue,omitempty"`
	StopReason string   `json:"stopReason,omitempty"`
	Decision   string   `json:"decision,omitempty"`
	Reason     string   `json:"reason,omitempty"`
	Specific   specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event            string          `json:"hookEventName"`
	Context          string          `json:"additionalContext,omitempty"`
	Permission       string          `json:"permissionDecision,omitempty"`
	PermissionReason string          `json:"permissionDecisionReason,omitempty"`
	Input            json.RawMessage `json:"updatedInput,omitempty"`
	Decision         decision        `json:"decision,omitzero"`
}

type decision struct {
	Behavior  string          `json:"behavior"`
	Message   string          `json:"message,omitempty"`
	Interrupt bool            `json:"interrupt,omitempty"`
	Input     json.RawMessage `json:"updatedInput,omitempty"`
}

func (o output) line() ([]byte, error) {
	data, err := json.Marshal(o)
	return append(data, '\n'), err
}
