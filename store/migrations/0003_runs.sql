-- +goose Up

-- consent

ALTER TABLE request ADD COLUMN claim TEXT NOT NULL DEFAULT '';
ALTER TABLE request ADD COLUMN claim_within BIGINT NOT NULL DEFAULT 3600000000;
CREATE INDEX request_unfinished ON request (workspace_id, id) WHERE claim = 'taken';

-- runs

CREATE TABLE run (
    request_id   TEXT NOT NULL PRIMARY KEY REFERENCES request (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    task_id      TEXT NOT NULL,
    state        TEXT NOT NULL,
    -- When its runner was last heard from, while heartbeats are expected.
    heard_at     BIGINT,
    record       TEXT NOT NULL
);
CREATE INDEX run_by_silence ON run (heard_at) WHERE heard_at IS NOT NULL;
CREATE INDEX run_by_task ON run (task_id, state) WHERE task_id <> '';

-- Kept apart from the row that each heartbeat changes.
CREATE TABLE run_output (
    request_id   TEXT NOT NULL PRIMARY KEY REFERENCES request (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    output       BYTEA
);

-- The newest key signs proofs. None is ever removed, so that old proofs verify.
CREATE TABLE signing_key (
    id         TEXT NOT NULL PRIMARY KEY,
    seed       BYTEA NOT NULL,
    created_at BIGINT NOT NULL
);
