package proof

import "time"

// Version is the format of the chains that this package reads, and MediaType the typ of their JWS.
const (
	Version   = 1
	MediaType = "gateway-proof+jws"
)

// Chain is the payload of a proof: what happened to one request, in order.
type Chain struct {
	Version  int       `json:"v"`
	SignedAt time.Time `json:"signed_at"`
	Links    []Link    `json:"chain"`
}

// Step names a link.
type Step string

// The links of a whole chain, in their order.
const (
	Request  Step = "request"
	Decision Step = "decision"
	Claim    Step = "claim"
	Outcome  Step = "outcome"
)

// Subject is what a link is about. It is the same in every link of a chain.
type Subject struct {
	Workspace string `json:"workspace"`
	Request   string `json:"request"`
	Agent     string `json:"agent"`
	Task      string `json:"task,omitempty"`
	ToolCall  string `json:"tool_call,omitempty"`
	// Digest is the request's. InputDigest is the Digest of its command alone, or else of its tool.
	Digest      string `json:"digest"`
	InputDigest string `json:"input_digest,omitempty"`
}

// Link is one step of a chain.
type Link struct {
	Type Step `json:"type"`
	Subject
	// At is when the gateway recorded the step. A run may have ended well before its outcome came.
	At time.Time `json:"at"`

	// Title and AgentName describe the request, for people.
	Title     string `json:"title,omitempty"`
	AgentName string `json:"agent_name,omitempty"`

	// Edits, on the request's link, lead from what the asker first sent to this request, oldest first.
	// Original has the asker's values of all that they touched.
	Edits    []Edit  `json:"edits,omitempty"`
	Original Changes `json:"original,omitempty"`

	// State is the decision's, such as "approved", or the outcome's.
	// An approval that can no longer be used is "voided" or "lapsed". An outcome is
	// "passed", "failed", "blocked" (never started) or "ended" (finished, with its result not known).
	State string    `json:"state,omitempty"`
	By    []Decider `json:"by,omitempty"`

	ExitCode *int   `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	// Duration is how many seconds it ran, if its runner measured that.
	Duration float64 `json:"duration,omitempty"`
	// OutputBytes and OutputDigest describe all of the output, however little of it was kept.
	OutputBytes  int64  `json:"output_bytes,omitempty"`
	OutputDigest string `json:"output_digest,omitempty"`
	// Late marks an outcome that came after a person had cleared the run.
	Late bool `json:"late,omitempty"`
}

// Decider is who or what decided.
type Decider struct {
	// Type is "person", or names something automatic.
	Type string `json:"type"`
	ID   string `json:"id"`
	Name string `json:"name"`
	Via  string `json:"via,omitempty"`
	// Reason is what came with the decision, with credentials masked. It changed nothing that ran.
	Reason string `json:"reason,omitempty"`
}
