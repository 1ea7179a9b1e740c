"""The API's types, generated from its OpenAPI document. Do not edit; renew them with:

go test ./test/sdk -run TestPythonWireTypes -python-types
"""

from typing import Any, Literal, NotRequired, TypedDict


class Command(TypedDict):
    argv: list[str] | None
    dir: NotRequired[str]
    host: NotRequired[str]
    path: NotRequired[str]
    """The program that argv[0] stands for."""
    stdin_piped: NotRequired[bool]
    """It will read input that the card does not show."""


class Origin(TypedDict):
    dir: NotRequired[str]
    host: NotRequired[str]


class QuestionChoice(TypedDict):
    value: str
    description: NotRequired[str]
    label: NotRequired[str]


class Question(TypedDict):
    id: str
    """The key of its answer, in up to 64 characters."""
    text: str
    choices: NotRequired[list[str | QuestionChoice] | None]
    """Up to 10. A person may always give another answer."""
    multi: NotRequired[bool]
    """Several choices may be picked."""


class Tool(TypedDict):
    name: str
    call_id: NotRequired[str]
    input: NotRequired[Any]
    """Any JSON. A command is shown as code, and old_string with new_string as a diff."""


class NewRequestOptions(TypedDict):
    again: NotRequired[bool]
    """Ask afresh if the idempotency key's request is done with, or has other content."""
    always_ask: NotRequired[bool]
    """No grant answers it, and its card offers none."""
    attachments: NotRequired[list[str] | None]
    """Up to 10 ids from POST /v1/attachments."""
    attended: NotRequired[bool]
    """It is of use only while its asker waits: it is withdrawn if that wait breaks off, Defer cannot move its expiry, and there is no Recheck."""
    away_only: NotRequired[bool]
    """Unless a rule or a grant answers it or someone in its audience is away, nothing is made: 409 at_desk."""
    claim_within: NotRequired[float]
    """Seconds after the approval within which it must be claimed. The default is an hour."""
    command: NotRequired[Command]
    detail: NotRequired[str]
    """Plain text to show under the title."""
    editable: NotRequired[list[str] | None]
    """Up to 50 top-level members of tool.input that a person may change."""
    expires_in: NotRequired[float]
    """Seconds until it expires. The default is a day."""
    fields: NotRequired[dict[str, str]]
    """With no tool: up to 50 named one-line values that a person may change. command.argv has them as {NAME}."""
    group: NotRequired[str]
    """The request withdraws this agent's older pending ones in the same group."""
    kind: NotRequired[str]
    """approval, command or questions. The default is approval, unless there are questions."""
    labels: NotRequired[dict[str, str]]
    """Up to 50 names and values, shown on the card."""
    links: NotRequired[list[str] | None]
    """Up to 10 http or https addresses."""
    metadata: NotRequired[Any]
    """Any JSON, up to 16 KiB. It is echoed and never shown."""
    notify_after: NotRequired[float]
    """Seconds for which only the inbox shows it, unless someone in its audience is away."""
    origin: NotRequired[Origin]
    questions: NotRequired[list[Question] | None]
    """Up to 10."""
    quorum: NotRequired[int]
    """How many people must approve. It can raise a rule's number, and never lower it."""
    repeatable: NotRequired[bool]
    """Making this tool call again is harmless. Without it, a tool that the gateway does not know gets no grant."""
    requested_by: NotRequired[str]
    """On whose behalf the agent asks."""
    schema: NotRequired[Any]
    """A JSON Schema for tool.input, up to 32 KiB, which new values must fit. Without it a value keeps its JSON type."""
    take_over: NotRequired[bool]
    """For a proxy behind a hook: if the agent has just claimed this tool call without heartbeats, in a live task, the key goes to that request and none is made."""
    task_id: NotRequired[str]
    """The agent's task that asks. Its audience is then the default for to."""
    to: NotRequired[list[str] | None]
    """Who may decide: people's names, or room:NAME. The default is the agent's owner, or else the workspace's owners."""
    tool: NotRequired[Tool]


