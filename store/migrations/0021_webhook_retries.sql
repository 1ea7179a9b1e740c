-- +goose Up

-- webhook

-- The events that a webhook's cursor has passed, and that its endpoint has yet to accept.
CREATE TABLE webhook_retry (
    agent_id   TEXT NOT NULL,
    number     BIGINT NOT NULL,
    request_id TEXT NOT NULL,
    failures   BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,
    PRIMARY KEY (agent_id, number)
);
CREATE INDEX webhook_retry_request ON webhook_retry (request_id, number);
CREATE INDEX webhook_retry_due ON webhook_retry (agent_id, due_at, number);

-- The secret before this one signs too, until old_until.
ALTER TABLE webhook ADD COLUMN old_secret BYTEA;
ALTER TABLE webhook ADD COLUMN old_until BIGINT;
-- The endpoint answered 410.
ALTER TABLE webhook ADD COLUMN gone BOOLEAN NOT NULL DEFAULT FALSE;
