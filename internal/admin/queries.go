package admin

const (
	fromAccess = `SELECT id, kind, person_id, token_id, platform, user_id, user_name,
		room_id, created_at, ends_at, ending, quiet, seen_by FROM access`

	selectAccess    = fromAccess + ` WHERE id = $1`
	selectOfPerson  = fromAccess + ` WHERE person_id = $1 ORDER BY id DESC`
	selectOfToken   = fromAccess + ` WHERE token_id = $1`
	selectOfKind    = fromAccess + ` WHERE kind = $1`
	selectOfAccount = fromAccess + ` WHERE person_id = $1 AND platform = $2 AND user_id = $3`
	selectOldAccess = `SELECT id FROM access WHERE id < $1 AND ends_at < $2 ORDER BY id DESC LIMIT $3`

	insertAccess = `INSERT INTO access (id, workspace_id, kind, person_id, token_id, platform, user_id, user_name,
		room_id, created_at, ends_at, quiet, ending, seen_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, '', '')`
	endAccess    = `UPDATE access SET ends_at = $2, ending = $3 WHERE id = $1`
	markSeen     = `UPDATE access SET seen_by = $3 WHERE person_id = $1 AND id <= $2 AND (seen_by = '' OR seen_by > $3)`
	deleteAccess = `DELETE FROM access WHERE id = $1`
)
