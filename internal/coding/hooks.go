package coding

import (
	"encoding/json"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/client"
)

// The timeouts of hooks.
const (
	longTimeout = 24 * time.Hour
	// nodeGuardTimeout outlasts a machine's sleep, which Node's timers count on macOS. At its timeout an
	// agent runs the call that the hook holds. It is near the most that those timers take, 2^31 ms.
	nodeGuardTimeout = 24 * 24 * time.Hour
	// endTimeout is short because the person is waiting for the program to exit.
	endTimeout = 3 * time.Second
)

// Hooks says how an agent talks to its hooks.
type Hooks struct {
	// Events are those that run `gateway hook`, in the order in which they are written to its settings.
	Events []Event
	// TimeoutUnit is the unit of a timeout in its settings.
	TimeoutUnit time.Duration
	// Encode returns the zero Output for what the agent cannot be told at that event.
	Encode func(event string, a Answer) Output
	// Outcome reads how a tool call ended, or that it runs on in the background.
	Outcome func(Payload) client.Outcome
	// HidesPrompt says that it shows its own prompt only after the hook has returned.
	HidesPrompt bool
	// InformsBeforeTool says that the model can be given text at that moment.
	InformsBeforeTool bool
	// TakesEdits says that it runs the input which a hook gives with Allow.
	TakesEdits bool
	// NeverAsks says that it has no Permission event, so that its calls have no cards of their own.
	NeverAsks bool
	// MaxContinues, if set, returns how often in a row it lets a hook prolong a turn.
	MaxContinues func(getenv func(string) string) int
	// InjectedPrompts start the prompts that it writes itself, as at the end of a background job.
	InjectedPrompts []string
}

// Event is an occasion on which an agent runs a hook.
type Event struct {
	Name    string
	Moment  Moment
	Timeout time.Duration
}

// Moment is what an event means, whatever its agent calls it.
type Moment int

// The moments.
const (
	Prompted Moment = iota + 1
	BeforeTool
	Permission
	AfterTool
	TurnEnded
	SubagentEnded
	SessionEnded
)

// Verdict is what a hook wants of the agent.
type Verdict int

// The verdicts.
const (
	// Inform adds to what the model reads next.
	Inform Verdict = iota + 1
	// Continue gives an agent that has ended its turn something more to do.
	Continue
	Allow
	Deny
	// Halt stops the agent, as far as a hook can.
	Halt
)

// Answer is what a hook has to say, before it is put in the agent's own form.
type Answer struct {
	Verdict Verdict
	Text    string
	// Input, with Allow, is what the tool is to be given.
	Input json.RawMessage
}

// Payload is what an agent sends to a hook. The agents agree on a name wherever they share a field.
type Payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	// Subagent is set when the event is not the main agent's.
	Subagent string `json:"agent_id"`

	// Mode is the agent's permission mode. Not every event has it.
	Mode string `json:"permission_mode"`

	Prompt string `json:"prompt"`
	// Source says who wrote the prompt, if the agent does.
	Source string `json:"source"`

	Tool         string          `json:"tool_name"`
	CallID       string          `json:"tool_use_id"`
	ToolInput    json.RawMessage `json:"tool_input"`
	ToolResponse json.RawMessage `json:"tool_response"`
	ToolError    string          `json:"error"`

	LastMessage    string `json:"last_assistant_message"`
	PromptResponse string `json:"prompt_response"`
	// Continued says that a hook has already kept this turn going.
	Continued bool `json:"stop_hook_active"`
}

// Output is what a hook prints. It has the fields of all agents. One that an agent
// does not expect may void the whole answer, so each has its own encoder.
type Output struct {
	Continue   *bool    `json:"continue,omitempty"`
	StopReason string   `json:"stopReason,omitempty"`
	Decision   string   `json:"decision,omitempty"`
	Reason     string   `json:"reason,omitempty"`
	Specific   Specific `json:"hookSpecificOutput,omitzero"`
}

// Specific is the part of an Output that depends on the event.
type Specific struct {
	Event            string          `json:"hookEventName"`
	Context          string          `json:"additionalContext,omitempty"`
	Permission       string          `json:"permissionDecision,omitempty"`
	PermissionReason string          `json:"permissionDecisionReason,omitempty"`
	Input            json.RawMessage `json:"updatedInput,omitempty"`
	Decision         Decision        `json:"decision,omitzero"`
}

// Decision answers a request for permission.
type Decision struct {
	Behavior  string          `json:"behavior"`
	Message   string          `json:"message,omitempty"`
	Interrupt bool            `json:"interrupt,omitempty"`
	Input     json.RawMessage `json:"updatedInput,omitempty"`
}

// Decode refuses a repeated name and matches case exactly, so that it reads what the agent does.
// Broken text passes, as a tool's output may hold some; the client refuses it in what is to be approved.
func Decode[T any](data []byte) (value T, err error) {
	err = jsonv2.Unmarshal(data, &value, jsontext.AllowInvalidUTF8(true))
	return value, err
}
