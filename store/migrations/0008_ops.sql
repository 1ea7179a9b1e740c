-- +goose Up

-- consent

-- A request that was open in a backup from which the database was restored.
CREATE TABLE restored_request (
    request_id   TEXT NOT NULL PRIMARY KEY REFERENCES request (id),
    workspace_id TEXT NOT NULL REFERENCES workspace (id),
    backup_at    BIGINT NOT NULL
);

-- The rest let retention find what refers to a row without reading a whole table.
CREATE INDEX request_by_successor ON request (successor_id) WHERE successor_id <> '';
CREATE INDEX notice_by_task ON notice (task_id) WHERE task_id <> '';
CREATE INDEX attachment_use_by_subject ON attachment_use (subject_id);
CREATE INDEX card_thread_by_subject ON card_thread (subject_id);
CREATE INDEX inbound_by_age ON inbound (at);
CREATE INDEX permit_of_task ON permit (task_id) WHERE task_id <> '';
