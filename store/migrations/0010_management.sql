-- +goose Up

ALTER TABLE agent ADD COLUMN removed_at BIGINT;

-- Outlives the token, so that revoking it does not let an owner invite someone else in that name.
ALTER TABLE person ADD COLUMN had_token BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE person SET had_token = TRUE
    WHERE id IN (SELECT holder_id FROM token) OR id IN (SELECT subject_id FROM event WHERE type = 'person.signed_in');
