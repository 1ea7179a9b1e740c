-- +goose Up

-- store

DROP INDEX event_endings;
CREATE INDEX event_endings ON event (agent_id, number) WHERE type IN (
    'request.approved', 'request.denied', 'request.answered', 'request.expired', 'request.cancelled', 'request.stale',
    'request.edited', 'request.voided', 'request.lapsed',
    'run.passed', 'run.failed', 'run.ended', 'run.blocked',
    'run.unknown', 'run.unreported', 'run.abandoned', 'run.late_outcome');
