-- +goose Up

-- mediation

-- An open card may offer a wider grant than a tap now makes, so it is drawn again.
UPDATE delivery SET wanted = wanted + 1, due_at = COALESCE(due_at, 1)
WHERE pressable AND subject_id IN (
    SELECT id FROM request JOIN request_content ON request_id = id WHERE state = 'pending' AND body LIKE '%"needs":%'
);
