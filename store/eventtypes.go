package store

import "strings"

// EventType says what happened, as FAMILY.NAME. The values are public, and the log's hashes cover them.
type EventType string

// The event types. The new state of a task, a message or a setup is a type too, such as "task.finished".
const (
	RequestAnswerLocked      EventType = "request.answer_locked"
	RequestAnswered          EventType = "request.answered"
	RequestApprovalDropped   EventType = "request.approval_dropped"
	RequestApproved          EventType = "request.approved"
	RequestAskerLeft         EventType = "request.asker_left"
	RequestAskerReturned     EventType = "request.asker_returned"
	RequestCancelled         EventType = "request.cancelled"
	RequestChoicePicked      EventType = "request.choice_picked"
	RequestCreated           EventType = "request.created"
	RequestDeferred          EventType = "request.deferred"
	RequestDenied            EventType = "request.denied"
	RequestEdited            EventType = "request.edited"
	RequestEndorsed          EventType = "request.endorsed"
	RequestEscalated         EventType = "request.escalated"
	RequestExpired           EventType = "request.expired"
	RequestHandedOver        EventType = "request.handed_over"
	RequestLapsed            EventType = "request.lapsed"
	RequestNoteDropped       EventType = "request.note_dropped"
	RequestNoted             EventType = "request.noted"
	RequestQuestionRevisited EventType = "request.question_revisited"
	RequestReasonAdded       EventType = "request.reason_added"
	RequestRechecked         EventType = "request.rechecked"
	RequestReleased          EventType = "request.released"
	RequestReminded          EventType = "request.reminded"
	RequestRestored          EventType = "request.restored"
	RequestResumed           EventType = "request.resumed"
	RequestStale             EventType = "request.stale"
	RequestUsed              EventType = "request.used"
	RequestVoided            EventType = "request.voided"

	RunAbandoned   EventType = "run.abandoned"
	RunBlocked     EventType = "run.blocked"
	RunClaimed     EventType = "run.claimed"
	RunEnded       EventType = "run.ended"
	RunFailed      EventType = "run.failed"
	RunLateOutcome EventType = "run.late_outcome"
	RunPassed      EventType = "run.passed"
	RunRecovering  EventType = "run.recovering"
	RunRunning     EventType = "run.running"
	RunStopping    EventType = "run.stopping"
	RunUnknown     EventType = "run.unknown"
	RunUnreported  EventType = "run.unreported"

	InstallCompleted      EventType = "install.completed"
	InstallFailed         EventType = "install.failed"
	InstallFilesInstalled EventType = "install.files_installed"

	TaskHandedOver EventType = "task.handed_over"
	TaskReopened   EventType = "task.reopened"
	TaskReturned   EventType = "task.returned"
	TaskSealed     EventType = "task.sealed"
	TaskSilent     EventType = "task.silent"
	TaskStarted    EventType = "task.started"
	TaskStopping   EventType = "task.stopping"
	TaskUpdated    EventType = "task.updated"

	MessageFilesFetched EventType = "message.files_fetched"
	MessageRefused      EventType = "message.refused"

	NotificationCreated EventType = "notification.created"

	DeliveryFailed EventType = "delivery.failed"
	DeliverySent   EventType = "delivery.sent"

	GrantCreated EventType = "grant.created"
	GrantEnded   EventType = "grant.ended"
	GrantKept    EventType = "grant.kept"
	GrantRevoked EventType = "grant.revoked"
	GrantUsed    EventType = "grant.used"

	SkillEdited     EventType = "skill.edited"
	SkillHandedOver EventType = "skill.handed_over"
	SkillModeSet    EventType = "skill.mode_set"
	SkillPolicySet  EventType = "skill.policy_set"
	SkillPublished  EventType = "skill.published"
	SkillRemoved    EventType = "skill.removed"

	WorkspaceCreated EventType = "workspace.created"

	PairingOffered  EventType = "pairing.offered"
	PersonAway      EventType = "person.away"
	PersonBack      EventType = "person.back"
	PersonCreated   EventType = "person.created"
	PersonMuted     EventType = "person.muted"
	PersonPaired    EventType = "person.paired"
	PersonRemoved   EventType = "person.removed"
	PersonSignedIn  EventType = "person.signed_in"
	PersonSignedOut EventType = "person.signed_out"
	PersonUnmuted   EventType = "person.unmuted"
	PersonUnpaired  EventType = "person.unpaired"
	PersonUpdated   EventType = "person.updated"

	AgentCreated EventType = "agent.created"
	AgentRemoved EventType = "agent.removed"
	AgentUpdated EventType = "agent.updated"

	TokenCreated EventType = "token.created"
	TokenRevoked EventType = "token.revoked"

	RoomBound       EventType = "room.bound"
	RoomMoved       EventType = "room.moved"
	RoomReachable   EventType = "room.reachable"
	RoomUnbound     EventType = "room.unbound"
	RoomUnreachable EventType = "room.unreachable"

	WebhookRemoved EventType = "webhook.removed"
	WebhookSet     EventType = "webhook.set"

	GatewayRestored EventType = "gateway.restored"
)

// Family returns the kind of thing that the event is about, such as "request".
func (t EventType) Family() string {
	family, _, _ := strings.Cut(string(t), ".")
	return family
}

// Name returns what happened to it, such as "approved".
func (t EventType) Name() string {
	_, name, _ := strings.Cut(string(t), ".")
	return name
}
