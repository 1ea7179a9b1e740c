package files

const (
	attachmentFields = `id, name, size, digest`

	selectAttachment     = `SELECT ` + attachmentFields + `, uploader_id FROM attachment WHERE id = $1`
	selectSameAttachment = `SELECT ` + attachmentFields + ` FROM attachment WHERE uploader_id = $1 AND digest = $2
		AND name = $3`
	selectAttachmentData = `SELECT data FROM attachment_data WHERE attachment_id = $1`
	selectUses           = `SELECT DISTINCT workspace_id, agent_id, audience FROM attachment_use
		WHERE attachment_id = $1`
	countUnused      = `SELECT COUNT(*) FROM attachment WHERE uploader_id = $1 AND unused_since IS NOT NULL`
	insertAttachment = `INSERT INTO attachment (id, workspace_id, uploader_id, name, size, digest, unused_since)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`
	insertAttachmentData = `INSERT INTO attachment_data (attachment_id, workspace_id, data) VALUES ($1, $2, $3)`
	keepUnused           = `UPDATE attachment SET unused_since = $2 WHERE id = $1 AND unused_since IS NOT NULL`
	deleteUnused         = `DELETE FROM attachment WHERE uploader_id = $1 AND unused_since < $2 RETURNING id`
	deleteIfUnused       = `DELETE FROM attachment WHERE id = $1 AND unused_since IS NOT NULL RETURNING id`
	updateAudience       = `UPDATE attachment_use SET audience = $2 WHERE subject_id = $1`
	markUsed             = `UPDATE attachment SET unused_since = NULL WHERE id = $1`
	insertUse            = `INSERT INTO attachment_use (attachment_id, subject_id, workspace_id, agent_id, audience)
		VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (attachment_id, subject_id) DO UPDATE SET audience = excluded.audience`

	selectOld    = `SELECT id FROM attachment WHERE id < $1 AND unused_since < $2 ORDER BY id DESC LIMIT $3`
	deleteUses   = `DELETE FROM attachment_use WHERE subject_id = $1 RETURNING attachment_id`
	deleteOrphan = `DELETE FROM attachment WHERE id = $1
		AND NOT EXISTS (SELECT 1 FROM attachment_use WHERE attachment_id = $1) RETURNING id`
)
