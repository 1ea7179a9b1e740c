// The API's types, generated from its OpenAPI document. Do not edit; renew them with:
//
//   go test ./test/sdk -run TestTypeScriptWireTypes -typescript-types

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Acknowledgement: {
            ids: string[] | null;
        };
        Actor: {
            id?: string;
            name?: string;
            /** @description person, agent, admin, gateway, rule or grant. Only a person decides, or a rule, or a grant, whose name is its maker's. */
            type: string;
        };
        Approval: {
            /** Format: date-time */
            at: string;
            by: components["schemas"]["Actor"];
            /** @description This person's notes, and any reason that came with their approval. */
            reason?: string;
            via: string;
        };
        Attachment: {
            digest: string;
            id: string;
            name: string;
            /** Format: int64 */
            size: number;
        };
        Changed: {
            /** @description Those that are not at the revision given. If there are many, the rest come with the next call. */
            items: components["schemas"]["Request"][] | null;
            /** @description The ids that name no request of the caller's. */
            missing?: string[] | null;
        };
        Claim: {
            /** @description The request's changes, if it has any. tool and command stay as they were first sent. */
            changes?: {
                [key: string]: unknown;
            };
            /** @description Random, and never saved, so that a new process cannot pass for this one. */
            claim_id: string;
            command?: components["schemas"]["Command"];
            /** @description The default is true. With false the run counts as started, and needs no clearing. */
            heartbeat?: boolean;
            /** @description For gateway exec: the name of its OS lock. */
            lock?: string;
            /** @description It also counts as the first report of running. Start unless the run is stopped. */
            start?: boolean;
            /** @description Take the place of a claim without heartbeats, whose holder only passed the call on. One such claim wins. */
            take_over?: boolean;
            tool?: components["schemas"]["Tool"];
        };
        Claimed: {
            /** @description The name of the agent that asked. */
            agent: string;
            /** @description For questions: those locked so far, by id. */
            answers?: {
                [key: string]: (string | null) | string[];
            };
            /** @description Those given so far. Only the state says whether it is approved. */
            approvals: components["schemas"]["Approval"][] | null;
            attachments?: components["schemas"]["Attachment"][] | null;
            /** @description Why it is cancelled, if a change to the team did that. */
            cancel_reason?: string;
            /** @description All that differs from what the asker sent. An approval is for these values. tool, command and fields show them. */
            changes?: {
                [key: string]: unknown;
            };
            /**
             * Format: date-time
             * @description Until when an unused approval can be claimed.
             */
            claim_by?: string;
            command?: components["schemas"]["Command"];
            /** Format: date-time */
            created_at: string;
            decision?: components["schemas"]["Decision"];
            /** Format: date-time */
            deferred_until?: string;
            /** @description One for each chat room. The inbox needs none. */
            deliveries: components["schemas"]["Delivery"][] | null;
            detail?: string;
            /** @description SHA-256 of the content as it was sent or, after an edit, of that digest and the changes. */
            digest: string;
            /** @description The members or fields that a person may change. A masked one is left out. */
            editable?: string[] | null;
            /** @description Who made the last edit. */
            edited_by?: components["schemas"]["Actor"];
            /** @description The request that a person changed to make this content. */
            edited_from?: string;
            /** Format: date-time */
            expires_at: string;
            fields?: {
                [key: string]: string;
            };
            group?: string;
            /**
             * Format: double
             * @description Seconds between reports of running.
             */
            heartbeat_every: number;
            id: string;
            kind: string;
            labels?: {
                [key: string]: string;
            };
            /** @description The approval was meant to be claimed, and was not in time. It is no consent. */
            lapsed?: boolean;
            links?: string[] | null;
            metadata?: unknown;
            /** @description What people wrote on the card that no tap has taken as its reason. A note decides and changes nothing. */
            notes?: components["schemas"]["Note"][] | null;
            origin?: components["schemas"]["Origin"];
            questions?: components["schemas"]["Question"][] | null;
            /**
             * Format: int64
             * @description How many people must approve.
             */
            quorum: number;
            /** @description This claim had already won. */
            replayed: boolean;
            requested_by?: string;
            /**
             * Format: int64
             * @description Rises with every change but those of deliveries.
             */
            revision: number;
            /** @description The rule that routed it. */
            rule?: string;
            run?: components["schemas"]["Run"];
            schema?: unknown;
            /** @description pending, approved, denied, answered, expired, cancelled, stale or edited. More may be added. */
            state: string;
            /** @description The request that a recheck or an edit made of this one. */
            successor_id?: string;
            task_id?: string;
            title: string;
            to?: string[] | null;
            tool?: components["schemas"]["Tool"];
            /** @description The approval was withdrawn, its task stopped, or the gateway restored from a backup, before it was claimed. It is no consent. */
            voided?: boolean;
        };
        Command: {
            argv: string[] | null;
            dir?: string;
            host?: string;
            /** @description The program that argv[0] stands for. */
            path?: string;
            /** @description It will read input that the card does not show. */
            stdin_piped?: boolean;
        };
        Decision: {
            /** Format: date-time */
            at: string;
            by: components["schemas"]["Actor"];
            reason?: string;
            /** @description inbox, api or a platform's name. */
            via: string;
        };
        Delivery: {
            /** @description Why it is retrying or failed, or that a sent card is not whole. */
            error?: string;
            platform: string;
            room: string;
            /** @description queued, sent, retrying, failed, or skipped if it was settled first. */
            state: string;
        };
        FailedFile: {
            cause: string;
            name: string;
        };
        FieldError: {
            name: string;
            reason: string;
        };
        Finish: {
            /** @description Finish past unread messages, whose receipts then say that they were never read. */
            force?: boolean;
            /** @description A last update. */
            summary?: string;
        };
        Mailbox: {
            /** @description Someone in the task's audience has left their desk. */
            away?: boolean;
            /** Format: int64 */
            generation: number;
            items: components["schemas"]["Message"][] | null;
            /** @description With known_rules: the agent's rules, unless they are of that version. */
            rules?: components["schemas"]["RuleSet"];
            state: string;
        };
        Message: {
            attachments: components["schemas"]["Attachment"][] | null;
            /** @description The id of an earlier message that the task has had, and that its sender has edited into this one. */
            corrects?: string;
            /** Format: date-time */
            created_at: string;
            failed_files?: components["schemas"]["FailedFile"][] | null;
            /** @description The name of the person or agent. */
            from: string;
            from_task?: string;
            id: string;
            /** @description owner for a person's message, task for another task's. Only the first carries a person's authority. */
            issuer: string;
            /** @description It may have been read before the gateway was restored from a backup. */
            possibly_read?: boolean;
            /** @description All its words. A line in square brackets introduces a correction, a voice note's text, or quoted and forwarded words. Each line of the last starts with >, and is not the sender's instruction. */
            text: string;
        };
        NewNotification: {
            /** @description A reply to the message then steers this task. */
            task_id?: string;
            /** @description Plain text, up to 32,000 characters. */
            text: string;
            to?: string[] | null;
        };
        NewRequest: {
            /** @description Ask afresh if the idempotency key's request is done with, or has other content. */
            again?: boolean;
            /** @description No grant answers it, and its card offers none. */
            always_ask?: boolean;
            /** @description Up to 10 ids from POST /v1/attachments. */
            attachments?: string[] | null;
            /** @description It is of use only while its asker waits: it is withdrawn if that wait breaks off, Defer cannot move its expiry, and there is no Recheck. */
            attended?: boolean;
            /** @description Unless a rule or a grant answers it or someone in its audience is away, nothing is made: 409 at_desk. */
            away_only?: boolean;
            /**
             * Format: double
             * @description Seconds after the approval within which it must be claimed. The default is an hour.
             */
            claim_within?: number;
            command?: components["schemas"]["Command"];
            /** @description Plain text to show under the title. */
            detail?: string;
            /** @description Up to 50 top-level members of tool.input that a person may change. */
            editable?: string[] | null;
            /**
             * Format: double
             * @description Seconds until it expires. The default is a day.
             */
            expires_in?: number;
            /** @description With no tool: up to 50 named one-line values that a person may change. command.argv has them as {NAME}. */
            fields?: {
                [key: string]: string;
            };
            /** @description The request withdraws this agent's older pending ones in the same group. */
            group?: string;
            /** @description approval, command or questions. The default is approval, unless there are questions. */
            kind?: string;
            /** @description Up to 50 names and values, shown on the card. */
            labels?: {
                [key: string]: string;
            };
            /** @description Up to 10 http or https addresses. */
            links?: string[] | null;
            /** @description Any JSON, up to 16 KiB. It is echoed and never shown. */
            metadata?: unknown;
            /**
             * Format: double
             * @description Seconds for which only the inbox shows it, unless someone in its audience is away.
             */
            notify_after?: number;
            origin?: components["schemas"]["Origin"];
            /** @description Up to 10. */
            questions?: components["schemas"]["Question"][] | null;
            /**
             * Format: int64
             * @description How many people must approve. It can raise a rule's number, and never lower it.
             */
            quorum?: number;
            /** @description Making this tool call again is harmless. Without it, a tool that the gateway does not know gets no grant. */
            repeatable?: boolean;
            /** @description On whose behalf the agent asks. */
            requested_by?: string;
            /** @description A JSON Schema for tool.input, up to 32 KiB, which new values must fit. Without it a value keeps its JSON type. */
            schema?: unknown;
            /** @description For a proxy behind a hook: if the agent has just claimed this tool call without heartbeats, in a live task, the key goes to that request and none is made. */
            take_over?: boolean;
            /** @description The agent's task that asks. Its audience is then the default for to. */
            task_id?: string;
            /** @description The question, in up to 200 characters. */
            title: string;
            /** @description Who may decide: people's names, or room:NAME. The default is the agent's owner, or else the workspace's owners. */
            to?: string[] | null;
            tool?: components["schemas"]["Tool"];
        };
        NewTask: {
            /** @enum {string} */
            mode?: "work" | "planning";
            /** @description One of the agent's own tasks, on whose card this one shows. */
            parent_id?: string;
            /** @description Its card notifies nobody until its person is away, or another of its cards goes to chat. */
            quiet?: boolean;
            /** @description The chat command /new reaches it, as a message that starts with /new. */
            renewable?: boolean;
            /** @description A project room. The default is the private chats of the agent's owner. */
            room?: string;
            /** @description Its cards go in a thread or topic of their own, where the chat has those. */
            thread?: boolean;
            /** @description Up to 200 characters. */
            title: string;
        };
        NewUpdate: {
            /** @description Post even a short line, so that the person is notified. */
            post?: boolean;
            /** @description Post nothing: the card shows the first line, and the inbox all of it. */
            quiet?: boolean;
            /** @description Markdown, up to 32,000 characters. One short line goes on the task's card; anything longer is also posted. */
            text: string;
            /** @description A new title for the task. A thread that it already has keeps its name. */
            title?: string;
        };
        Note: {
            /** Format: date-time */
            at: string;
            by: components["schemas"]["Actor"];
            text: string;
            via: string;
        };
        Notification: {
            agent: string;
            /** Format: date-time */
            created_at: string;
            deliveries: components["schemas"]["Delivery"][] | null;
            id: string;
            task_id?: string;
            text: string;
        };
        Origin: {
            dir?: string;
            host?: string;
        };
        Outcome: {
            claim_id: string;
            /**
             * Format: double
             * @description How many seconds it ran, by a monotonic clock. Leave it out if that is not known.
             */
            duration?: number;
            /** Format: int64 */
            exit_code?: number;
            /** @description The output, or its end. The last 64 KiB are kept. */
            output?: string;
            /**
             * Format: int64
             * @description With output_digest, if output is only the end.
             */
            output_bytes?: number;
            output_digest?: string;
            /** @description Why it was blocked or interrupted, or why its result is not known. With a reason and no exit_code, passed is recorded as ended. */
            reason?: string;
            signal?: string;
            /**
             * @description Say passed only if it is known to have succeeded, ended if nothing says so, and unknown if it may still be going on out of reach.
             * @enum {string}
             */
            state: "running" | "passed" | "failed" | "ended" | "blocked" | "unknown";
        };
        Problem: {
            /** @description A stable name for the kind of refusal, such as already_decided. */
            code: string;
            detail: string;
            /** @description With idempotency_conflict: the id of what the key already made. */
            existing_id?: string;
            /** @description With invalid_params: what is wrong with each field. */
            fields?: components["schemas"]["FieldError"][] | null;
            /** @description The request's real state, where that is the cause. */
            state?: string;
            /** Format: int64 */
            status: number;
            title: string;
        };
        Question: {
            /** @description Up to 10. A person may always give another answer. */
            choices?: (string | {
                description?: string;
                label?: string;
                value: string;
            })[] | null;
            /** @description The key of its answer, in up to 64 characters. */
            id: string;
            /** @description Several choices may be picked. */
            multi?: boolean;
            text: string;
        };
        Reported: {
            /** @description The name of the agent that asked. */
            agent: string;
            /** @description For questions: those locked so far, by id. */
            answers?: {
                [key: string]: (string | null) | string[];
            };
            /** @description Those given so far. Only the state says whether it is approved. */
            approvals: components["schemas"]["Approval"][] | null;
            attachments?: components["schemas"]["Attachment"][] | null;
            /** @description Why it is cancelled, if a change to the team did that. */
            cancel_reason?: string;
            /** @description All that differs from what the asker sent. An approval is for these values. tool, command and fields show them. */
            changes?: {
                [key: string]: unknown;
            };
            /**
             * Format: date-time
             * @description Until when an unused approval can be claimed.
             */
            claim_by?: string;
            command?: components["schemas"]["Command"];
            /** Format: date-time */
            created_at: string;
            decision?: components["schemas"]["Decision"];
            /** Format: date-time */
            deferred_until?: string;
            /** @description One for each chat room. The inbox needs none. */
            deliveries: components["schemas"]["Delivery"][] | null;
            detail?: string;
            /** @description SHA-256 of the content as it was sent or, after an edit, of that digest and the changes. */
            digest: string;
            /** @description The members or fields that a person may change. A masked one is left out. */
            editable?: string[] | null;
            /** @description Who made the last edit. */
            edited_by?: components["schemas"]["Actor"];
            /** @description The request that a person changed to make this content. */
            edited_from?: string;
            /** Format: date-time */
            expires_at: string;
            fields?: {
                [key: string]: string;
            };
            group?: string;
            id: string;
            kind: string;
            labels?: {
                [key: string]: string;
            };
            /** @description The approval was meant to be claimed, and was not in time. It is no consent. */
            lapsed?: boolean;
            links?: string[] | null;
            metadata?: unknown;
            /** @description What people wrote on the card that no tap has taken as its reason. A note decides and changes nothing. */
            notes?: components["schemas"]["Note"][] | null;
            origin?: components["schemas"]["Origin"];
            questions?: components["schemas"]["Question"][] | null;
            /**
             * Format: int64
             * @description How many people must approve.
             */
            quorum: number;
            requested_by?: string;
            /**
             * Format: int64
             * @description Rises with every change but those of deliveries.
             */
            revision: number;
            /** @description The rule that routed it. */
            rule?: string;
            run?: components["schemas"]["Run"];
            schema?: unknown;
            /** @description pending, approved, denied, answered, expired, cancelled, stale or edited. More may be added. */
            state: string;
            /** @description A person pressed Stop. Do not start it; if it runs, interrupt it. */
            stop: boolean;
            /** @description The request that a recheck or an edit made of this one. */
            successor_id?: string;
            task_id?: string;
            title: string;
            to?: string[] | null;
            tool?: components["schemas"]["Tool"];
            /** @description The approval was withdrawn, its task stopped, or the gateway restored from a backup, before it was claimed. It is no consent. */
            voided?: boolean;
        };
        Request: {
            /** @description The name of the agent that asked. */
            agent: string;
            /** @description For questions: those locked so far, by id. */
            answers?: {
                [key: string]: (string | null) | string[];
            };
            /** @description Those given so far. Only the state says whether it is approved. */
            approvals: components["schemas"]["Approval"][] | null;
            attachments?: components["schemas"]["Attachment"][] | null;
            /** @description Why it is cancelled, if a change to the team did that. */
            cancel_reason?: string;
            /** @description All that differs from what the asker sent. An approval is for these values. tool, command and fields show them. */
            changes?: {
                [key: string]: unknown;
            };
            /**
             * Format: date-time
             * @description Until when an unused approval can be claimed.
             */
            claim_by?: string;
            command?: components["schemas"]["Command"];
            /** Format: date-time */
            created_at: string;
            decision?: components["schemas"]["Decision"];
            /** Format: date-time */
            deferred_until?: string;
            /** @description One for each chat room. The inbox needs none. */
            deliveries: components["schemas"]["Delivery"][] | null;
            detail?: string;
            /** @description SHA-256 of the content as it was sent or, after an edit, of that digest and the changes. */
            digest: string;
            /** @description The members or fields that a person may change. A masked one is left out. */
            editable?: string[] | null;
            /** @description Who made the last edit. */
            edited_by?: components["schemas"]["Actor"];
            /** @description The request that a person changed to make this content. */
            edited_from?: string;
            /** Format: date-time */
            expires_at: string;
            fields?: {
                [key: string]: string;
            };
            group?: string;
            id: string;
            kind: string;
            labels?: {
                [key: string]: string;
            };
            /** @description The approval was meant to be claimed, and was not in time. It is no consent. */
            lapsed?: boolean;
            links?: string[] | null;
            metadata?: unknown;
            /** @description What people wrote on the card that no tap has taken as its reason. A note decides and changes nothing. */
            notes?: components["schemas"]["Note"][] | null;
            origin?: components["schemas"]["Origin"];
            questions?: components["schemas"]["Question"][] | null;
            /**
             * Format: int64
             * @description How many people must approve.
             */
            quorum: number;
            requested_by?: string;
            /**
             * Format: int64
             * @description Rises with every change but those of deliveries.
             */
            revision: number;
            /** @description The rule that routed it. */
            rule?: string;
            run?: components["schemas"]["Run"];
            schema?: unknown;
            /** @description pending, approved, denied, answered, expired, cancelled, stale or edited. More may be added. */
            state: string;
            /** @description The request that a recheck or an edit made of this one. */
            successor_id?: string;
            task_id?: string;
            title: string;
            to?: string[] | null;
            tool?: components["schemas"]["Tool"];
            /** @description The approval was withdrawn, its task stopped, or the gateway restored from a backup, before it was claimed. It is no consent. */
            voided?: boolean;
        };
        Rule: {
            /**
             * @description allow_when allows only if when holds. If you cannot check that, ask the gateway.
             * @enum {string}
             */
            action: "allow" | "allow_when" | "deny" | "route";
            commands?: string[] | null;
            name?: string;
            reason?: string;
            tools?: string[] | null;
            /** @description An expression that must hold too. */
            when?: string;
        };
        RuleSet: {
            /** @description The agent's name, for a rule's expression. */
            agent?: string;
            items: components["schemas"]["Rule"][] | null;
            /** @description It changes whenever the items do. */
            version: string;
        };
        Run: {
            /** Format: date-time */
            claimed_at: string;
            /**
             * Format: double
             * @description How many seconds it ran, if its runner measured that.
             */
            duration?: number;
            /**
             * Format: date-time
             * @description When the outcome was reported. It may have ended earlier.
             */
            ended_at?: string;
            /** Format: int64 */
            exit_code?: number;
            /** @description Whether silence makes it unknown. */
            heartbeat: boolean;
            /** @description The outcome that came after it was abandoned. */
            late_state?: string;
            /** @description The last 64 KiB, with credentials masked. */
            output?: string;
            /**
             * Format: int64
             * @description The size of all of the output.
             */
            output_bytes?: number;
            /** @description SHA-256 of all of it, before masking. */
            output_digest?: string;
            /** @description Why it was blocked or interrupted, or why its result is not known. */
            reason?: string;
            /** @description A person has taken the first step to clearing it. */
            recovered?: boolean;
            signal?: string;
            /** Format: date-time */
            started_at?: string;
            /** @description starting, running, passed, failed, ended, blocked, unknown or abandoned. */
            state: string;
            /** @description It was told to stop. */
            stopped?: boolean;
        };
        Task: {
            agent: string;
            /** @description Someone in its audience has left their desk. */
            away?: boolean;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            ended_at?: string;
            /**
             * Format: int64
             * @description Counts the messages from people that it has accepted.
             */
            generation: number;
            id: string;
            /** @description The line that its card shows. */
            latest?: string;
            mode: string;
            parent_id?: string;
            room?: string;
            /** @description It counts as closed until its agent is heard from again. */
            silent?: boolean;
            /** @description active, sealed, cancelling, finished or cancelled. */
            state: string;
            title: string;
        };
        Tool: {
            call_id?: string;
            /** @description Any JSON. A command is shown as code, and old_string with new_string as a diff. */
            input?: unknown;
            name: string;
        };
        Watch: {
            /** @description The revision at which each request was last seen, by its id. */
            after: {
                [key: string]: number;
            };
            /**
             * Format: double
             * @description Seconds to wait for any of them to change.
             */
            wait?: number;
        };
        WebhookData: {
            actor: components["schemas"]["Actor"];
            /** Format: int64 */
            event_id: number;
            metadata?: unknown;
            /** @description As it stands at this attempt, so a late approval shows if it no longer holds. */
            request?: components["schemas"]["Request"];
            request_id: string;
            via?: string;
        };
        WebhookMessage: {
            data: components["schemas"]["WebhookData"];
            /** Format: date-time */
            timestamp: string;
            /** @description The event's type, such as request.approved or run.failed. */
            type: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type Acknowledgement = components['schemas']['Acknowledgement'];
export type Actor = components['schemas']['Actor'];
export type Approval = components['schemas']['Approval'];
export type Attachment = components['schemas']['Attachment'];
export type Changed = components['schemas']['Changed'];
export type Claim = components['schemas']['Claim'];
export type Claimed = components['schemas']['Claimed'];
export type Command = components['schemas']['Command'];
export type Decision = components['schemas']['Decision'];
export type Delivery = components['schemas']['Delivery'];
export type FailedFile = components['schemas']['FailedFile'];
export type FieldError = components['schemas']['FieldError'];
export type Finish = components['schemas']['Finish'];
export type Mailbox = components['schemas']['Mailbox'];
export type Message = components['schemas']['Message'];
export type NewNotification = components['schemas']['NewNotification'];
export type NewRequest = components['schemas']['NewRequest'];
export type NewTask = components['schemas']['NewTask'];
export type NewUpdate = components['schemas']['NewUpdate'];
export type Note = components['schemas']['Note'];
export type Notification = components['schemas']['Notification'];
export type Origin = components['schemas']['Origin'];
export type Outcome = components['schemas']['Outcome'];
export type Problem = components['schemas']['Problem'];
export type Question = components['schemas']['Question'];
export type Reported = components['schemas']['Reported'];
export type Request = components['schemas']['Request'];
export type Rule = components['schemas']['Rule'];
export type RuleSet = components['schemas']['RuleSet'];
export type Run = components['schemas']['Run'];
export type Task = components['schemas']['Task'];
export type Tool = components['schemas']['Tool'];
export type Watch = components['schemas']['Watch'];
export type WebhookData = components['schemas']['WebhookData'];
export type WebhookMessage = components['schemas']['WebhookMessage'];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
