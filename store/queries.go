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

	eventFields = `workspace_id, number, type, subject_id, agent_id, audience,
		actor_type, actor_id, actor_name, via, at, data, hash`

	insertEvent = `INSERT INTO event (` + eventFields + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`
	selectEventsAfter = `SELECT ` + eventFields + ` FROM event WHERE workspace_id = $1 AND number > $2
		ORDER BY number LIMIT $3`
	selectEventsOf     = `SELECT ` + eventFields + ` FROM event WHERE subject_id = $1 ORDER BY number`
	selectEventsBefore = `SELECT ` + eventFields + ` FROM event WHERE workspace_id = $1 AND number < $2
		ORDER BY number DESC LIMIT $3`
	selectFirstSince = `SELECT number FROM event WHERE workspace_id = $1 AND at >= $2 ORDER BY number LIMIT 1`

	// The list is that of the index event_endings, which SQLite uses only if the two are the same.
	endingsAfter = ` FROM event WHERE agent_id = $1 AND number > $2 AND type IN (
		'request.approved', 'request.denied', 'request.answered', 'request.expired', 'request.cancelled',
		'request.stale', 'request.edited', 'request.voided', 'request.lapsed',
		'run.passed', 'run.failed', 'run.ended', 'run.blocked',
		'run.unknown', 'run.unreported', 'run.abandoned', 'run.late_outcome')`
	selectNextEnding = `SELECT ` + eventFields + endingsAfter + ` ORDER BY number LIMIT 1`
	countEndings     = `SELECT COUNT(*)` + endingsAfter

	selectChain = `SELECT anchor_number, anchor_hash, head_number, head_hash FROM event_chain
		WHERE workspace_id = $1`
	selectHead = `SELECT head_number, head_hash FROM event_chain WHERE workspace_id = $1`
	startChain = `INSERT INTO event_chain (workspace_id, anchor_number, anchor_hash, head_number, head_hash)
		VALUES ($1, 0, '', $2, $3)`
	moveHead           = `UPDATE event_chain SET head_number = $2, head_hash = $3 WHERE workspace_id = $1`
	setHeadHash        = `UPDATE event_chain SET head_hash = $2 WHERE workspace_id = $1`
	selectUnchained    = `SELECT workspace_id FROM event_chain WHERE head_hash = ''`
	setEventHash       = `UPDATE event SET hash = $3 WHERE workspace_id = $1 AND number = $2`
	selectOldestEvents = `SELECT number, hash, at FROM event WHERE workspace_id = $1 ORDER BY number LIMIT $2`
	deleteEvents       = `DELETE FROM event WHERE workspace_id = $1 AND number <= $2`
	moveAnchor         = `UPDATE event_chain SET anchor_number = $2, anchor_hash = $3 WHERE workspace_id = $1`

	selectKey = `SELECT fingerprint, resource_id FROM idempotency WHERE caller_id = $1 AND route = $2 AND key = $3`
	insertKey = `INSERT INTO idempotency (workspace_id, caller_id, route, key, fingerprint, resource_id)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (caller_id, route, key) DO UPDATE
		SET fingerprint = excluded.fingerprint, resource_id = excluded.resource_id`
	moveKey = `UPDATE idempotency SET resource_id = $2 WHERE resource_id = $1`

	addCharge = `INSERT INTO storage_charge (subject_id, agent_id, bytes) VALUES ($1, $2, $3)
		ON CONFLICT (subject_id, agent_id) DO UPDATE SET bytes = storage_charge.bytes + excluded.bytes`
	addToTotal = `INSERT INTO storage_total (agent_id, bytes) VALUES ($1, $2)
		ON CONFLICT (agent_id) DO UPDATE SET bytes = storage_total.bytes + excluded.bytes`
	selectTotal     = `SELECT bytes FROM storage_total WHERE agent_id = $1`
	deleteCharges   = `DELETE FROM storage_charge WHERE subject_id = $1 RETURNING agent_id, bytes`
	takeFromTotal   = `UPDATE storage_total SET bytes = bytes - $2 WHERE agent_id = $1`
	selectBelonging = `SELECT agent_id FROM storage_charge WHERE subject_id = $1 AND agent_id = $2
		UNION ALL SELECT agent_id FROM event WHERE subject_id = $1 AND agent_id = $2 LIMIT 1`
	saveProbe = `INSERT INTO write_probe (id, filler)
		VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET filler = excluded.filler`

	deleteKeys   = `DELETE FROM idempotency WHERE resource_id = $1`
	selectLogged = `SELECT workspace_id FROM event_chain ORDER BY workspace_id`
)
