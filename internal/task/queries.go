package task

const (
	taskFields = `agent_removed, id, workspace_id, agent_id, agent_name, audience, parent_id, root_id, depth, room,
		mode, title, created_at, state, generation, latest, stopped_by, heard_at, silent_since, ended_at,
		quiet, threaded, renewable`
	fromTasks = `SELECT ` + taskFields + ` FROM task`

	selectTask     = fromTasks + ` WHERE id = $1`
	selectChildren = fromTasks + ` WHERE parent_id = $1 AND parent_id <> ''
		ORDER BY ended_at IS NOT NULL, id DESC LIMIT $2`
	selectBelow = fromTasks + ` WHERE parent_id = $1 AND parent_id <> ''`

	// A page is the $3 newest tasks whose id is below $2, in state $4 if that is set.
	page     = ` AND id < $2 AND ($4 = '' OR state = $4) ORDER BY id DESC LIMIT $3`
	ofAgent  = fromTasks + ` WHERE agent_id = $1` + page
	ofPerson = fromTasks + ` WHERE workspace_id = $1
		AND EXISTS (SELECT 1 FROM audience_member WHERE subject_id = task.id AND member IN ($5, $6))` + page

	live         = fromTasks + ` WHERE workspace_id = $1 AND heard_at IS NOT NULL AND parent_id = ''`
	liveOfPerson = live + ` AND state <> 'cancelling'
		AND EXISTS (SELECT 1 FROM audience_member WHERE subject_id = task.id AND member IN ($3, $4))
		ORDER BY id DESC LIMIT $2`
	liveInRoom = live + ` AND state <> 'cancelling' AND room = $3 AND room <> '' ORDER BY id DESC LIMIT $2`

	retitleTask   = `UPDATE task SET title = $2 WHERE id = $1`
	unmuteTask    = `UPDATE task SET quiet = FALSE WHERE id = $1`
	selectWaiting = `SELECT message_id FROM mailbox WHERE task_id = $1`

	selectOldestHeartbeat = `SELECT MIN(heard_at) FROM task WHERE heard_at IS NOT NULL`
	selectHeardBy         = fromTasks + ` WHERE heard_at <= $1 ORDER BY heard_at LIMIT $2`

	insertTask = `INSERT INTO task (` + taskFields + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
		$21, $22, $23)`
	updateTask = `UPDATE task SET state = $2, generation = $3, latest = $4, stopped_by = $5, heard_at = $6,
		silent_since = $7, ended_at = $8 WHERE id = $1`

	selectOld       = `SELECT id FROM task WHERE id < $1 AND ended_at < $2 ORDER BY id DESC LIMIT $3`
	selectOpenSince = `SELECT id FROM task WHERE id IN ($1, (SELECT root_id FROM task WHERE id = $1))
		AND (ended_at IS NULL OR ended_at >= $2) LIMIT 1`
	selectAnyChild = `SELECT id FROM task WHERE parent_id = $1 AND parent_id <> '' LIMIT 1`
	deleteTask     = `DELETE FROM task WHERE id = $1`

	selectOpenOfAgent = fromTasks + ` WHERE agent_id = $1 AND ended_at IS NULL ORDER BY id`
)
