package clarify

const (
	selectProgress = `SELECT progress FROM batch WHERE request_id = $1`
	upsertProgress = `INSERT INTO batch (request_id, workspace_id, progress) VALUES ($1, $2, $3)
		ON CONFLICT (request_id) DO UPDATE SET progress = excluded.progress`

	deleteProgress = `DELETE FROM batch WHERE request_id = $1`
)
