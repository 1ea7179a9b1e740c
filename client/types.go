package client

import (
	"encoding/json"
	"time"
)

// State is where a request stands. Later gateways may add states, and an approval
// can cease to hold, so ask [Request.HasConsent] before acting.
type State string

// The states of a request.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Denied    State = "denied"
	Answered  State = "answered"
	Expired   State = "expired"
	Cancelled State = "cancelled"
	// Stale means that things changed before the tap, so that the card no longer said what approving would do.
	Stale State = "stale"
	// Edited means that a person changed it, which is no consent. [Client.Follow] waits for its successor.
	Edited State = "edited"
)

// NewRequest is what an agent asks. Only Title is required.
type NewRequest struct {
	Kind        string            `json:"kind,omitempty" doc:"approval, command or questions. The default is approval, unless there are questions."`
	Title       string            `json:"title" doc:"The question, in up to 200 characters."`
	Detail      string            `json:"detail,omitempty" doc:"Plain text to show under the title."`
	Tool        *Tool             `json:"tool,omitempty"`
	Command     *Command          `json:"command,omitempty"`
	Editable    []string          `json:"editable,omitempty" doc:"Up to 50 top-level members of tool.input that a person may change."`
	Schema      json.RawMessage   `json:"schema,omitempty" doc:"A JSON Schema for tool.input, up to 32 KiB, which new values must fit. Without it a value keeps its JSON type."`
	Fields      map[string]string `json:"fields,omitempty" doc:"With no tool: up to 50 named one-line values that a person may change. command.argv has them as {NAME}."`
	Questions   []Question        `json:"questions,omitempty" doc:"Up to 10."`
	Links       []string          `json:"links,omitempty" doc:"Up to 10 http or https addresses."`
	Attachments []string          `json:"attachments,omitempty" doc:"Up to 10 ids from POST /v1/attachments."`
	Labels      map[string]string `json:"labels,omitempty" doc:"Up to 50 names and values, shown on the card."`
	Metadata    json.RawMessage   `json:"metadata,omitempty" doc:"Any JSON, up to 16 KiB. It is echoed and never shown."`
	TaskID      string            `json:"task_id,omitempty" doc:"The agent's task that asks. Its audience is then the default for to."`
	To          []string          `json:"to,omitempty" doc:"Who may decide: people's names, or room:NAME. The default is the agent's owner, or else the workspace's owners."`
	Quorum      int               `json:"quorum,omitempty" minimum:"1" maximum:"50" doc:"How many people must approve. It can raise a rule's number, and never lower it."`
	RequestedBy string            `json:"requested_by,omitempty" doc:"On whose behalf the agent asks."`
	Group       string            `json:"group,omitempty" doc:"The request withdraws this agent's older pending ones in the same group."`
	Origin      *Origin           `json:"origin,omitempty"`
	ExpiresIn   float64           `json:"expires_in,omitempty" minimum:"1" maximum:"31622400" doc:"Seconds until it expires. The default is a day."`
	ClaimWithin float64           `json:"claim_within,omitempty" exclusiveMinimum:"0" maximum:"31622400" doc:"Seconds after the approval within which it must be claimed. The default is an hour."`
	NotifyAfter float64           `json:"notify_after,omitempty" minimum:"0" maximum:"31622400" doc:"Seconds for which only the inbox shows it, unless someone in its audience is away."`
	Attended    bool              `json:"attended,omitempty" doc:"It is of use only while its asker waits: it is withdrawn if that wait breaks off, Defer cannot move its expiry, and there is no Recheck."`
	AwayOnly    bool              `json:"away_only,omitempty" doc:"Unless a rule or a grant answers it or someone in its audience is away, nothing is made: 409 at_desk."`
	AlwaysAsk   bool              `json:"always_ask,omitempty" doc:"No grant answers it, and its card offers none."`
	Repeatable  bool              `json:"repeatable,omitempty" doc:"Making this tool call again is harmless. Without it, a tool that the gateway does not know gets no grant."`
	Again       bool              `json:"again,omitempty" doc:"Ask afresh if the idempotency key's request is done with, or has other content."`
	TakeOver    bool              `json:"take_over,omitempty" doc:"For a proxy behind a hook: if the agent has just claimed this tool call without heartbeats, in a live task, the key goes to that request and none is made."`
}

