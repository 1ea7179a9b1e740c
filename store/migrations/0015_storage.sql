-- +goose Up
-- store

-- The bytes that an agent has had stored about one subject. They are given back when that is removed.
CREATE TABLE storage_charge (
    subject_id TEXT NOT NULL,
    agent_id   TEXT NOT NULL,
    bytes      BIGINT NOT NULL,
    PRIMARY KEY (subject_id, agent_id)
);

-- The sum of each agent's charges.
CREATE TABLE storage_total (
    agent_id TEXT NOT NULL PRIMARY KEY,
    bytes    BIGINT NOT NULL
);

-- One row, which is rewritten to find out whether writes work again.
CREATE TABLE write_probe (
    id     BIGINT NOT NULL PRIMARY KEY,
    filler BYTEA
);

-- What is there already. The round numbers stand for the rows, events and keys that go with each thing.
INSERT INTO storage_charge (subject_id, agent_id, bytes)
SELECT subject_id, agent_id, SUM(bytes) FROM (
    SELECT r.id AS subject_id, r.agent_id AS agent_id, OCTET_LENGTH(c.body) + 3000 AS bytes
        FROM request r JOIN request_content c ON c.request_id = r.id
    UNION ALL SELECT r.id, r.agent_id, COALESCE(OCTET_LENGTH(o.output), 0) + 3000
        FROM request r JOIN run_output o ON o.request_id = r.id
    UNION ALL SELECT id, uploader_id, size + 1000 FROM attachment
    UNION ALL SELECT id, agent_id, OCTET_LENGTH(text) + 1500 FROM notice
    UNION ALL SELECT id, agent_id, OCTET_LENGTH(title) + 2000 FROM task
    UNION ALL SELECT u.id, t.agent_id, OCTET_LENGTH(u.text) + 1000
        FROM task_update u JOIN task t ON t.id = u.task_id
    UNION ALL SELECT m.id, t.agent_id, COALESCE(OCTET_LENGTH(m.text), 0) + 1500
        FROM message m JOIN task t ON t.id = m.from_task
    -- A skill's file counts against whoever wrote the first version that has it.
    UNION ALL SELECT v.name, a.id, OCTET_LENGTH(v.manifest) + 1000 + COALESCE((
            SELECT SUM(OCTET_LENGTH(b.data) + 256) FROM skill_blob b
            WHERE b.workspace_id = v.workspace_id AND v.manifest LIKE '%' || b.digest || '%' AND NOT EXISTS (
                SELECT 1 FROM skill_version older
                WHERE older.workspace_id = v.workspace_id AND older.name = v.name AND older.version < v.version
                AND older.manifest LIKE '%' || b.digest || '%')), 0)
        FROM skill_version v JOIN agent a ON a.workspace_id = v.workspace_id AND a.name = v.author_name
        WHERE v.author_type = 'agent' AND v.created_at BETWEEN a.created_at AND COALESCE(a.removed_at, v.created_at)
) AS parts WHERE agent_id IN (SELECT id FROM agent) GROUP BY subject_id, agent_id;

INSERT INTO storage_total (agent_id, bytes) SELECT agent_id, SUM(bytes) FROM storage_charge GROUP BY agent_id;
