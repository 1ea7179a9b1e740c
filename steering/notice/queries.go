package notice

const (
	fromNotices = `SELECT id, workspace_id, agent_id, agent_name, audience, task_id, task_title, created_at, text
		FROM notice`

	selectNotice = fromNotices + ` WHERE id = $1`
	selectPage   = fromNotices + ` WHERE workspace_id = $1
		AND EXISTS (SELECT 1 FROM audience_member WHERE subject_id = notice.id AND member IN ($2, $3)) AND id < $4
		ORDER BY id DESC LIMIT $5`
	insertNotice = `INSERT INTO notice (id, workspace_id, agent_id, agent_name, audience, task_id, task_title,
		created_at, text) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`

	selectOld       = `SELECT id FROM notice WHERE id < $1 AND created_at < $2 ORDER BY id DESC LIMIT $3`
	selectAnyOfTask = `SELECT id FROM notice WHERE task_id = $1 AND task_id <> '' LIMIT 1`
	deleteNotice    = `DELETE FROM notice WHERE id = $1`
)
