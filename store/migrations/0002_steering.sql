-- +goose Up

-- clarify

-- How far a batch of questions has come. An untouched batch has no row.
CREATE TABLE batch (
    request_id   TEXT NOT NULL PRIMARY KEY REFERENCES request (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    progress     TEXT NOT NULL
);

-- task

CREATE TABLE task (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    agent_id     TEXT NOT NULL REFERENCES agent (id),
    agent_name   TEXT NOT NULL,
    audience     TEXT NOT NULL,
    parent_id    TEXT NOT NULL,
    root_id      TEXT NOT NULL,
    depth        BIGINT NOT NULL,
    room         TEXT NOT NULL,
    mode         TEXT NOT NULL,
    title        BYTEA NOT NULL,
    created_at   BIGINT NOT NULL,
    state        TEXT NOT NULL,
    generation   BIGINT NOT NULL,
    latest       BYTEA,
    stopped_by   TEXT NOT NULL,
    -- When its agent was last heard from. NULL once it has ended or gone silent.
    heard_at     BIGINT,
    silent_since BIGINT,
    ended_at     BIGINT
);
CREATE INDEX task_by_workspace ON task (workspace_id, id);
CREATE INDEX task_by_agent ON task (agent_id, id);
CREATE INDEX task_by_parent ON task (parent_id, id) WHERE parent_id <> '';
CREATE INDEX task_live ON task (workspace_id, id) WHERE heard_at IS NOT NULL AND parent_id = '';
CREATE INDEX task_live_in_room ON task (workspace_id, room, id) WHERE heard_at IS NOT NULL AND parent_id = '' AND room <> '';
CREATE INDEX task_by_silence ON task (heard_at) WHERE heard_at IS NOT NULL;

-- steering

-- A message to a task, with its receipt. A refused one is kept too, without its files.
CREATE TABLE message (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    task_id      TEXT NOT NULL,
    sender_id    TEXT NOT NULL,
    sender_name  TEXT NOT NULL,
    from_task    TEXT NOT NULL,
    via          TEXT NOT NULL,
    room_id      TEXT NOT NULL,
    source_id    TEXT NOT NULL,
    source_key   TEXT NOT NULL,
    text         BYTEA,
    created_at   BIGINT NOT NULL,
    status       TEXT NOT NULL,
    reason       TEXT NOT NULL,
    read_at      BIGINT,
    extras       TEXT NOT NULL
);
CREATE INDEX message_by_task ON message (task_id, id);
CREATE INDEX message_by_source ON message (source_id) WHERE source_id <> '';
CREATE INDEX message_by_key ON message (source_key) WHERE source_key <> '';

-- The messages that a task's agent has not acknowledged.
CREATE TABLE mailbox (
    message_id   TEXT NOT NULL PRIMARY KEY REFERENCES message (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    task_id      TEXT NOT NULL REFERENCES task (id),
    position     BIGINT NOT NULL,
    from_person  BOOLEAN NOT NULL,
    -- Its files are still on their way, and it holds back what follows it.
    fetching     BOOLEAN NOT NULL,
    UNIQUE (task_id, position)
);
CREATE INDEX mailbox_fetching ON mailbox (message_id) WHERE fetching;

-- What an agent has said about its task.
CREATE TABLE task_update (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    task_id      TEXT NOT NULL REFERENCES task (id),
    text         BYTEA NOT NULL,
    created_at   BIGINT NOT NULL
);
CREATE INDEX task_update_by_task ON task_update (task_id, id);
