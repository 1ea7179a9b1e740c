-- +goose Up

-- mediation

-- 0 is the most urgent and 3 the least.
ALTER TABLE delivery ADD COLUMN urgency BIGINT NOT NULL DEFAULT 2;
-- The digest that was sent in this card's place.
ALTER TABLE delivery ADD COLUMN digest_id TEXT NOT NULL DEFAULT '';
ALTER TABLE delivery ADD COLUMN reposted BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE delivery ADD COLUMN reaction BIGINT NOT NULL DEFAULT 0;
ALTER TABLE delivery ADD COLUMN files_refused BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE delivery ADD COLUMN files_at BIGINT;
ALTER TABLE delivery ADD COLUMN incomplete BOOLEAN NOT NULL DEFAULT FALSE;

UPDATE delivery SET urgency = 1 WHERE due_at IS NOT NULL AND fresh AND subject_id LIKE 'req%';
UPDATE delivery SET urgency = 3 WHERE due_at IS NOT NULL AND (subject_id LIKE 'ntc%' OR subject_id LIKE 'upd%');

-- A card that went without a file, which only Discord's limit caused, is drawn again without Approve.
UPDATE delivery SET incomplete = TRUE, wanted = wanted + 1, due_at = COALESCE(due_at, 1)
WHERE pressable AND subject_id LIKE 'req%' AND room_id IN (SELECT id FROM room WHERE platform = 'discord')
    AND subject_id IN (
        SELECT u.subject_id FROM attachment_use u JOIN attachment a ON a.id = u.attachment_id WHERE a.size > 10485760);

DROP INDEX delivery_due;
CREATE INDEX delivery_due ON delivery (room_id, urgency, agent_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX delivery_news ON delivery (room_id, due_at, id)
    WHERE due_at IS NOT NULL AND urgency = 3 AND fresh AND sends = 0;
CREATE INDEX delivery_by_digest ON delivery (digest_id) WHERE digest_id <> '';

ALTER TABLE unreachable_room ADD COLUMN since BIGINT NOT NULL DEFAULT 0;
ALTER TABLE unreachable_room ADD COLUMN retry_at BIGINT NOT NULL DEFAULT 0;
