-- +goose Up

-- store

-- Rows from before the chain get their hashes when the database is next opened.
ALTER TABLE event ADD COLUMN hash TEXT NOT NULL DEFAULT '';

-- The two ends of each workspace's chain: the last row that was pruned, and the newest.
CREATE TABLE event_chain (
    workspace_id  TEXT NOT NULL PRIMARY KEY,
    anchor_number BIGINT NOT NULL,
    anchor_hash   TEXT NOT NULL,
    head_number   BIGINT NOT NULL,
    head_hash     TEXT NOT NULL
);
INSERT INTO event_chain (workspace_id, anchor_number, anchor_hash, head_number, head_hash)
    SELECT workspace_id, 0, '', MAX(number), '' FROM event GROUP BY workspace_id;

CREATE INDEX event_endings ON event (agent_id, number) WHERE type IN (
    'request.approved', 'request.denied', 'request.answered', 'request.expired', 'request.cancelled', 'request.stale',
    'request.voided', 'request.lapsed',
    'run.passed', 'run.failed', 'run.blocked', 'run.unknown', 'run.unreported', 'run.abandoned', 'run.late_outcome');

-- webhook

CREATE TABLE webhook (
    agent_id     TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL,
    agent_name   TEXT NOT NULL,
    url          TEXT NOT NULL,
    secret       BYTEA NOT NULL,
    -- Every final state up to this event has been delivered.
    delivered    BIGINT NOT NULL,
    -- The end of a lease, or of the pause after a failure.
    idle_until   BIGINT,
    lease_token  TEXT NOT NULL,
    failures     BIGINT NOT NULL,
    last_error   TEXT NOT NULL
);
