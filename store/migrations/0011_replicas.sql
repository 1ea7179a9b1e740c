-- +goose Up

-- mediation

-- What the replica that holds a platform's connection tells the others.
CREATE TABLE platform_status (
    platform TEXT NOT NULL PRIMARY KEY,
    status   TEXT NOT NULL
);

-- consent

-- The replica on which the asker last waited.
ALTER TABLE request ADD COLUMN asker_at TEXT NOT NULL DEFAULT '';
