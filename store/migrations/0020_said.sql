-- +goose Up
-- mediation

-- A chat message from a paired person, and what came of it, so that its other parts, an edit or its deletion can follow.
CREATE TABLE said (
    platform     TEXT NOT NULL,
    chat         TEXT NOT NULL,
    message_id   TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    sender       TEXT NOT NULL,
    position     BIGINT NOT NULL,
    -- The first of the messages that the sender's app made of one act.
    act          TEXT NOT NULL,
    outcome      TEXT NOT NULL,
    subject_id   TEXT NOT NULL,
    body         TEXT NOT NULL,
    digest       TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    edited_at    BIGINT,
    -- When the act stops waiting for more parts. NULL once it has.
    due_at       BIGINT,
    PRIMARY KEY (platform, chat, message_id)
);
CREATE INDEX said_by_sender ON said (platform, chat, sender, position);
CREATE INDEX said_by_act ON said (platform, chat, act);
CREATE INDEX said_by_subject ON said (subject_id);
CREATE INDEX said_waiting ON said (platform, due_at) WHERE due_at IS NOT NULL;