// Tool is a call that an agent wants to make.
type Tool struct {
	Name   string          `json:"name"`
	CallID string          `json:"call_id,omitempty"`
	Input  json.RawMessage `json:"input,omitempty" doc:"Any JSON. A command is shown as code, and old_string with new_string as a diff."`
}

// Command is a program that an agent wants to run. The gateway shows it and never runs it.
type Command struct {
	Argv       []string `json:"argv"`
	Dir        string   `json:"dir,omitempty"`
	Host       string   `json:"host,omitempty"`
	Path       string   `json:"path,omitempty" doc:"The program that argv[0] stands for."`
	StdinPiped bool     `json:"stdin_piped,omitempty" doc:"It will read input that the card does not show."`
}

// Origin is where the asker is. It is shown on the card, and is no part of the digest.
type Origin struct {
	Host string `json:"host,omitempty"`
	Dir  string `json:"dir,omitempty"`
}

// Request is a request as it is now. Credentials in its content are masked.
type Request struct {
	ID            string    `json:"id"`
	State         State     `json:"state" doc:"pending, approved, denied, answered, expired, cancelled, stale or edited. More may be added."`
	Revision      int64     `json:"revision" doc:"Rises with every change but those of deliveries."`
	Agent         string    `json:"agent" doc:"The name of the agent that asked."`
	Digest        string    `json:"digest" doc:"SHA-256 of the content as it was sent or, after an edit, of that digest and the changes."`
	CreatedAt     time.Time `json:"created_at"`
	ExpiresAt     time.Time `json:"expires_at"`
	DeferredUntil time.Time `json:"deferred_until,omitzero"`
	SuccessorID   string    `json:"successor_id,omitempty" doc:"The request that a recheck or an edit made of this one."`
	CancelReason  string    `json:"cancel_reason,omitempty" doc:"Why it is cancelled, if a change to the team did that."`

	EditedFrom string  `json:"edited_from,omitempty" doc:"The request that a person changed to make this content."`
	EditedBy   *Actor  `json:"edited_by,omitempty" doc:"Who made the last edit."`
	Changes    Changes `json:"changes,omitzero" doc:"All that differs from what the asker sent. An approval is for these values. tool, command and fields show them."`

	Kind        string            `json:"kind"`
	Title       string            `json:"title"`
	Detail      string            `json:"detail,omitempty"`
	Tool        *Tool             `json:"tool,omitempty"`
	Command     *Command          `json:"command,omitempty"`
	Editable    []string          `json:"editable,omitempty" doc:"The members or fields that a person may change. A masked one is left out."`
	Schema      json.RawMessage   `json:"schema,omitempty"`
	Fields      map[string]string `json:"fields,omitempty"`
	Questions   []Question        `json:"questions,omitempty"`
	Links       []string          `json:"links,omitempty"`
	Attachments []Attachment      `json:"attachments,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Metadata    json.RawMessage   `json:"metadata,omitempty"`
	TaskID      string            `json:"task_id,omitempty"`
	To          []string          `json:"to,omitempty"`
	RequestedBy string            `json:"requested_by,omitempty"`
	Group       string            `json:"group,omitempty"`
	Origin      *Origin           `json:"origin,omitempty"`

	Deliveries []Delivery        `json:"deliveries" doc:"One for each chat room. The inbox needs none."`
	Rule       string            `json:"rule,omitempty" doc:"The rule that routed it."`
	Quorum     int               `json:"quorum" doc:"How many people must approve."`
	Approvals  []Approval        `json:"approvals" doc:"Those given so far. Only the state says whether it is approved."`
	Notes      []Note            `json:"notes,omitempty" doc:"What people wrote on the card that no tap has taken as its reason. A note decides and changes nothing."`
	Decision   *Decision         `json:"decision,omitempty"`
	ClaimBy    time.Time         `json:"claim_by,omitzero" doc:"Until when an unused approval can be claimed."`
	Voided     bool              `json:"voided,omitempty" doc:"The approval was withdrawn, its task stopped, or the gateway restored from a backup, before it was claimed. It is no consent."`
	Lapsed     bool              `json:"lapsed,omitempty" doc:"The approval was meant to be claimed, and was not in time. It is no consent."`
	Run        *Run              `json:"run,omitempty"`
	Answers    map[string]Answer `json:"answers,omitzero" doc:"For questions: those locked so far, by id."`
}

// HasConsent reports whether the request is approved, and its approval neither voided nor
// lapsed. It stays true once the approval is used: [Client.Claim] is what lets only one caller act.
// If the request has Changes, the consent is for the changed values alone.
func (r Request) HasConsent() bool { return r.State == Approved && !r.Voided && !r.Lapsed }

// Decision says who approved, denied or answered a request.
type Decision struct {
	By     Actor     `json:"by"`
	Via    string    `json:"via" doc:"inbox, api or a platform's name."`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
}

// Approval is one person's.
type Approval struct {
	By     Actor     `json:"by"`
	Via    string    `json:"via"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty" doc:"This person's notes, and any reason that came with their approval."`
}

