-- +goose Up

-- directory

-- Other names of the person, in lower case, with commas between.
ALTER TABLE person ADD COLUMN aliases TEXT NOT NULL DEFAULT '';
ALTER TABLE person ADD COLUMN quiet_hours TEXT NOT NULL DEFAULT '';

-- consent

-- What a rule or its asker demands of the request, and who has approved so far.
ALTER TABLE request ADD COLUMN terms TEXT NOT NULL DEFAULT '{}';
