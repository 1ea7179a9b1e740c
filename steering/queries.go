package steering

const (
	messageFields = `id, workspace_id, task_id, sender_id, sender_name, from_task, via, room_id, source_id, source_key,
		text, created_at, status, reason, read_at, extras`
	fromMessages = `SELECT ` + messageFields + ` FROM message`

	selectMessage  = fromMessages + ` WHERE id = $1`
	selectBySource = fromMessages + ` WHERE source_key = $1 AND source_key <> ''
		AND status IN ('queued', 'read', 'unread') LIMIT 1`
	selectRelays = fromMessages + ` WHERE source_id = $1 AND source_id <> '' AND from_task = $2 ORDER BY id LIMIT $3`
	// Someone else's refused message is no part of a task's conversation.
	selectOfTask = fromMessages + ` WHERE task_id = $1 AND (status IN ('queued', 'read', 'unread') OR sender_id = $2)
		ORDER BY id DESC LIMIT $3`

	// A message whose sender has yet to pick its task has none.
	selectWaiting = fromMessages + ` WHERE task_id IN (SELECT id FROM task WHERE workspace_id = $1 UNION SELECT '')
		AND workspace_id = $1 AND (status = 'queued' OR reason = 'several_tasks')`

	saveMessage = `INSERT INTO message (` + messageFields + `)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
		ON CONFLICT (id) DO UPDATE SET task_id = excluded.task_id, status = excluded.status, reason = excluded.reason,
		text = excluded.text, read_at = excluded.read_at, extras = excluded.extras`

	selectMailbox = fromMessages + ` JOIN (SELECT message_id, position FROM mailbox WHERE task_id = $1
		ORDER BY position LIMIT $2) waiting ON waiting.message_id = id ORDER BY waiting.position`
	countMailbox = `SELECT COUNT(*), COUNT(CASE WHEN from_person THEN 1 END), COALESCE(MAX(position), 0)
		FROM mailbox WHERE task_id = $1`
	selectFetching = fromMessages + ` WHERE id IN (SELECT message_id FROM mailbox WHERE fetching) ORDER BY id`
	insertMail     = `INSERT INTO mailbox (message_id, workspace_id, task_id, position, from_person, fetching)
		VALUES ($1, $2, $3, $4, $5, $6)`
	selectPlace = `SELECT position FROM mailbox WHERE message_id = $1`
	markFetched = `UPDATE mailbox SET fetching = FALSE WHERE message_id = $1 AND fetching`
	deleteMail  = `DELETE FROM mailbox WHERE message_id = $1`

	fromUpdates   = `SELECT id, task_id, text, created_at FROM task_update`
	selectUpdate  = fromUpdates + ` WHERE id = $1`
	selectUpdates = fromUpdates + ` WHERE task_id = $1 ORDER BY id DESC LIMIT $2`
	insertUpdate  = `INSERT INTO task_update (id, workspace_id, task_id, text, created_at) VALUES ($1, $2, $3, $4, $5)`

	selectOldMessages = `SELECT id FROM message WHERE id < $1 AND created_at < $2
		AND NOT EXISTS (SELECT 1 FROM mailbox WHERE message_id = message.id)
		AND NOT EXISTS (SELECT 1 FROM message relay WHERE relay.source_id = message.id AND relay.source_id <> '')
		ORDER BY id DESC LIMIT $3`
	selectOldUpdates = `SELECT id FROM task_update WHERE id < $1 AND created_at < $2 ORDER BY id DESC LIMIT $3`
	selectTaskOf     = `SELECT task_id FROM message WHERE id = $1
		UNION ALL SELECT task_id FROM task_update WHERE id = $1`
	selectAnyOfTask = `SELECT id FROM message WHERE task_id = $1
		UNION ALL SELECT id FROM task_update WHERE task_id = $1 LIMIT 1`
	deleteMessage = `DELETE FROM message WHERE id = $1`
	deleteUpdate  = `DELETE FROM task_update WHERE id = $1`
)
