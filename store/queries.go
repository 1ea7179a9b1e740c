package store

const (
	commit           = "COMMIT"
	rollback         = "ROLLBACK"
	savepoint        = "SAVEPOINT one_write"
	undoSavepoint    = "ROLLBACK TO SAVEPOINT one_write"
	releaseSavepoint = "RELEASE SAVEPOINT one_write"

	beginAttempt   = "SAVEPOINT attempt"
	undoAttempt    = "ROLLBACK TO SAVEPOINT attempt"
	releaseAttempt = "RELEASE SAVEPOINT attempt"

	eventFields = `workspace_id, number, type, subject_id, agent_id, audience, actor_type, actor_id, actor_name, via, at, data`

	insertEvent       = `INSERT INTO event (` + eventFields + `) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`
	selectLastEvent   = `SELECT COALESCE(MAX(number), 0) FROM event WHERE workspace_id = $1`
	selectEventsAfter = `SELECT ` + eventFields + ` FROM event WHERE workspace_id = $1 AND number > $2 ORDER BY number LIMIT $3`
	selectEventsOf    = `SELECT ` + eventFields + ` FROM event WHERE subject_id = $1 ORDER BY number`

	selectKey = `SELECT fingerprint, resource_id FROM idempotency WHERE caller_id = $1 AND route = $2 AND key = $3`
	insertKey = `INSERT INTO idempotency (workspace_id, caller_id, route, key, fingerprint, resource_id) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (caller_id, route, key) DO UPDATE SET fingerprint = excluded.fingerprint, resource_id = excluded.resource_id`
	moveKey = `UPDATE idempotency SET resource_id = $2 WHERE resource_id = $1`
)
