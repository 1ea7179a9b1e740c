package webhook

const (
	fields = `agent_id, workspace_id, agent_name, url, secret, delivered, idle_until, failures, last_error`

	// A new address takes over the backlog, and ends any lease or pause.
	upsertHook = `INSERT INTO webhook
		(agent_id, workspace_id, agent_name, url, secret, delivered, lease_token, failures, last_error)
		VALUES ($1, $2, $3, $4, $5, $6, '', 0, '')
		ON CONFLICT (agent_id) DO UPDATE SET url = excluded.url, secret = excluded.secret,
			idle_until = NULL, lease_token = '', failures = 0, last_error = ''`
	deleteHook     = `DELETE FROM webhook WHERE agent_id = $1`
	selectHook     = `SELECT ` + fields + ` FROM webhook WHERE agent_id = $1 AND secret = $2`
	selectHooksOf  = `SELECT ` + fields + ` FROM webhook WHERE workspace_id = $1 ORDER BY agent_name`
	selectAllHooks = `SELECT ` + fields + ` FROM webhook`

	// No row updated means that someone else holds the lease or has moved on, or that the webhook was set anew.
	takeLease = `UPDATE webhook SET lease_token = $2, idle_until = $3
		WHERE agent_id = $1 AND delivered = $4 AND (idle_until IS NULL OR idle_until <= $5) AND secret = $6`
	settleLease = `UPDATE webhook SET lease_token = '', delivered = $3, idle_until = $4, failures = $5, last_error = $6
		WHERE agent_id = $1 AND lease_token = $2`
	freeLeases = `UPDATE webhook SET lease_token = '', idle_until = NULL WHERE idle_until IS NOT NULL`
)