class NewRequest(NewRequestOptions):
    title: str
    """The question, in up to 200 characters."""


class Actor(TypedDict):
    type: str
    """person, agent, admin, gateway, rule or grant. Only a person decides, or a rule, or a grant, whose name is its maker's."""
    id: NotRequired[str]
    name: NotRequired[str]


class Approval(TypedDict):
    at: str
    by: Actor
    via: str
    reason: NotRequired[str]
    """This person's notes, and any reason that came with their approval."""


class Attachment(TypedDict):
    digest: str
    id: str
    name: str
    size: int


class Decision(TypedDict):
    at: str
    by: Actor
    via: str
    """inbox, api or a platform's name."""
    reason: NotRequired[str]


class Delivery(TypedDict):
    platform: str
    room: str
    state: str
    """queued, sent, retrying, failed, or skipped if it was settled first."""
    error: NotRequired[str]
    """Why it is retrying or failed, or that a sent card is not whole."""


class Note(TypedDict):
    at: str
    by: Actor
    text: str
    via: str


class Run(TypedDict):
    claimed_at: str
    heartbeat: bool
    """Whether silence makes it unknown."""
    state: str
    """starting, running, passed, failed, ended, blocked, unknown or abandoned."""
    duration: NotRequired[float]
    """How many seconds it ran, if its runner measured that."""
    ended_at: NotRequired[str]
    """When the outcome was reported. It may have ended earlier."""
    exit_code: NotRequired[int]
    late_state: NotRequired[str]
    """The outcome that came after it was abandoned."""
    output: NotRequired[str]
    """The last 64 KiB, with credentials masked."""
    output_bytes: NotRequired[int]
    """The size of all of the output."""
    output_digest: NotRequired[str]
    """SHA-256 of all of it, before masking."""
    reason: NotRequired[str]
    """Why it was blocked or interrupted, or why its result is not known."""
    recovered: NotRequired[bool]
    """A person has taken the first step to clearing it."""
    signal: NotRequired[str]
    started_at: NotRequired[str]
    stopped: NotRequired[bool]
    """It was told to stop."""


class Request(TypedDict):
    agent: str
    """The name of the agent that asked."""
    approvals: list[Approval] | None
    """Those given so far. Only the state says whether it is approved."""
    created_at: str
    deliveries: list[Delivery] | None
    """One for each chat room. The inbox needs none."""
    digest: str
    """SHA-256 of the content as it was sent or, after an edit, of that digest and the changes."""
    expires_at: str
    id: str
    kind: str
    quorum: int
    """How many people must approve."""
    revision: int
    """Rises with every change but those of deliveries."""
    state: str
    """pending, approved, denied, answered, expired, cancelled, stale or edited. More may be added."""
    title: str
    answers: NotRequired[dict[str, str | None | list[str]]]
    """For questions: those locked so far, by id."""
    attachments: NotRequired[list[Attachment] | None]
    cancel_reason: NotRequired[str]
    """Why it is cancelled, if a change to the team did that."""
    changes: NotRequired[dict[str, Any]]
    """All that differs from what the asker sent. An approval is for these values. tool, command and fields show them."""
    claim_by: NotRequired[str]
    """Until when an unused approval can be claimed."""
    command: NotRequired[Command]
    decision: NotRequired[Decision]
    deferred_until: NotRequired[str]
    detail: NotRequired[str]
    editable: NotRequired[list[str] | None]
    """The members or fields that a person may change. A masked one is left out."""
    edited_by: NotRequired[Actor]
    """Who made the last edit."""
    edited_from: NotRequired[str]
    """The request that a person changed to make this content."""
    fields: NotRequired[dict[str, str]]
    group: NotRequired[str]
    labels: NotRequired[dict[str, str]]
    lapsed: NotRequired[bool]
    """The approval was meant to be claimed, and was not in time. It is no consent."""
    links: NotRequired[list[str] | None]
    metadata: NotRequired[Any]
    notes: NotRequired[list[Note] | None]
    """What people wrote on the card that no tap has taken as its reason. A note decides and changes nothing."""
    origin: NotRequired[Origin]
    questions: NotRequired[list[Question] | None]
    requested_by: NotRequired[str]
    rule: NotRequired[str]
    """The rule that routed it."""
    run: NotRequired[Run]
    schema: NotRequired[Any]
    successor_id: NotRequired[str]
    """The request that a recheck or an edit made of this one."""
    task_id: NotRequired[str]
    to: NotRequired[list[str] | None]
    tool: NotRequired[Tool]
    voided: NotRequired[bool]
    """The approval was withdrawn, its task stopped, or the gateway restored from a backup, before it was claimed. It is no consent."""


