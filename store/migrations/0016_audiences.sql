-- +goose Up

-- directory

-- Whose lists a request, task or notice is on. A member is a person's id, or a role as 'role:NAME'.
CREATE TABLE audience_member (
    subject_id TEXT NOT NULL,
    member     TEXT NOT NULL,
    PRIMARY KEY (subject_id, member)
);

-- The two databases share no function that splits text, so each distinct audience is searched
-- for each possible member. The audience columns stay as they are.
INSERT INTO audience_member (subject_id, member)
WITH subjects AS (
    SELECT id, workspace_id, audience FROM request
    UNION ALL SELECT id, workspace_id, audience FROM task
    UNION ALL SELECT id, workspace_id, audience FROM notice
), candidates AS (
    SELECT workspace_id, id AS member FROM person
    UNION ALL SELECT id, 'role:owner' FROM workspace
    UNION ALL SELECT id, 'role:member' FROM workspace
), members AS MATERIALIZED (
    SELECT a.workspace_id, a.audience, c.member
    FROM (SELECT DISTINCT workspace_id, audience FROM subjects) a
    JOIN candidates c ON c.workspace_id = a.workspace_id
    WHERE REPLACE(a.audience, ' ' || c.member || ' ', '') <> a.audience
)
SELECT s.id, m.member FROM subjects s JOIN members m ON m.workspace_id = s.workspace_id AND m.audience = s.audience;
