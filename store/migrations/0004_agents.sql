-- +goose Up

-- directory

ALTER TABLE person ADD COLUMN away BOOLEAN NOT NULL DEFAULT FALSE;

-- task

ALTER TABLE task ADD COLUMN quiet BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE task ADD COLUMN threaded BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE task ADD COLUMN renewable BOOLEAN NOT NULL DEFAULT FALSE;

-- consent

ALTER TABLE request ADD COLUMN attended BOOLEAN NOT NULL DEFAULT FALSE;
-- Until when it is kept out of chats.
ALTER TABLE request ADD COLUMN held_until BIGINT;
-- Empty for a person.
ALTER TABLE request ADD COLUMN decider_type TEXT NOT NULL DEFAULT '';
CREATE INDEX request_held ON request (workspace_id, id) WHERE held_until IS NOT NULL;

-- policy

-- A grant. That word is reserved in SQL.
CREATE TABLE permit (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    agent_id     TEXT NOT NULL REFERENCES agent (id),
    agent_name   TEXT NOT NULL,
    task_id      TEXT NOT NULL,
    person_id    TEXT NOT NULL REFERENCES person (id),
    person_name  TEXT NOT NULL,
    via          TEXT NOT NULL,
    request_id   TEXT NOT NULL,
    need_key     TEXT NOT NULL,
    need         TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    -- NULL once an owner has kept it.
    expires_at   BIGINT,
    ended_at     BIGINT
);
CREATE INDEX permit_by_need ON permit (agent_id, need_key) WHERE ended_at IS NULL;
CREATE INDEX permit_by_workspace ON permit (workspace_id, id) WHERE ended_at IS NULL;
CREATE INDEX permit_by_task ON permit (task_id) WHERE task_id <> '' AND ended_at IS NULL;

-- mediation

-- The thread that a subject has in a room, for the cards under it.
CREATE TABLE card_thread (
    room_id      TEXT NOT NULL REFERENCES room (id),
    subject_id   TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    -- Empty if it can have none.
    thread       TEXT NOT NULL,
    PRIMARY KEY (room_id, subject_id)
);
CREATE INDEX card_thread_by_thread ON card_thread (room_id, thread);

-- The next message goes to the room itself, since its thread has failed.
ALTER TABLE delivery ADD COLUMN unthreaded BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE card_copy ADD COLUMN thread TEXT NOT NULL DEFAULT '';
CREATE INDEX card_copy_by_thread ON card_copy (room_id, thread) WHERE thread <> '';
