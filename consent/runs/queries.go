package runs

const (
	fromRuns = `SELECT request_id, state, heard_at, record FROM run`

	selectRun       = fromRuns + ` WHERE request_id = $1`
	selectSilent    = fromRuns + ` WHERE heard_at <= $1 ORDER BY heard_at LIMIT $2`
	selectOfTask    = fromRuns + ` WHERE task_id = $1 AND task_id <> '' AND state IN ('starting', 'running', 'unknown')`
	selectUnwatched = fromRuns + ` WHERE task_id <> '' AND state = 'running' AND heard_at IS NULL AND task_id IN (
		SELECT id FROM task WHERE workspace_id = $1 AND heard_at IS NOT NULL AND parent_id = ''
		AND agent_id = $2 AND state IN ('active', 'sealed')) ORDER BY request_id DESC`
	selectQuietest = `SELECT MIN(heard_at) FROM run WHERE heard_at IS NOT NULL`

	saveRun = `INSERT INTO run (request_id, workspace_id, task_id, state, heard_at, record)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (request_id) DO UPDATE
		SET state = excluded.state, heard_at = excluded.heard_at, record = excluded.record`

	insertOutput = `INSERT INTO run_output (request_id, workspace_id, output) VALUES ($1, $2, $3)`
	selectOutput = `SELECT output FROM run_output WHERE request_id = $1`

	selectKeys = `SELECT id, seed FROM signing_key ORDER BY created_at DESC, id`
	insertKey  = `INSERT INTO signing_key (id, seed, created_at) VALUES ($1, $2, $3)`

	selectUnfinished = fromRuns + ` WHERE request_id IN (SELECT id FROM request WHERE claim = 'taken')`
	deleteOutput     = `DELETE FROM run_output WHERE request_id = $1`
	deleteRun        = `DELETE FROM run WHERE request_id = $1`
)
