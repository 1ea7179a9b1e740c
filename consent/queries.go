package consent

const (
	requestFields = `id, workspace_id, agent_id, agent_name, audience, task_id, task_title, digest,
		group_name, lifetime, created_at, state, revision, expires_at, deferred_until, closed_at,
		successor_id, replaced_by, asker, asker_at, decider_id, decider_name, via, reason,
		claim, claim_within, attended, held_until, decider_type, terms`
	fromRequests = `SELECT ` + requestFields + ` FROM request`

	selectRequest  = fromRequests + ` WHERE id = $1`
	selectDue      = fromRequests + ` WHERE wake_at <= $1 ORDER BY wake_at LIMIT $2`
	selectNextWake = `SELECT MIN(wake_at) FROM request WHERE wake_at IS NOT NULL`
	countPending   = `SELECT COUNT(*) FROM request WHERE agent_id = $1 AND state = 'pending'`

	selectNewestInGroup = fromRequests + ` WHERE agent_id = $1 AND group_name = $2 AND group_name <> ''
		ORDER BY id DESC LIMIT 1`
	selectOpenInGroup = fromRequests + ` WHERE agent_id = $1 AND state = 'pending' AND group_name = $2`
	selectOpenOfTask  = fromRequests + ` WHERE task_id = $1 AND task_id <> ''
		AND (state = 'pending' OR state = 'approved' AND claim IN ('', 'expected'))`
	selectOpenOfAgent = fromRequests + ` WHERE agent_id = $1
		AND (state = 'pending' OR state = 'approved' AND claim IN ('', 'expected'))`
	selectOfTask = fromRequests + ` WHERE task_id = $1 AND task_id <> '' AND id < $2 ORDER BY id DESC LIMIT $3`
	selectHeld   = fromRequests + ` WHERE workspace_id = $1 AND held_until IS NOT NULL ORDER BY id`
	selectOpen   = fromRequests + ` WHERE workspace_id = $1 AND state = 'pending' ORDER BY id`

	// severalRows is how many ids selectSeveral takes.
	severalRows   = 32
	selectSeveral = fromRequests + ` WHERE id IN ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,
		$17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32)`
	selectAfter = fromRequests + ` WHERE workspace_id = $1 AND id > $2 ORDER BY id LIMIT $3`

	selectPendingOf = fromRequests + ` WHERE workspace_id = $1 AND state = 'pending' AND held_until IS NULL
		AND EXISTS (SELECT 1 FROM audience_member WHERE subject_id = request.id AND member IN ($2, $3))
		ORDER BY deferred_until IS NOT NULL, expires_at, id`

	// A page is the $3 newest requests whose id is below $2.
	page     = ` AND id < $2 ORDER BY id DESC LIMIT $3`
	ofAgent  = fromRequests + ` WHERE agent_id = $1`
	ofPerson = fromRequests + ` WHERE workspace_id = $1
		AND EXISTS (SELECT 1 FROM audience_member WHERE subject_id = request.id AND member IN ($4, $5))`
	agentAll         = ofAgent + page
	agentInState     = ofAgent + ` AND state = $4` + page
	personAll        = ofPerson + page
	personState      = ofPerson + ` AND state = $6` + page
	personUnfinished = ofPerson + ` AND claim = 'taken'` + page
	allUnfinished    = fromRequests + ` WHERE workspace_id = $1 AND claim = 'taken'` + page
	personClosed     = ofPerson + ` AND state <> 'pending'` + page
	// Given the bare column, SQLite walks all that the agent ever asked.
	agentUnfinished = fromRequests + ` WHERE agent_id || '' = $1 AND workspace_id = $4 AND claim = 'taken'` + page

	insertRequest = `INSERT INTO request (id, workspace_id, agent_id, agent_name, audience, digest, group_name,
		lifetime, created_at, state, revision, expires_at, wake_at, asker, task_id, task_title, claim, claim_within,
		attended, held_until, terms)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)`
	updateRequest = `UPDATE request SET state = $2, revision = $3, expires_at = $4, deferred_until = $5, wake_at = $6,
		closed_at = $7, successor_id = $8, replaced_by = $9, decider_id = $10, decider_name = $11, via = $12,
		reason = $13, claim = $14, held_until = $15, decider_type = $16, terms = $17 WHERE id = $1`

	updateAudience = `UPDATE request SET audience = $2 WHERE id = $1`
	updateAsker    = `UPDATE request SET asker = $2, asker_at = $3 WHERE id = $1`
	selectAwaited  = `SELECT id FROM request WHERE wake_at IS NOT NULL AND state = 'pending'
		AND asker = 'waiting' AND asker_at = $1`
	selectAwaitedAt = `SELECT DISTINCT asker_at FROM request WHERE wake_at IS NOT NULL AND state = 'pending'
		AND asker = 'waiting'`

	insertContent = `INSERT INTO request_content (request_id, workspace_id, body) VALUES ($1, $2, $3)`
	selectContent = `SELECT body FROM request_content WHERE request_id = $1`

	selectOld = `SELECT id FROM request WHERE id < $1 AND closed_at < $2
		AND NOT EXISTS (SELECT 1 FROM request p WHERE p.successor_id = request.id AND p.successor_id <> '')
		ORDER BY id DESC LIMIT $3`
	selectAnyOfTask = `SELECT id FROM request WHERE task_id = $1 AND task_id <> '' LIMIT 1`
	selectAskedAt   = `SELECT created_at FROM request WHERE id = $1`
	countAllPending = `SELECT COUNT(*) FROM request WHERE wake_at IS NOT NULL AND state = 'pending'`
	deleteContent   = `DELETE FROM request_content WHERE request_id = $1`
	deleteRequest   = `DELETE FROM request WHERE id = $1`

	selectOpenAt = fromRequests + ` WHERE state = 'pending'
		OR state = 'approved' AND (claim = 'expected' OR claim = '' AND closed_at + claim_within > $1) ORDER BY id`
	insertRestored = `INSERT INTO restored_request (request_id, workspace_id, backup_at) VALUES ($1, $2, $3)
		ON CONFLICT (request_id) DO UPDATE SET backup_at = excluded.backup_at`
	selectRestored = `SELECT backup_at FROM restored_request WHERE request_id = $1`
	deleteRestored = `DELETE FROM restored_request WHERE request_id = $1`
)
