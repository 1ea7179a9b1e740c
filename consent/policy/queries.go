package policy

const (
	grantFields = `id, workspace_id, agent_id, agent_name, task_id, person_id, person_name, via, request_id,
		need, created_at, expires_at, ended_at`
	fromGrants = `SELECT ` + grantFields + ` FROM permit`

	selectGrant   = fromGrants + ` WHERE id = $1`
	selectForNeed = fromGrants + ` WHERE agent_id = $1 AND need_key = $2 AND ended_at IS NULL AND task_id IN ('', $3)
		AND (expires_at IS NULL OR expires_at > $4) ORDER BY id DESC`
	selectInForce = fromGrants + ` WHERE workspace_id = $1 AND ended_at IS NULL
		AND (expires_at IS NULL OR expires_at > $2) ORDER BY id DESC`
	selectOfTask = fromGrants + ` WHERE task_id = $1 AND task_id <> '' AND ended_at IS NULL`

	selectAllInForce = fromGrants + ` WHERE ended_at IS NULL AND (expires_at IS NULL OR expires_at > $1)`

	updateNeed  = `UPDATE permit SET need = $2 WHERE id = $1`
	insertGrant = `INSERT INTO permit (` + grantFields + `, need_key)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`
	updateGrant = `UPDATE permit SET task_id = $2, person_id = $3, person_name = $4, via = $5,
		expires_at = $6, ended_at = $7 WHERE id = $1`

	selectOld = `SELECT id FROM permit WHERE id < $1 AND (ended_at < $2 OR expires_at < $2)
		ORDER BY id DESC LIMIT $3`
	deleteGrant     = `DELETE FROM permit WHERE id = $1`
	selectAnyOfTask = `SELECT id FROM permit WHERE task_id = $1 AND task_id <> '' LIMIT 1`
)
