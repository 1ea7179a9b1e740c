package webhook

const (
	fields = `agent_id, workspace_id, agent_name, url, secret, old_secret, old_until,
		delivered, idle_until, failures, last_error, gone`

	// A new address takes over the backlog, and ends any lease or pause.
	upsertHook = `INSERT INTO webhook
		(agent_id, workspace_id, agent_name, url, secret, delivered, lease_token, failures, last_error)
		VALUES ($1, $2, $3, $4, $5, $6, '', 0, '')
		ON CONFLICT (agent_id) DO UPDATE SET url = excluded.url, secret = excluded.secret,
			old_secret = webhook.secret, old_until = $7,
			idle_until = NULL, lease_token = '', failures = 0, last_error = '', gone = FALSE`
	deleteHook     = `DELETE FROM webhook WHERE agent_id = $1`
	selectHook     = `SELECT ` + fields + ` FROM webhook WHERE agent_id = $1 AND secret = $2`
	selectHooksOf  = `SELECT ` + fields + ` FROM webhook WHERE workspace_id = $1 ORDER BY agent_name`
	selectAllHooks = `SELECT ` + fields + ` FROM webhook`

	takeLease = `UPDATE webhook SET lease_token = $2, idle_until = $3 WHERE agent_id = $1`
	// No row updated means that the lease has changed hands, or that the webhook was set anew.
	settleLease = `UPDATE webhook SET lease_token = '', idle_until = $3, failures = $4, last_error = $5, gone = $6
		WHERE agent_id = $1 AND lease_token = $2`
	freeLeases = `UPDATE webhook SET lease_token = '', idle_until = NULL WHERE lease_token <> ''`
	moveCursor = `UPDATE webhook SET delivered = $2 WHERE agent_id = $1 AND delivered < $2`

	// Only the oldest of each request's events may be tried.
	selectNextRetry = `SELECT number, failures, due_at FROM webhook_retry r WHERE agent_id = $1
		AND NOT EXISTS (SELECT 1 FROM webhook_retry e WHERE e.request_id = r.request_id AND e.number < r.number)
		ORDER BY due_at, number LIMIT 1`
	selectRetryOf     = `SELECT number FROM webhook_retry WHERE request_id = $1 LIMIT 1`
	selectOldestRetry = `SELECT number FROM webhook_retry WHERE agent_id = $1 ORDER BY number LIMIT 1`
	countRetries      = `SELECT COUNT(*) FROM webhook_retry WHERE agent_id = $1`
	upsertRetry       = `INSERT INTO webhook_retry (agent_id, number, request_id, failures, due_at)
		VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent_id, number) DO UPDATE SET failures = excluded.failures, due_at = excluded.due_at`
	hastenAllRetries = `UPDATE webhook_retry SET due_at = $1`
	hastenRetries    = hastenAllRetries + ` WHERE agent_id = $2`
	deleteRetries    = `DELETE FROM webhook_retry WHERE agent_id = $1`
	deleteRetry      = deleteRetries + ` AND number = $2`
)