class Changed(TypedDict):
    items: list[Request] | None
    """Those that are not at the revision given. If there are many, the rest come with the next call."""
    missing: NotRequired[list[str] | None]
    """The ids that name no request of the caller's."""


class Claimed(TypedDict):
    agent: str
    """The name of the agent that asked."""
    approvals: list[Approval] | None
    """Those given so far. Only the state says whether it is approved."""
    created_at: str
    deliveries: list[Delivery] | None
    """One for each chat room. The inbox needs none."""
    digest: str
    """SHA-256 of the content as it was sent or, after an edit, of that digest and the changes."""
    expires_at: str
    heartbeat_every: float
    """Seconds between reports of running."""
    id: str
    kind: str
    quorum: int
    """How many people must approve."""
    replayed: bool
    """This claim had already won."""
    revision: int
    """Rises with every change but those of deliveries."""
    state: str
    """pending, approved, denied, answered, expired, cancelled, stale or edited. More may be added."""
    title: str
    answers: NotRequired[dict[str, str | None | list[str]]]
    """For questions: those locked so far, by id."""
    attachments: NotRequired[list[Attachment] | None]
    cancel_reason: NotRequired[str]
    """Why it is cancelled, if a change to the team did that."""
    changes: NotRequired[dict[str, Any]]
    """All that differs from what the asker sent. An approval is for these values. tool, command and fields show them."""
    claim_by: NotRequired[str]
    """Until when an unused approval can be claimed."""
    command: NotRequired[Command]
    decision: NotRequired[Decision]
    deferred_until: NotRequired[str]
    detail: NotRequired[str]
    editable: NotRequired[list[str] | None]
    """The members or fields that a person may change. A masked one is left out."""
    edited_by: NotRequired[Actor]
    """Who made the last edit."""
    edited_from: NotRequired[str]
    """The request that a person changed to make this content."""
    fields: NotRequired[dict[str, str]]
    group: NotRequired[str]
    labels: NotRequired[dict[str, str]]
    lapsed: NotRequired[bool]
    """The approval was meant to be claimed, and was not in time. It is no consent."""
    links: NotRequired[list[str] | None]
    metadata: NotRequired[Any]
    notes: NotRequired[list[Note] | None]
    """What people wrote on the card that no tap has taken as its reason. A note decides and changes nothing."""
    origin: NotRequired[Origin]
    questions: NotRequired[list[Question] | None]
    requested_by: NotRequired[str]
    rule: NotRequired[str]
    """The rule that routed it."""
    run: NotRequired[Run]
    schema: NotRequired[Any]
    successor_id: NotRequired[str]
    """The request that a recheck or an edit made of this one."""
    task_id: NotRequired[str]
    to: NotRequired[list[str] | None]
    tool: NotRequired[Tool]
    voided: NotRequired[bool]
    """The approval was withdrawn, its task stopped, or the gateway restored from a backup, before it was claimed. It is no consent."""


