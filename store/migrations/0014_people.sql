-- +goose Up

-- task

-- It was cancelled because its agent was removed.
ALTER TABLE task ADD COLUMN agent_removed BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE task SET agent_removed = TRUE
    WHERE state = 'cancelled' AND ended_at = (SELECT removed_at FROM agent WHERE agent.id = task.agent_id);

-- directory

-- The owner who was given the code, if it is an invitation.
ALTER TABLE pairing_code ADD COLUMN inviter_id TEXT NOT NULL DEFAULT '';
-- The name of the owner with whose invitation the account was paired, if any.
ALTER TABLE identity ADD COLUMN invited_by TEXT NOT NULL DEFAULT '';

-- team

-- A way to act as a person, as it was announced to them: a token, an inbox session or a chat account.
CREATE TABLE access (
    id           TEXT NOT NULL PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    person_id    TEXT NOT NULL REFERENCES person (id),
    kind         TEXT NOT NULL,
    token_id     TEXT NOT NULL,
    platform     TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    user_name    TEXT NOT NULL,
    room_id      TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    -- When it ended, or when a session will expire.
    ends_at      BIGINT,
    -- Why it ended. Empty while it works, and after an expiry.
    ending       TEXT NOT NULL,
    -- The inbox does not point it out.
    quiet        BOOLEAN NOT NULL,
    -- The oldest inbox session that has acknowledged it.
    seen_by      TEXT NOT NULL
);
CREATE INDEX access_by_person ON access (person_id, id);
CREATE INDEX access_by_token ON access (token_id);
