-- +goose Up

-- runs

-- An outcome of "passed" with a cause and no exit code meant that nobody knew whether it had succeeded.
-- The record is compact JSON with its members in a fixed order, and a quote inside a string is escaped,
-- so this text occurs in those outcomes alone. An abandoned run keeps its own state.
UPDATE run SET
    state  = CASE WHEN state = 'passed' THEN 'ended' ELSE state END,
    record = REPLACE(record, '"outcome":{"state":"passed","cause":"', '"outcome":{"state":"ended","cause":"')
WHERE record LIKE '%"outcome":{"state":"passed","cause":"%';

-- store

DROP INDEX event_endings;
CREATE INDEX event_endings ON event (agent_id, number) WHERE type IN (
    'request.approved', 'request.denied', 'request.answered', 'request.expired', 'request.cancelled', 'request.stale',
    'request.voided', 'request.lapsed',
    'run.passed', 'run.failed', 'run.ended', 'run.blocked',
    'run.unknown', 'run.unreported', 'run.abandoned', 'run.late_outcome');