class Outcome(TypedDict):
    claim_id: str
    state: Literal["running", "passed", "failed", "ended", "blocked", "unknown"]
    """Say passed only if it is known to have succeeded, ended if nothing says so, and unknown if it may still be going on out of reach."""
    duration: NotRequired[float]
    """How many seconds it ran, by a monotonic clock. Leave it out if that is not known."""
    exit_code: NotRequired[int]
    output: NotRequired[str]
    """The output, or its end. The last 64 KiB are kept."""
    output_bytes: NotRequired[int]
    """With output_digest, if output is only the end."""
    output_digest: NotRequired[str]
    reason: NotRequired[str]
    """Why it was blocked or interrupted, or why its result is not known. With a reason and no exit_code, passed is recorded as ended."""
    signal: NotRequired[str]


class Reported(TypedDict):
    agent: str
    """The name of the agent that asked."""
    approvals: list[Approval] | None
    """Those given so far. Only the state says whether it is approved."""
    created_at: str
    deliveries: list[Delivery] | None
    """One for each chat room. The inbox needs none."""
    digest: str
    """SHA-256 of the content as it was sent or, after an edit, of that digest and the changes."""
    expires_at: str
    id: str
    kind: str
    quorum: int
    """How many people must approve."""
    revision: int
    """Rises with every change but those of deliveries."""
    state: str
    """pending, approved, denied, answered, expired, cancelled, stale or edited. More may be added."""
    stop: bool
    """A person pressed Stop. Do not start it; if it runs, interrupt it."""
    title: str
    answers: NotRequired[dict[str, str | None | list[str]]]
    """For questions: those locked so far, by id."""
    attachments: NotRequired[list[Attachment] | None]
    cancel_reason: NotRequired[str]
    """Why it is cancelled, if a change to the team did that."""
    changes: NotRequired[dict[str, Any]]
    """All that differs from what the asker sent. An approval is for these values. tool, command and fields show them."""
    claim_by: NotRequired[str]
    """Until when an unused approval can be claimed."""
    command: NotRequired[Command]
    decision: NotRequired[Decision]
    deferred_until: NotRequired[str]
    detail: NotRequired[str]
    editable: NotRequired[list[str] | None]
    """The members or fields that a person may change. A masked one is left out."""
    edited_by: NotRequired[Actor]
    """Who made the last edit."""
    edited_from: NotRequired[str]
    """The request that a person changed to make this content."""
    fields: NotRequired[dict[str, str]]
    group: NotRequired[str]
    labels: NotRequired[dict[str, str]]
    lapsed: NotRequired[bool]
    """The approval was meant to be claimed, and was not in time. It is no consent."""
    links: NotRequired[list[str] | None]
    metadata: NotRequired[Any]
    notes: NotRequired[list[Note] | None]
    """What people wrote on the card that no tap has taken as its reason. A note decides and changes nothing."""
    origin: NotRequired[Origin]
    questions: NotRequired[list[Question] | None]
    requested_by: NotRequired[str]
    rule: NotRequired[str]
    """The rule that routed it."""
    run: NotRequired[Run]
    schema: NotRequired[Any]
    successor_id: NotRequired[str]
    """The request that a recheck or an edit made of this one."""
    task_id: NotRequired[str]
    to: NotRequired[list[str] | None]
    tool: NotRequired[Tool]
    voided: NotRequired[bool]
    """The approval was withdrawn, its task stopped, or the gateway restored from a backup, before it was claimed. It is no consent."""


class NewNotificationOptions(TypedDict):
    task_id: NotRequired[str]
    """A reply to the message then steers this task."""
    to: NotRequired[list[str] | None]


class NewNotification(NewNotificationOptions):
    text: str
    """Plain text, up to 32,000 characters."""


class Notification(TypedDict):
    agent: str
    created_at: str
    deliveries: list[Delivery] | None
    id: str
    text: str
    task_id: NotRequired[str]


class NewTaskOptions(TypedDict):
    mode: NotRequired[Literal["work", "planning"]]
    parent_id: NotRequired[str]
    """One of the agent's own tasks, on whose card this one shows."""
    quiet: NotRequired[bool]
    """Its card notifies nobody until its person is away, or another of its cards goes to chat."""
    renewable: NotRequired[bool]
    """The chat command /new reaches it, as a message that starts with /new."""
    room: NotRequired[str]
    """A project room. The default is the private chats of the agent's owner."""
    thread: NotRequired[bool]
    """Its cards go in a thread or topic of their own, where the chat has those."""


