-- +goose Up
-- SQLite and PostgreSQL both run this text. Times are microseconds since 1970.
-- What people type may hold a NUL, which TEXT in PostgreSQL cannot: that goes
-- in a BYTEA column or inside JSON.

-- store

CREATE TABLE event (
    workspace_id TEXT NOT NULL,
    number       BIGINT NOT NULL,
    type         TEXT NOT NULL,
    subject_id   TEXT NOT NULL,
    agent_id     TEXT NOT NULL,
    audience     TEXT NOT NULL,
    actor_type   TEXT NOT NULL,
    actor_id     TEXT NOT NULL,
    actor_name   TEXT NOT NULL,
    via          TEXT NOT NULL,
    at           BIGINT NOT NULL,
    data         TEXT NOT NULL,
    PRIMARY KEY (workspace_id, number)
);
CREATE INDEX event_by_subject ON event (subject_id, number);

CREATE TABLE idempotency (
    workspace_id TEXT NOT NULL,
    caller_id    TEXT NOT NULL,
    route        TEXT NOT NULL,
    key          TEXT NOT NULL,
    fingerprint  TEXT NOT NULL,
    resource_id  TEXT NOT NULL,
    PRIMARY KEY (caller_id, route, key)
);
CREATE INDEX idempotency_by_resource ON idempotency (resource_id);

-- directory