// Note is what a person wrote on an open card.
type Note struct {
	By   Actor     `json:"by"`
	Via  string    `json:"via"`
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Actor is who did something.
type Actor struct {
	Type string `json:"type" doc:"person, agent, admin, gateway, rule or grant. Only a person decides, or a rule, or a grant, whose name is its maker's."`
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

// Delivery says how far a card has come on its way to one chat room.
type Delivery struct {
	Platform string `json:"platform"`
	Room     string `json:"room"`
	State    string `json:"state" doc:"queued, sent, retrying, failed, or skipped if it was settled first."`
	Error    string `json:"error,omitempty" doc:"Why it is retrying or failed, or that a sent card is not whole."`
}

// Action is what a person does with a request.
type Action string

// The actions.
const (
	Approve Action = "approve"
	Deny    Action = "deny"
	Defer   Action = "defer"
	Recheck Action = "recheck"
	Edit    Action = "edit"
	// The rest are for a run.
	Stop    Action = "stop"
	Recover Action = "recover"
	Clear   Action = "clear"
)

// NewDecision is a person's action on a request.
type NewDecision struct {
	Action  Action    `json:"action" enum:"approve,deny,defer,edit,recheck,stop,recover,clear"`
	Reason  string    `json:"reason,omitempty" doc:"With approve or deny. The person's notes on the card are put before it."`
	Until   time.Time `json:"until,omitzero" doc:"With defer. The default is an hour from now."`
	Digest  string    `json:"digest,omitempty" doc:"If given, it must be the request's."`
	Grant   string    `json:"grant,omitempty" enum:"task,hour" doc:"With approve: also allow the like of this tool call, for its task or for an hour."`
	Changes Changes   `json:"changes,omitempty" doc:"With edit: new values by name, up to 64 KiB in all."`
}

// Attachment describes an uploaded file.
type Attachment struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
}

// NewNotification is a message that needs no answer.
type NewNotification struct {
	Text   string   `json:"text" doc:"Plain text, up to 32,000 characters."`
	TaskID string   `json:"task_id,omitempty" doc:"A reply to the message then steers this task."`
	To     []string `json:"to,omitempty"`
}

// Notification is a message that the gateway has stored.
type Notification struct {
	ID         string     `json:"id"`
	Agent      string     `json:"agent"`
	Text       string     `json:"text"`
	TaskID     string     `json:"task_id,omitempty"`
	CreatedAt  time.Time  `json:"created_at"`
	Deliveries []Delivery `json:"deliveries"`
}

// Event is one entry of a workspace's log.
type Event struct {
	ID      int64           `json:"id"`
	Type    string          `json:"type"`
	Subject string          `json:"subject" doc:"The id of what the event is about."`
	At      time.Time       `json:"at"`
	Actor   Actor           `json:"actor"`
	Via     string          `json:"via,omitempty"`
	Data    json.RawMessage `json:"data" doc:"An object whose fields depend on the type."`
}

// Page is part of a list.
type Page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" doc:"The cursor of the next page, or null on the last."`
}