class NewTask(NewTaskOptions):
    title: str
    """Up to 200 characters."""


class Task(TypedDict):
    agent: str
    created_at: str
    generation: int
    """Counts the messages from people that it has accepted."""
    id: str
    mode: str
    state: str
    """active, sealed, cancelling, finished or cancelled."""
    title: str
    away: NotRequired[bool]
    """Someone in its audience has left their desk."""
    ended_at: NotRequired[str]
    latest: NotRequired[str]
    """The line that its card shows."""
    parent_id: NotRequired[str]
    room: NotRequired[str]
    silent: NotRequired[bool]
    """It counts as closed until its agent is heard from again."""


class NewUpdateOptions(TypedDict):
    post: NotRequired[bool]
    """Post even a short line, so that the person is notified."""
    quiet: NotRequired[bool]
    """Post nothing: the card shows the first line, and the inbox all of it."""
    title: NotRequired[str]
    """A new title for the task. A thread that it already has keeps its name."""


class NewUpdate(NewUpdateOptions):
    text: str
    """Markdown, up to 32,000 characters. One short line goes on the task's card; anything longer is also posted."""


class Finish(TypedDict):
    force: NotRequired[bool]
    """Finish past unread messages, whose receipts then say that they were never read."""
    summary: NotRequired[str]
    """A last update."""


class FailedFile(TypedDict):
    cause: str
    name: str


Message = TypedDict("Message", {
    "attachments": list[Attachment] | None,
    "created_at": str,
    # The name of the person or agent.
    "from": str,
    "id": str,
    # owner for a person's message, task for another task's. Only the first carries a person's authority.
    "issuer": str,
    # All its words. A line in square brackets introduces a correction, a voice note's text, or quoted and forwarded words. Each line of the last starts with >, and is not the sender's instruction.
    "text": str,
    # The id of an earlier message that the task has had, and that its sender has edited into this one.
    "corrects": NotRequired[str],
    "failed_files": NotRequired[list[FailedFile] | None],
    "from_task": NotRequired[str],
    # It may have been read before the gateway was restored from a backup.
    "possibly_read": NotRequired[bool],
})


class Rule(TypedDict):
    action: Literal["allow", "allow_when", "deny", "route"]
    """allow_when allows only if when holds. If you cannot check that, ask the gateway."""
    commands: NotRequired[list[str] | None]
    name: NotRequired[str]
    reason: NotRequired[str]
    tools: NotRequired[list[str] | None]
    when: NotRequired[str]
    """An expression that must hold too."""


class RuleSet(TypedDict):
    items: list[Rule] | None
    version: str
    """It changes whenever the items do."""
    agent: NotRequired[str]
    """The agent's name, for a rule's expression."""


class Mailbox(TypedDict):
    generation: int
    items: list[Message] | None
    state: str
    away: NotRequired[bool]
    """Someone in the task's audience has left their desk."""
    rules: NotRequired[RuleSet]
    """With known_rules: the agent's rules, unless they are of that version."""


class WebhookData(TypedDict):
    actor: Actor
    event_id: int
    request_id: str
    metadata: NotRequired[Any]
    request: NotRequired[Request]
    """As it stands at this attempt, so a late approval shows if it no longer holds."""
    via: NotRequired[str]


class WebhookMessage(TypedDict):
    data: WebhookData
    timestamp: str
    type: str
    """The event's type, such as request.approved or run.failed."""


class FieldError(TypedDict):
    name: str
    reason: str


class Problem(TypedDict):
    code: str
    """A stable name for the kind of refusal, such as already_decided."""
    detail: str
    status: int
    title: str
    existing_id: NotRequired[str]
    """With idempotency_conflict: the id of what the key already made."""
    fields: NotRequired[list[FieldError] | None]
    """With invalid_params: what is wrong with each field."""
    state: NotRequired[str]
    """The request's real state, where that is the cause."""