CREATE TABLE workspace (
    id         TEXT NOT NULL PRIMARY KEY,
    name       TEXT NOT NULL,
    name_key   TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

CREATE TABLE person (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    role         TEXT NOT NULL,
    time_zone    TEXT NOT NULL DEFAULT '',
    created_at   BIGINT NOT NULL,
    removed_at   BIGINT
);
CREATE UNIQUE INDEX person_by_name ON person (workspace_id, name_key) WHERE removed_at IS NULL;

CREATE TABLE agent (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    owner_id     TEXT REFERENCES person (id),
    created_at   BIGINT NOT NULL,
    UNIQUE (workspace_id, name_key)
);

-- API tokens, login links and inbox sessions.
CREATE TABLE token (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    kind         TEXT NOT NULL,
    hash         TEXT NOT NULL UNIQUE,
    holder_id    TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT
);
CREATE INDEX token_by_holder ON token (holder_id);

CREATE TABLE identity (
    platform     TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    person_id    TEXT NOT NULL REFERENCES person (id),
    user_name    TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    PRIMARY KEY (platform, user_id)
);
CREATE INDEX identity_by_person ON identity (person_id);

-- A person's private chat or, with a name, a project room that the person bound.
CREATE TABLE room (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    platform     TEXT NOT NULL,
    chat         TEXT NOT NULL,
    thread       TEXT NOT NULL,
    name         TEXT NOT NULL,
    person_id    TEXT NOT NULL REFERENCES person (id),
    opened_at    BIGINT NOT NULL,
    closed_at    BIGINT
);
CREATE UNIQUE INDEX room_by_address ON room (platform, chat, thread) WHERE closed_at IS NULL;
CREATE INDEX room_by_person ON room (person_id);

CREATE TABLE pairing_code (
    hash         TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    person_id    TEXT NOT NULL REFERENCES person (id),
    reserved_for TEXT NOT NULL DEFAULT '',
    expires_at   BIGINT NOT NULL
);

CREATE TABLE pairing_miss (
    sender TEXT NOT NULL,
    at     BIGINT NOT NULL
);
CREATE INDEX pairing_miss_by_sender ON pairing_miss (sender);
CREATE INDEX pairing_miss_by_age ON pairing_miss (at);

-- mediation

CREATE TABLE delivery (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    subject_id   TEXT NOT NULL,
    room_id      TEXT NOT NULL REFERENCES room (id),
    agent_id     TEXT NOT NULL,
    thread       TEXT NOT NULL,
    reply_to     TEXT NOT NULL,
    wanted       BIGINT NOT NULL DEFAULT 1,
    fresh        BOOLEAN NOT NULL DEFAULT TRUE,
    tried        BOOLEAN NOT NULL DEFAULT FALSE,
    sends        BIGINT NOT NULL DEFAULT 0,
    doubted      BIGINT NOT NULL DEFAULT 0,
    pressable    BOOLEAN NOT NULL DEFAULT FALSE,
    rejected     BOOLEAN NOT NULL DEFAULT FALSE,
    files_sent   BIGINT NOT NULL DEFAULT 0,
    failures     BIGINT NOT NULL DEFAULT 0,
    last_error   TEXT NOT NULL DEFAULT '',
    due_at       BIGINT,
    repair_at    BIGINT,
    lease_token  TEXT NOT NULL DEFAULT '',
    UNIQUE (subject_id, room_id)
);
CREATE INDEX delivery_due ON delivery (room_id, fresh, agent_id, due_at, id) WHERE due_at IS NOT NULL;

-- One message that shows a delivery's card.
CREATE TABLE card_copy (
    room_id      TEXT NOT NULL REFERENCES room (id),
    message_id   TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    delivery_id  TEXT NOT NULL REFERENCES delivery (id),
    shown        BIGINT NOT NULL,
    created_at   BIGINT NOT NULL,
    PRIMARY KEY (room_id, message_id)
);
CREATE INDEX card_copy_by_delivery ON card_copy (delivery_id);

CREATE TABLE unreachable_room (
    room_id      TEXT NOT NULL PRIMARY KEY REFERENCES room (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    cause        TEXT NOT NULL
);

-- The last message taken in a room, or in one of its threads.
CREATE TABLE read_cursor (
    room_id      TEXT NOT NULL REFERENCES room (id),
    thread       TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    message_id   TEXT NOT NULL,
    at           BIGINT NOT NULL,
    PRIMARY KEY (room_id, thread)
);

-- What the gateway itself says in a chat: a receipt, or a prompt for text.
CREATE TABLE remark (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    body         TEXT NOT NULL,
    created_at   BIGINT NOT NULL
);

-- Presses and messages already handled. They arrive before a workspace is known.
CREATE TABLE inbound (
    platform TEXT NOT NULL,
    key      TEXT NOT NULL,
    parked   BOOLEAN NOT NULL,
    at       BIGINT NOT NULL,
    PRIMARY KEY (platform, key)
);

-- consent

CREATE TABLE request (
    id             TEXT NOT NULL PRIMARY KEY,
    workspace_id   TEXT NOT NULL REFERENCES workspace (id),
    agent_id       TEXT NOT NULL REFERENCES agent (id),
    agent_name     TEXT NOT NULL,
    audience       TEXT NOT NULL,
    task_id        TEXT NOT NULL,
    task_title     BYTEA,
    digest         TEXT NOT NULL,
    group_name     TEXT NOT NULL,
    lifetime       BIGINT NOT NULL,
    created_at     BIGINT NOT NULL,
    state          TEXT NOT NULL,
    revision       BIGINT NOT NULL,
    expires_at     BIGINT NOT NULL,
    deferred_until BIGINT,
    wake_at        BIGINT,
    closed_at      BIGINT,
    successor_id   TEXT NOT NULL DEFAULT '',
    replaced_by    TEXT NOT NULL DEFAULT '',
    asker          TEXT NOT NULL DEFAULT '',
    decider_id     TEXT NOT NULL DEFAULT '',
    decider_name   TEXT NOT NULL DEFAULT '',
    via            TEXT NOT NULL DEFAULT '',
    reason         BYTEA
);
CREATE INDEX request_by_workspace ON request (workspace_id, id);
CREATE INDEX request_by_workspace_state ON request (workspace_id, state, id);
CREATE INDEX request_by_agent ON request (agent_id, id);
CREATE INDEX request_by_agent_state ON request (agent_id, state, id);
CREATE INDEX request_by_group ON request (agent_id, group_name, id) WHERE group_name <> '';
CREATE INDEX request_by_task ON request (task_id, id) WHERE task_id <> '';
CREATE INDEX request_by_wake ON request (wake_at) WHERE wake_at IS NOT NULL;

-- Written once and never updated, and so kept apart from the row that changes.
CREATE TABLE request_content (
    request_id   TEXT NOT NULL PRIMARY KEY REFERENCES request (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    body         TEXT NOT NULL
);

-- files

CREATE TABLE attachment (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    uploader_id  TEXT NOT NULL,
    name         TEXT NOT NULL,
    size         BIGINT NOT NULL,
    digest       TEXT NOT NULL,
    unused_since BIGINT,
    UNIQUE (uploader_id, digest, name)
);
CREATE INDEX attachment_unused ON attachment (uploader_id, unused_since) WHERE unused_since IS NOT NULL;

CREATE TABLE attachment_data (
    attachment_id TEXT NOT NULL PRIMARY KEY REFERENCES attachment (id) ON DELETE CASCADE,
    workspace_id  TEXT NOT NULL REFERENCES workspace (id),
    data          BYTEA
);

-- Whoever may see the request or message that uses a file may read the file.
CREATE TABLE attachment_use (
    attachment_id TEXT NOT NULL REFERENCES attachment (id),
    subject_id    TEXT NOT NULL,
    workspace_id  TEXT NOT NULL REFERENCES workspace (id),
    agent_id      TEXT NOT NULL,
    audience      TEXT NOT NULL,
    PRIMARY KEY (attachment_id, subject_id)
);

-- notice

CREATE TABLE notice (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    agent_id     TEXT NOT NULL REFERENCES agent (id),
    agent_name   TEXT NOT NULL,
    audience     TEXT NOT NULL,
    task_id      TEXT NOT NULL,
    task_title   BYTEA,
    created_at   BIGINT NOT NULL,
    text         BYTEA NOT NULL
);
CREATE INDEX notice_by_workspace ON notice (workspace_id, id);
