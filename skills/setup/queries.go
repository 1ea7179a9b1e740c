package setup

const (
	setupFields = `id, workspace_id, request_id, name, host, version, person_id, state, progress`
	fromSetups  = `SELECT ` + setupFields + ` FROM setup`

	selectSetup     = fromSetups + ` WHERE id = $1`
	selectOfRequest = fromSetups + ` WHERE request_id = $1`
	selectNewest    = fromSetups + ` WHERE workspace_id = $1 AND name = $2 AND host = $3 ORDER BY id DESC LIMIT 1`
	selectOpen      = fromSetups + ` WHERE host = $1 AND state IN ('pending', 'waiting_for_model', 'needs_attention')
		ORDER BY id`
	selectOpenOf = fromSetups + ` WHERE person_id = $1 AND state IN ('waiting_for_model', 'needs_attention')
		ORDER BY id`

	saveSetup = `INSERT INTO setup (` + setupFields + `) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, progress = excluded.progress`
)
